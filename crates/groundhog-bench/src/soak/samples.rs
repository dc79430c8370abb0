//! Samples the server's resource usage every few seconds, and prints a table row for each interval.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::context::{INTERVALS, Soak};
use crate::client::{Clients, Request};
use crate::server::{Server, usage};

const MAX_SAMPLE_PERIOD: Duration = Duration::from_secs(2);
const MIN_SAMPLES_PER_INTERVAL: u32 = 4;

#[derive(Clone, Default, Serialize)]
pub(super) struct ResourceSample {
    pub(super) seconds: f64,
    pub(super) events: u64,
    /// The number of appends since the previous sample.
    pub(super) appends: usize,
    /// Of those, from when it was due.
    pub(super) slowest_append_ms: f64,
    /// The longest write and sync since the start, which tells a slow disk from a slow server.
    pub(super) slowest_flush_ms: f64,
    pub(super) resident_bytes: u64,
    /// All but those of `open_segments`.
    pub(super) descriptors: u64,
    pub(super) open_segments: u64,
    pub(super) threads: u64,
    pub(super) cpu_seconds: f64,
    pub(super) segments: u64,
    pub(super) indexes: u64,
}

pub(super) struct Sampler<'a> {
    soak: &'a Soak<'a>,
    client: Clients<'a>,
    start: Instant,
    pub(super) samples: Vec<ResourceSample>,
    /// How many of the samples are in the table, and the delays of the appends in the rest.
    printed: usize,
    delays: Vec<Duration>,
}

impl<'a> Sampler<'a> {
    pub(super) fn start(soak: &'a Soak<'a>) -> Result<Self> {
        println!(
            "| minute | events | append p50 | p99 | max | peak memory | open segments | other descriptors | threads | CPU | segments | indexes |\n{}|",
            "| --- ".repeat(12),
        );
        let (client, start) = (soak.server.connect(1)?, Instant::now());
        Ok(Self { soak, client, start, samples: Vec::new(), printed: 0, delays: Vec::new() })
    }

    /// Returns when the run has had its length, with the last interval left to [`Self::finish`].
    pub(super) fn run(&mut self) -> Result<()> {
        let interval = self.soak.flags.length / INTERVALS;
        let per_interval = interval.div_duration_f64(MAX_SAMPLE_PERIOD).ceil() as u32;
        let per_interval = per_interval.max(MIN_SAMPLES_PER_INTERVAL);
        let ticks = self.soak.stop_reads.ticks(interval / per_interval).skip(1);
        for (tick, _) in (1..=INTERVALS * per_interval).zip(ticks) {
            self.read()?;
            if tick % per_interval == 0 && tick < INTERVALS * per_interval {
                self.print_line();
            }
        }
        Ok(())
    }

    /// Takes in the appends that went on while the rest of the load was ending.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.read()?;
        self.print_line();
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        let (server, tracker) = (self.soak.server, &self.soak.tracker);
        let resource_usage =
            usage::read_resource_usage(server.pid()).context("the server has ended")?;
        let health = self.client.json(Request::Native("GET /api/v1/health/detail", None))?;
        let flush_micros = health["fsync"]["max_micros"].as_f64().context("no longest flush")?;
        let metrics = self.client.text(Request::Native("GET /metrics", None))?;
        let gauge = |name| {
            let found = series(metrics, name).find(|(labels, _)| labels.is_empty());
            found.map(|(_, value)| value).with_context(|| format!("no metric {name}"))
        };
        // One that has been deleted has another ending here. That, or a second descriptor for the
        // same file, counts as a leak would.
        let segments =
            resource_usage.open.iter().filter(|path| path.extension() == Some("seg".as_ref()));
        let open_segments = segments.collect::<HashSet<_>>().len();
        let delays = tracker.take_delays();
        self.samples.push(ResourceSample {
            seconds: self.start.elapsed().as_secs_f64(),
            events: tracker.events(),
            appends: delays.len(),
            slowest_append_ms: delays.iter().max().map_or(0.0, |max| max.as_secs_f64() * 1e3),
            slowest_flush_ms: flush_micros / 1e3,
            resident_bytes: resource_usage.resident_bytes,
            descriptors: (resource_usage.open.len() - open_segments) as u64,
            open_segments: open_segments as u64,
            threads: resource_usage.threads,
            cpu_seconds: server.cpu_time()?.as_secs_f64(),
            segments: gauge("groundhog_segments")?,
            indexes: gauge("groundhog_indexes")?,
        });
        self.delays.extend(delays);
        Ok(())
    }

    fn print_line(&mut self) {
        let (earlier, samples) = self.samples.split_at(self.printed);
        let Some(last) = samples.last() else { return };
        let before = earlier.last().cloned().unwrap_or_default();
        let peak = |of: fn(&ResourceSample) -> u64| samples.iter().map(of).max().unwrap_or(0);
        self.delays.sort_unstable();
        let [p50, p99, max] = [50, 99, 100].map(|percent| {
            let rank = (self.delays.len() * percent).div_ceil(100).saturating_sub(1);
            self.delays.get(rank).map_or(f64::NAN, |delay| delay.as_secs_f64() * 1e3)
        });
        println!(
            "| {:.1} | {} | {p50:.2} ms | {p99:.1} ms | {max:.1} ms | {} MB | {} | {} | {} | {:.0}% | {} | {} |",
            last.seconds / 60.0,
            last.events,
            peak(|sample| sample.resident_bytes) / 1_000_000,
            peak(|sample| sample.open_segments),
            peak(|sample| sample.descriptors),
            peak(|sample| sample.threads),
            100.0 * (last.cpu_seconds - before.cpu_seconds) / (last.seconds - before.seconds),
            last.segments,
            last.indexes,
        );
        self.printed = self.samples.len();
        self.delays.clear();
    }
}

/// Returns the number of responses, and fails unless all were successes. The clients retry a
/// rejected request silently, so only the server's metrics count those.
pub(super) fn fetch_success_count(server: &Server) -> Result<u64> {
    count_successes(server.connect(1)?.text(Request::Native("GET /metrics", None))?)
}

fn count_successes(metrics: &str) -> Result<u64> {
    let mut successes = 0;
    for (labels, count) in series(metrics, "groundhog_responses_total") {
        let is_success = labels.contains("\"2") || labels.contains("\"101\"");
        ensure!(is_success || count == 0, "{count} requests returned {labels}");
        successes += count;
    }
    ensure!(successes > 0, "the server has counted no responses");
    Ok(successes)
}

/// The labels and value of each line that starts with `name`.
fn series<'a>(metrics: &'a str, name: &'a str) -> impl Iterator<Item = (&'a str, u64)> {
    metrics.lines().filter_map(move |line| {
        let (labels, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
        Some((labels, value.parse().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_rejected_request_fails() {
        let line =
            |status, count| format!("groundhog_responses_total{{status=\"{status}\"}} {count}\n");
        let good = line(101, 1) + &line(200, 5) + &line(201, 3) + &line(500, 0);
        assert_eq!(count_successes(&good).unwrap(), 9);
        assert!(count_successes(&(good + &line(429, 1))).is_err());
        assert!(count_successes("").is_err());
    }
}
