//! The three ways to read a loaded log.

use anyhow::{Result, ensure};

use super::append::{self, AppendShape};
use crate::audit::{Audit, page_events, pages};
use crate::bench::context::{Bench, Contender};
use crate::bench::report::{Figure, Row, Table, Unit, count};
use crate::client::{Layout, Request};
use crate::sample::{EVENTS_PER_KEY, EVENTS_PER_STREAM, Sample};
use crate::server::Server;

/// Each read, under the Redis layout that suits it.
pub(super) const READS: [(&str, Layout); 3] = [
    ("replay-log", Layout::Log),
    ("replay-stream", Layout::ByStream),
    ("replay-key", Layout::ByKey),
];

pub(super) fn row(bench: &Bench, layout: Layout) -> Row {
    let readers = bench.flags.readers;
    let (id, title, unit, floor) = match layout {
        Layout::Log => {
            ("replay-log", "replay of the whole log, pages of 1,000".into(), Unit::Events, 2.0)
        }
        Layout::ByStream => {
            ("replay-stream", format!("replay of one stream, {readers} at once"), Unit::Events, 2.0)
        }
        Layout::ByKey => {
            ("replay-key", format!("history of one key, {readers} at once"), Unit::Requests, 0.9)
        }
    };
    Row::new(id, Table::Peers, title, unit, Some(floor))
}

pub(super) fn title(sample: &Sample, events: u64) -> String {
    format!("replay of {} events, pages of {}", count(events as f64), page_events(sample))
}

/// Gives each empty server `events` in appends of `shape`, and times the replay of them all.
pub(super) fn compare(
    bench: &Bench,
    row: Row,
    shape: AppendShape,
    events: u64,
    mut servers: Vec<Contender>,
) -> Result<Row> {
    for (name, server) in &mut servers {
        fill(server, shape, events)?;
        append::audit(name, server)?;
    }
    bench.compare(row, &mut servers, |server| round(bench, server, Layout::Log))
}

pub(super) fn fill(server: &mut Server, shape: AppendShape, events: u64) -> Result<()> {
    server.connect(shape.clients)?.run(server.batches(shape.batch, events))?;
    server.prepare_for_reads()
}

/// One timed round. The whole log has one reader, since each page needs the cursor of the last.
pub(super) fn round(bench: &Bench, server: &Server, layout: Layout) -> Result<Figure> {
    let readers = if layout == Layout::Log { 1 } else { bench.flags.readers.into() };
    let requests = requests(bench, server, layout).into_iter().cycle();
    bench.time_reads(server, server.connect(readers)?, requests, row(bench, layout).unit)
}

/// Makes every request that a round can, and checks each reply in full. It also warms the caches.
pub(super) fn audit(bench: &Bench, server: &Server, layout: Layout) -> Result<()> {
    let mut client = server.connect(1)?;
    let mut audit = Audit::new(server.sample, server.events);
    let mut previous = None;
    for request in requests(bench, server, layout) {
        if layout != Layout::Log {
            previous = None;
        }
        for event in client.fetch(request.clone())? {
            let number = audit.record(&event)?;
            let event_key = server.sample.event_key(number);
            let was_requested = match &request {
                Request::Stream(requested) => requested.stream == event_key.stream,
                Request::Key(requested) => *requested == event_key,
                _ => true,
            };
            ensure!(was_requested, "event {number} was not requested");
            ensure!(previous.replace(number) < Some(number), "event {number} is out of order");
        }
    }
    audit.finish()
}

/// The requests that together return every event once. Streams and keys come in random order.
fn requests(bench: &Bench, server: &Server, layout: Layout) -> Vec<Request<'static>> {
    let (events_each, request): (_, fn(_) -> _) = match layout {
        Layout::Log => return pages(server.sample, server.events).collect(),
        Layout::ByStream => (EVENTS_PER_STREAM, Request::Stream),
        Layout::ByKey => (EVENTS_PER_KEY, Request::Key),
    };
    let keys = 0..(server.events / events_each) as u32;
    let mut requests: Vec<_> = keys.map(|key| request(server.sample.event_key_at(key))).collect();
    fastrand::Rng::with_seed(bench.flags.seed).shuffle(&mut requests);
    requests
}
