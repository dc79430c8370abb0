//! `POST /api/v1/t/{tenant}/ops`.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::Parser;
use groundhog_views::Views;
use groundhog_views::query::TenantOp;

use super::target::{self, TENANT};
use crate::access::{RequiredPermission, Scope};
use crate::error::{ApiError, Code, quote_name};
use crate::limits::{BodyClass, MAX_CONTROL_BYTES};
use crate::request::{Object, ObjectSchema};
use crate::response::{self, JSON, write_member};
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::{Schema, View};

pub(super) static ROUTE: Route = Route {
    name: "ops",
    method: Method::POST,
    path: "/api/v1/t/{tenant}/ops",
    summary: "Create, fork, snapshot, suspend, resume or delete a tenant, or compact the log",
    permission: RequiredPermission::Scope(Scope::Admin),
    parameters: &[TENANT],
    body: Some(JsonBody {
        schema: Schema::View(View::Op),
        max_bytes: MAX_CONTROL_BYTES,
        required: true,
        class: BodyClass::Write,
    }),
    success: StatusCode::OK,
    responses: &[(JSON, Schema::View(View::Done))],
    error_codes: &[Code::UnknownTenant],
};

/// Closed, or else a misspelt `name` would delete the tenant in the path.
static BODY: ObjectSchema =
    ObjectSchema { description: "an op", members: &["op", "name", "target"], required: 1 };

enum Op {
    Tenant(TenantOp),
    Compact,
}

pub(super) async fn handle(
    RequestContext { app, mut head, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, pin) = target::parse_tenant_and_pin(&mut head, &ROUTE).await?;
    if pin.is_some() {
        let message = "an op acts on the present, and cannot be pinned; leave the pin out";
        return Err(Code::InvalidRequest.with_message(message));
    }
    let op = app.parse_body(&mut body, |_, body| parse(body, tenant)).await?;
    let message = match op {
        Op::Tenant(op) => {
            app.run_on_views(&app.limiters.ops, move |views| views.apply(&op)).await?
        }
        Op::Compact => app.run_on_views(&app.limiters.compactions, Views::compact).await?,
    };
    let mut document = Vec::new();
    write_done(&mut document, &message);
    Ok(response::from_json_bytes(document))
}

pub(super) fn write_done(out: &mut Vec<u8>, message: &str) {
    out.extend_from_slice(br#"{"ok":true"#);
    write_member(out, "message", &message);
    out.push(b'}');
}

fn parse(body: &[u8], in_path: String) -> Result<Op, ApiError> {
    let mut parser = Parser::new(body)?;
    let mut request = Object::enter(&mut parser, &BODY)?;
    let (mut op, mut name, mut target) = (String::new(), None, None::<String>);
    while let Some(member) = request.next()? {
        match member {
            "op" => op = request.read_string()?.into(),
            "name" => name = request.read_nullable()?,
            _ => target = request.read_nullable()?,
        }
    }
    let schema_check = request.finish();
    parser.finish()?;
    schema_check.map_err(|error| Code::InvalidRequest.with_message(error))?;

    let (tenant, target) = (name.unwrap_or(in_path), target.filter(|target| !target.is_empty()));
    let reject = |message: String| Err(Code::InvalidRequest.with_message(message));
    Ok(Op::Tenant(match (&*op, target) {
        ("fork", Some(fork)) => TenantOp::Fork { tenant, fork },
        ("fork", None) => return reject("fork needs a target: the new tenant's name".into()),
        ("snapshot", Some(snapshot)) => TenantOp::Snapshot { tenant, snapshot },
        ("snapshot", None) => return reject("snapshot needs a target: the snapshot's name".into()),
        // The client has confused `target` with `name`.
        ("create" | "suspend" | "resume" | "delete", Some(target)) if target != tenant => {
            return reject(format!("{op} takes no target; give the tenant as name"));
        }
        ("create", _) => TenantOp::Create(tenant),
        ("suspend", _) => TenantOp::Suspend(tenant),
        ("resume", _) => TenantOp::Resume(tenant),
        ("delete", _) => TenantOp::Delete(tenant),
        ("compact", _) => return Ok(Op::Compact),
        _ => {
            let ops = "create, fork, snapshot, suspend, resume, delete and compact";
            return reject(format!("unknown op {}: the ops are {ops}", quote_name(&op)));
        }
    }))
}
