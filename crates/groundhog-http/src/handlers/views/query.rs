//! `POST /api/v1/t/{tenant}/query`.
//!
//! | the query | runs |
//! |---|---|
//! | inserts a few rows, or finds them by `id` or an index | on the connection's thread |
//! | finds the heavy pool free | there |
//! | is short, and finds it full | in the light pool, and if it outgrows that, again in the heavy one |
//!
//! A query with `dry_run` or `batch_id` never runs on the connection's thread. One whose write is
//! deferred by a collection lock leaves its pool while it waits.

use std::borrow::Cow;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::{NumberPolicy, Parser};
use groundhog_views::query::{ErrorKind, MAX_TEXT_BYTES, Params, Query};
use groundhog_views::{
    Error, Execution, PendingWrite, Progress, Response as QueryResponse, Views, WriteOptions,
};

use super::cancel_guard::CancelGuard;
use super::document::send_document;
use super::statement::{QueryContext, parse_params};
use super::target::{PIN, TENANT};
use crate::access::{RequiredPermission, Scope};
use crate::app::App;
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, derive_light_limits, run_with_permit};
use crate::request::{Object, ObjectSchema};
use crate::response::{self, JSON};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::{Schema, View};

/// So much is parsed or run in a fraction of a millisecond, and so on the connection's thread.
const INLINE_BYTES: usize = 16 << 10;
/// A short query with its parameters, which may be a batch of rows.
const SHORT_BODY_BYTES: usize = 256 << 10;

type QueryResult = Result<QueryResponse, Error>;

pub(super) static ROUTE: Route = Route {
    name: "query",
    method: Method::POST,
    path: "/api/v1/t/{tenant}/query",
    summary: "Run one pipeline or atomic block. One that writes needs the append scope too",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[TENANT, PIN],
    body: Some(JsonBody {
        schema: Schema::View(View::Query),
        max_bytes: MAX_TEXT_BYTES,
        required: true,
        class: BodyClass::Query,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::View(View::Answer))],
    error_codes: &[
        Code::AtomicConflict,
        Code::BatchIdConflict,
        Code::UnknownTenant,
        Code::Cancelled,
    ],
};

/// The first three are names for the text, best first.
static BODY: ObjectSchema = ObjectSchema {
    description: "a query",
    members: &["query", "text", "weft", "params", "dry_run", "batch_id"],
    required: 0,
};

struct Body {
    text: String,
    params: Params,
    write_options: WriteOptions,
    size_bytes: usize,
}

pub(super) async fn handle(
    RequestContext { app, principal, mut head, mut body }: RequestContext,
) -> Result<Response, ApiError> {
    let mut context = QueryContext::new(&app, principal, &mut head, &ROUTE).await?;
    let Body { text, params, write_options, size_bytes } =
        app.parse_body(&mut body, |_, body| parse(body)).await?;
    context.options.params = params;
    let is_short = text.len() <= INLINE_BYTES && size_bytes <= SHORT_BODY_BYTES;
    let short = is_short.then(|| Query::parse(&text)).transpose().map_err(Error::from)?;
    let (limiters, writes) = (&app.limiters, short.as_ref().map(Query::writes));
    // An inline lookup never waits, so it needs no pending-query permit.
    let pending_permit = (writes != Some(false))
        .then(|| limiters.pending_queries.acquire_or_reject())
        .transpose()?;
    let mut execution = Execution::new(write_options);
    if let Some(query) = &short
        && size_bytes <= INLINE_BYTES
        && execution.options().is_default()
        && let Some(progress) = app.views.try_query(&context.as_request(), query)
    {
        let result = match progress {
            Progress::Done(response) => Ok(response),
            Progress::Writing(write) => commit_write(&app, write).await,
        };
        if let Some(result) = execution.finish_attempt(query, &context.options, result) {
            return Ok(response::from_json_bytes(render(&result?)));
        }
    }
    if writes == Some(false) {
        body.release_write_permit();
    }

    let _pending_permit =
        pending_permit.map_or_else(|| limiters.pending_queries.acquire_or_reject(), Ok)?;
    let cancel_guard = CancelGuard::new(&app, &mut head, &context.options);
    let mut job = Job { context, text, query: short, execution };
    let mut may_use_light_pool = is_short;
    loop {
        let heavy_permit = limiters.heavy_queries.try_acquire();
        let is_light = heavy_permit.is_none() && may_use_light_pool;
        let permit = match heavy_permit {
            Some(permit) => permit,
            None => {
                cancel_guard
                    .acquire_or_cancel(if is_light {
                        &limiters.light_queries
                    } else {
                        &limiters.heavy_queries
                    })
                    .await?
            }
        };
        let views = app.views.clone();
        let running = run_with_permit(permit, move || (job.run(&views, is_light), job));
        let (output, permit);
        ((output, job), permit) = cancel_guard.supervise(running).await;
        match output {
            Ok(Output::Document(document)) => {
                return Ok(send_document(&app.limiters, permit, document).await);
            }
            Ok(Output::Deferred(write)) => {
                drop(permit);
                let result = commit_write(&app, *write).await;
                if let Some(result) = job.finish_attempt(result) {
                    return Ok(response::from_json_bytes(render(&result?)));
                }
            }
            Err(error) if is_light && job.needs_full_limits(&error) => may_use_light_pool = false,
            Err(error) => return Err(error.into()),
        }
    }
}

/// A query that moves between its connection's task and the blocking pool.
struct Job {
    context: QueryContext,
    text: String,
    /// A long text is parsed on the blocking pool.
    query: Option<Query>,
    execution: Execution,
}

enum Output {
    Document(Vec<u8>),
    Deferred(Box<PendingWrite>),
}

impl Job {
    fn run(&mut self, views: &Views, is_light: bool) -> Result<Output, Error> {
        let query = match &mut self.query {
            Some(query) => query,
            unparsed => unparsed.insert(Query::parse(&self.text)?),
        };
        let mut context = Cow::Borrowed(&self.context);
        if is_light {
            context.to_mut().options.limits = derive_light_limits(&self.context.options.limits);
        }
        Ok(match views.advance(&context.as_request(), query, &mut self.execution)? {
            Progress::Done(response) => Output::Document(render(&response)),
            Progress::Writing(write) => Output::Deferred(Box::new(write)),
        })
    }

    fn finish_attempt(&mut self, result: QueryResult) -> Option<QueryResult> {
        match &self.query {
            Some(query) => self.execution.finish_attempt(query, &self.context.options, result),
            None => Some(result),
        }
    }

    /// Whether `error` may be due to the light pool's limits. Nothing has been written then.
    fn needs_full_limits(&self, error: &Error) -> bool {
        match error {
            Error::Query(error) => *error.kind() == ErrorKind::Limit,
            Error::Timeout(_) => true,
            Error::Conflict(_) => self.query.as_ref().is_some_and(|query| !query.is_atomic()),
            _ => false,
        }
    }
}

async fn commit_write(app: &App, write: PendingWrite) -> QueryResult {
    let appended = app.commit(write.pending).await?;
    Ok(QueryResponse::from_write(write.answer, appended.last()))
}

fn render(response: &QueryResponse) -> Vec<u8> {
    let row_bytes: usize = response.answer.rows.iter().map(|row| row.len() + 1).sum();
    let mut document = Vec::with_capacity(row_bytes + 512);
    response.write_json(&mut document);
    document
}

/// No query starts with a brace, so the body itself says whether it is JSON.
fn parse(body: &[u8]) -> Result<Body, ApiError> {
    let reject = |message: &str| Code::InvalidRequest.with_message(message);
    let (mut write_options, size_bytes) = (WriteOptions::default(), body.len());
    let unmarked = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if !unmarked.trim_ascii_start().starts_with(b"{") {
        let text = str::from_utf8(body).map_err(|_| reject("the body is not UTF-8"))?;
        return Ok(Body { text: text.into(), params: Params::new(), write_options, size_bytes });
    }
    let mut parser = Parser::new(body)?.with_number_policy(NumberPolicy::Exact);
    let mut request = Object::enter(&mut parser, &BODY)?;
    let (mut texts, mut values, mut batch_id) = ([None, None, None], Params::new(), None);
    while let Some(member) = request.next()? {
        match member {
            "query" => texts[0] = Some(request.read_string()?),
            "text" => texts[1] = Some(request.read_string()?),
            "weft" => texts[2] = Some(request.read_string()?),
            "params" => values = parse_params(&mut request)?,
            "dry_run" => write_options.dry_run = request.read_boolean()?,
            _ => batch_id = request.read_parsed()?,
        }
    }
    if request.has_unknown_member("tenant") {
        return Err(reject("name the tenant in the path, not in the body"));
    }
    if request.has_unknown_member("pin") || request.has_unknown_member("snapshot") {
        return Err(reject("pin with ?snapshot= or Eelden-Snapshot, not in the body"));
    }
    let schema_check = request.finish();
    parser.finish()?;
    schema_check.map_err(|error| reject(&error))?;
    let text = texts.into_iter().flatten().next().ok_or_else(|| {
        reject(r#"the body needs the member "query" (or "text", or the deprecated "weft")"#)
    })?;
    if let Some(batch_id) = batch_id {
        write_options.set_batch_id(batch_id, &text, &values)?;
    }
    Ok(Body { text: text.into(), params: values, write_options, size_bytes })
}
