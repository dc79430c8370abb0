//! Inputs that differ from the usual ones in one way each, appended and replayed through `/v1`.

use anyhow::Result;

use super::append::{self, AppendShape, BATCHED, SINGLES};
use super::replay;
use crate::bench::context::{Bench, start};
use crate::bench::report::{Row, Table, Unit};
use crate::client::Layout;
use crate::fixtures;
use crate::sample::{Payloads, Sample, bodies};
use crate::server::System;

/// The most that a replayed log holds for each event of `--events`.
const LOG_BYTES_PER_EVENT: u64 = 200;
/// PostgreSQL compresses payloads this large, and can then append them faster than Redis. In the
/// other rows it is behind, and would only lengthen the run.
const POSTGRES_FROM_BYTES: usize = 2_000;
const LARGE: AppendShape = AppendShape { clients: 8, batch: 1 };

#[derive(Clone, Copy)]
enum Variation {
    Webhooks,
    Bodies(fn(&mut fastrand::Rng) -> String),
    RandomNames,
    Streams(u32),
}

const INPUTS: [(&str, &str, AppendShape, Variation); 9] = [
    ("webhooks", "GitHub's webhooks", BATCHED, Variation::Webhooks),
    ("50b", "tiny payloads", BATCHED, Variation::Bodies(bodies::reading)),
    ("1mb", "huge payloads", LARGE, Variation::Bodies(|rng| bodies::order(rng, 1_000_000))),
    ("escapes", "escapes and non-ASCII", BATCHED, Variation::Bodies(bodies::message)),
    ("floats", "arrays of floats", BATCHED, Variation::Bodies(bodies::vector)),
    ("random", "random keys and batch IDs", BATCHED, Variation::RandomNames),
    ("singles", "one-event batches with random keys and IDs", SINGLES, Variation::RandomNames),
    ("1-stream", "one stream", BATCHED, Variation::Streams(1)),
    ("100k-streams", "100,000 streams", BATCHED, Variation::Streams(100_000)),
];

pub(super) fn ids() -> impl Iterator<Item = String> {
    INPUTS.into_iter().flat_map(|(name, ..)| ids_of(name))
}

fn ids_of(name: &str) -> [String; 2] {
    ["append", "replay"].map(|work| format!("input-{name}-{work}"))
}

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let flags = bench.flags;
    for (name, what, shape, variation) in INPUTS {
        let [append_id, replay_id] = ids_of(name);
        if !flags.is_selected(&append_id) && !flags.is_selected(&replay_id) {
            continue;
        }
        let own_payloads = match variation {
            Variation::Webhooks => Some(Payloads::from_file(&fixtures::webhooks()?)?),
            Variation::Bodies(body) => Some(Payloads::generated(flags.seed, body)),
            Variation::RandomNames | Variation::Streams(_) => None,
        };
        let payloads = own_payloads.as_ref().unwrap_or(bench.sample.payloads);
        let sample = match variation {
            Variation::RandomNames => Sample::random_names(payloads),
            Variation::Streams(streams) => Sample::in_streams(payloads, streams, flags.seed),
            _ => Sample::interleaved(payloads, flags.events, flags.seed),
        };

        let bytes = payloads.mean_bytes();
        let servers = |with_postgres: bool| -> Result<_> {
            let mut systems = bench.systems(Layout::Log);
            systems.retain(|&system| system != System::Postgres || with_postgres);
            systems.into_iter().map(|system| start(&bench.launcher, system, &sample)).collect()
        };
        let row = |id, work| {
            Row::new(id, Table::Inputs, format!("{what}, {bytes} B: {work}"), Unit::Events, None)
        };
        if flags.is_selected(&append_id) {
            let row = row(&append_id, format!("append, {shape}"));
            rows.push(append::compare(bench, row, shape, servers(bytes >= POSTGRES_FROM_BYTES)?)?);
        }
        if flags.is_selected(&replay_id) {
            let most = (flags.events * LOG_BYTES_PER_EVENT).div_ceil(bytes as u64);
            let events = flags.short_log_events().min(most);
            let row = row(&replay_id, replay::title(&sample, events));
            rows.push(replay::compare(bench, row, shape, events, servers(false)?)?);
        }
    }
    Ok(())
}
