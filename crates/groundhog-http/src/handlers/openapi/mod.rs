//! `GET /openapi.json`, made from the routes as they are mounted.

mod log;
mod schema;
mod view;

use std::collections::BTreeMap;

use axum::http::{Method, StatusCode};
use schema::Schemas;
use serde_json::{Map, Value, json};

use crate::access::RequiredPermission;
use crate::error::{Code, VIEWS_BAD_REQUEST_CODES};
use crate::paths::is_views_path;
use crate::request::Parameter;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route, Routes};
use crate::schema::{Schema, View};

static ROUTE: Route = Route {
    name: "openapi",
    method: Method::GET,
    path: "/openapi.json",
    summary: "Read this description",
    permission: RequiredPermission::NoScope,
    parameters: &[],
    body: None,
    success: StatusCode::OK,
    responses: &[(JSON, Schema::Document)],
    error_codes: &[],
};

const COMMON_ERROR_CODES: &[Code] = &[
    Code::InvalidRequest,
    Code::Unauthorized,
    Code::Forbidden,
    Code::Overloaded,
    Code::InternalError,
    Code::WriterPoisoned,
    Code::StoreUnavailable,
];
const BODY_ERROR_CODES: &[Code] =
    &[Code::ReadOnly, Code::RequestTimeout, Code::BodyTooLarge, Code::UnsupportedMediaType];
const VIEWS_ERROR_CODES: &[Code] = &[Code::StorageError, Code::Cancelled];

pub(crate) fn mount(routes: Routes) -> Routes {
    let described = [&routes.mounted[..], &[&ROUTE]].concat();
    routes.mount(&ROUTE, move |RequestContext { app, .. }| {
        let document = build_document(&described, app.settings.max_limit);
        async move { Ok(response::from_json(&document)) }
    })
}

fn build_document(routes: &[&Route], max_limit: usize) -> Value {
    let mut schemas = Schemas::new(max_limit);
    let mut paths = json!({});
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] =
            describe_operation(route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Groundhog",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "A durable, hash-chained log of JSON events. Every GET route also takes HEAD.",
        },
        "paths": paths,
        // A server with no configured token requires none.
        "security": [{"token": []}, {}],
        "components": {
            "schemas": schemas.named,
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "token_in_header": {"type": "apiKey", "in": "header", "name": "X-Eelden-Token"},
                "token_in_url": {"type": "apiKey", "in": "query", "name": "token"},
            },
        },
    })
}

fn describe_operation(route: &Route, schemas: &mut Schemas) -> Value {
    let parameter = |&Parameter { name, schema, description, required }| {
        let in_path = route.path.contains(&format!("{{{name}}}"));
        let location = if in_path { "path" } else { "query" };
        let (schema, required) = (schemas.of(schema), in_path || required);
        json!({"name": name, "in": location, "required": required, "description": description, "schema": schema})
    };
    let parameters: Vec<_> = route.parameters.iter().map(parameter).collect();
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "parameters": parameters,
        "responses": describe_responses(route, schemas),
    });
    if let RequiredPermission::Scope(scope) = route.permission {
        operation["description"] =
            format!("A named token needs the `{}` scope.", scope.name()).into();
    }
    if is_views_path(route.path) {
        operation["security"] =
            json!([{"token": []}, {"token_in_header": []}, {"token_in_url": []}, {}]);
    }
    if let Some(body) = &route.body {
        let content = json!({JSON: {"schema": schemas.of(body.schema)}});
        let description = format!("At most {} MiB", body.max_bytes >> 20);
        operation["requestBody"] =
            json!({"description": description, "required": body.required, "content": content});
    }
    operation
}

fn describe_responses(route: &Route, schemas: &mut Schemas) -> Value {
    let describe_content = |&(media_type, schema): &(&str, _)| {
        (media_type.into(), json!({"schema": schemas.of(schema)}))
    };
    let content: Map<_, _> = route.responses.iter().map(describe_content).collect();
    let mut responses =
        json!({route.success.as_str(): {"description": "Success", "content": content}});

    let body_codes = if route.body.is_some() { BODY_ERROR_CODES } else { &[] };
    let is_view = is_views_path(route.path);
    let views_codes = if is_view { &[VIEWS_BAD_REQUEST_CODES, VIEWS_ERROR_CODES][..] } else { &[] };
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    for code in [COMMON_ERROR_CODES, body_codes, &views_codes.concat(), route.error_codes].concat()
    {
        let codes = by_status.entry(code.status()).or_default();
        if !codes.contains(&code.name()) {
            codes.push(code.name());
        }
    }
    for (status, codes) in by_status {
        let (base, constraint) = if is_view {
            (Schema::View(View::Failure), constrain_view_code(status, &codes))
        } else {
            (Schema::Error, json!({"properties": {"error": {"enum": codes}}}))
        };
        let schema = json!({"allOf": [schemas.of(base), constraint]});
        responses[status.as_str()] =
            json!({"description": codes.join(", "), "content": {JSON: {"schema": schema}}});
    }
    responses
}

/// The schema for the member `code` of an error under `/api/` that has `status`.
fn constrain_view_code(status: StatusCode, codes: &[&str]) -> Value {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND => json!({"not": {"required": ["code"]}}),
        // The set is open, because `expect N else "CODE"` chooses its own code.
        StatusCode::BAD_REQUEST => {
            json!({"required": ["code", "conflict"], "properties": {"code": {"examples": codes}}})
        }
        _ => json!({"required": ["code"], "properties": {"code": {"enum": codes}}}),
    }
}
