//! Appends to an empty log, on this disk and on a slower one.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::audit::Audit;
use crate::bench::context::{Bench, Contender, start};
use crate::bench::measure::{Stopwatch, for_span};
use crate::bench::report::{Row, Table, Unit, count};
use crate::client::Layout;
use crate::sample::{Payloads, Sample};
use crate::server::{Launcher, Server};

const SYNC_DELAY: Duration = Duration::from_millis(2);
const LARGE_PAYLOAD_BYTES: usize = 4096;

/// How many clients append at once, and how many events each puts in a batch.
#[derive(Clone, Copy)]
pub(super) struct AppendShape {
    pub(super) clients: usize,
    pub(super) batch: u64,
}

pub(super) const BATCHED: AppendShape = AppendShape { clients: 8, batch: 100 };
pub(super) const SINGLES: AppendShape = AppendShape { clients: 64, batch: 1 };

impl std::fmt::Display for AppendShape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} × {}", self.clients, self.batch)
    }
}

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let flags = bench.flags;
    let against_peers = |id, launcher: &Launcher, sample: &Sample, shape, detail, floor| {
        let row =
            Row::new(id, Table::Peers, format!("append, {shape}{detail}"), Unit::Events, floor);
        let systems = bench.systems(Layout::Log).into_iter();
        let servers = systems.map(|system| start(launcher, system, sample));
        compare(bench, row, shape, servers.collect::<Result<_>>()?)
    };

    for (name, shape, floor) in [
        ("append-8x100", BATCHED, 2.0),
        ("append-4x1000", AppendShape { clients: 4, batch: 1_000 }, 2.0),
        ("append-1x1", AppendShape { clients: 1, batch: 1 }, 1.15),
        ("append-64x1", SINGLES, 1.0),
    ] {
        if flags.is_selected(name) {
            rows.push(against_peers(name, &bench.launcher, bench.sample, shape, "", Some(floor))?);
        }
    }
    if flags.is_selected("append-4kb") {
        let payloads = Payloads::seeded(LARGE_PAYLOAD_BYTES, flags.seed);
        let sample = Sample::interleaved(&payloads, flags.events, flags.seed);
        rows.push(against_peers(
            "append-4kb",
            &bench.launcher,
            &sample,
            BATCHED,
            " of 4 KB",
            Some(1.1),
        )?);
    }
    for (name, shape) in [("slow-sync-8x100", BATCHED), ("slow-sync-64x1", SINGLES)] {
        if flags.is_selected(name) {
            let launcher = bench.launcher.with_slow_sync(SYNC_DELAY)?;
            let row = against_peers(
                name,
                &launcher,
                bench.sample,
                shape,
                ", 2 ms added to each sync",
                None,
            )?;
            // Each client waits for a sync, so no honest server can beat this.
            let ceiling = (shape.clients as u64 * shape.batch) as f64 / SYNC_DELAY.as_secs_f64();
            for (name, figure) in &row.figures {
                ensure!(
                    figure.value <= ceiling,
                    "{name} replied without waiting for a delayed sync"
                );
            }
            rows.push(row);
        }
    }
    Ok(())
}

/// Each server keeps its log from round to round, so the later rounds find it sealing and merging.
pub(super) fn compare(
    bench: &Bench,
    row: Row,
    shape: AppendShape,
    mut servers: Vec<Contender>,
) -> Result<Row> {
    let row = bench.compare(row, &mut servers, |server| {
        let mut clients = server.connect(shape.clients)?;
        clients.run(for_span(bench.warm_up(), server.batches(shape.batch, u64::MAX)))?;
        let stopwatch = Stopwatch::start(server)?;
        let counts =
            clients.run(for_span(bench.flags.seconds, server.batches(shape.batch, u64::MAX)))?;
        stopwatch.rate(server, &counts, Unit::Events)
    })?;
    servers.into_iter().try_for_each(|(name, server)| audit(name, &server))?;
    Ok(row)
}

pub(super) fn audit(name: &str, server: &Server) -> Result<()> {
    Audit::new(server.sample, server.events)
        .verify_log(&mut server.connect(1)?, |_, _| Ok(()))
        .with_context(|| format!("{name} failed the audit"))?;
    let (events, megabytes) = (count(server.events as f64), server.disk_bytes()? / 1_000_000);
    eprintln!("  {name:<12} returned all {events} events, from {megabytes} MB");
    Ok(())
}
