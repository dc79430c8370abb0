//! Running a query, and committing what it writes.

use groundhog_domain::store;

use crate::deadline::Deadline;
use crate::overlay::Overlay;
use crate::query::{Answer, Options, Outcome, Query, Schemas};
use crate::read_error::ReadError;
use crate::source::Source;
use crate::tenant_cache::{TenantSnapshot, require_active};
use crate::write::build_row_write;
use crate::{AsOf, Error, Execution, PendingWrite, Response, Result, Views, WriteOptions};

/// A deferred write that holds more memory than this keeps its thread, so that whatever bounds the
/// threads also bounds that memory.
const MAX_DETACHED_BYTES: usize = 1 << 20;

/// The target, options and permissions of a query.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The tenant's name.
    pub tenant: &'a str,
    /// The past state to read, if not the present.
    pub pin: Option<&'a AsOf>,
    /// Parameters, limits, and the cancellation token.
    pub options: &'a Options,
    /// What the caller may do besides reading.
    pub rights: Rights,
}

/// What a caller may do besides reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rights {
    /// Append to the source of the request's tenant.
    pub write: bool,
    /// Run the `tenant` statements of a script.
    pub admin: bool,
}

impl Rights {
    /// Everything.
    pub const ALL: Self = Self { write: true, admin: true };
}

/// How far a query got without waiting for another writer's collection lock.
pub enum Progress {
    /// It has finished.
    Done(Response),
    /// Its write is with the log. Await that, and pass the result to
    /// [`Execution::finish_attempt`].
    Writing(PendingWrite),
}

impl Views {
    /// Answers a query, once what it writes is durable.
    ///
    /// Writes are serializable. If another writer has changed what the query read or writes, an
    /// `atomic` block fails with [`Error::Conflict`] and a lone pipeline runs again. After three
    /// conflicts it runs while the other writes to its collection wait.
    pub fn query(&self, request: &Request<'_>, query: &Query) -> Result<Answer> {
        self.execute(request, query, WriteOptions::default()).map(|response| response.answer)
    }

    /// Does what [`query`](Self::query) does, with `options` and the position of the write.
    pub fn execute(
        &self,
        request: &Request<'_>,
        query: &Query,
        options: WriteOptions,
    ) -> Result<Response> {
        self.execute_statement(request, query, &Schemas::default(), options)
    }

    /// Does what [`execute`](Self::execute) does, but returns early with a small write that has to
    /// wait for a collection lock, so that an async caller can free the thread.
    pub fn advance(
        &self,
        request: &Request<'_>,
        query: &Query,
        execution: &mut Execution,
    ) -> Result<Progress> {
        self.advance_statement(request, query, &Schemas::default(), execution)
    }

    /// Executes a statement of a script that has declared `own`.
    pub(crate) fn execute_statement(
        &self,
        request: &Request<'_>,
        query: &Query,
        own: &Schemas,
        options: WriteOptions,
    ) -> Result<Response> {
        let mut execution = Execution::new(options);
        loop {
            let result = match self.advance_statement(request, query, own, &mut execution)? {
                Progress::Done(response) => return Ok(response),
                Progress::Writing(write) => write.wait(),
            };
            if let Some(result) = execution.finish_attempt(query, request.options, result) {
                return result;
            }
        }
    }

    fn advance_statement(
        &self,
        request: &Request<'_>,
        query: &Query,
        own: &Schemas,
        execution: &mut Execution,
    ) -> Result<Progress> {
        self.authorize(request, query)?;
        loop {
            let held_result = execution.take_held_result();
            if let Some(duplicate) = self.find_duplicate(request.tenant, execution.options())? {
                return Ok(Progress::Done(duplicate));
            }
            if let Some(result) = held_result {
                return result.map(Progress::Done);
            }
            let result = match self.run_attempt(request, query, own, execution) {
                Ok(Progress::Writing(write))
                    if write.pending.is_deferred() && write.size_bytes <= MAX_DETACHED_BYTES =>
                {
                    return Ok(Progress::Writing(write));
                }
                Ok(Progress::Writing(write)) => write.wait(),
                Ok(Progress::Done(response)) => Ok(response),
                Err(error) => Err(error),
            };
            if let Some(result) = execution.finish_attempt(query, request.options, result) {
                return result.map(Progress::Done);
            }
        }
    }

    /// The response to a repeat of a committed request. It migrates nothing.
    fn find_duplicate(&self, tenant: &str, options: &WriteOptions) -> Result<Option<Response>> {
        let Some(key) = &options.idempotency_key else { return Ok(None) };
        let now = require_active(self.load_current_tenant(tenant)?)?;
        Ok(key.find_receipt(&now.log, &now.tenant.origin)?.map(Response::from_receipt))
    }

    /// Evaluates the query once, and hands its writes to the log.
    fn run_attempt(
        &self,
        request: &Request<'_>,
        query: &Query,
        own: &Schemas,
        execution: &mut Execution,
    ) -> Result<Progress> {
        let Request { tenant, pin, options, .. } = *request;
        let lock = match execution.collection_to_lock() {
            Some(collection) => self.log().lock_collection(
                tenant.parse()?,
                collection.clone(),
                options.limits.time,
            )?,
            None => None,
        };
        let is_dry_run = execution.options().dry_run;
        let tenant_snapshot = match is_dry_run {
            true => self.resolve_tenant_without_migrating(tenant, pin)?,
            false => self.resolve_tenant(tenant, pin)?,
        };
        let schemas = Overlay { deployed: tenant_snapshot.schema.schemas(), own };
        let outcome = self.evaluate(&tenant_snapshot, schemas, query, options)?;
        let Some(first_write) = outcome.writes.first() else {
            return Ok(Progress::Done(Response::without_write(outcome.answer, query)));
        };
        execution.set_collection(first_write.collection.parse()?);
        let key = execution.options().idempotency_key.as_ref();
        let write = build_row_write(&tenant_snapshot, own, query, options, key, outcome)?;
        if is_dry_run {
            self.log().check_writable(&tenant_snapshot.tenant.origin.name)?;
            return Ok(Progress::Done(Response::without_write(write.answer, query)));
        }
        let pending = match lock {
            Some(lock) => lock.write(write.rows),
            None => self.log().write(write.rows),
        };
        let (answer, size_bytes) = (write.answer, write.size_bytes);
        Ok(Progress::Writing(PendingWrite { answer, pending, size_bytes }))
    }

    fn evaluate(
        &self,
        tenant_snapshot: &TenantSnapshot,
        schemas: Overlay<'_>,
        query: &Query,
        options: &Options,
    ) -> Result<Outcome> {
        let (merged, deadline) = (schemas.merged()?, Deadline::start(options));
        let outcome = self.with_state(|generation| {
            let run = |try_ordered_scan| {
                let source = Source {
                    context: tenant_snapshot.build_context(generation).with_deadline(deadline),
                    schemas,
                    try_ordered_scan,
                };
                ReadError::split(query.run(&source, &merged, options))
            };
            match run(true) {
                Err(ReadError::WouldBlock) => run(false),
                outcome => outcome,
            }
        })?;
        Ok(outcome?)
    }

    /// Rejects a query that could write where this request may not, whatever rows it would find.
    pub(crate) fn authorize(&self, request: &Request<'_>, query: &Query) -> Result<()> {
        match request.pin {
            _ if !query.writes() => Ok(()),
            _ if !request.rights.write => Err(Error::Forbidden { right: "append" }),
            _ if self.log().staleness().is_some() => Err(store::Error::ReadOnly.into()),
            Some(pin) => Err(Error::InvalidPin(format!(
                "a query that is pinned to {:?} cannot write; leave the pin out, or write to a fork",
                pin.to_string()
            ))),
            None => Ok(()),
        }
    }
}
