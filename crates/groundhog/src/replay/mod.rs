//! Reading events through the replay route, with or without a server.

mod follow;
mod lines;
mod page;
mod selection;
mod stream;

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

pub(crate) use self::follow::follow;
pub(crate) use self::lines::Lines;
pub(crate) use self::page::{Event, Page};
use self::selection::RequestKind;
pub(crate) use self::selection::{Order, Selection};
use self::stream::stream;
use crate::client::{ApiResponse, Client, invalid_response};
use crate::config::Config;
use crate::error::CliError;

/// A page that fails midway is only truncated, so single events are then requested until one
/// returns the error.
const SINGLE_EVENT_REQUESTS_AFTER_ERROR: u32 = 1000;

/// Calls `visit` with each page, at least up to where the log ended when the first was read.
///
/// The next page is fetched while `visit` works, so at most two are in memory.
pub(crate) fn for_each_page(
    config: &Config,
    selection: Selection,
    mut visit: impl FnMut(Page) -> Result<ControlFlow<()>, CliError>,
) -> Result<(), CliError> {
    thread::scope(|scope| {
        let (sender, pages) = mpsc::sync_channel(0);
        scope.spawn(move || {
            let send =
                |page| sender.send(Ok(page)).map_or(ControlFlow::Break(()), ControlFlow::Continue);
            if let Err(error) = fetch(config, selection, send) {
                let _ = sender.send(Err(error));
            }
        });
        for page in pages {
            if visit(page?)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}

/// The same, an event at a time.
pub(crate) fn for_each_event(
    config: &Config,
    selection: Selection,
    mut visit: impl FnMut(&Event<'_>) -> Result<ControlFlow<()>, CliError>,
) -> Result<(), CliError> {
    for_each_page(config, selection, |page| {
        for event in page.events() {
            if visit(&event?)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    })
}

fn fetch(
    config: &Config,
    mut selection: Selection,
    mut visit: impl FnMut(Page) -> ControlFlow<()>,
) -> Result<(), CliError> {
    let mut client = Client::connect_to_read(config)?;
    // A follow's server works on while its last page is on the way, which a pager's cannot. If it
    // ends early, page requests continue from there or return the error.
    if selection.order == Order::Asc && client.has_server() {
        let until_caught_up = |page: Option<Page>| page.map_or(ControlFlow::Break(()), &mut visit);
        if stream(client, &mut selection, until_caught_up).is_ok_and(|flow| flow.is_break()) {
            return Ok(());
        }
        client = Client::connect_to_read(config)?;
    }
    let (mut end, mut steps_left) = (None, 0_u32);
    loop {
        let kind = if steps_left > 0 { RequestKind::OneEvent } else { RequestKind::Page };
        steps_left = steps_left.saturating_sub(1);
        let page =
            match client.read(&selection.build_request(kind)).and_then(ApiResponse::into_success) {
                Err(_) if kind == RequestKind::Page => {
                    steps_left = SINGLE_EVENT_REQUESTS_AFTER_ERROR;
                    continue;
                }
                text => Page::parse(&mut text?.into())?
                    .ok_or_else(|| invalid_response("a page has no events"))?,
            };
        let end = *end.get_or_insert(page.cursors.snapshot_through_event_id);
        selection.advance_past(&page);
        let is_last = page.is_empty()
            || match selection.order {
                Order::Asc => selection.after >= end,
                Order::Desc => selection.before.is_none(),
            };
        if visit(page).is_break() || is_last {
            return Ok(());
        }
    }
}
