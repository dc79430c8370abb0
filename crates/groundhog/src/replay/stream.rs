//! The records of a follow response.

use std::ops::ControlFlow;

use serde::Deserialize;

use super::{Page, RequestKind, Selection};
use crate::client::{Client, invalid_response};
use crate::error::CliError;
use crate::printable::printable;

/// `caught_up`, or with a reason `end`.
#[derive(Deserialize)]
struct Notice {
    reason: Option<String>,
    detail: Option<String>,
}

/// Calls `visit` with each page that the server sends, and `None` once it has caught up. Moves the
/// selection's `after` past them. Only `visit` breaks; a server that stops ends it otherwise.
pub(super) fn stream(
    client: Client<'_>,
    selection: &mut Selection,
    mut visit: impl FnMut(Option<Page>) -> ControlFlow<()>,
) -> Result<ControlFlow<()>, CliError> {
    client.for_each_line(&selection.build_request(RequestKind::Follow), |mut line| {
        if let Some(page) = Page::parse(&mut line)? {
            selection.advance_past(&page);
            return Ok(visit(Some(page)));
        }
        match serde_json::from_slice(&line).map_err(invalid_response)? {
            Notice { reason: None, .. } => Ok(visit(None)),
            Notice { detail: None, .. } => Ok(ControlFlow::Continue(())),
            Notice { detail: Some(detail), .. } => Err(CliError::operational(printable(&detail))),
        }
    })
}
