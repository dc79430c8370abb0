//! The rows of a fork. Its stream has only its own events, so they are queried from its views.

use axum::http::Method;
use groundhog_canon::{CanonicalJson, Digest};
use groundhog_http::Scope;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::client::{ApiRequest, Client, invalid_response};
use crate::config::Config;
use crate::error::CliError;
use crate::loading::flags::LoadFlags;

const PAGE_ROWS: usize = 1000;

#[derive(Deserialize)]
struct Listing {
    collections: Vec<Collection>,
}

#[derive(Deserialize)]
struct Collection {
    name: String,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    rows: Vec<Row<'a>>,
}

#[derive(Deserialize)]
struct Row<'a> {
    id: String,
    #[serde(borrow)]
    payload: &'a RawValue,
}

/// Calls `visit` with each row's key and content hash.
pub(super) fn for_each_row(
    flags: &LoadFlags,
    config: &Config,
    mut visit: impl FnMut(&str, Digest) -> Result<(), CliError>,
) -> Result<(), CliError> {
    let LoadFlags { source, stream, .. } = flags;
    let mut client = Client::connect_to_read(config)?;
    let listing = ApiRequest::get(format!("/api/v1/t/{source}/collections"));
    let Listing { collections } = client.read(&listing)?.parse_success()?;
    if !collections.iter().any(|collection| collection.name == **stream) {
        return Ok(());
    }
    let query = format!(
        "`{stream}` |> filter id > $after |> take {PAGE_ROWS} |> select {{ id, payload: _payload }}"
    );
    let mut request =
        ApiRequest::new(Method::POST, format!("/api/v1/t/{source}/query"), Scope::Read);
    let mut after = Some(String::new());
    while let Some(id) = after.take() {
        request.body = json!({"query": query, "params": {"after": id}}).to_string().into();
        let response = client.read(&request)?;
        for Row { id, payload } in response.parse_success::<Page<'_>>()?.rows {
            let payload =
                CanonicalJson::parse(payload.get().as_bytes()).map_err(invalid_response)?;
            visit(&id, Digest::of(payload.as_bytes()))?;
            after = Some(id);
        }
    }
    Ok(())
}
