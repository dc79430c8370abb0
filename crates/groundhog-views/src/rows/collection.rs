//! One collection of one tenant, with all that it inherits, caught up to a position.

use std::cmp::Reverse;
use std::sync::Arc;

use groundhog_domain::store::StreamName;
use groundhog_domain::{DELETED, UPSERTED};

use super::batch::Batch;
use super::change::{Change, IN_LOG_ORDER, get_resulting_row};
use super::erasure_filter::ErasureFilter;
use super::{ReadContext, layers};
use crate::read_error::ReadError;
use crate::state::{Cursor, Entry, LsmTree, Run, RunBuilder, Runs};

pub(crate) struct Collection<'a> {
    pub(super) context: ReadContext<'a>,
    pub(super) name: StreamName,
    pub(super) erasure_filter: ErasureFilter<'a>,
    /// For each layer, oldest first, its runs and the last position of theirs that counts.
    pub(super) layers: Vec<(Runs, u64)>,
    /// The tree of the last layer.
    pub(super) own: Arc<LsmTree>,
}

impl<'a> Collection<'a> {
    pub(crate) fn open(context: ReadContext<'a>, name: StreamName) -> Result<Self, ReadError> {
        let ReadContext { log, generation, tenant, through, nonblocking, .. } = context;
        let (mut opened, mut own, erasure_filter) =
            (Vec::new(), None, ErasureFilter::new(context)?);
        for layer in layers(tenant, through) {
            let tree = own.insert(erasure_filter.get_tree(layer, format_args!("{name}")));
            let runs =
                tree.catch_up(generation, layer.through, nonblocking, |runs, missing_span| {
                    context.check_deadline()?;
                    let scan = layer.scan(Some(name.clone()), missing_span.after);
                    let is_erased = erasure_filter.build_predicate();
                    let batch = Batch::read(log, &scan, |event, keys| {
                        // An erased version ends the one before it, as it did, and leaves no row.
                        let deletes = match event.kind {
                            UPSERTED => is_erased(event)?,
                            DELETED => true,
                            _ => return Ok(None),
                        };
                        keys.extend_from_slice(event.record_key.as_bytes());
                        Ok(Some(Change { replaced: None, deletes }.pack()))
                    })?;
                    let earlier = runs.iter().rev().map(|run| (&**run, missing_span.after));
                    let earlier = earlier.chain(newest_first(&opened));
                    let entries =
                        (!batch.is_empty()).then(|| link_changes(&batch, earlier)).transpose()?;
                    Ok((entries, batch.reached))
                })?;
            opened.push((runs, layer.through));
        }
        Ok(Self {
            context,
            name,
            erasure_filter,
            layers: opened,
            own: own.expect("a tenant is its own last layer"),
        })
    }

    /// The runs that count, newest first, each with the last position of it that does.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&Run, u64)> {
        newest_first(&self.layers)
    }

    /// Whether it has had a row event.
    pub(crate) fn exists(&self) -> Result<bool, ReadError> {
        if self.runs().any(|(run, through)| run.span.through <= through) {
            return Ok(true);
        }
        Ok(self.find_latest_entry(IN_LOG_ORDER, u64::MAX, |_| ())?.is_some())
    }

    /// About how many row events it has had.
    pub(crate) fn estimate_event_count(&self) -> u64 {
        self.runs().map(|(run, _)| run.entries / 2).sum()
    }

    /// The position of the event that holds the row with this id, if there is such a row.
    pub(crate) fn row(&self, id: &[u8]) -> Result<Option<u64>, ReadError> {
        if id == IN_LOG_ORDER {
            return Ok(None);
        }
        Ok(self.find_latest_entry(id, u64::MAX, get_resulting_row)?.flatten())
    }

    /// What the row event at `position` did.
    pub(crate) fn change(&self, position: u64) -> Result<Option<Change>, ReadError> {
        self.find_latest_entry(IN_LOG_ORDER, position, |entry| Change::unpack(entry.value))
    }

    fn find_latest_entry<T>(
        &self,
        key: &[u8],
        limit: u64,
        read: impl FnOnce(Entry<'_>) -> T,
    ) -> Result<Option<T>, ReadError> {
        for (run, through) in self.runs().filter(|(run, _)| run.span.after < limit) {
            let cursor = Cursor::seek(run, key, through.min(limit))?;
            if let Some(entry) = cursor.entry().filter(|entry| entry.key == key) {
                return Ok(Some(read(entry)));
            }
        }
        Ok(None)
    }
}

pub(super) fn newest_first(layers: &[(Runs, u64)]) -> impl Iterator<Item = (&Run, u64)> {
    let runs = layers.iter().flat_map(|(runs, through)| runs.iter().map(|run| (&**run, *through)));
    runs.rev().filter(|(run, through)| run.span.after < *through)
}

/// Makes the entries for a batch, each linked to the row that it replaces. `earlier` is all that
/// came before the batch, newest first. The batch is sorted, so each run is passed over once.
fn link_changes<'r>(
    batch: &Batch,
    earlier: impl Iterator<Item = (&'r Run, u64)>,
) -> Result<RunBuilder, ReadError> {
    let mut entries = batch.entries().peekable();
    let lowest = entries.peek().map_or(IN_LOG_ORDER, |entry| entry.key);
    let cursors = earlier.map(|(run, through)| Ok((Cursor::seek(run, lowest, through)?, through)));
    let mut cursors = cursors.collect::<Result<Vec<_>, ReadError>>()?;
    let mut earlier_row = |id: &[u8]| {
        for (cursor, through) in &mut cursors {
            cursor.advance(id, *through)?;
            if let Some(entry) = cursor.entry().filter(|entry| entry.key == id) {
                return Ok(get_resulting_row(entry));
            }
        }
        Ok::<_, ReadError>(None)
    };

    let mut changes = Vec::new();
    while let Some(entry) = entries.next() {
        let replaced = match entries.peek() {
            Some(older) if older.key == entry.key => get_resulting_row(*older),
            _ => earlier_row(entry.key)?,
        };
        changes.push((entry.position, Change { replaced, ..Change::unpack(entry.value) }.pack()));
    }

    let (mut run, mut in_log_order) = (RunBuilder::in_memory(), changes.clone());
    in_log_order.sort_unstable_by_key(|&(position, _)| Reverse(position));
    for (position, value) in in_log_order {
        run.push(Entry { key: IN_LOG_ORDER, position, value })?;
    }
    for (entry, (_, value)) in batch.entries().zip(changes) {
        run.push(Entry { value, ..entry })?;
    }
    Ok(run)
}
