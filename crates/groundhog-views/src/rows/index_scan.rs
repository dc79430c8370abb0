//! Scanning a key range of one index run, and finding the dead ranges that later scans skip.

use roaring::RoaringTreemap;

use crate::read_error::ReadError;
use crate::state::{Cursor, DeadRanges, Entry, KeyRange, Run};

/// A dead range is cached if it replaces at least this many steps.
pub(super) const MIN_DEAD_STEPS: u64 = 4;

pub(super) struct IndexScan<'a> {
    pub run: &'a Run,
    /// Entries after this position are invisible.
    pub through: u64,
    pub dead_ranges: Option<&'a DeadRanges>,
}

pub(super) enum ScanStep<'a> {
    /// The newest visible entry of a key. Its older entries are replaced versions of the same row.
    Candidate(Entry<'a>),
    /// An inclusive key range without a live entry.
    Skipped { first: &'a [u8], last: &'a [u8] },
}

impl IndexScan<'_> {
    /// Visits the keys in `start..end`, in order.
    pub(super) fn for_each_step(
        &self,
        start: &[u8],
        end: &[u8],
        mut visit: impl FnMut(ScanStep<'_>) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let mut cursor = Cursor::seek(self.run, start, self.through)?;
        let mut dead_ranges =
            self.dead_ranges.into_iter().flat_map(|ranges| ranges.iter_from(start)).peekable();
        let mut key = Vec::new();
        while let Some(entry) = cursor.entry().filter(|entry| entry.key < end) {
            while dead_ranges.next_if(|(_, last)| *last < entry.key).is_some() {}
            if let Some((first, last)) = dead_ranges.next_if(|(first, _)| *first <= entry.key) {
                visit(ScanStep::Skipped { first, last })?;
                cursor.advance(last, 0)?;
                continue;
            }
            entry.key.clone_into(&mut key);
            if entry.position <= self.through {
                visit(ScanStep::Candidate(entry))?;
                cursor.advance(&key, 0)?;
            } else {
                cursor.advance(&key, self.through)?;
                if cursor.entry().is_none_or(|entry| entry.key != key) {
                    visit(ScanStep::Skipped { first: &key, last: &key })?;
                }
            }
        }
        Ok(())
    }

    /// Appends the maximal ranges of `start..end` that have no visible entry in `live_rows`.
    pub(super) fn find_dead_ranges(
        &self,
        start: &[u8],
        end: &[u8],
        live_rows: &RoaringTreemap,
        ranges: &mut Vec<KeyRange>,
    ) -> Result<(), ReadError> {
        let (mut first_key, mut last_key, mut step_count) = (Vec::new(), Vec::new(), 0);
        let mut push_dead_keys = |keys: Option<(&[u8], &[u8])>| match keys {
            Some((first, last)) => {
                if step_count == 0 {
                    first.clone_into(&mut first_key);
                }
                last.clone_into(&mut last_key);
                step_count += 1;
            }
            None => {
                if std::mem::take(&mut step_count) >= MIN_DEAD_STEPS {
                    ranges.push(KeyRange { first: first_key.clone(), last: last_key.clone() });
                }
            }
        };
        self.for_each_step(start, end, |step| {
            push_dead_keys(match step {
                ScanStep::Candidate(entry) if live_rows.contains(entry.position) => None,
                ScanStep::Candidate(entry) => Some((entry.key, entry.key)),
                ScanStep::Skipped { first, last } => Some((first, last)),
            });
            Ok(())
        })?;
        push_dead_keys(None);
        Ok(())
    }
}
