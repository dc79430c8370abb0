//! Replays all over the log, connections that last for one request, and the final audit.

use anyhow::{Context, Result, ensure};

use super::context::Soak;
use super::followers::SequenceDigest;
use crate::audit::Audit;
use crate::client::{Request, Stored};
use crate::sample::SOURCE;
use crate::server::System;

const REPLAYS_PER_SECOND: u32 = 5;
const CONNECTIONS_PER_SECOND: u32 = 20;
const PAGE_EVENTS: u64 = 100;
/// The stream of whatever came through `/events`.
const SIMPLE_STREAM: &[u8] = b"events";

/// Finds an event of any age by its key, and reads its stream and the log from there. So the reads
/// touch ever more segments, and keep the caches full.
pub(super) fn replay(soak: &Soak) -> Result<()> {
    let (mut client, sample) = (soak.server.connect(1)?, soak.server.sample);
    let mut rng = fastrand::Rng::with_seed(soak.flags.seed);
    for _ in soak.stop_reads.ticks(soak.flags.period(REPLAYS_PER_SECOND)) {
        let Some(number) = soak.tracker.choose_keyed_event(&mut rng) else { continue };
        let event_key = sample.event_key(number);
        let (stream, key) = (str::from_utf8(&event_key.stream)?, str::from_utf8(&event_key.key)?);
        let log = format!("GET /v1/events?limit={PAGE_EVENTS}&source={SOURCE}");

        let by_key = format!("{log}&stream={stream}&record_key={key}");
        let found = client.fetch(Request::Native(&by_key, Some(1)))?;
        let event = found.first().context("a key has no event")?;
        ensure!(sample.payloads.identify(event.payload)? == number, "{key} has another's event");
        let id = event.id.context("an event has no ID")?.to_owned();

        for part in [format!("after={id}"), "order=desc".into()] {
            let by_stream = format!("{log}&stream={stream}&{part}");
            for event in client.fetch(Request::Native(&by_stream, None))? {
                let actual_key = sample.event_key(sample.payloads.identify(event.payload)?);
                ensure!(actual_key.stream == event_key.stream, "{stream} has another's event");
            }
        }
        for event in client.fetch(Request::Native(&format!("{log}&after={id}"), None))? {
            sample.payloads.identify(event.payload)?;
        }
    }
    Ok(())
}

/// Opens a connection for one request, alternating between the listeners.
pub(super) fn open_short_connections(soak: &Soak) -> Result<()> {
    let ticks = soak.stop_reads.ticks(soak.flags.period(CONNECTIONS_PER_SECOND));
    for (_, tcp) in ticks.zip([false, true].into_iter().cycle()) {
        let mut client = soak.server.connect_as(System::GROUNDHOG, tcp, 1)?;
        client.call(Request::Native("GET /v1/head", None))?;
    }
    Ok(())
}

/// Reads back all that the writers sent, and returns the order in which the log has it.
pub(super) fn audit(soak: &Soak) -> Result<SequenceDigest> {
    let mut audit = Audit::new(soak.server.sample, soak.tracker.events());
    let mut client = soak.server.connect(1)?;
    let (mut digest, mut after) = (SequenceDigest::default(), String::new());
    loop {
        let request = format!("GET /v1/events?source={SOURCE}{after}");
        let page = client.fetch(Request::Native(&request, None))?;
        let Some(last) = page.last() else { break };
        after = format!("&after={}", last.id.context("an event has no ID")?);
        for event in page {
            let keyless = Stored { payload: event.payload, ..Stored::default() };
            let is_simple = event.stream == Some(SIMPLE_STREAM);
            digest.push(audit.record(if is_simple { &keyless } else { &event })?);
        }
    }
    audit.finish()?;
    Ok(digest)
}
