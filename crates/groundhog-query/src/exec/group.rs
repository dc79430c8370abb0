//! The sink that aggregates rows into groups. Each thread has its own, and they merge at the end.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::accumulator::Accumulator;
use super::table::Table;
use crate::budget::{Budget, MemoryReservation};
use crate::error::{Result, Span};
use crate::value::Arena;

pub(super) struct Groups<'r> {
    /// One row for each group, of nothing but its key.
    keys: Table<'r>,
    index: HashTable<u32>,
    hasher: RandomState,
    /// `width` for each group.
    accumulators: Vec<Accumulator>,
    width: usize,
    held_bytes: usize,
    reservation: MemoryReservation<'r>,
    budget: &'r Budget,
}

impl<'r> Groups<'r> {
    pub(super) fn new(width: usize, budget: &'r Budget) -> Self {
        Self {
            keys: Table::new(budget),
            index: HashTable::new(),
            hasher: RandomState::default(),
            accumulators: Vec::new(),
            width,
            held_bytes: 0,
            reservation: budget.reserve(),
            budget,
        }
    }

    /// The number of the first accumulator of the group with this key. `fresh` starts a new group.
    #[inline]
    pub(super) fn group(
        &mut self,
        key: &[u8],
        fresh: impl Iterator<Item = Accumulator>,
    ) -> Result<usize> {
        let (hash, keys) = (self.hasher.hash_one(key), &mut self.keys);
        let group = match self.index.find(hash, |group| keys.key(*group as usize) == key) {
            Some(group) => *group as usize,
            None => {
                let group = keys.len();
                keys.push(key, key.len())?;
                let rehash = |group: &u32| self.hasher.hash_one(keys.key(*group as usize));
                self.index.insert_unique(hash, group as u32, rehash);
                self.accumulators.extend(fresh);
                self.add_held_bytes(self.width * size_of::<Accumulator>() + 4 * size_of::<u32>())?;
                group
            }
        };
        Ok(group * self.width)
    }

    #[inline]
    pub(super) fn get_accumulator(&mut self, number: usize) -> &mut Accumulator {
        &mut self.accumulators[number]
    }

    #[inline]
    pub(super) fn add_held_bytes(&mut self, bytes: usize) -> Result<()> {
        self.held_bytes += bytes;
        self.reservation.raise_to(self.held_bytes)
    }

    /// `span` gives the location of each aggregate in the text.
    pub(super) fn merge(&mut self, other: Self, span: impl Fn(usize) -> Span) -> Result<()> {
        let own_bytes = other.accumulators.len() * size_of::<Accumulator>()
            + other.keys.len() * 4 * size_of::<u32>();
        let mut accumulators = other.accumulators.into_iter();
        for group in 0..other.keys.len() {
            // A new group takes the other's accumulators as they are, which leaves none to merge.
            let mut theirs = accumulators.by_ref().take(self.width);
            let first = self.group(other.keys.key(group), &mut theirs)?;
            for (index, (ours, theirs)) in
                self.accumulators[first..].iter_mut().zip(theirs).enumerate()
            {
                ours.merge(theirs, self.budget).map_err(|error| error.at(span(index)))?;
            }
        }
        drop(other.reservation);
        self.add_held_bytes(other.held_bytes - own_bytes)
    }

    /// A row for each group: its key, then its accumulators. `span` gives their locations in the text.
    pub(super) fn finish(self, span: impl Fn(usize) -> Span) -> Result<Table<'r>> {
        let (mut table, mut record) = (Table::new(self.budget), Vec::new());
        let mut accumulators = self.accumulators.into_iter();
        for group in 0..self.keys.len() {
            self.keys.key(group).clone_into(&mut record);
            for (index, accumulator) in accumulators.by_ref().take(self.width).enumerate() {
                accumulator.finish(&mut record).map_err(|error| error.at(span(index)))?;
            }
            Arena::check_size(&record)?;
            table.push(&record, 0)?;
        }
        Ok(table)
    }
}
