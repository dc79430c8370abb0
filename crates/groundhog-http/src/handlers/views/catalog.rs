//! The routes that list tenants, collections, schemas and snapshots.

use std::collections::BTreeMap;

use axum::response::Response;
use groundhog_views::query::Options;
use groundhog_views::{Error, Views};
use serde::Serialize;

use super::cancel_guard::CancelGuard;
use super::read_route::declare_read_route;
use super::target::{self, PIN, TENANT};
use crate::app::App;
use crate::error::ApiError;
use crate::limits::Limiter;
use crate::request::Parameter;
use crate::response::{self, JSON};
use crate::route::{RequestContext, Route};
use crate::schema::{Schema, View};

const COLLECTION_FILTER: Parameter =
    Parameter::new("collection", Schema::Text, "Only the tenants that have this collection");

pub(super) static TENANTS: Route = declare_read_route(
    "tenants",
    "/api/v1/tenants",
    "List the tenants",
    &[COLLECTION_FILTER],
    &[(JSON, Schema::View(View::Tenants))],
);

pub(super) static TENANTS_WITH_SLASH: Route = declare_read_route(
    "tenants_with_slash",
    "/api/v1/tenants/",
    "The same as /api/v1/tenants",
    TENANTS.parameters,
    TENANTS.responses,
);

pub(super) async fn list_tenants(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let collection_filter =
        target::parse_parameters(&head, &TENANTS)?.get::<String>(COLLECTION_FILTER.name)?;
    let threads =
        if collection_filter.is_some() { &app.limiters.scans } else { &app.limiters.light_queries };
    let tenants = move |views: &Views| {
        let mut tenants = views.tenants()?;
        if let Some(collection) = collection_filter {
            let mut names = views.tenants_with(&collection)?;
            names.sort_unstable();
            tenants.retain(|tenant| names.binary_search(&tenant.id).is_ok());
        }
        Ok(tenants)
    };
    respond_with_list(&app, threads, "tenants", tenants).await
}

pub(super) static COLLECTIONS: Route = declare_read_route(
    "collections",
    "/api/v1/t/{tenant}/collections",
    "List a tenant's collections, with how many rows each has",
    &[TENANT, PIN],
    &[(JSON, Schema::View(View::Collections))],
);

pub(super) async fn list_collections(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, pin) = target::parse_tenant_and_pin(&mut head, &COLLECTIONS).await?;
    let options = Options::default();
    let cancel_guard = CancelGuard::new(&app, &mut head, &options);
    let collections = move |views: &Views| views.collections(&tenant, pin.as_ref(), &options);
    cancel_guard
        .supervise(respond_with_list(&app, &app.limiters.scans, "collections", collections))
        .await
}

pub(super) static SNAPSHOTS: Route = declare_read_route(
    "snapshots",
    "/api/v1/t/{tenant}/snapshots",
    "List a tenant's snapshots, oldest first",
    &[TENANT],
    &[(JSON, Schema::View(View::Snapshots))],
);

pub(super) async fn list_snapshots(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, _) = target::parse_tenant(&mut head, &SNAPSHOTS).await?;
    respond_with_list(&app, &app.limiters.light_queries, "snapshots", move |views| {
        views.snapshots(&tenant)
    })
    .await
}

pub(super) static SCHEMA: Route = declare_read_route(
    "schema",
    "/api/v1/t/{tenant}/schema",
    "Read the deployed schemas, and whether a tenant has taken them on",
    &[TENANT],
    &[(JSON, Schema::View(View::SchemaStatus))],
);

pub(super) async fn get_schema(
    RequestContext { app, mut head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    let (tenant, _) = target::parse_tenant(&mut head, &SCHEMA).await?;
    let options = Options::default();
    let cancel_guard = CancelGuard::new(&app, &mut head, &options);
    let status =
        app.run_on_views(&app.limiters.scans, move |views| views.schema(&tenant, &options));
    Ok(response::from_json(&cancel_guard.supervise(status).await?))
}

pub(super) static SCHEMA_TEXT: Route = declare_read_route(
    "schema_text",
    "/api/v1/schema.eel",
    "Read the deployed schema file",
    &[],
    &[("text/plain", Schema::Text)],
);

pub(super) async fn get_schema_text(
    RequestContext { app, head, .. }: RequestContext,
) -> Result<Response, ApiError> {
    target::parse_parameters(&head, &SCHEMA_TEXT)?;
    let deployed = app.run_on_views(&app.limiters.light_queries, Views::deployed).await?;
    Ok(response::with_content_type("text/plain; charset=utf-8", deployed.text().to_owned()))
}

/// Responds with `{name: [items]}`.
async fn respond_with_list<T: Serialize>(
    app: &App,
    threads: &Limiter,
    name: &'static str,
    items: impl FnOnce(&Views) -> Result<Vec<T>, Error> + Send + 'static,
) -> Result<Response, ApiError> {
    let job =
        move |views: &Views| Ok(response::from_json(&BTreeMap::from([(name, items(views)?)])));
    app.run_on_views(threads, job).await
}
