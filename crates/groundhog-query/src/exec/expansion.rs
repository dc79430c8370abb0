//! Exact sums of doubles, as Shewchuk's floating-point expansions.

/// Nonzero doubles of increasing magnitude with no overlapping bits. Its value is their exact sum.
#[derive(Clone, Default)]
pub(super) struct Expansion(Vec<f64>);

impl Expansion {
    pub(super) fn from_integer(mut integer: i128) -> Self {
        let mut expansion = Self::default();
        while integer != 0 {
            let component = integer as f64;
            integer -= component as i128;
            expansion.add(component);
        }
        expansion
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<f64>()
    }

    pub(super) fn add(&mut self, mut carry: f64) {
        self.0.retain_mut(|component| {
            (carry, *component) = two_sum(carry, *component);
            *component != 0.0
        });
        self.0.extend((carry != 0.0).then_some(carry));
    }

    /// `integer_factor` has no fraction, so the product's rounding error cannot underflow.
    pub(super) fn add_product(&mut self, number: f64, integer_factor: f64) {
        let product = number * integer_factor;
        self.add(number.mul_add(integer_factor, -product));
        self.add(product);
    }

    pub(super) fn add_multiple(&mut self, other: &Self, integer_factor: f64) {
        other.0.iter().for_each(|component| self.add_product(*component, integer_factor));
    }

    /// Its value to within one unit in the last place, with the exact sign.
    pub(super) fn estimate_value(&self) -> f64 {
        // From the greatest component down, each addition is exact until the precision is used up.
        self.0.iter().rev().fold(0.0, |sum, component| sum + component)
    }
}

/// The rounded sum, and its exact rounding error.
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}
