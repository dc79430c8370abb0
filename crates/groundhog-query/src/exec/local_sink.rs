//! What one thread has put into its sink, until it is merged with the others' into a table.

use super::Run;
use super::accumulator::Accumulator;
use super::collect::Collector;
use super::group::Groups;
use super::table::Table;
use crate::error::{Result, Span};
use crate::plan::{RowLimit, Sink};

pub(super) enum LocalSinkState<'r> {
    Rows(Collector<'r>),
    Groups(Groups<'r>),
}

impl<'r> LocalSinkState<'r> {
    pub(super) fn new(run: &Run<'r>, sink: &Sink<'r>) -> Self {
        match sink {
            Sink::Collect { row_limit, .. } => {
                let quota = if matches!(row_limit, RowLimit::Write) {
                    run.view.quota
                } else {
                    run.result_quota
                };
                Self::Rows(Collector::new(*row_limit, quota, run.budget))
            }
            Sink::Group { aggregates, .. } => {
                Self::Groups(Groups::new(aggregates.len(), run.budget))
            }
            Sink::Distinct { .. } => Self::Groups(Groups::new(1, run.budget)),
        }
    }

    pub(super) fn merge(mut self, other: Self, sink: &Sink<'_>) -> Result<Self> {
        match (&mut self, other) {
            (Self::Rows(ours), Self::Rows(theirs)) => ours.merge(theirs),
            (Self::Groups(ours), Self::Groups(theirs)) => {
                ours.merge(theirs, |index| get_aggregate_span(sink, index))?
            }
            _ => unreachable!("the threads of a segment share its sink"),
        }
        Ok(self)
    }

    pub(super) fn finish(self, sink: &Sink<'_>) -> Result<Table<'r>> {
        match (self, sink) {
            (Self::Rows(rows), _) => rows.finish(),
            (Self::Groups(mut groups), Sink::Group { keys, aggregates }) => {
                if keys.is_empty() {
                    // Even no rows have a count.
                    groups.group(&[], aggregates.iter().map(|(how, _)| Accumulator::new(*how)))?;
                }
                groups.finish(|index| get_aggregate_span(sink, index))
            }
            (Self::Groups(groups), _) => groups.finish(|index| get_aggregate_span(sink, index)),
        }
    }
}

fn get_aggregate_span(sink: &Sink<'_>, index: usize) -> Span {
    match sink {
        Sink::Group { aggregates, .. } => aggregates[index].1.span,
        _ => Span::default(),
    }
}
