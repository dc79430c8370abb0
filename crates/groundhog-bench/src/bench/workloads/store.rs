//! `groundhog-store` as a library, on one thread, against the baseline I/O and hashing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::append;
use crate::audit::Audit;
use crate::bench::context::{Bench, start};
use crate::bench::measure::{for_span, median};
use crate::bench::report::{Figure, Row, Table, Unit, count};
use crate::bench::{baseline, process};
use crate::client::Stored;
use crate::sample::{KIND, SOURCE};
use crate::server::{Server, System};
use crate::workspace;

/// One event in this many is appended when each has a sync to itself.
const SHARE_OF_SINGLES: u64 = 40;

struct Fixture<'a> {
    bench: &'a Bench<'a>,
    program: PathBuf,
    dir: &'a Path,
    input: PathBuf,
}

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let flags = bench.flags;
    if !flags.is_any_selected("store") {
        return Ok(());
    }
    let program = workspace::program("groundhog-bench-store", flags.store_bin.as_deref())?;
    let dir = tempfile::tempdir_in(&bench.launcher.temp_dir)?;
    let fixture = Fixture { bench, program, dir: dir.path(), input: dir.path().join("input.tsv") };
    let events = flags.short_log_events();
    for (id, batch, events) in
        [("store-append-100", 100, events), ("store-append-1", 1, events / SHARE_OF_SINGLES)]
    {
        if flags.is_selected(id) {
            rows.push(fixture.append(id, batch, events)?);
        }
    }
    if flags.is_selected("store-replay") || flags.is_selected("store-key") {
        let (_, mut server) = start(&bench.launcher, System::GROUNDHOG, bench.sample)?;
        server.load(events)?;
        server.compact()?;
        server.stop()?;
        fixture.read(&server, rows)?;
    }
    Ok(())
}

impl Fixture<'_> {
    fn append(&self, id: &str, batch: u64, events: u64) -> Result<Row> {
        let (bench, text) = (self.bench, self.lines(0..events).concat());
        fs::write(&self.input, &text)?;
        let title = format!(
            "embedded append of {} events, 1 × {batch}, against hashing, writing and syncing each batch",
            count(events as f64)
        );
        let ours = || {
            let (name, mut server) = start(&bench.launcher, System::GROUNDHOG, bench.sample)?;
            server.stop()?;
            let time =
                self.call(&server, "append", &batch.to_string(), |_| bail!("it printed events"))?;
            server.events = events;
            server.resume()?;
            append::audit(name, &server).map(|()| time)
        };
        let row = Row::new(id, Table::Baseline, title, Unit::Events, None);
        self.compare(row, events, &ours, &|| {
            baseline::append(self.dir, &text, events.div_ceil(batch))
        })
    }

    fn read(&self, server: &Server, rows: &mut Vec<Row>) -> Result<()> {
        let (flags, sample, events) = (self.bench.flags, self.bench.sample, server.events);
        let (lines, flat) = (self.lines(0..events), self.dir.join("flat.tsv"));
        fs::write(&flat, lines.concat())?;
        let mut end = 0;
        let extents = lines.iter().map(|line| {
            end += line.len() as u64;
            (end - line.len() as u64, line.len())
        });
        // Grouped by key, with the keys in an order that has nothing to do with their spelling.
        let mut by_key: Vec<_> = (0..events).zip(extents).collect();
        by_key.sort_by_key(|&(number, _)| sample.event_key(number).key);
        let same_key = |l: &(u64, _), r: &(u64, _)| sample.event_key(l.0) == sample.event_key(r.0);
        let mut keys: Vec<_> = by_key.chunk_by(same_key).collect();
        fastrand::Rng::with_seed(flags.seed).shuffle(&mut keys);
        fs::write(&self.input, self.lines(keys.iter().map(|events| events[0].0)).concat())?;
        let (key_order, extents): (Vec<_>, Vec<_>) = keys.concat().into_iter().unzip();

        let ours = |work, order: &[u64]| {
            let (mut audit, mut order) = (Audit::new(sample, events), order.iter());
            let time =
                self.call(server, work, &flags.seconds.as_secs_f64().to_string(), |event| {
                    let number = audit.record(event)?;
                    ensure!(order.next() == Some(&number), "event {number} is out of order");
                    Ok(())
                })?;
            audit.finish().map(|()| time)
        };
        let typical = |pass: &dyn Fn() -> Result<Duration>| {
            let times = for_span(self.bench.warm_up(), 0..).map(|_| pass());
            median(times.collect::<Result<_>>()?, Duration::as_secs_f64)
        };
        let size = count(events as f64);
        if flags.is_selected("store-replay") {
            let title = format!("embedded replay of {size} events, against reading them as text");
            let row = Row::new("store-replay", Table::Baseline, title, Unit::Events, None);
            let baseline = || typical(&|| baseline::read(&flat, end, false));
            rows.push(self.compare(
                row,
                events,
                &|| ours("replay", &Vec::from_iter(0..events)),
                &baseline,
            )?);
        }
        if flags.is_selected("store-key") {
            let title = format!(
                "embedded history of a key in {size} events, against one read for each of its events"
            );
            let row = Row::new("store-key", Table::Baseline, title, Unit::Requests, None);
            let baseline = || typical(&|| baseline::read_extents(&flat, &extents));
            rows.push(self.compare(
                row,
                keys.len() as u64,
                &|| ours("key", &key_order),
                &baseline,
            )?);
        }
        Ok(())
    }

    /// Each side gives the time in which it did `amount`.
    fn compare(&self, row: Row, amount: u64, ours: Side, baseline: Side) -> Result<Row> {
        let sides = &mut [(System::GROUNDHOG.name(), ours), (baseline::NAME, baseline)];
        self.bench.compare(row, sides, |side| Ok(Figure::rate(amount, side()?)))
    }

    /// Runs the program on the log of a stopped server, and shows `visit` the events that it prints.
    fn call(
        &self,
        server: &Server,
        work: &str,
        amount: &str,
        mut visit: impl FnMut(&Stored) -> Result<()>,
    ) -> Result<Duration> {
        let (mut command, output) = (Command::new(&self.program), self.dir.join("output.tsv"));
        command.arg(server.data_dir().join("log")).arg(&self.input).args([work, amount]);
        process::run(command, &output)?;
        let text = fs::read_to_string(output)?;
        let mut lines = text.lines();
        let seconds = lines.next_back().context("it printed nothing")?.parse()?;
        for line in lines {
            let fields: Vec<_> = line.splitn(5, '\t').map(str::as_bytes).collect();
            let [_, stream, key, _, payload] = fields[..] else { bail!("it printed {line}") };
            visit(&Stored { payload, stream: Some(stream), key: Some(key), ..Stored::default() })?;
        }
        Ok(Duration::try_from_secs_f64(seconds)?)
    }

    /// The events with these numbers, as the program reads them.
    fn lines(&self, numbers: impl Iterator<Item = u64>) -> Vec<Vec<u8>> {
        let line = |number| {
            let event_key = self.bench.sample.event_key(number);
            let fields: [&[u8]; 5] =
                [SOURCE.as_bytes(), &event_key.stream, &event_key.key, KIND.as_bytes(), b""];
            let mut line = fields.join(&b'\t');
            self.bench.sample.payloads.write(number, &mut line);
            line.push(b'\n');
            line
        };
        numbers.map(line).collect()
    }
}

type Side<'a> = &'a dyn Fn() -> Result<Duration>;
