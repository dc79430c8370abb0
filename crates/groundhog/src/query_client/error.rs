//! Converts an error response to a `CliError` with the source location and a hint.

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::url_encode;
use crate::client::{ApiRequest, ApiResponse, Client};
use crate::error::CliError;
use crate::printable::printable;
use crate::source::Source;

const MAX_LISTED_TENANTS: usize = 10;

#[derive(Deserialize)]
struct ErrorBody {
    error: String,
    #[serde(default)]
    conflict: bool,
    line: Option<usize>,
    column: Option<usize>,
    unknown_collection: Option<String>,
}

#[derive(Deserialize)]
struct Catalog {
    tenants: Vec<Tenant>,
}

#[derive(Deserialize)]
struct Tenant {
    id: String,
}

pub(super) fn check(
    response: &ApiResponse,
    source: &Source,
    client: &mut Client<'_>,
) -> Result<(), CliError> {
    let input_statuses =
        [StatusCode::BAD_REQUEST, StatusCode::NOT_FOUND, StatusCode::PAYLOAD_TOO_LARGE];
    if !input_statuses.contains(&response.status) {
        return response.parse_success::<IgnoredAny>().map(drop);
    }
    let ErrorBody { error, conflict, line, column, unknown_collection } = response.json()?;
    if conflict {
        return Err(CliError::operational(source.prefix_message(error)));
    }
    let cli_error = source.error_at(error, line.zip(column));
    let hint = match unknown_collection {
        Some(name) => describe_tenants(client, &format!("?collection={}", url_encode(&name)))
            .map(|names| format!("`{name}` is in {names}; choose one with --tenant")),
        None if response.status == StatusCode::NOT_FOUND => {
            describe_tenants(client, "").map(|names| format!("the log has {names}"))
        }
        None => None,
    };
    Err(hint.iter().fold(cli_error, |cli_error, hint| cli_error.hint(printable(hint))))
}

/// This serves only a hint, so its own failure must not replace the error.
fn describe_tenants(client: &mut Client<'_>, filter: &str) -> Option<String> {
    let response = client.send(&ApiRequest::get(format!("/api/v1/tenants{filter}"))).ok()?;
    let Catalog { tenants } = response.parse_success().ok()?;
    let names: Vec<_> = tenants.iter().take(MAX_LISTED_TENANTS).map(|tenant| &*tenant.id).collect();
    let names = names.join(", ");
    match tenants.len() {
        0 => None,
        1 => Some(format!("the tenant {names}")),
        2..=MAX_LISTED_TENANTS => Some(format!("the tenants {names}")),
        all => Some(format!("the tenants {names} and {} more", all - MAX_LISTED_TENANTS)),
    }
}
