//! The two ways to read a collection: in the order of the log, or by id.

use std::ops::Range;

use groundhog_domain::store::Snapshot;

use super::envelope::visit_live_row;
use crate::query::{Error, Scan, Visit};
use crate::read_error::ReadError;
use crate::rows::{Collection, IdIterator, Rows};
use crate::state::Generation;

pub(super) struct Unordered<'a> {
    pub log: &'a Snapshot,
    pub generation: &'a Generation,
    pub rows: Rows,
}

impl Scan for Unordered<'_> {
    fn partitions(&self) -> usize {
        self.rows.parts()
    }

    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<(), Error> {
        let read = self.log.events(&self.rows.part(partition), |event| {
            visit_live_row(self.generation, event, visit)
        });
        Ok(read.map_err(ReadError::from)?)
    }
}

pub(super) struct Ordered<'a> {
    pub log: &'a Snapshot,
    pub generation: &'a Generation,
    pub collection: Collection<'a>,
    pub ids: Option<&'a Range<Vec<u8>>>,
    pub descending: bool,
    pub remaining_steps: usize,
}

impl Scan for Ordered<'_> {
    fn partitions(&self) -> usize {
        1
    }

    fn is_ordered(&self) -> bool {
        true
    }

    fn read(&self, _: usize, visit: &mut Visit<'_>) -> Result<(), Error> {
        let mut id_iterator =
            IdIterator::new(&self.collection, self.ids, self.descending, self.remaining_steps);
        while let Some(position) = id_iterator.next_row()? {
            let flow = self
                .log
                .event(position, |event| visit_live_row(self.generation, event, visit))
                .map_err(ReadError::from)?;
            if flow.is_some_and(|flow| flow.is_break()) {
                break;
            }
        }
        Ok(())
    }
}
