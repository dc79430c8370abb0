//! Which number literals are accepted when their canonical form has another value.

/// The longest exact decimal expansion of a double, in significant digits.
const MAX_DOUBLE_DIGITS: usize = 767;

/// How a parser treats a number whose canonical form has another value.
///
/// Both policies reject a number beyond the range of a double, and an integer that a double would
/// change, with or without a fraction of zeros (`9007199254740993`, `9007199254740993.0`). A text
/// that both accept has the same canonical form under both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NumberPolicy {
    /// Rounds any other number to the nearest double, as RFC 8785 prescribes.
    #[default]
    Round,
    /// Rejects a number that would be read back as another value (`99999999999999.99`, `1e-400`),
    /// unless it is its double correctly rounded to more digits than the canonical form has, as
    /// `%.17g` prints it (`0.10000000000000001`). Trailing zeros do not count as digits.
    Exact,
}

/// Whether two numbers that round to the same double have the same value. They differ by less than
/// a factor of ten, so their significant digits decide.
pub(super) fn has_same_value(literal: &str, printed: &str) -> bool {
    iterate_significant_digits(literal).eq(iterate_significant_digits(printed))
}

/// Whether `literal` is `double` correctly rounded to more digits than `canonical` has.
pub(super) fn is_longer_form(literal: &str, double: f64, canonical: &str) -> bool {
    let digit_count = iterate_significant_digits(literal).count();
    let canonical_digit_count = iterate_significant_digits(canonical).count();
    (canonical_digit_count + 1..=MAX_DOUBLE_DIGITS).contains(&digit_count)
        && has_same_value(literal, &format!("{double:.0$e}", digit_count - 1))
}

/// The digits of `number` from its first nonzero digit to its last. Zero has none.
fn iterate_significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split_once(['e', 'E']).map_or(number, |(mantissa, _)| mantissa);
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit)
}
