//! Iteration in ID order. A row costs ten times as much as in a scan, so it suits few rows only.

use std::ops::Range;

use groundhog_domain::store::Position;

use super::Collection;
use crate::read_error::ReadError;
use crate::state::Cursor;

pub(crate) struct IdIterator<'c> {
    collection: &'c Collection<'c>,
    /// The ids that are left.
    ids: Range<Vec<u8>>,
    descending: bool,
    /// How many more IDs, including deleted ones, it examines before it returns `WouldBlock`.
    remaining_steps: usize,
}

impl<'c> IdIterator<'c> {
    pub(crate) fn new(
        collection: &'c Collection<'c>,
        ids: Option<&Range<Vec<u8>>>,
        descending: bool,
        remaining_steps: usize,
    ) -> Self {
        // Ids are UTF-8, and not empty.
        let Range { start, end } = ids.cloned().unwrap_or(vec![]..vec![0xff]);
        Self { collection, ids: start.max(vec![0])..end, descending, remaining_steps }
    }

    pub(crate) fn next_row(&mut self) -> Result<Option<Position>, ReadError> {
        while let Some(mut id) = self.next_id()? {
            self.remaining_steps =
                self.remaining_steps.checked_sub(1).ok_or(ReadError::WouldBlock)?;
            let row = self.collection.row(&id)?;
            if self.descending {
                self.ids.end = id;
            } else {
                id.push(0);
                self.ids.start = id;
            }
            if row.is_some() {
                return Ok(row.map(Position));
            }
        }
        Ok(None)
    }

    fn next_id(&self) -> Result<Option<Vec<u8>>, ReadError> {
        let mut nearest = Vec::new();
        for (run, _) in self.collection.runs() {
            nearest.extend(match self.descending {
                true => run.key_before(&self.ids.end)?,
                false => {
                    let cursor = Cursor::seek(run, &self.ids.start, u64::MAX)?;
                    cursor.entry().map(|entry| entry.key.to_vec())
                }
            });
        }
        let nearest = nearest.into_iter().filter(|id| self.ids.contains(id));
        Ok(if self.descending { nearest.max() } else { nearest.min() })
    }
}
