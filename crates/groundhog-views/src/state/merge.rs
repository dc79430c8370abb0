//! Merging the runs of an LSM tree.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Cursor, Entry, Run, RunBuilder, Span};
use crate::read_error::ReadError;

/// Each run has at least this many times the entries of the next, so their number is logarithmic.
const GROWTH_FACTOR: u64 = 4;

/// Returns how many of `runs` are not merged, given that those from index `kept` on are.
pub(super) fn count_retained_runs(runs: &[Arc<Run>], mut kept: usize) -> usize {
    while kept > 0 && runs[kept - 1].entries < GROWTH_FACTOR * entries(&runs[kept..]) {
        kept -= 1;
    }
    kept
}

pub(super) fn entries(runs: &[Arc<Run>]) -> u64 {
    runs.iter().map(|run| run.entries).sum()
}

/// The span of runs that follow each other, of which there is at least one.
pub(super) fn span(runs: &[Arc<Run>]) -> Span {
    Span { after: runs[0].span.after, through: runs[runs.len() - 1].span.through }
}

pub(super) fn merge(runs: &[Arc<Run>], mut merged: RunBuilder) -> Result<Run, ReadError> {
    let cursors = runs.iter().map(|run| Cursor::seek(run, b"", u64::MAX));
    let mut cursors = cursors.collect::<Result<Vec<_>, _>>()?;
    loop {
        cursors.retain(|cursor| cursor.entry().is_some());
        cursors.sort_by(|a, b| order(a.entry(), b.entry()));
        let Some((first, others)) = cursors.split_first_mut() else {
            return merged.finish(span(runs));
        };
        // The runs differ much in size, so one of them mostly gives many entries in a row.
        let next_smallest = others.first().and_then(Cursor::entry);
        while let Some(entry) =
            first.entry().filter(|entry| order(Some(*entry), next_smallest).is_le())
        {
            merged.push(entry)?;
            first.step()?;
        }
    }
}

/// The end of a run comes after every entry.
#[inline]
fn order(a: Option<Entry<'_>>, b: Option<Entry<'_>>) -> Ordering {
    match (a, b) {
        (Some(a), Some(b)) => a.compare(b.key, b.position),
        _ => a.is_none().cmp(&b.is_none()),
    }
}
