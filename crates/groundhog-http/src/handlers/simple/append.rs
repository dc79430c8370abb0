//! `POST /events`.

use std::borrow::Cow;

use axum::http::{Method, StatusCode};
use axum::response::Response;
use groundhog_canon::{CanonicalJson, NumberPolicy, Parser, Type};
use groundhog_domain::store::{Position, Scan};
use groundhog_domain::{Entries, log_source};

use super::render::render;
use crate::access::{Access, Principal, RequiredPermission, Scope};
use crate::error::{ApiError, Code};
use crate::limits::{BodyClass, MAX_APPEND_BYTES};
use crate::request::{EventErrors, Object, ObjectSchema};
use crate::response::JSON;
use crate::route::{JsonBody, RequestContext, Route};
use crate::schema::Schema;

pub(super) static ROUTE: Route = Route {
    name: "simple_append",
    method: Method::POST,
    path: "/events",
    summary: "Append one event or several, all or none. A retry appends again",
    permission: RequiredPermission::Scope(Scope::Append),
    parameters: &[],
    body: Some(JsonBody {
        schema: Schema::Entries,
        max_bytes: MAX_APPEND_BYTES,
        required: true,
        class: BodyClass::Write,
    }),
    success: StatusCode::CREATED,
    responses: &[(JSON, Schema::SimpleEvents)],
    error_codes: &[Code::InvalidBatch, Code::InvalidEvents, Code::SourceRetired],
};

static ENTRY: ObjectSchema =
    ObjectSchema { description: "an event", members: &["source", "payload"], required: 2 };

pub(super) async fn handle(
    RequestContext { app, principal, mut body, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let queued = app.parse_body(&mut body, move |app, body| {
        let entries = parse(body, &app.settings.access, principal)?;
        Ok::<_, ApiError>((entries.len() as u64, app.log.record(entries)))
    });
    let (count, pending) = queued.await?;
    let after = app.commit(pending).await?.first.0 - 1;

    // The response is read back from the log, so no second copy of the payloads is held.
    let scan =
        Scan { after: Position(after), through: Some(Position(after + count)), ..Scan::default() };
    app.append_pager.render_page(scan, render, usize::MAX, b"[", |out, _, _| out.push(b']')).await
}

fn parse(body: &[u8], access: &Access, principal: Principal) -> Result<Entries, ApiError> {
    let (mut entries, mut event_errors) = (Entries::new(), EventErrors::default());
    let mut payload = CanonicalJson::default();
    let mut read_entry = |parser: &mut Parser<'_>| {
        let mut entry = Object::enter(parser, &ENTRY)?;
        let mut source = Cow::default();
        while let Some(member) = entry.next()? {
            match member {
                "source" => source = entry.read_string()?,
                _ => entry.read_payload(&mut payload)?,
            }
        }
        let earlier = entries.len();
        event_errors.record(entry.finish(), || entries.push(&source, &payload))?;
        if entries.len() > earlier {
            access.authorize_source(principal, log_source(&source))?;
        }
        Ok::<_, ApiError>(())
    };

    let mut parser = Parser::new(body)?.with_number_policy(NumberPolicy::Exact);
    match parser.peek()? {
        Type::Object => read_entry(&mut parser)?,
        Type::Array => {
            parser.enter_array()?;
            while parser.next_element()? {
                read_entry(&mut parser)?;
            }
        }
        _ => {
            return Err(Code::InvalidRequest
                .with_message("the body must be an event or an array of events"));
        }
    }
    parser.finish()?;
    event_errors.finish()?;
    Ok(entries)
}
