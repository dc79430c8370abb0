//! `log()`: the tenant's own events, straight from the log and its indexes.

use groundhog_domain::store::{self, Position, Snapshot, ValidationError};

use super::envelope::with_row;
use crate::query::{Error, EventFilter, LimitHint, Scan, Visit};
use crate::read_error::ReadError;
use crate::rows::{Layer, ReadContext};

const PARTITION_POSITIONS: u64 = 1 << 15;
const MAX_PARTITIONS: u64 = 1024;

pub(super) struct EventScan<'a> {
    log: &'a Snapshot,
    whole: store::Scan,
    positions: u64,
    partitions: u64,
}

impl<'a> EventScan<'a> {
    pub(super) fn new(
        context: ReadContext<'a>,
        requested: &EventFilter,
        first: Option<LimitHint>,
    ) -> Self {
        let through = context.through.min(*requested.lsn.end());
        let own = Layer { origin: &context.tenant.origin, through };
        let mut whole = own.scan(None, requested.lsn.start().saturating_sub(1));
        whole.newest_first = first.is_some_and(|first| first.descending);
        whole.limit = first.filter(|first| !first.filtered).map(|first| first.rows.max(1));

        let can_match = narrow(&mut whole.filter, requested).is_ok();
        let positions = if can_match { through.saturating_sub(whole.after.0) } else { 0 };
        let is_short = whole.limit.is_some() || requested.record_key.is_some();
        let max_partitions = if is_short { 1 } else { MAX_PARTITIONS };
        let partitions = positions.div_ceil(PARTITION_POSITIONS).min(max_partitions);
        Self { log: context.log, whole, positions, partitions }
    }
}

fn narrow(filter: &mut store::Filter, requested: &EventFilter) -> Result<(), ValidationError> {
    filter.stream = requested.stream.as_deref().map(str::parse).transpose()?;
    filter.record_key = requested.record_key.as_deref().map(str::parse).transpose()?;
    filter.kind = requested.kind.as_deref().map(str::parse).transpose()?;
    Ok(())
}

impl Scan for EventScan<'_> {
    fn partitions(&self) -> usize {
        self.partitions as usize
    }

    fn is_ordered(&self) -> bool {
        true
    }

    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<(), Error> {
        let index = partition as u64;
        let index = if self.whole.newest_first { self.partitions - 1 - index } else { index };
        let edge = |index| Position(self.whole.after.0 + self.positions * index / self.partitions);
        let (after, through) = (edge(index), Some(edge(index + 1)));
        let scan = store::Scan { after, through, ..self.whole.clone() };
        Ok(self.log.scan(&scan, |event| with_row(event, &mut *visit)).map_err(ReadError::from)?)
    }
}
