//! Logging and applying an erasure.

use std::collections::HashSet;
use std::sync::PoisonError;

use roaring::RoaringTreemap;

use super::resolver::ErasureResolver;
use super::{EraseReport, EraseRequest, Erasure};
use crate::store::{Appended, Position, Scan, Store};
use crate::tenant::Fork;
use crate::{Error, Log};

impl Log {
    /// Takes payloads out of the log permanently. Record keys and hashes stay, so the chain and
    /// every receipt still verify.
    ///
    /// It blocks until those payloads are in none of the log's files, while appends and reads
    /// continue. If nothing is left to erase it logs nothing, so it is safe to repeat. Once it is
    /// logged, a failure only delays it until the next erasure or start.
    pub fn erase(&self, request: EraseRequest) -> Result<EraseReport, Error> {
        request.check()?;
        let _erasing = self.erasing.lock().unwrap_or_else(PoisonError::into_inner);
        let store = self.store()?;
        store.failure().map_or(Ok(()), Err)?;
        apply_erasures(store)?;
        let preview = self.preview_erasure(request.clone())?;
        if preview.erased_events + preview.hidden_events == 0 {
            return Ok(preview);
        }
        let erasure_event_id = Some(log(store, request)?.first_event_id);
        // Events that came between the preview and the erasure are covered too.
        Ok(EraseReport { erased_events: apply_erasures(store)?, erasure_event_id, ..preview })
    }

    /// What [`erase`](Self::erase) would do now. It changes nothing.
    pub fn preview_erasure(&self, request: EraseRequest) -> Result<EraseReport, Error> {
        request.check()?;
        let log = self.reader().snapshot();
        let erasure = Erasure { position: Position(log.head().count + 1), request };
        ErasureResolver::new(&log, &Fork::all(&log)?, &erasure)?.preview()
    }

    /// Applies the erasures that are logged and not done, as after a crash, or in a copy that has
    /// just been given them. Opening a log does this too, but only warns of a failure.
    pub fn finish_erasures(&self) -> Result<(), Error> {
        let _erasing = self.erasing.lock().unwrap_or_else(PoisonError::into_inner);
        apply_erasures(self.store()?).map(drop)
    }
}

pub(super) fn log(store: &Store, request: EraseRequest) -> Result<Appended, Error> {
    let mut staging = store.stage()?;
    let position = Position(staging.snapshot().head().count + 1);
    let appended = staging.push_erasure(Erasure { position, request }.batch()?)?;
    staging.finish().wait()?;
    Ok(appended)
}

/// Returns the number of payloads removed. It collects their positions in a bitmap: at most two
/// bytes for each, and one bit for each event where they lie close.
fn apply_erasures(store: &Store) -> Result<u64, Error> {
    let (log, after) = (store.reader().snapshot(), store.erased_through());
    let Some(last) = Erasure::latest(&log, after)? else { return Ok(0) };
    let (forks, mut positions) = (Fork::all(&log)?, RoaringTreemap::new());
    // A new copy of a log has every erasure to do, and each repeat would read the same events again.
    let mut seen_filters = HashSet::new();
    Erasure::each(&log, &Scan { after, newest_first: true, ..Erasure::scan(None)? }, |erasure| {
        let request = &erasure.request;
        if request.event_ids.is_none() && !seen_filters.insert(request.filter(&request.source)) {
            return Ok(());
        }
        ErasureResolver::new(&log, &forks, &erasure)?.collect_positions(&mut positions)
    })?;
    // The snapshot would keep the tail, and its payloads, in memory.
    drop(log);
    store.erase(last, positions.iter().map(Position))?;
    Ok(positions.len())
}
