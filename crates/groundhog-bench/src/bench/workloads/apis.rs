//! Each API on each listener, beside Redis on the same kind of listener.

use anyhow::Result;

use super::append::{self, BATCHED};
use super::replay;
use crate::bench::context::{Bench, start};
use crate::bench::report::{Row, Table, Unit};
use crate::client::{Api, Layout};
use crate::sample::Sample;
use crate::server::{Launcher, System};

/// The name in a row's ID, the name in its title, and whether it is TCP.
pub(super) const LISTENERS: [(&str, &str, bool); 2] =
    [("socket", "the socket", false), ("tcp", "TCP", true)];
const WORKLOADS: [&str; 2] = ["append", "replay"];

type Side = (&'static str, System);
const V1: Side = ("`/v1`", System::GROUNDHOG);
const SIMPLE: Side = ("`/events`", System::Groundhog(Api::Simple));
const VIEWS: Side = ("`/api/v1`", System::Groundhog(Api::Views));
const REDIS: Side = ("Redis", System::Redis(Layout::Log));

/// The prefix of a row's ID, the system under test, and its peer.
const PAIRS: [(&str, Side, Side); 4] = [
    ("api-v1", V1, REDIS),
    ("api-events", SIMPLE, REDIS),
    ("api-views", VIEWS, REDIS),
    ("simple", SIMPLE, V1),
];
const SIMPLE_FLOOR: f64 = 0.8;

pub(super) fn ids() -> impl Iterator<Item = String> {
    let on_each = |pair, work| LISTENERS.map(|(listener, ..)| id(pair, work, listener));
    PAIRS
        .into_iter()
        .flat_map(move |(pair, ..)| WORKLOADS.map(|work| on_each(pair, work)))
        .flatten()
}

fn id(pair: &str, work: &str, listener: &str) -> String {
    format!("{pair}-{work}-{listener}")
}

/// The systems alternate once for each workload and listener, and the rows share their figures.
pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let distinct_rows = Sample::one_collection(bench.sample.payloads);
    for (work, (listener, event_key, tcp)) in
        WORKLOADS.into_iter().flat_map(|w| LISTENERS.map(|l| (w, l)))
    {
        let mut pairs =
            PAIRS.map(|(pair, judged, other)| (id(pair, work, listener), judged, other)).to_vec();
        pairs.retain(|(id, ..)| bench.flags.is_selected(id));
        let launcher = Launcher { tcp, ..bench.launcher.clone() };
        let mut servers = Vec::new();
        for side @ (name, system) in [V1, SIMPLE, VIEWS, REDIS] {
            let is_wanted = pairs.iter().any(|&(_, judged, other)| side == judged || side == other);
            if is_wanted && bench.includes(system) {
                let sample = if side == VIEWS { &distinct_rows } else { bench.sample };
                servers.push((name, start(&launcher, system, sample)?.1));
            }
        }
        if servers.is_empty() {
            continue;
        }
        let row =
            |what| Row::new("", Table::Apis, format!("{what}, on {event_key}"), Unit::Events, None);
        let all = if work == "append" {
            append::compare(bench, row(format!("append, {BATCHED}")), BATCHED, servers)?
        } else {
            let events = bench.flags.short_log_events();
            let row = row(replay::title(bench.sample, events));
            replay::compare(bench, row, BATCHED, events, servers)?
        };
        let figure = |name| all.figures.iter().find(|&&(other, _)| other == name).copied();
        for (id, (judged, _), other) in pairs {
            let figures = [judged, other.0].into_iter().filter_map(figure).collect();
            let mut row =
                Row { figures, ..Row::new(&id, Table::Apis, &all.title, Unit::Events, None) };
            if other == REDIS {
                row.figures[0].0 = System::GROUNDHOG.name();
                (row.table, row.title) = (Table::Transports, format!("{judged}: {}", all.title));
            } else {
                row.floor = Some(SIMPLE_FLOOR);
            }
            rows.push(row);
        }
    }
    Ok(())
}
