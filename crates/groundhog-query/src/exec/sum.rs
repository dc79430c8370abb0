//! Sums that are exact until the end, and therefore independent of the order of rows.

use std::cmp::Ordering;

use super::expansion::Expansion;
use crate::value::MAX_EXACT;
use crate::value::decimal::{Decimal, MAX_SCALE, round_quotient};

const DECIMAL_UNIT: u64 = 10_u64.pow(MAX_SCALE);

/// A [`Decimal`] adds its decimal value, and any other term its binary value.
#[derive(Default)]
pub(super) struct Sum {
    count: u64,
    /// In units of 1 / `DECIMAL_UNIT`. It holds 10^13 terms of the greatest size.
    decimals: i128,
    others: Expansion,
}

impl Sum {
    /// Past this, whether the expansion overflows could depend on the order of the rows.
    pub(super) const MAX_TERM: f64 = 1e280;

    #[inline]
    pub(super) fn add(&mut self, number: f64) {
        self.count += 1;
        match Decimal::from_f64(number) {
            Some(decimal) => self.decimals += decimal.rescale(MAX_SCALE),
            None => self.others.add(number),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.decimals += other.decimals;
        self.others.add_multiple(&other.others, 1.0);
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.others.heap_bytes()
    }

    /// The double nearest to the sum, or `None` if the sum is past ±2^53.
    pub(super) fn round_total(&self) -> Option<f64> {
        let total = self.round_quotient(1);
        let is_past_limit = match total.abs().total_cmp(&MAX_EXACT) {
            Ordering::Equal => {
                self.to_units().subtract_units(total, 1).estimate_value() * total > 0.0
            }
            order => order.is_gt(),
        };
        (!is_past_limit).then_some(total)
    }

    /// The double nearest to the mean. The sum has at least one term.
    pub(super) fn round_mean(&self) -> f64 {
        self.round_quotient(self.count)
    }

    fn round_quotient(&self, divisor: u64) -> f64 {
        if self.others.is_empty() {
            return round_quotient(self.decimals, u128::from(divisor) * u128::from(DECIMAL_UNIT));
        }
        // The estimate is off by a few units in the last place. Each step moves it one unit toward
        // the exact value, until the next double is further away.
        let units = self.to_units();
        let mut quotient = units.0.estimate_value() / DECIMAL_UNIT as f64 / divisor as f64;
        loop {
            let error = units.subtract_units(quotient, divisor);
            let sign = error.estimate_value().signum();
            let next = if sign > 0.0 { quotient.next_up() } else { quotient.next_down() };
            let mut both_errors = units.subtract_units(next, divisor);
            both_errors.add_multiple(&error, 1.0);
            let gain = both_errors.estimate_value() * sign;
            if gain < 0.0 || gain == 0.0 && quotient.to_bits().is_multiple_of(2) {
                return quotient;
            }
            quotient = next;
        }
    }

    fn to_units(&self) -> Units {
        let mut units = Expansion::from_integer(self.decimals);
        units.add_multiple(&self.others, DECIMAL_UNIT as f64);
        Units(units)
    }
}

/// An exact sum, in units of 1 / `DECIMAL_UNIT`.
struct Units(Expansion);

impl Units {
    /// The exact difference from `value * factor`, in the same units.
    fn subtract_units(&self, value: f64, factor: u64) -> Expansion {
        let (mut difference, mut product) = (self.0.clone(), Expansion::default());
        product.add_product(value, factor as f64);
        difference.add_multiple(&product, -(DECIMAL_UNIT as f64));
        difference
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add_all(numbers: &[f64]) -> Sum {
        let mut sum = Sum::default();
        numbers.iter().for_each(|number| sum.add(*number));
        sum
    }

    #[test]
    fn mixed_terms_give_the_exact_sum_and_mean_rounded_once() {
        // Cents, and odd multiples of 2^-30, so that integers can give the exact result.
        const BINARY_UNIT: i128 = 1 << 30;
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut sum, mut numerator) = (Sum::default(), 0);
            for _ in 0..=seed % 12 {
                let term = rng.i64(..) >> rng.u32(20..60) | 1;
                let binary = term as f64 / BINARY_UNIT as f64;
                if rng.bool() && Decimal::from_f64(binary).is_none() {
                    sum.add(binary);
                    numerator += i128::from(term) * 100;
                } else {
                    sum.add(term as f64 / 100.0);
                    numerator += i128::from(term) * BINARY_UNIT;
                }
            }
            let divide = |count| round_quotient(numerator, 100 * BINARY_UNIT as u128 * count);
            assert_eq!(sum.round_total(), Some(divide(1)), "seed {seed}");
            assert_eq!(sum.round_mean(), divide(sum.count().into()), "seed {seed}");
        }
    }

    #[test]
    fn tie_is_broken_by_smaller_terms_or_else_to_even() {
        let (half, tiny) = (f64::EPSILON / 2.0, 1e-40);
        assert_eq!(add_all(&[1.0, half, tiny]).round_total(), Some(1.0 + f64::EPSILON));
        assert_eq!(add_all(&[1.0, half, -tiny]).round_total(), Some(1.0));
        assert_eq!(add_all(&[1.0, half]).round_total(), Some(1.0));
        assert_eq!(add_all(&[1.0, 3.0 * half]).round_total(), Some(1.0 + 2.0 * f64::EPSILON));
    }

    #[test]
    fn extreme_terms_keep_their_exact_sum() {
        assert_eq!(add_all(&[1e280, 0.1, -1e280]).round_total(), Some(0.1));
        assert_eq!(add_all(&[1e-20, -1e-20]).round_total(), Some(0.0));
        assert_eq!(add_all(&[5e-324, 5e-324]).round_total(), Some(1e-323));
        assert_eq!(add_all(&[1e280, 1e280]).round_mean(), 1e280);
    }

    #[test]
    fn sum_just_past_the_exact_range_is_none() {
        assert_eq!(add_all(&[MAX_EXACT, 1.0, -1.0]).round_total(), Some(MAX_EXACT));
        assert_eq!(add_all(&[-MAX_EXACT, -1.0]).round_total(), None);
    }
}
