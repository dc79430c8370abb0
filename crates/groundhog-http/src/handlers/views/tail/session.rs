//! One WebSocket tail. Like a follower it has no queue: the client's reads drive it.

use std::pin::pin;
use std::sync::Arc;

use futures_util::{Sink, SinkExt, Stream, StreamExt};
use groundhog_views::query::Options;
use groundhog_views::{ChangeFeed, Error};
use serde::Serialize;
use serde_json::json;
use tokio::task::coop::consume_budget;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::app::App;
use crate::handlers::views::cancel_guard::CancelGuard;
use crate::limits::Permit;

/// What a client that never reads makes the server hold.
const PAGE_CHANGES: usize = 256;

pub(super) struct Session {
    pub app: Arc<App>,
    pub tenant: String,
    pub tail: ChangeFeed,
    pub permit: Permit,
}

/// Why a tail ends.
enum End {
    ClientLeft,
    Close(CloseCode, &'static str),
}

impl From<tungstenite::Error> for End {
    fn from(_: tungstenite::Error) -> Self {
        Self::ClientLeft
    }
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        match error {
            Error::UnknownTenant(_) => Self::Close(CloseCode::Policy, "tenant deleted"),
            Error::Suspended(_) => Self::Close(CloseCode::Policy, "tenant suspended"),
            error => {
                tracing::error!("a tail failed: {error}");
                Self::Close(CloseCode::Error, "storage failure")
            }
        }
    }
}

impl Session {
    pub(super) async fn run<S>(self, socket: S)
    where
        S: Stream<Item = tungstenite::Result<Message>> + Sink<Message, Error = tungstenite::Error>,
    {
        let Self { app, tenant, tail, permit: _permit } = self;
        let (mut outgoing, mut incoming) = socket.split();
        // tungstenite responds to ping and close frames during reads.
        let listen = async { while let Some(Ok(_)) = incoming.next().await {} };
        let end = tokio::select! {
            Err(end) = send_changes(&app, &tenant, tail, &mut outgoing) => end,
            () = listen => End::ClientLeft,
            () = app.stopping.child_token().cancelled_owned() => {
                End::Close(CloseCode::Away, "shutdown")
            }
        };
        let close = async {
            match end {
                End::Close(code, reason) => {
                    let frame = CloseFrame { code, reason: reason.into() };
                    outgoing.send(Message::Close(Some(frame))).await
                }
                End::ClientLeft => outgoing.close().await,
            }
        };
        timeout(app.settings.limits.shutdown_grace, close).await.ok();
    }
}

async fn send_changes(
    app: &App,
    tenant: &str,
    mut tail: ChangeFeed,
    outgoing: &mut (impl Sink<Message, Error = tungstenite::Error> + Unpin),
) -> Result<!, End> {
    let hello = json!({"type": "hello", "tenant": tenant, "cursor": tail.cursor()});
    outgoing.send(to_json_message(&hello)).await?;
    let heartbeat = app.settings.limits.heartbeat;
    let mut heartbeat_timer = pin!(sleep_until(Instant::now() + heartbeat));
    let options = Options::default();
    let _cancel_guard = CancelGuard::until_dropped(app, &options);
    loop {
        let page = match tail.try_poll(PAGE_CHANGES) {
            Some(page) => page,
            None => {
                let options = options.clone();
                let poll = move |_: &_| (tail.poll(PAGE_CHANGES, &options), tail);
                let page;
                (page, tail) = app.run_on_views(&app.limiters.tail_polls, poll).await;
                match page {
                    // Catch-up progress is kept, and other tails can acquire the permit in between.
                    Err(Error::Timeout(_)) => continue,
                    page => page?,
                }
            }
        };
        for change in &page.events {
            outgoing.feed(to_json_message(change)).await?;
        }
        outgoing.flush().await?;
        // A log that is never quiet must not keep this task running for ever.
        consume_budget().await;
        if !page.events.is_empty() {
            heartbeat_timer.as_mut().reset(Instant::now() + heartbeat);
        }
        tokio::select! {
            biased;
            () = &mut heartbeat_timer => {
                outgoing.send(Message::Ping(Default::default())).await?;
                heartbeat_timer.as_mut().reset(Instant::now() + heartbeat);
            }
            changed = tail.changed() => changed.map_err(Error::Store)?,
        }
    }
}

fn to_json_message(value: &impl Serialize) -> Message {
    Message::text(serde_json::to_string(value).expect("frames have only string keys"))
}
