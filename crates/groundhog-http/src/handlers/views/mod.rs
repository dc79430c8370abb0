//! The views API: everything under `/api/`.

mod cancel_guard;
mod catalog;
mod diff;
mod document;
mod health;
mod ops;
mod query;
mod read_route;
mod script;
mod server_info;
mod statement;
mod tail;
mod target;

pub(crate) use tail::Upgrade;

use crate::route::Routes;

pub(crate) fn mount(routes: Routes) -> Routes {
    routes
        .mount(&health::LIVENESS, health::get_liveness)
        .mount(&health::DETAIL, health::get_detail)
        .mount(&health::STATS, health::get_stats)
        .mount(&server_info::ROUTE, server_info::handle)
        .mount(&catalog::TENANTS, catalog::list_tenants)
        .mount(&catalog::TENANTS_WITH_SLASH, catalog::list_tenants)
        .mount(&catalog::SCHEMA_TEXT, catalog::get_schema_text)
        .mount(&catalog::COLLECTIONS, catalog::list_collections)
        .mount(&catalog::SCHEMA, catalog::get_schema)
        .mount(&catalog::SNAPSHOTS, catalog::list_snapshots)
        .mount(&diff::ROUTE, diff::handle)
        .mount(&tail::ROUTE, tail::handle)
        .mount(&query::ROUTE, query::handle)
        .mount(&script::ROUTE, script::handle)
        .mount(&ops::ROUTE, ops::handle)
}
