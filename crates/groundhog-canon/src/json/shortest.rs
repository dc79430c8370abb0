//! Proving that a decimal is already the shortest form of its double.
//!
//! Most long numbers were printed from doubles, so parsing and printing them gives the same digits
//! back. One multiplication shows that. Whatever it leaves in doubt is parsed and printed.

use std::ops::Range;

/// The first 64 bits of ten to the minus index. Each is below the true value by less than 2.
static UNITS: [u64; 64] = {
    let (mut units, mut unit, mut decimal_places) = ([0; 64], 1_u128 << 127, 0);
    while decimal_places < units.len() {
        units[decimal_places] = (unit >> 64) as u64;
        unit /= 5;
        unit <<= unit.leading_zeros();
        decimal_places += 1;
    }
    units
};

/// Whether `digits` over ten to the `decimal_places` surely has the digits that its double prints with.
///
/// It has if no decimal with fewer digits rounds to that double, and none with as many is nearer
/// to it. A power of two moves a number and the doubles around it alike, so the scale is ignored.
#[inline(always)]
pub(super) fn is_shortest(digits: u64, decimal_places: usize) -> bool {
    let Some(unit) = UNITS.get(decimal_places).filter(|_| digits > 0).map(|&unit| u128::from(unit))
    else {
        return false;
    };
    let number = u128::from(digits) * unit;
    let gap_bits = number.ilog2() + 1 - f64::MANTISSA_DIGITS;
    // What lies within `reach` of a double rounds to it, except beside a power of two.
    let reach = 1_u128 << (gap_bits - 1);
    let mantissa = ((number + reach) >> gap_bits) as u64;
    let double = u128::from(mantissa) << gap_bits;
    // No decimal compared here is past `digits + 10` units, and each unit is short by less than 2.
    let doubt = 2 * (u128::from(digits) + 10);
    let shorter_below = number - u128::from(digits % 10) * unit;
    let shorter_above = shorter_below + 10 * unit;
    !mantissa.is_power_of_two()
        & (number.abs_diff(double) + doubt < reach.min(unit / 2))
        & (shorter_below + doubt + reach < double)
        & (shorter_above > double + reach)
}

/// `value` followed by the digits at `digits`, or `None` if that has more than 17 digits or the
/// text ends too soon to be read by the word.
#[inline(always)]
pub(super) fn append_digits(mut value: u64, bytes: &[u8], digits: Range<usize>) -> Option<u64> {
    const SCALES: [u64; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let mut at = digits.start;
    while at < digits.end {
        let count = (digits.end - at).min(8);
        let word = u64::from_le_bytes(*bytes[at..].first_chunk()?) << (64 - 8 * count);
        // Each step joins neighbours: digits into pairs, those into fours, and those into eight.
        let pairs = (word & 0x0F0F_0F0F_0F0F_0F0F).wrapping_mul(10 << 8 | 1) >> 8;
        let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
        let eight = (fours & 0x0000_FFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32;
        value = value.checked_mul(SCALES[count])?.checked_add(eight)?;
        at += 8;
    }
    (value < 10_u64.pow(17)).then_some(value)
}
