//! The right side of `in`, where it is a constant.

use super::Function;
use crate::error::Result;
use crate::value::{Arena, Kind, Value};

pub(crate) struct ConstantList<'p> {
    /// Sorted, with no duplicates.
    pub(crate) elements: Vec<Value<'p>>,
    /// In a list that has numbers or Text but not both: the other kind, which is always a mismatch.
    pub(crate) mismatching_kind: Option<Kind>,
    /// In a list that has both: each number as Text and each Text as a number, unless the list has
    /// that too. Only these are mismatches. They are sorted.
    pub(crate) mismatching_values: Vec<Value<'p>>,
}

impl<'p> ConstantList<'p> {
    pub(crate) fn new(mut elements: Vec<Value<'p>>, arena: &'p Arena<'_>) -> Result<Self> {
        sort_and_deduplicate(&mut elements);
        let kinds = elements.iter().fold(0, |kinds, element| kinds | element.kind().bit());
        let mismatching_kind = Kind::find_mismatching(kinds);
        let mut mismatching_values = Vec::new();
        for element in elements.iter().filter(|element| element.kind().mismatches(kinds)) {
            let convert =
                if element.kind() == Kind::Text { Function::Number } else { Function::Text };
            match convert.apply(*element, arena) {
                Ok(converted) if !search(&elements, converted) => {
                    arena.hold(size_of::<Value<'_>>())?;
                    mismatching_values.push(converted);
                }
                Err(error) if !error.kind().is_data_error() => return Err(error),
                _ => {}
            }
        }
        sort_and_deduplicate(&mut mismatching_values);
        Ok(Self { elements, mismatching_kind, mismatching_values })
    }

    #[inline]
    pub(super) fn contains(&self, value: Value<'_>) -> bool {
        search(&self.elements, value)
    }

    #[inline]
    pub(super) fn is_mismatch(&self, value: Value<'_>) -> bool {
        self.mismatching_kind == Some(value.kind()) || search(&self.mismatching_values, value)
    }
}

pub(crate) fn sort_and_deduplicate(values: &mut Vec<Value<'_>>) {
    values.sort_unstable_by(|a, b| a.order(*b));
    values.dedup();
    values.shrink_to_fit();
}

#[inline]
fn search(sorted: &[Value<'_>], value: Value<'_>) -> bool {
    sorted.binary_search_by(|element| element.order(value)).is_ok()
}
