//! Cutting events into batches, and rendering each while the one before it is sent.
//!
//! Where the cuts fall depends on the events alone, so a rerun makes the same batches.

use std::sync::mpsc::{self, SyncSender};
use std::{mem, panic, thread};

use groundhog_canon::write_string;
use groundhog_domain::store::MAX_BATCH_EVENTS;

use super::flags::LoadFlags;
use super::sender::{Idempotency, SendError, Sender, Sent};
use super::spool::SpooledEvent;
use crate::config::Config;
use crate::error::CliError;

/// Reserves space in a request of 32 MiB for the longest names and key.
pub(super) const MAX_PAYLOAD_BYTES: usize = (32 << 20) - (16 << 10);
/// Each batch waits for the disk, so a large load has larger batches rather than more than these.
const BATCHES: u64 = 100;
const MIN_BATCH_EVENTS: u64 = 1000;
/// A batch of larger events is cut by its size.
const BYTES_PER_EVENT: usize = 490;
const OPENING: &[u8] = br#"{"events":["#;

pub(super) struct Batches<'a> {
    flags: &'a LoadFlags,
    rendered: SyncSender<(Vec<u8>, u64)>,
    max_events: u64,
    body: Vec<u8>,
    events: u64,
}

/// Appends the `total_events` that `fill` pushes.
pub(super) fn append(
    flags: &LoadFlags,
    config: &Config,
    idempotency: Idempotency,
    total_events: u64,
    fill: impl FnOnce(&mut Batches<'_>) -> Result<(), CliError>,
) -> Result<Sent, SendError> {
    let mut sender = Sender::open(flags, config, idempotency, total_events)?;
    thread::scope(|scope| {
        let (rendered, received) = mpsc::sync_channel(0);
        let sending = scope.spawn(move || {
            received.into_iter().try_for_each(|(body, events)| sender.send(body, events))?;
            sender.finish().map_err(SendError::from)
        });
        let max_events = (total_events / BATCHES).clamp(MIN_BATCH_EVENTS, MAX_BATCH_EVENTS as u64);
        let mut batches = Batches { flags, rendered, max_events, body: Vec::new(), events: 0 };
        let filled = fill(&mut batches).and_then(|()| batches.send_batch());
        drop(batches);
        // If both failed, the sender's failure is the cause.
        let sent = sending.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        Ok(filled.map(|()| sent)?)
    })
}

impl Batches<'_> {
    pub(super) fn push(&mut self, kind: &str, event: SpooledEvent<'_>) -> Result<(), CliError> {
        let max_bytes = self.max_events as usize * BYTES_PER_EVENT;
        if self.events == self.max_events || self.body.len() + event.payload.len() > max_bytes {
            self.send_batch()?;
        }
        if self.events == 0 {
            self.body.reserve(max_bytes.max(event.payload.len()) + (16 << 10));
        }
        let body = &mut self.body;
        body.extend_from_slice(if self.events == 0 { OPENING } else { b"," });
        body.extend_from_slice(br#"{"stream":"#);
        write_string(body, &self.flags.stream);
        body.extend_from_slice(br#","record_key":"#);
        write_string(body, event.key);
        body.extend_from_slice(br#","kind":"#);
        write_string(body, kind);
        if !event.occurred_at.is_empty() {
            body.extend_from_slice(br#","occurred_at":"#);
            write_string(body, event.occurred_at);
        }
        body.extend_from_slice(br#","payload":"#);
        body.extend_from_slice(event.payload);
        body.push(b'}');
        self.events += 1;
        Ok(())
    }

    fn send_batch(&mut self) -> Result<(), CliError> {
        if self.events == 0 {
            return Ok(());
        }
        self.body.push(b']');
        let batch = (mem::take(&mut self.body), mem::take(&mut self.events));
        self.rendered.send(batch).map_err(|_| CliError::operational("the sender has stopped"))
    }
}
