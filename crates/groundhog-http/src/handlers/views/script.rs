//! `POST /api/v1/t/{tenant}/run`.

use std::collections::BTreeMap;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::{NumberPolicy, Parser};
use groundhog_views::query::{MAX_TEXT_BYTES, Params};
use groundhog_views::{Error, Step, Views};

use super::cancel_guard::CancelGuard;
use super::document::send_document;
use super::ops;
use super::statement::{QueryContext, parse_members, parse_params};
use super::target::{PIN, TENANT};
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code, cancelled_error};
use crate::limits::{BodyClass, run_with_permit};
use crate::request::{Object, ObjectSchema};
use crate::response::JSON;
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::{Schema, View};

pub(super) static ROUTE: Route = Route {
    name: "run",
    method: Method::POST,
    path: "/api/v1/t/{tenant}/run",
    summary: "Run a script. It needs the append and admin scopes as its statements do",
    permission: RequiredPermission::Scope(Scope::Read),
    parameters: &[TENANT, PIN],
    body: Some(JsonBody {
        schema: Schema::View(View::Script),
        max_bytes: MAX_TEXT_BYTES,
        required: true,
        class: BodyClass::Query,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::View(View::Steps))],
    error_codes: &[Code::AtomicConflict, Code::UnknownTenant, Code::Cancelled],
};

static BODY: ObjectSchema =
    ObjectSchema { description: "a script", members: &["script", "params", "files"], required: 1 };

#[derive(Default)]
struct Script {
    text: String,
    /// What `use schema` may name. The server reads none of its own files for a client.
    files: BTreeMap<String, String>,
}

pub(super) async fn handle(
    RequestContext { app, principal, mut head, mut body }: RequestContext,
) -> Result<Response, ApiError> {
    let mut context = QueryContext::new(&app, principal, &mut head, &ROUTE).await?;
    let (script, params) = app.parse_body(&mut body, |_, body| parse(body)).await?;
    context.options.params = params;

    let _pending_permit = app.limiters.pending_queries.acquire_or_reject()?;
    let cancel_guard = CancelGuard::new(&app, &mut head, &context.options);
    let permit = cancel_guard.acquire_or_cancel(&app.limiters.heavy_queries).await?;
    let views = app.views.clone();
    let job = run_with_permit(permit, move || run(&views, &context, &script));
    let (outcome, permit) = cancel_guard.supervise(job).await;
    Ok(send_document(&app.limiters, permit, outcome?).await)
}

fn run(views: &Views, context: &QueryContext, script: &Script) -> Result<Vec<u8>, ApiError> {
    const OPENING: &[u8] = br#"{"steps":"#;
    let max_bytes = context.options.limits.result_bytes;
    let (mut document, mut steps) = ([OPENING, b"["].concat(), 0);
    let mut load = |path: &str| {
        script.files.get(path).cloned().ok_or_else(|| "it is not among the request's files".into())
    };
    let outcome = views.run(&context.as_request(), &script.text, &mut load, &mut |step| {
        document.extend((steps > 0).then_some(b','));
        steps += 1;
        match step {
            Step::Answered(response) => response.write_json(&mut document),
            Step::Applied(message) => ops::write_done(&mut document, &message),
        }
        if document.len() > max_bytes {
            context.options.cancel.cancel();
        }
    });
    let overflowed = document.len() > max_bytes;
    document.push(b']');
    let error = match outcome {
        Ok(()) => {
            document.push(b'}');
            return Ok(document);
        }
        Err(_) if overflowed => Code::LimitExceeded.with_message(format!(
            "the results exceeded the limit of {} MiB, so the script stopped after {steps} steps; split it, \
                 or select less",
            max_bytes >> 20
        )),
        Err(Error::Script(_)) if context.options.cancel.is_cancelled() => cancelled_error(),
        Err(error) => error.into(),
    };
    Err(error.with_rendered("steps", &document[OPENING.len()..]))
}

fn parse(body: &[u8]) -> Result<(Script, Params), ApiError> {
    let mut parser = Parser::new(body)?.with_number_policy(NumberPolicy::Exact);
    let mut request = Object::enter(&mut parser, &BODY)?;
    let (mut script, mut values) = (Script::default(), Params::new());
    while let Some(member) = request.next()? {
        match member {
            "script" => script.text = request.read_string()?.into(),
            "params" => values = parse_params(&mut request)?,
            _ => {
                script.files =
                    parse_members(&mut request, |parser| parser.string().map(Into::into))?
            }
        }
    }
    let schema_check = request.finish();
    parser.finish()?;
    schema_check.map_err(|error| Code::InvalidRequest.with_message(error))?;
    Ok((script, values))
}
