//! Takes a seat at most once: a safe retry, a precondition that loses, and a retired source.
//!
//! `cargo run --bin embed_domain -- data/log`. A second run writes nothing.

use anyhow::{Context, Result};
use groundhog_domain::store::{Batch, Events, NewEvent, Options};
use groundhog_domain::{Append, Checks, Error, Log, RecordPrecondition, verify};
use serde_json::json;

/// Books a seat on the condition that it has no event yet. The batch ID makes a retry safe.
fn book(log: &Log, guest: &str, seat: &str) -> Result<()> {
    let (mut events, payload) = (Events::new(), json!({ "guest": guest }).to_string().parse()?);
    events.push(NewEvent::new("seats", seat, "booked", &payload))?;
    let batch = Batch::new("box_office".parse()?, format!("{guest}/{seat}").parse()?, events)?;
    let is_free = RecordPrecondition {
        stream: "seats".parse()?,
        record_key: seat.parse()?,
        expected_event_id: None,
    };

    let outcome =
        match log.append(Append { record_preconditions: vec![is_free], ..batch.into() }).wait() {
            Ok(receipt) if receipt.duplicate => "already theirs",
            Ok(_) => "booked",
            Err(Error::RecordConflict { .. }) => "taken",
            Err(Error::SourceRetired { .. }) => "sales have ended",
            Err(error) => return Err(error.into()),
        };
    println!("{guest} asks for {seat}: {outcome}");
    Ok(())
}

fn main() -> Result<()> {
    let dir = std::env::args_os().nth(1).context("usage: embed_domain LOG_DIR")?;
    let log = Log::open_or_create(&dir, Options::default())?;
    book(&log, "guest_1", "A1")?;
    book(&log, "guest_1", "A1")?;
    book(&log, "guest_2", "A1")?;
    log.retire("box_office".parse()?).wait()?;
    book(&log, "guest_2", "A2")?;
    log.close()?;

    let checks = Checks { chain: true, against: None };
    let report = verify(&dir, Options::default(), checks, &mut |_, _| {})?;
    report.failure.map_or(Ok(()), Err)?;
    println!("verified {} events", report.events_checked);
    Ok(())
}
