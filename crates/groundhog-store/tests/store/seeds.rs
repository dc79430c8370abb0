//! Running a check for many seeds, so that a failure can be run again by itself.

use std::fmt::Display;
use std::ops::Range;
use std::thread;

/// `GROUNDHOG_SEEDS` seeds from `GROUNDHOG_SEED` on; by default `default_count` seeds from 0 on.
pub(crate) fn seeds(default_count: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = number("GROUNDHOG_SEED").unwrap_or(0);
    first..first + number("GROUNDHOG_SEEDS").unwrap_or(default_count)
}

struct SeedGuard(u64);

impl Drop for SeedGuard {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("to run this again: GROUNDHOG_SEED={} GROUNDHOG_SEEDS=1", self.0);
        }
    }
}

/// Distributes the seeds over the cores. A check fails by an error or by a panic.
pub(crate) fn for_each<E: Display>(seeds: Range<u64>, check: impl Fn(u64) -> Result<(), E> + Sync) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for core in 0..cores {
            let (core_seeds, check) = (seeds.clone().skip(core).step_by(cores), &check);
            scope.spawn(move || {
                for seed in core_seeds {
                    let _seed_guard = SeedGuard(seed);
                    check(seed).unwrap_or_else(|failure| panic!("seed {seed}: {failure}"));
                }
            });
        }
    });
}
