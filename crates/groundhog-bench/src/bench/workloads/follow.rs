//! The time from sending an append to a follower having the event. PostgreSQL has no such read.

use std::time::Duration;

use anyhow::Result;

use super::apis::LISTENERS;
use crate::bench::context::{Bench, start};
use crate::bench::measure::{for_span, median};
use crate::bench::report::{Row, Table, Unit};
use crate::client::{Api, Layout};
use crate::sample::Sample;
use crate::server::{Launcher, System};

const APIS_AND_LISTENERS: [(&str, &str, Api); 2] = [
    ("follow", "append to receipt", Api::V1),
    ("tail", "`insert` to notice over WebSocket", Api::Views),
];
/// The floors are for `/v1` on the socket.
const FOLLOWER_COUNTS: [(usize, &str, f64); 2] =
    [(1, "1 follower", 1.0), (100, "100 followers", 2.0)];

struct Case {
    row: Row,
    api: Api,
    tcp: bool,
    followers: usize,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (way, what, api) in APIS_AND_LISTENERS {
        for (listener, event_key, tcp) in LISTENERS {
            for (followers, who, floor) in FOLLOWER_COUNTS {
                let title = format!("{what} by {who}");
                let row = if api == Api::V1 && !tcp {
                    let (id, title) = (format!("{way}-{followers}"), format!("{title}, median"));
                    Row::new(&id, Table::Peers, title, Unit::Seconds, Some(floor))
                } else {
                    let id = format!("{way}-{listener}-{followers}");
                    let title = format!("{title}, on {event_key}, median");
                    Row::new(&id, Table::Transports, title, Unit::Seconds, None)
                };
                cases.push(Case { row, api, tcp, followers });
            }
        }
    }
    cases
}

pub(super) fn ids() -> impl Iterator<Item = String> {
    cases().into_iter().map(|case| case.row.id)
}

pub(super) fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    for case in cases().into_iter().filter(|case| bench.flags.is_selected(&case.row.id)) {
        rows.push(compare(bench, case)?);
    }
    Ok(())
}

/// The median is over every delivery to every follower.
fn compare(bench: &Bench, Case { row, api, tcp, followers }: Case) -> Result<Row> {
    let launcher = Launcher { tcp, ..bench.launcher.clone() };
    let distinct_rows = Sample::one_collection(bench.sample.payloads);
    let sample = if api == Api::Views { &distinct_rows } else { bench.sample };
    let mut contenders = Vec::new();
    let systems = [System::Groundhog(api), System::Redis(Layout::Log)];
    for system in systems.into_iter().filter(|&system| bench.includes(system)) {
        let (name, server) = start(&launcher, system, sample)?;
        contenders.push((name, (server.connect(1 + followers)?, server, 0..)));
    }
    bench.compare(row, &mut contenders, |(clients, server, numbers)| {
        let mut delays_over = |span| {
            let delays = for_span(span, numbers.by_ref()).map(|number| clients.broadcast(number));
            delays.collect::<Result<Vec<_>>>()
        };
        delays_over(bench.warm_up())?;
        let delays = delays_over(bench.flags.seconds)?.concat();
        server.wait_until_idle()?;
        Ok(median(delays, Duration::as_secs_f64)?.into())
    })
}
