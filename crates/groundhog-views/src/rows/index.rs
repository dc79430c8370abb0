//! Finding rows by an `indexed` field.
//!
//! An index has an entry for each `upserted` event that is not erased, under the field's value and then the row's id.
//! None is ever taken out: a lookup keeps those that are still rows at its position, and
//! caches the key ranges of the others so that later lookups skip them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use groundhog_domain::UPSERTED;
use groundhog_domain::store::Position;

use super::batch::Batch;
use super::index_scan::{IndexScan, MIN_DEAD_STEPS, ScanStep};
use super::live::BitmapBuilder;
use super::{Collection, MAX_POINT_LOOKUP_ROWS, ReadContext, Rows, layers};
use crate::query::Field;
use crate::read_error::ReadError;
use crate::state::{DeadRangesByRun, LsmTree, MAX_DEAD_RANGES, RunBuilder, RunId, Runs};

/// Longer values are indexed by their prefix. The query checks every row that it is given.
const VALUE_BYTES: usize = 256;

/// The index of one field, as one tenant reads it.
struct Index {
    /// For each layer, oldest first, its runs and their last visible position.
    layers: Vec<(Runs, u64)>,
    /// The tree of the last layer.
    own: Arc<LsmTree>,
}

impl Index {
    /// Returns a scan of each visible run, for a read at `position`.
    fn scan_runs<'a>(
        &'a self,
        cached: Option<&'a DeadRangesByRun>,
        position: u64,
    ) -> impl Iterator<Item = (RunId, IndexScan<'a>)> {
        self.layers.iter().enumerate().flat_map(move |(layer, (runs, through))| {
            runs.iter().filter(|run| run.span.after < *through).map(move |run| {
                let id = (layer, run.span);
                let dead_ranges = cached.and_then(|by_run| by_run.get(&id)).map(Arc::as_ref);
                let dead_ranges = dead_ranges.filter(|ranges| ranges.is_valid_at(position));
                (id, IndexScan { run, through: *through, dead_ranges })
            })
        })
    }
}

impl Collection<'_> {
    /// The rows whose key for `field` is in one of `ranges`, and perhaps a few more.
    pub(crate) fn rows_by(
        &self,
        field: &Field,
        ranges: &[Range<Vec<u8>>],
    ) -> Result<Rows, ReadError> {
        let index = self.index(field)?;
        let (mut few, mut more) = (Vec::new(), BitmapBuilder::default());
        let (cached, mut step_count) = (index.own.get_dead_ranges(), 0);
        for range in ranges {
            let (start, end) = widen_range(range);
            for (_, scan) in index.scan_runs(cached.as_deref(), self.context.through) {
                scan.for_each_step(start, &end, |step| {
                    step_count += 1;
                    if self.context.nonblocking && step_count > MAX_POINT_LOOKUP_ROWS as u64 + 1 {
                        return Err(ReadError::WouldBlock);
                    }
                    match step {
                        ScanStep::Candidate(entry) if few.len() <= MAX_POINT_LOOKUP_ROWS => {
                            few.push((entry.position, entry.key[entry.value as usize..].to_vec()));
                        }
                        ScanStep::Candidate(entry) => more.add(entry.position),
                        ScanStep::Skipped { .. } => {}
                    }
                    Ok(())
                })?;
            }
        }

        let rows = if few.len() > MAX_POINT_LOOKUP_ROWS {
            few.iter().for_each(|(position, _)| more.add(*position));
            Rows::Many((more.finish() & &*self.live()?).into())
        } else {
            few.sort_unstable();
            few.dedup();
            let mut rows = Vec::new();
            for (position, id) in few {
                rows.extend(self.row(&id)?.filter(|row| *row == position).map(Position));
            }
            Rows::Few(rows)
        };
        let max_steps = (MAX_POINT_LOOKUP_ROWS as u64).max(2 * MIN_DEAD_STEPS * rows.len());
        if step_count > max_steps && rows.len() < MAX_DEAD_RANGES as u64 {
            self.cache_dead_ranges(&index, ranges)?;
        }
        Ok(rows)
    }

    /// Scans `ranges` again and caches their dead parts. It evicts those of runs that were merged.
    fn cache_dead_ranges(&self, index: &Index, ranges: &[Range<Vec<u8>>]) -> Result<(), ReadError> {
        let ReadContext { generation, through, .. } = self.context;
        let cached = index.own.get_dead_ranges().unwrap_or_default();
        // The newest run of a pinned read has entries that become visible later.
        let is_stable =
            |scan: &IndexScan<'_>| scan.through < through || scan.run.span.through <= through;
        let is_superseded = cached.values().any(|ranges| !ranges.is_valid_at(through));
        if is_superseded || !index.scan_runs(None, through).any(|(_, scan)| is_stable(&scan)) {
            return Ok(());
        }
        let (live_rows, mut updated) = (self.live()?, DeadRangesByRun::new());
        for (id, scan) in index.scan_runs(Some(&cached), through) {
            let (mut dead_ranges, mut found) = (cached.get(&id).cloned(), Vec::new());
            for (start, end) in ranges.iter().filter(|_| is_stable(&scan)).map(widen_range) {
                scan.find_dead_ranges(start, &end, &live_rows, &mut found)?;
            }
            if !found.is_empty() {
                Arc::make_mut(dead_ranges.get_or_insert_default()).insert(found, through);
            }
            updated.extend(dead_ranges.map(|dead_ranges| (id, dead_ranges)));
        }
        index.own.set_dead_ranges(generation, updated);
        Ok(())
    }

    /// The index of each layer, built as far as is needed. Forks share their ancestors'.
    fn index(&self, field: &Field) -> Result<Index, ReadError> {
        let ReadContext { log, generation, tenant, through, nonblocking, .. } = self.context;
        let default = field.default.as_ref().map_or("", |default| default.as_str());
        let mut own = None;
        let catch_up = layers(tenant, through).map(|layer| {
            let name = format_args!("{}/{}/{default}\n{}", self.name, field.ty, field.name());
            let runs = own.insert(self.erasure_filter.get_tree(layer, name)).catch_up(
                generation,
                layer.through,
                nonblocking,
                |_, missing_span| {
                    self.context.check_deadline()?;
                    let scan = layer.scan(Some(self.name.clone()), missing_span.after);
                    let is_erased = self.erasure_filter.build_predicate();
                    let batch = Batch::read(log, &scan, |event, keys| {
                        Ok((event.kind == UPSERTED && !is_erased(event)?).then(|| {
                            let start = keys.len();
                            field.index_key(event.payload, keys);
                            keys.truncate(start + VALUE_BYTES);
                            let id_offset = keys.len() - start;
                            keys.extend_from_slice(event.record_key.as_bytes());
                            id_offset as u64
                        }))
                    })?;
                    let mut run = RunBuilder::in_memory();
                    batch.entries().try_for_each(|entry| run.push(entry))?;
                    Ok(((!batch.is_empty()).then_some(run), batch.reached))
                },
            )?;
            Ok((runs, layer.through))
        });
        let layers = catch_up.collect::<Result<_, ReadError>>()?;
        Ok(Index { layers, own: own.expect("a tenant is its own last layer") })
    }
}

/// Bounds that hold for keys whose values were truncated. No id starts with the byte 0xff.
fn widen_range(Range { start, end }: &Range<Vec<u8>>) -> (&[u8], Cow<'_, [u8]>) {
    let end = match end.len() > VALUE_BYTES {
        true => [&end[..VALUE_BYTES], &[0xff]].concat().into(),
        false => end.into(),
    };
    (&start[..start.len().min(VALUE_BYTES)], end)
}
