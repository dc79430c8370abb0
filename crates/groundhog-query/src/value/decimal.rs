//! Doubles read as the short decimals that they were written as, so that money adds up.

use super::{MAX_EXACT, exact_integer};

/// A [`Decimal`] has at most this many decimal places.
pub(crate) const MAX_SCALE: u32 = 9;

/// Every decimal with this many significant digits has a double of its own.
const MAX_DIGITS: u32 = f64::DIGITS;

const POWERS_OF_TEN: [i64; MAX_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; MAX_DIGITS as usize + 1], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The number `mantissa / 10^scale`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decimal {
    pub(crate) mantissa: i64,
    pub(crate) scale: u32,
}

impl Decimal {
    /// `None` unless `number` is an integer within ±2^53, or the double nearest to a decimal of at
    /// most 15 significant digits and 9 decimal places.
    #[inline]
    pub(crate) fn from_f64(number: f64) -> Option<Self> {
        if let Some(mantissa) = exact_integer(number) {
            return Some(Self { mantissa, scale: 0 });
        }
        let integer_digits = (number.abs() as u64).checked_ilog10().map_or(0, |log| log + 1);
        let scale = MAX_DIGITS.checked_sub(integer_digits)?.min(MAX_SCALE);
        let factor = POWERS_OF_TEN[scale as usize] as f64;
        // The product is below 10^15, so its error is below 1/4 and rounding finds the mantissa.
        let mantissa = (number * factor + 0.5_f64.copysign(number)) as i64;
        (mantissa as f64 / factor == number).then_some(Self { mantissa, scale })
    }

    /// The mantissa at `scale`, which is not below its own.
    #[inline]
    pub(crate) fn rescale(self, scale: u32) -> i128 {
        i128::from(self.mantissa) * i128::from(POWERS_OF_TEN[(scale - self.scale) as usize])
    }
}

/// The double nearest to `numerator / denominator`. `denominator` is from 1 to 2^72.
#[inline]
pub(crate) fn round_quotient(numerator: i128, denominator: u128) -> f64 {
    let magnitude = numerator.unsigned_abs();
    if magnitude.max(denominator) <= MAX_EXACT as u128 || magnitude == 0 {
        return numerator as i64 as f64 / denominator as u64 as f64;
    }
    // The quotient has at least 55 bits, so its lowest bit can stand for a remainder.
    let shift = magnitude.leading_zeros();
    let (quotient, remainder) =
        ((magnitude << shift) / denominator, (magnitude << shift) % denominator);
    let rounded = (quotient | u128::from(remainder != 0)) as f64 / (1_u128 << shift) as f64;
    if numerator < 0 { -rounded } else { rounded }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_decimal_is_recovered_from_its_double() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let limit = 10_i64.pow(rng.u32(1..=15));
            let expected = Decimal { mantissa: rng.i64(1 - limit..limit), scale: rng.u32(..=9) };
            let number = format!("{}e-{}", expected.mantissa, expected.scale).parse().unwrap();
            let actual = Decimal::from_f64(number).unwrap();
            assert_eq!(actual.rescale(MAX_SCALE), expected.rescale(MAX_SCALE), "{number}");
        }
    }

    #[test]
    fn longer_numbers_are_no_decimals() {
        for number in [0.1 + 0.2, 1e-10, 1234567.123456789, 123456789012345.6, 1e16, 1e300] {
            assert!(Decimal::from_f64(number).is_none(), "{number}");
        }
    }

    #[test]
    fn quotients_round_as_the_float_parser_does() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let (numerator, scale) = (rng.i128(..) >> rng.u32(1..128), rng.u32(..=21));
            let expected: f64 = format!("{numerator}e-{scale}").parse().unwrap();
            assert_eq!(round_quotient(numerator, 10_u128.pow(scale)), expected);
        }
    }
}
