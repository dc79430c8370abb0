//! Timing of alternating rounds.

use std::mem::take;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::time::{ClockId, clock_gettime};

use super::context::Bench;
use super::report::{Cpu, Figure, Row, Unit};
use crate::client::{Clients, Request, ResponseCounts};
use crate::server::Server;

/// The share of a round that comes before it, untimed. It fills the caches, and the backlog of
/// work that a server may put off, so that the round sees only what the server can keep up.
const WARM_UP: f64 = 0.3;

/// Measures the time that passes, and how much of it the server and this thread spend on a core.
pub(super) struct Stopwatch {
    server_cpu: Duration,
    own_cpu: Duration,
    start: Instant,
}

impl Stopwatch {
    pub(super) fn start(server: &Server) -> Result<Self> {
        Ok(Self { server_cpu: server.cpu_time()?, own_cpu: own_cpu()?, start: Instant::now() })
    }

    /// The rate of `counts` in `unit`. Returns once the server is idle again.
    pub(super) fn rate(
        self,
        server: &Server,
        counts: &ResponseCounts,
        unit: Unit,
    ) -> Result<Figure> {
        let elapsed = self.start.elapsed();
        let generator = (own_cpu()? - self.own_cpu).div_duration_f64(elapsed);
        let server_cpu = server.cpu_time()?.saturating_sub(self.server_cpu);
        let cpu = Cpu { server: server_cpu.div_duration_f64(elapsed), generator };
        let done = if unit == Unit::Requests { counts.requests } else { counts.events };
        server.wait_until_idle()?;
        let value = done as f64 / elapsed.as_secs_f64();
        Ok(Figure { value, cpu: Some(cpu), rejections: counts.rejections })
    }
}

fn own_cpu() -> Result<Duration> {
    Ok(clock_gettime(ClockId::ThreadCPUTime).try_into()?)
}

/// Takes from `items` for `span`: at least one, and never one that it does not pass on.
pub(super) fn for_span<T>(
    span: Duration,
    mut items: impl Iterator<Item = T>,
) -> impl Iterator<Item = T> {
    let end = Instant::now() + span;
    let mut first = true;
    std::iter::from_fn(move || (take(&mut first) || Instant::now() < end).then(|| items.next())?)
}

impl Bench<'_> {
    pub(super) fn warm_up(&self) -> Duration {
        self.flags.seconds.mul_f64(WARM_UP)
    }

    /// One round of reads.
    pub(super) fn time_reads<'r>(
        &self,
        server: &Server,
        mut clients: Clients,
        mut requests: impl Iterator<Item = Request<'r>>,
        unit: Unit,
    ) -> Result<Figure> {
        clients.run(for_span(self.warm_up(), &mut requests))?;
        let stopwatch = Stopwatch::start(server)?;
        let counts = clients.run(for_span(self.flags.seconds, requests))?;
        stopwatch.rate(server, &counts, unit)
    }

    /// Runs `round` on each contender in alternation, and gives `row` the median of each. The first
    /// is the one that the row judges. Who goes first changes with every round.
    pub(super) fn compare<C>(
        &self,
        mut row: Row,
        contenders: &mut [(&'static str, C)],
        mut round: impl FnMut(&mut C) -> Result<Figure>,
    ) -> Result<Row> {
        eprintln!("{}", row.title);
        let count = contenders.len();
        let mut figures = vec![Vec::new(); count];
        for first in 0..usize::from(self.flags.rounds) {
            for index in (first..first + count).map(|index| index % count) {
                let (name, contender) = &mut contenders[index];
                let figure = round(contender).with_context(|| format!("{name}: {}", row.title))?;
                eprintln!("  {name:<12} {}", figure.show(row.unit));
                figures[index].push(figure);
            }
        }
        for ((name, _), figures) in contenders.iter().zip(figures) {
            row.figures.push((name, median(figures, |figure| figure.value)?));
        }
        Ok(row)
    }
}

/// The middle item, or the higher of the two in the middle.
pub(super) fn median<T>(mut items: Vec<T>, value: impl Fn(&T) -> f64) -> Result<T> {
    items.sort_by(|left, right| value(left).total_cmp(&value(right)));
    let middle = items.len() / 2;
    items.into_iter().nth(middle).context("nothing was measured")
}
