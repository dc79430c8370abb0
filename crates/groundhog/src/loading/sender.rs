//! Sending batches, each once the last is durable, so that the log keeps their order.

use std::thread;
use std::time::{Duration, Instant};

use axum::http::{Method, StatusCode};
use groundhog_canon::Digest;
use groundhog_domain::store::EventId;
use groundhog_http::Scope;
use indicatif::ProgressBar;
use serde::Deserialize;
use serde_json::json;

use super::flags::LoadFlags;
use crate::client::{ApiRequest, ApiResponse, Client};
use crate::config::Config;
use crate::error::CliError;
use crate::progress;

/// How long a batch is retried while the log responds with 429.
const OVERLOAD_TIMEOUT: Duration = Duration::from_secs(20);
const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// The mechanism that prevents a duplicate append of a batch.
pub(super) enum Idempotency {
    /// Its ID is this text and its number.
    Numbered(String),
    /// The stream must end at `frontier`, and the ID comes from that and the `input`'s digest.
    Frontier { input: Digest, frontier: Option<EventId> },
}

#[derive(Default)]
pub(super) struct Sent {
    pub new: u64,
    pub duplicates: u64,
    pub first_event_id: Option<EventId>,
    pub last_event_id: Option<EventId>,
}

/// The error that ended a load.
pub(super) struct SendError {
    pub error: CliError,
    pub may_have_appended: bool,
}

impl From<CliError> for SendError {
    fn from(error: CliError) -> Self {
        Self { error, may_have_appended: true }
    }
}

pub(super) struct Sender<'a> {
    flags: &'a LoadFlags,
    client: Client<'a>,
    idempotency: Idempotency,
    bar: ProgressBar,
    number: u64,
    sent: Sent,
}

#[derive(Deserialize)]
struct Receipt<'a> {
    status: &'a str,
    first_event_id: EventId,
    last_event_id: EventId,
}

impl<'a> Sender<'a> {
    pub(super) fn open(
        flags: &'a LoadFlags,
        config: &'a Config,
        idempotency: Idempotency,
        total_events: u64,
    ) -> Result<Self, SendError> {
        let client = Client::connect_for(&build_request(flags), config, || Ok(None))
            .map_err(|error| SendError { error, may_have_appended: false })?;
        let bar = progress::events("appending", Some(total_events));
        Ok(Self { flags, client, idempotency, bar, number: 0, sent: Sent::default() })
    }

    pub(super) fn finish(self) -> Result<Sent, CliError> {
        self.client.close()?;
        Ok(self.sent)
    }

    /// `body` is a batch up to the end of its array of `events`.
    pub(super) fn send(&mut self, mut body: Vec<u8>, events: u64) -> Result<(), SendError> {
        body.push(b',');
        body.extend_from_slice(&self.members().to_string().as_bytes()[1..]);
        let response =
            self.send_with_retry(&ApiRequest { body: body.into(), ..build_request(self.flags) })?;
        let may_have_appended = self.number > 0 || !response.status.is_client_error();
        let send_error = |error| SendError { error, may_have_appended };
        if response.get_error_code().as_deref() == Some("stream_frontier_conflict") {
            let target = self.flags.target();
            return Err(send_error(CliError::operational(format!(
                "stopped: another writer touched {target}"
            ))));
        }
        let Receipt { status, first_event_id, last_event_id } =
            response.parse_success().map_err(send_error)?;

        let sent = &mut self.sent;
        *if status == "duplicate" { &mut sent.duplicates } else { &mut sent.new } += events;
        sent.first_event_id.get_or_insert(first_event_id);
        sent.last_event_id = Some(last_event_id);
        if let Idempotency::Frontier { frontier, .. } = &mut self.idempotency {
            *frontier = Some(last_event_id);
        }
        self.bar.inc(events);
        self.number += 1;
        Ok(())
    }

    /// The batch but for its events.
    fn members(&self) -> serde_json::Value {
        let LoadFlags { source, stream, .. } = self.flags;
        match &self.idempotency {
            Idempotency::Numbered(run) => {
                json!({"source": source, "batch_id": format!("{run}{}", self.number)})
            }
            Idempotency::Frontier { input, frontier } => json!({
                "source": source,
                "batch_id": format!("sync/{}", short_hash(&json!([input, frontier]))),
                "stream_precondition": {"stream": stream, "expected_frontier": frontier},
            }),
        }
    }

    fn send_with_retry(&mut self, request: &ApiRequest) -> Result<ApiResponse, CliError> {
        let began = Instant::now();
        loop {
            let response = self.client.send(request)?;
            if response.status != StatusCode::TOO_MANY_REQUESTS
                || began.elapsed() > OVERLOAD_TIMEOUT
            {
                return Ok(response);
            }
            thread::sleep(RETRY_PAUSE.max(began.elapsed() / 4));
        }
    }
}

fn build_request(flags: &LoadFlags) -> ApiRequest {
    let appends_to = Some(flags.source.clone());
    ApiRequest { appends_to, ..ApiRequest::new(Method::POST, "/v1/events", Scope::Append) }
}

/// 128 bits, in hexadecimal.
pub(super) fn short_hash(value: &serde_json::Value) -> String {
    const_hex::encode(&Digest::of(value.to_string().as_bytes()).0[..16])
}
