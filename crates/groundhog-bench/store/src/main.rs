//! Times `groundhog-store` on one thread, for `cargo xtask bench store`. It is a program of its
//! own so that the other tasks build and run whatever state the store's code is in.
//!
//! Each line of FILE, and of the events that are printed, is a source, stream, key, kind and
//! payload, with tabs between them. The last line printed is the seconds that the work took.

use std::fs;
use std::hint::black_box;
use std::io::{Write, stdout};
use std::ops::ControlFlow::Continue;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use groundhog_store::{Batch, Event, Events, Filter, NewEvent, Options, Scan, Store};

const USAGE: &str =
    "usage: groundhog-bench-store LOG_DIR FILE (append BATCH | replay SECONDS | key SECONDS)";

type Line<'a> = [&'a str; 5];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [dir, file, work, amount] = &arguments[..] else { bail!(USAGE) };
    let text = fs::read_to_string(file)?;
    let fields = |line| Vec::from_iter(str::splitn(line, 5, '\t')).try_into().ok();
    let lines: Option<Vec<Line>> = text.lines().map(fields).collect();
    let lines = lines.context("a line lacks a field")?;
    let store = Store::open(dir, Options::default())?;
    let time = match work.as_str() {
        "append" => append(&store, &lines, amount.parse()?)?,
        "replay" => read(&store, &[Scan::default()], amount.parse()?)?,
        "key" => {
            read(&store, &lines.iter().map(history).collect::<Result<Vec<_>>>()?, amount.parse()?)?
        }
        _ => bail!(USAGE),
    };
    println!("{}", time.as_secs_f64());
    Ok(store.close()?)
}

/// Each payload is parsed within the time, as an embedder's would be.
fn append(store: &Store, lines: &[Line], batch_events: usize) -> Result<Duration> {
    let began = Instant::now();
    for (index, batch) in lines.chunks(batch_events).enumerate() {
        let mut events = Events::new();
        for [_, stream, key, kind, payload] in batch {
            events.push(NewEvent::new(stream, key, kind, &payload.parse()?))?;
        }
        let (source, batch_id) = (batch[0][0].parse()?, format!("batch-{index}").parse()?);
        store.append(Batch::new(source, batch_id, events)?)?;
    }
    Ok(began.elapsed())
}

fn history([source, stream, key, ..]: &Line) -> Result<Scan> {
    let (source, stream) = (Some(source.parse()?), Some(stream.parse()?));
    let filter = Filter { source, stream, record_key: Some(key.parse()?), kind: None };
    Ok(Scan { filter, ..Scan::default() })
}

/// Prints what the scans find, and then gives the mean time of making them all, over `seconds`.
fn read(store: &Store, scans: &[Scan], seconds: f64) -> Result<Duration> {
    let mut printed = Vec::new();
    let expected_bytes =
        pass(store, scans, |Event { source, stream, record_key, kind, payload, .. }| {
            printed.extend(format!("{source}\t{stream}\t{record_key}\t{kind}\t").bytes());
            printed.extend([payload, &b"\n"[..]].concat());
        })?;
    let (began, mut passes) = (Instant::now(), 0);
    while passes == 0 || began.elapsed().as_secs_f64() < seconds {
        let bytes = pass(store, scans, |event| _ = black_box(event))?;
        ensure!(bytes == expected_bytes, "a pass found {bytes} B, and the first {expected_bytes}");
        passes += 1;
    }
    let time = began.elapsed() / passes;
    stdout().write_all(&printed)?;
    Ok(time)
}

/// Returns the size of the payloads.
fn pass(store: &Store, scans: &[Scan], mut visit: impl FnMut(&Event)) -> Result<usize> {
    let mut bytes = 0;
    for scan in scans {
        store.reader().snapshot().scan(scan, |event| {
            bytes += event.payload.len();
            visit(event);
            Continue(())
        })?;
    }
    Ok(bytes)
}
