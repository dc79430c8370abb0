//! `verify --chain` on one core, against the SHA-256 that it cannot do without.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::fixture::{Fixture, memory_row};
use crate::bench::report::{Figure, Row, Table};

pub(super) const ID: &str = "commands-verify";
const TARGET_EVENTS_PER_SECOND: f64 = 500_000.0;
const SAMPLED_EVENTS: usize = 1000;

/// The bytes that are hashed for one event.
struct Hashed {
    payload: String,
    envelope: String,
    /// Its part of the text of its batch's digest.
    in_batch: String,
}

/// Only a machine that hashes too slowly for the target is judged against its hashing.
pub(super) fn run(fixture: &Fixture, data_dir: &Path, rows: &mut Vec<Row>) -> Result<()> {
    let mut peak_bytes = 0;
    fixture.run(data_dir, &format!("read --limit {SAMPLED_EVENTS}"))?;
    let sample: Vec<_> =
        fs::read_to_string(fixture.output())?.lines().map(hashed).collect::<Result<_>>()?;

    let row = Row {
        table: Table::Verify,
        ..fixture.row(ID, "`verify --chain` per core against its hashing", 0.5)
    };
    let contenders = &mut [("Groundhog", true), ("hashing alone", false)];
    let mut row = fixture.bench.compare(row, contenders, |&mut is_command| {
        if !is_command {
            return Ok(hash(&sample, fixture.events));
        }
        let finished = fixture.run(data_dir, "verify --chain")?;
        let report = fixture.read_json_output()?;
        let is_whole =
            report["chain_checked"] == true && report["events_checked"] == fixture.events;
        ensure!(is_whole, "it reported {report}");
        peak_bytes = peak_bytes.max(finished.peak_bytes);
        // Work on a second core counts as if it had come after.
        Ok(Figure::rate(fixture.events, finished.cpu.max(finished.elapsed)))
    })?;
    row.floor.take_if(|_| row.figures[0].1.value >= TARGET_EVENTS_PER_SECOND);
    let target = Figure::of(TARGET_EVENTS_PER_SECOND);
    let figures = vec![row.figures[0], ("target", target)];
    let per_core =
        Row { table: Table::Verify, figures, ..fixture.row(ID, "`verify --chain` per core", 1.0) };
    rows.extend([per_core, row, memory_row(ID, "`verify --chain`", peak_bytes)]);
    Ok(())
}

fn hashed(line: &str) -> Result<Hashed> {
    let mut event: Map<String, Value> = serde_json::from_str(line)?;
    let payload = event.remove("payload").context("an event has no payload")?.to_string();
    let event_hash = event.remove("event_hash").context("an event has no hash")?;
    let envelope = serde_json::to_string(&event)?;
    ensure!(
        event_hash == const_hex::encode(Sha256::digest(&envelope)),
        "{envelope} is not what is hashed"
    );
    event.retain(|name, _| ["content_hash", "kind", "record_key", "stream"].contains(&&**name));
    Ok(Hashed { payload, envelope, in_batch: serde_json::to_string(&event)? + "," })
}

/// Every text is ready and in the cache, so this is SHA-256 and nothing else.
fn hash(sample: &[Hashed], events: u64) -> Figure {
    let (start, mut batches, mut chain) = (Instant::now(), Sha256::new(), Sha256::digest(""));
    for event in sample.iter().cycle().take(events as usize) {
        black_box(Sha256::digest(&event.payload));
        batches.update(&event.in_batch);
        chain =
            Sha256::new_with_prefix(chain).chain_update(Sha256::digest(&event.envelope)).finalize();
    }
    black_box((batches.finalize(), chain));
    Figure::rate(events, start.elapsed())
}
