//! The state of one aggregate in one group.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::extreme::Extreme;
use super::sum::Sum;
use crate::budget::Budget;
use crate::error::Result;
use crate::eval::{inexact, not_a_number};
use crate::plan::Aggregate;
use crate::value::{Value, key};

/// What the allocator and a hash table add to each small allocation.
const OVERHEAD_BYTES: usize = 64;

pub(super) enum Accumulator {
    Count(u64),
    CountIf(u64),
    Sum(Sum),
    Avg(Sum),
    Extreme(Extreme),
    Distinct(HashSet<Box<[u8]>>),
    /// The least record, and the length of its sort key.
    First(Vec<u8>, usize),
}

impl Accumulator {
    pub(super) fn new(aggregate: Aggregate) -> Self {
        match aggregate {
            Aggregate::Count => Self::Count(0),
            Aggregate::CountIf => Self::CountIf(0),
            Aggregate::Sum => Self::Sum(Sum::default()),
            Aggregate::Avg => Self::Avg(Sum::default()),
            Aggregate::Min => Self::Extreme(Extreme::new(Ordering::Less)),
            Aggregate::Max => Self::Extreme(Extreme::new(Ordering::Greater)),
            Aggregate::CountDistinct => Self::Distinct(HashSet::default()),
        }
    }

    /// Returns the bytes by which the state grew.
    #[inline]
    pub(super) fn add(
        &mut self,
        value: Value<'_>,
        row_id: Value<'_>,
        scratch: &mut Vec<u8>,
        budget: &Budget,
    ) -> Result<usize> {
        match (&mut *self, value) {
            (_, Value::Null) => {}
            (Self::Count(count), _) => *count += 1,
            (Self::CountIf(count), _) => *count += u64::from(value.is_true()),
            (Self::Extreme(extreme), _) => return extreme.add(value, row_id, scratch, budget),
            (Self::Sum(sum) | Self::Avg(sum), Value::Number(number)) => {
                if number.abs() > Sum::MAX_TERM {
                    return Err(inexact());
                }
                let before = sum.heap_bytes();
                sum.add(number);
                return Ok(sum.heap_bytes() - before);
            }
            (Self::Sum(_), _) => return Err(not_a_number(value, "`sum`")),
            (Self::Avg(_), _) => return Err(not_a_number(value, "`avg`")),
            _ => {
                scratch.clear();
                key::encode(value, scratch);
                return Ok(self.offer(scratch, 0));
            }
        }
        Ok(0)
    }

    /// Adds encoded bytes to an accumulator that stores them. Returns the bytes by which the state grew.
    pub(super) fn offer(&mut self, bytes: &[u8], key_bytes: usize) -> usize {
        let best = match self {
            Self::Distinct(keys) if !keys.contains(bytes) => {
                keys.insert(bytes.into());
                return bytes.len() + OVERHEAD_BYTES;
            }
            Self::First(least, length) if least.is_empty() || bytes < least.as_slice() => {
                *length = key_bytes;
                least
            }
            _ => return 0,
        };
        let before = best.capacity();
        bytes.clone_into(best);
        best.capacity() - before
    }

    pub(super) fn merge(&mut self, other: Self, budget: &Budget) -> Result<()> {
        match (self, other) {
            (
                Self::Count(count) | Self::CountIf(count),
                Self::Count(more) | Self::CountIf(more),
            ) => *count += more,
            (Self::Sum(sum) | Self::Avg(sum), Self::Sum(more) | Self::Avg(more)) => sum.merge(more),
            (Self::Distinct(keys), Self::Distinct(more)) => keys.extend(more),
            (Self::Extreme(extreme), Self::Extreme(other)) => extreme.merge(other, budget)?,
            (this, Self::First(least, key_bytes)) => _ = this.offer(&least, key_bytes),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn finish(self, record: &mut Vec<u8>) -> Result<()> {
        let value = match self {
            Self::Count(count) | Self::CountIf(count) => Value::Number(count as f64),
            Self::Distinct(keys) => Value::Number(keys.len() as f64),
            Self::Sum(sum) | Self::Avg(sum) if sum.count() == 0 => Value::Null,
            Self::Sum(sum) => Value::Number(sum.round_total().ok_or_else(inexact)?),
            Self::Avg(sum) => Value::Number(sum.round_mean()),
            Self::Extreme(extreme) => {
                extreme.finish(record);
                return Ok(());
            }
            Self::First(least, key_bytes) => {
                // The group's key was the whole row, which later stages have no use for.
                least[key_bytes..].clone_into(record);
                return Ok(());
            }
        };
        key::encode(value, record);
        Ok(())
    }
}
