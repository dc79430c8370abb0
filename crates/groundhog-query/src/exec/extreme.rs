//! The state of `min` and `max`.

use std::cmp::Ordering;

use crate::Error;
use crate::budget::Budget;
use crate::error::Result;
use crate::eval::UNORDERED_REMEDY;
use crate::type_error::{Remedy, TypeError, format_row};
use crate::value::{Arena, Value, key};

/// The least or greatest of values that must all have one type.
pub(super) struct Extreme {
    /// How a better value compares with the best so far.
    direction: Ordering,
    /// The encoded value, and then its row's encoded id. Empty until a value arrives.
    record: Vec<u8>,
    value_bytes: usize,
}

impl Extreme {
    pub(super) fn new(direction: Ordering) -> Self {
        Self { direction, record: Vec::new(), value_bytes: 0 }
    }

    /// `value` is not null. Returns the bytes by which the state grew.
    #[inline]
    pub(super) fn add(
        &mut self,
        value: Value<'_>,
        row_id: Value<'_>,
        scratch: &mut Vec<u8>,
        budget: &Budget,
    ) -> Result<usize> {
        if !value.kind().is_ordered() {
            let expectation = format!("{} cannot order it", self.get_name());
            return Err(TypeError::new(value, expectation, UNORDERED_REMEDY).into());
        }
        scratch.clear();
        key::encode(value, scratch);
        let value_bytes = scratch.len();
        if self.keeps_best(scratch) {
            return Ok(0);
        }
        key::encode(row_id, scratch);
        let capacity = self.record.capacity();
        self.replace_best(scratch, value_bytes, budget)?;
        Ok(self.record.capacity() - capacity)
    }

    pub(super) fn merge(&mut self, other: Self, budget: &Budget) -> Result<()> {
        if other.record.is_empty() || self.keeps_best(&other.record[..other.value_bytes]) {
            return Ok(());
        }
        self.replace_best(&other.record, other.value_bytes, budget)
    }

    /// Whether `encoded` has the type of the best value, and is no better. The first byte of an
    /// encoded value is its type.
    #[inline]
    fn keeps_best(&self, encoded: &[u8]) -> bool {
        let best = &self.record[..self.value_bytes];
        best.first() == encoded.first() && encoded.cmp(best) != self.direction
    }

    fn replace_best(&mut self, record: &[u8], value_bytes: usize, budget: &Budget) -> Result<()> {
        if self.record.first().is_some_and(|kind| *kind != record[0]) {
            return Err(self.reject_mixed_types(record, &Arena::new(budget))?);
        }
        record.clone_into(&mut self.record);
        self.value_bytes = value_bytes;
        Ok(())
    }

    /// Reports Text rather than a number, since Text can be converted.
    #[cold]
    fn reject_mixed_types(&self, record: &[u8], arena: &Arena<'_>) -> Result<Error> {
        let (mut expected, mut found) = (record.min(&self.record), record.max(&self.record));
        let (expected, expected_id) =
            (key::decode(&mut expected, arena)?, key::decode(&mut expected, arena)?);
        let (found, found_id) = (key::decode(&mut found, arena)?, key::decode(&mut found, arena)?);
        let (name, row) = (self.get_name(), format_row(expected_id.to_text().as_deref()));
        let expectation = format!("{name} cannot order it against {}{row}", expected.describe());
        let error = TypeError::new(found, expectation, Remedy::Use(expected.kind()));
        Ok(Error::from(error).in_row(found_id.to_text()))
    }

    fn get_name(&self) -> &'static str {
        if self.direction.is_lt() { "`min`" } else { "`max`" }
    }

    /// Appends the encoded result.
    pub(super) fn finish(self, out: &mut Vec<u8>) {
        match self.value_bytes {
            0 => key::encode(Value::Null, out),
            length => out.extend_from_slice(&self.record[..length]),
        }
    }
}
