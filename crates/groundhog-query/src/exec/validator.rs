//! Decides whether an event that was logged after a query's reads would have changed them.

use super::fragment::fill;
use super::partial::PartialRow;
use super::read_set::{ReadSet, hash_join_key, hash_row};
use crate::Row;
use crate::budget::Budget;
use crate::error::Result;
use crate::plan::{Join, Plan, Step};
use crate::value::{Arena, key};

/// Tests events against a [`ReadSet`]. It touches only memory.
pub struct ReadValidator<'v> {
    reads: &'v ReadSet,
    scans: Vec<ScanFilter<'v>>,
    arena: Arena<'v>,
}

/// The conditions under which a statement reads a row of one of its sources.
struct ScanFilter<'v> {
    statement_index: usize,
    plan: &'v Plan<'v>,
    /// `None` for the pipeline's own source.
    join: Option<&'v Join<'v>>,
    steps: &'v [Step<'v>],
}

impl<'v> ReadValidator<'v> {
    /// Each plan comes with the index of its statement.
    pub(crate) fn new(
        reads: &'v ReadSet,
        plans: &'v [(usize, Plan<'v>)],
        budget: &'v Budget,
    ) -> Self {
        let mut scans = Vec::new();
        for &(statement_index, ref plan) in plans {
            let mut add =
                |join, steps| scans.push(ScanFilter { statement_index, plan, join, steps });
            add(None, &plan.fragments[0].steps[..]);
            for fragment in &plan.fragments {
                for (index, step) in fragment.steps.iter().enumerate() {
                    match step {
                        Step::Join(join) if join.keeps_unmatched => add(Some(&**join), &[]),
                        Step::Join(join) => add(Some(&**join), &fragment.steps[index + 1..]),
                        _ => {}
                    }
                }
            }
        }
        Self { reads, scans, arena: Arena::new(budget) }
    }

    /// Whether `event`, a later event of the tenant in `stream` and of `kind`, replaces or deletes
    /// a row that the query read, or is a row or `log()` event that it would have read.
    ///
    /// An event that cannot be tested within the query's limits is a conflict.
    pub fn is_conflict(&mut self, stream: &str, kind: &str, event: &Row<'_>) -> bool {
        let is_upsert = kind == "upserted";
        if (is_upsert || kind == "deleted")
            && self.reads.contains(hash_row(stream, event.id.as_bytes()))
        {
            return true;
        }
        self.scans.iter().any(|scan| {
            let collection = scan.plan.sources[scan.source_index()].collection;
            collection.is_none_or(|name| is_upsert && name == stream) && {
                self.arena.reset();
                scan.accepts_row(event, self.reads, &self.arena).unwrap_or(true)
            }
        })
    }
}

impl ScanFilter<'_> {
    fn source_index(&self) -> usize {
        self.join.map_or(0, |join| join.source)
    }

    fn accepts_row(&self, event: &Row<'_>, reads: &ReadSet, arena: &Arena<'_>) -> Result<bool> {
        let source = &self.plan.sources[self.source_index()];
        let (frame, mut is_known) = (arena.nulls(self.plan.slots), vec![false; self.plan.slots]);
        fill(source, event, frame, arena)?;
        source.scanned_slots().for_each(|slot| is_known[slot] = true);
        let mut row = PartialRow::new(frame, is_known, arena);
        if let Some(join) = self.join {
            row.is_rejected_by(&join.build.steps)?;
            // A key that fails or is a mismatch fails the query, whatever the later filters.
            let Some(key) = row.get_value(join.key) else { return Ok(true) };
            let was_probed =
                |key: &[u8]| reads.contains(hash_join_key(self.statement_index, join.source, key));
            if key.kind().counterpart().is_some_and(|kind| was_probed(&[kind as u8])) {
                return Ok(true);
            }
            let mut encoded = Vec::new();
            key::encode(key, &mut encoded);
            if !was_probed(&encoded) {
                return Ok(false);
            }
        }
        Ok(!row.is_rejected_by(self.steps)?)
    }
}
