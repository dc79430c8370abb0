//! From a query's outcome to a write that the log can validate and commit.

use std::collections::BTreeSet;
use std::sync::Arc;

use groundhog_domain::store::{Appended, Event, Position, StreamName};
use groundhog_domain::{self as domain, EventValidator, IdempotencyKey, Pending, RowWrite};

use crate::overlay::Overlay;
use crate::query::{Answer, Options, Outcome, Query, ReadSet, Schemas, Write};
use crate::response::summarize_answer;
use crate::source::with_row;
use crate::tenant_cache::TenantSnapshot;
use crate::{Response, Result, SchemaFile};

/// A read set keeps a position and a hash for each row.
const BYTES_PER_READ_ROW: usize = 16;

/// A write that the log has, and the result that holds if it commits.
pub struct PendingWrite {
    /// For [`Response::from_write`].
    pub answer: Answer,
    /// The log's result.
    pub pending: Pending<Appended>,
    pub(crate) size_bytes: usize,
}

impl PendingWrite {
    /// Blocks until the write is durable or rejected.
    pub fn wait(self) -> Result<Response> {
        Ok(Response::from_write(self.answer, self.pending.wait()?.last()))
    }
}

pub(crate) struct PreparedWrite {
    pub answer: Answer,
    pub rows: RowWrite,
    /// An estimate of the memory that it holds.
    pub size_bytes: usize,
}

/// Checks and encodes the writes of `outcome`, which `query` gave at `tenant_snapshot`.
pub(crate) fn build_row_write(
    tenant_snapshot: &TenantSnapshot,
    own_schemas: &Schemas,
    query: &Query,
    options: &Options,
    key: Option<&IdempotencyKey>,
    Outcome { answer, writes, reads }: Outcome,
) -> Result<PreparedWrite> {
    let schemas = Overlay { deployed: tenant_snapshot.schema.schemas(), own: own_schemas };
    let mut rows = RowWrite::new(&tenant_snapshot.tenant, tenant_snapshot.through);
    for write @ Write { collection, id, payload, occurred_at } in &writes {
        schemas.validate_write(write)?;
        rows.push(collection, id, payload.as_ref(), occurred_at.as_deref())?;
    }
    if let Some(key) = key {
        rows.set_receipt(key, summarize_answer(&answer))?;
    }
    let answer_rows = answer.statements.iter().chain([&answer]).flat_map(|part| &part.rows);
    let size_bytes = rows.size_bytes()
        + answer_rows.map(String::len).sum::<usize>()
        + reads.positions().count() * BYTES_PER_READ_ROW;
    if !reads.is_empty() {
        rows.set_reads(Arc::new(QueryReads {
            query: query.clone(),
            reads,
            deployed_schemas: tenant_snapshot.schema.clone(),
            own_schemas: own_schemas.clone(),
            // A write that has begun to commit completes, so the request's limits and its
            // cancellation token do not apply.
            options: Options { params: options.params.clone(), ..Options::default() },
        }));
    }
    Ok(PreparedWrite { answer, rows, size_bytes })
}

/// It owns its parts, because a deferred write is validated on the lock holder's thread.
struct QueryReads {
    query: Query,
    reads: ReadSet,
    deployed_schemas: Arc<SchemaFile>,
    own_schemas: Schemas,
    options: Options,
}

impl QueryReads {
    fn try_with_validator(&self, validate: &mut dyn FnMut(&mut EventValidator<'_>)) -> Result<()> {
        let overlay = Overlay { deployed: self.deployed_schemas.schemas(), own: &self.own_schemas };
        let schemas = overlay.merged()?;
        Ok(self.query.with_validator(&self.reads, &schemas, &self.options, |validator| {
            validate(&mut |event: &Event<'_>| {
                with_row(event, |row| validator.is_conflict(event.stream, event.kind, row))
            });
        })?)
    }
}

impl domain::ReadSet for QueryReads {
    fn collections(&self) -> BTreeSet<StreamName> {
        // No event can have a stream whose name does not parse.
        self.reads.collections().filter_map(|name| name.parse().ok()).collect()
    }

    fn reads_log(&self) -> bool {
        self.reads.reads_log()
    }

    fn positions(&self) -> Vec<Position> {
        self.reads.positions().map(Position).collect()
    }

    fn with_validator(&self, validate: &mut dyn FnMut(&mut EventValidator<'_>)) {
        if let Err(error) = self.try_with_validator(validate) {
            tracing::warn!(
                "a query's reads cannot be tested, so any later event conflicts: {error}"
            );
            validate(&mut |_| true);
        }
    }
}
