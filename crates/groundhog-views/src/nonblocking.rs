//! Work for a thread that must not block. It waits for no sync and no other query, and returns
//! `None` unless it reads only a few rows of views that are nearly up to date.

use std::time::Duration;

use crate::overlay::Overlay;
use crate::query::{Limits, Query, Schemas};
use crate::read_error::ReadError;
use crate::rows::ReadContext;
use crate::source::Source;
use crate::tenant_cache::TenantSnapshot;
use crate::write::build_row_write;
use crate::{PendingWrite, Progress, Request, Response, Views};

const MAX_DURATION: Duration = Duration::from_millis(2);
const MAX_BYTES: usize = 256 << 10;

impl Views {
    /// What [`query`](Self::query) answers, unless that would block. `None` means only that `query`
    /// must be called, and that nothing was written.
    ///
    /// A write may still meet a conflict, and is not tried again.
    pub fn try_query(&self, request: &Request<'_>, query: &Query) -> Option<Progress> {
        if request.pin.is_some() {
            return None;
        }
        self.authorize(request, query).ok()?;
        let (tenant_snapshot, allowed) =
            (self.try_resolve_tenant(request.tenant)?, &request.options.limits);
        let limits = Limits {
            time: allowed.time.min(MAX_DURATION),
            result_bytes: allowed.result_bytes.min(MAX_BYTES),
            write_bytes: allowed.write_bytes.min(MAX_BYTES),
            threads: 1,
            ..*allowed
        };
        let schemas =
            Overlay { deployed: tenant_snapshot.schema.schemas(), own: &Schemas::default() };
        let outcome = self
            .try_read(&tenant_snapshot, |context| {
                let source = Source { context, schemas, try_ordered_scan: true };
                ReadError::split(query.run_within(
                    &limits,
                    &source,
                    schemas.deployed,
                    request.options,
                ))
            })?
            .ok()?;
        if outcome.writes.is_empty() {
            return Some(Progress::Done(Response::without_write(outcome.answer, query)));
        }
        let write =
            build_row_write(&tenant_snapshot, schemas.own, query, request.options, None, outcome)
                .ok()?;
        let pending = self.log().try_write(write.rows)?;
        let (answer, size_bytes) = (write.answer, write.size_bytes);
        Some(Progress::Writing(PendingWrite { answer, pending, size_bytes }))
    }

    /// Runs `work` without blocking. Returns `None` if it fails or races with an erasure.
    pub(crate) fn try_read<T>(
        &self,
        tenant_snapshot: &TenantSnapshot,
        work: impl FnOnce(ReadContext<'_>) -> Result<T, ReadError>,
    ) -> Option<T> {
        let generation = self.try_get_generation()?;
        generation
            .erasure_epoch
            .is_current(&tenant_snapshot.log, true)
            .ok()
            .filter(|&is_current| is_current)?;
        let outcome =
            work(ReadContext { nonblocking: true, ..tenant_snapshot.build_context(&generation) });
        generation.trim();
        outcome.ok().filter(|_| !generation.erasure_epoch.is_stale())
    }
}
