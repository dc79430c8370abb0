//! Checks the samples for slow appends and for resource leaks.
//!
//! Something is *flat* if its peak in the last quarter of the run is hardly above its peak in the
//! second. The first quarter is left for the caches to fill. The log doubles between the ends of
//! the other two, so whatever grows with it stands out.
//!
//! The server keeps the files of the segments that were read open, and a short or slow run makes
//! fewer than the cache's capacity. So those are counted apart, and held to the cache's size.

use std::fmt;

use super::samples::ResourceSample;

const APPEND_LIMIT_MS: f64 = 250.0;
/// A sample may or may not coincide with the memory peak of a seal or a merge. In an hour at the
/// default rate, this lets through no leak of more than about two bytes an event.
const MEMORY_SLACK_PERCENT: u64 = 10;
/// The followers and brief connections that may be there for one sample and not for another, and
/// the files of a seal and a merge. One left open by each seal would be over a hundred.
const DESCRIPTOR_SLACK: u64 = 12;
/// The size of the store's cache, and a few that reads still use after it has let them go.
const OPEN_SEGMENT_LIMIT: u64 = 256 + 4;

pub(super) struct CheckResult {
    pub(super) passed: bool,
    text: String,
}

impl fmt::Display for CheckResult {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", if self.passed { "ok" } else { "MISSED" }, self.text)
    }
}

/// On appends, memory, descriptors and open segments. `samples` are evenly spaced.
pub(super) fn run_checks(samples: &[ResourceSample]) -> [CheckResult; 4] {
    let megabytes = |sample: &ResourceSample| sample.resident_bytes / 1_000_000;
    [
        check_append_latency(samples),
        check_no_growth(samples, "MB of memory", megabytes, |peak| {
            peak * MEMORY_SLACK_PERCENT / 100
        }),
        check_no_growth(samples, "descriptors", |sample| sample.descriptors, |_| DESCRIPTOR_SLACK),
        check_open_segments(samples),
    ]
}

fn check_open_segments(samples: &[ResourceSample]) -> CheckResult {
    let peak = samples.iter().map(|sample| sample.open_segments).max().unwrap_or(0);
    CheckResult {
        passed: peak <= OPEN_SEGMENT_LIMIT,
        text: format!("at most {peak} more for open segments (limit {OPEN_SEGMENT_LIMIT})"),
    }
}

fn check_append_latency(samples: &[ResourceSample]) -> CheckResult {
    let appends: usize = samples.iter().map(|sample| sample.appends).sum();
    let slowest = samples.iter().max_by(|a, b| a.slowest_append_ms.total_cmp(&b.slowest_append_ms));
    let ResourceSample { slowest_append_ms, seconds, .. } = slowest.cloned().unwrap_or_default();
    let flush_ms = samples.last().map_or(0.0, |sample| sample.slowest_flush_ms);
    CheckResult {
        passed: appends > 0 && slowest_append_ms <= APPEND_LIMIT_MS,
        text: format!(
            "the slowest of {appends} appends took {slowest_append_ms:.1} ms, near second \
             {seconds:.0} (limit {APPEND_LIMIT_MS}); the slowest flush took {flush_ms:.1} ms"
        ),
    }
}

fn check_no_growth(
    samples: &[ResourceSample],
    label: &str,
    value: impl Fn(&ResourceSample) -> u64,
    slack: impl Fn(u64) -> u64,
) -> CheckResult {
    let peak = |quarter: usize| {
        let bound = |quarters| samples.len() * quarters / 4;
        samples[bound(quarter - 1)..bound(quarter)].iter().map(&value).max()
    };
    let (Some(second), Some(last)) = (peak(2), peak(4)) else {
        return CheckResult { passed: false, text: format!("too few samples of {label}") };
    };
    let limit = second + slack(second);
    CheckResult {
        passed: last <= limit,
        text: format!(
            "at most {second} {label} in the second quarter, and {last} in the last (limit {limit})"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which checks pass on 100 samples of a steady server, after `change` to each.
    fn passes(change: impl Fn(u64, &mut ResourceSample)) -> [bool; 4] {
        let sample = |index| {
            let mut sample = ResourceSample {
                appends: 500,
                slowest_append_ms: 20.0,
                resident_bytes: 200_000_000 + index % 5 * 10_000_000,
                descriptors: 40 + index % 7,
                ..ResourceSample::default()
            };
            change(index, &mut sample);
            sample
        };
        run_checks(&(0..100).map(sample).collect::<Vec<_>>()).map(|result| result.passed)
    }

    #[test]
    fn a_server_that_levels_off_in_the_first_half_passes() {
        assert_eq!(passes(|_, _| {}), [true; 4]);
        let filling = |index: u64, sample: &mut ResourceSample| {
            sample.resident_bytes += index.min(40) * 5_000_000;
            sample.descriptors += index.min(40) * 5;
        };
        assert_eq!(passes(filling), [true; 4]);
    }

    #[test]
    fn one_slow_append_fails_wherever_it_falls() {
        for (at, ms, passed) in [(0, 250.1, false), (99, 250.1, false), (50, 250.0, true)] {
            let stall = |index, sample: &mut ResourceSample| {
                if index == at {
                    sample.slowest_append_ms = ms;
                }
            };
            assert_eq!(passes(stall), [passed, true, true, true]);
        }
    }

    #[test]
    fn a_slow_leak_fails() {
        let memory = |index, sample: &mut ResourceSample| sample.resident_bytes += index * 600_000;
        assert_eq!(passes(memory), [true, false, true, true]);
        assert_eq!(
            passes(|index, sample| sample.descriptors += index / 3),
            [true, true, false, true]
        );
    }

    #[test]
    fn segments_may_stay_open_up_to_the_size_of_their_cache() {
        assert_eq!(passes(|index, sample| sample.open_segments = index * 2), [true; 4]);
        assert_eq!(
            passes(|index, sample| sample.open_segments = index * 3),
            [true, true, true, false]
        );
    }

    #[test]
    fn a_run_that_measured_nothing_fails() {
        assert_eq!(run_checks(&[]).map(|result| result.passed), [false, false, false, true]);
        assert_eq!(passes(|_, sample| sample.appends = 0), [false, true, true, true]);
    }
}
