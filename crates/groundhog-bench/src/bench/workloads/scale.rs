//! Whether a long log costs more to use than a short one.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use memchr::memmem;

use super::append::{AppendShape, BATCHED, SINGLES};
use super::loaded;
use crate::audit::Audit;
use crate::bench::context::{Bench, start};
use crate::bench::measure::Stopwatch;
use crate::bench::report::{Figure, Row, Table, Unit, count};
use crate::client::Request;
use crate::sample::Sample;
use crate::server::{Server, System};

const LONG: &str = "long log";
const SHORT: &str = "baseline";
const MEMORY_LIMIT_BYTES: u64 = 400_000_000;
const WRITE_FLOOR: Option<f64> = Some(1.0 / 1.5);
const LOOKUP_FLOOR: Option<f64> = Some(1.0 / 2.0);
/// So many that lookups in a long log cannot all be served from the server's cache.
const LOOKUP_TARGET_COUNT: u64 = 100_000;
const NEWEST_PAGE_EVENTS: u64 = 100;

/// An event that lookups request.
struct LookupTarget {
    id: String,
    observed_at: String,
}

/// A request, the number of events that it returns, and a text that its response must contain.
type Lookup = (String, u64, String);
type Lookups = fn(&[LookupTarget]) -> Vec<Lookup>;

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    if bench.flags.is_selected("scale-events") {
        grow(bench, "scale-events", rows, bench.sample, BATCHED, "events", true)?;
    }
    if bench.flags.is_selected("scale-batches") {
        let sample = Sample::distinct_keys(bench.sample.payloads);
        grow(
            bench,
            "scale-batches",
            rows,
            &sample,
            SINGLES,
            "one-event batches with distinct keys",
            false,
        )?;
    }
    Ok(())
}

/// Times the appends that take two logs from just under their sizes to just over them. Rounds are
/// a number of events and not of seconds, or the short log would not stay short.
fn grow(
    bench: &Bench,
    id: &str,
    rows: &mut Vec<Row>,
    sample: &Sample,
    shape: AppendShape,
    what: &str,
    with_lookups: bool,
) -> Result<()> {
    let (short, long) = (bench.flags.events, bench.flags.events * 10);
    let sizes = format!("at {} {what}, against {}", count(long as f64), count(short as f64));
    let mut servers = [
        (LONG, fill(bench, sample, shape, long - short / 2)?),
        (SHORT, fill(bench, sample, shape, short / 2)?),
    ];

    let row =
        Row::new(id, Table::Scale, format!("append, {shape}, {sizes}"), Unit::Events, WRITE_FLOOR);
    let round_events = short.div_ceil(bench.flags.rounds.into());
    rows.push(bench.compare(row, &mut servers, |server| append(server, shape, round_events))?);

    for (_, server) in &servers {
        server.compact()?;
    }
    collect_targets(&servers[1].1)?;
    let targets = collect_targets(&servers[0].1)?;
    if with_lookups {
        compare_lookups(bench, rows, &servers[0].1, &targets)?;
    }

    let title = format!("peak memory at {} {what}, against the limit", count(long as f64));
    let peak = Figure::bytes(servers[0].1.peak_memory_bytes()?);
    let figures = vec![(LONG, peak), (SHORT, Figure::bytes(MEMORY_LIMIT_BYTES))];
    rows.push(Row { figures, ..Row::new(id, Table::Scale, title, Unit::Bytes, Some(1.0)) });

    let row = Row::new(
        id,
        Table::Scale,
        format!("start to first read {sizes}"),
        Unit::Seconds,
        WRITE_FLOOR,
    );
    rows.push(loaded::compare_starts(bench, row, &mut servers)?);
    Ok(())
}

fn fill<'a>(
    bench: &Bench,
    sample: &'a Sample,
    shape: AppendShape,
    events: u64,
) -> Result<Server<'a>> {
    let (_, mut server) = start(&bench.launcher, System::GROUNDHOG, sample)?;
    let began = Instant::now();
    let rate = append(&mut server, shape, events)?.show(Unit::Events);
    eprintln!("  loaded {} events in {:.1?}, at {rate}", count(events as f64), began.elapsed());
    Ok(server)
}

fn append(server: &mut Server, shape: AppendShape, events: u64) -> Result<Figure> {
    let mut clients = server.connect(shape.clients)?;
    let stopwatch = Stopwatch::start(server)?;
    let counts = clients.run(server.batches(shape.batch, server.events + events))?;
    stopwatch.rate(server, &counts, Unit::Events)
}

/// Audits the log, and returns events from all over it, of which the last is the newest.
fn collect_targets(server: &Server) -> Result<Vec<LookupTarget>> {
    let stride = (server.events / LOOKUP_TARGET_COUNT).max(1);
    let mut targets = Vec::new();
    let mut left = server.events;
    Audit::new(server.sample, server.events).verify_log(&mut server.connect(1)?, |_, event| {
        left -= 1;
        if left.is_multiple_of(stride) {
            let (id, observed_at) =
                event.id.zip(event.observed_at).context("an event has no ID")?;
            targets.push(LookupTarget { id: id.into(), observed_at: observed_at.into() });
        }
        Ok(())
    })?;
    Ok(targets)
}

fn compare_lookups(
    bench: &Bench,
    rows: &mut Vec<Row>,
    long: &Server,
    targets: &[LookupTarget],
) -> Result<()> {
    let short = fill(bench, long.sample, BATCHED, bench.flags.events / 10)?;
    short.compact()?;
    let logs = [(LONG, long, targets), (SHORT, &short, &collect_targets(&short)?)];
    let sizes =
        format!("at {} events, against {}", count(long.events as f64), count(short.events as f64));

    let kinds: [(&str, Lookups); 3] = [
        ("lookup by ID", by_id),
        ("first event since a time", by_time),
        ("newest page of 100", newest),
    ];
    for (title, kind) in kinds {
        let mut contenders = Vec::new();
        for (name, server, targets) in logs {
            let mut lookups = kind(targets);
            fastrand::Rng::with_seed(bench.flags.seed).shuffle(&mut lookups);
            check(server, &lookups)?;
            contenders.push((name, (server, lookups)));
        }
        let row = Row::new(
            "scale-events",
            Table::Scale,
            format!("{title} {sizes}"),
            Unit::Requests,
            LOOKUP_FLOOR,
        );
        rows.push(bench.compare(row, &mut contenders, |(server, lookups)| {
            let requests =
                lookups.iter().map(|(text, events, _)| Request::Native(text, Some(*events)));
            bench.time_reads(server, server.connect(1)?, requests.cycle(), Unit::Requests)
        })?);
    }
    Ok(())
}

/// Checks the last few, which the rounds are least likely to find cached because of it.
fn check(server: &Server, lookups: &[Lookup]) -> Result<()> {
    let mut client = server.connect(1)?;
    for (text, events, expected) in lookups.iter().rev().take(1_000) {
        let response = client.call(Request::Native(text, Some(*events)))?;
        ensure!(
            memmem::find(response, expected.as_bytes()).is_some(),
            "{text} does not return {expected}"
        );
    }
    Ok(())
}

fn by_id(targets: &[LookupTarget]) -> Vec<Lookup> {
    targets
        .iter()
        .map(|LookupTarget { id, .. }| (format!("GET /v1/events/{id}"), 1, id_member(id)))
        .collect()
}

fn by_time(targets: &[LookupTarget]) -> Vec<Lookup> {
    let times = targets.iter().map(|target| &target.observed_at);
    times
        .map(|t| {
            (format!("GET /v1/events?since={t}&limit=1"), 1, format!(r#""observed_at":"{t}""#))
        })
        .collect()
}

fn newest(targets: &[LookupTarget]) -> Vec<Lookup> {
    let text = format!("GET /v1/events?order=desc&limit={NEWEST_PAGE_EVENTS}");
    targets
        .last()
        .map(|newest| (text, NEWEST_PAGE_EVENTS, id_member(&newest.id)))
        .into_iter()
        .collect()
}

fn id_member(id: &str) -> String {
    format!(r#""event_id":"{id}""#)
}
