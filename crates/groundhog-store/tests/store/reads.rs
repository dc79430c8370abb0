//! Every read equals a scan of the model, whether the events are in tails or segments.

use fastrand::Rng;
use groundhog_store::{MAX_BATCH_EVENTS, Snapshot, Store};

use crate::model::{Failure, Model};
use crate::read_ops::check_reads;
use crate::seeds::{for_each, seeds};
use crate::sim_env::{SMALLEST_SEGMENT_BYTES, SimEnv};
use crate::workload::Workload;

struct TestCase {
    rng: Rng,
    env: SimEnv,
    workload: Workload,
    model: Model,
    store: Store,
    /// Earlier snapshots, whose contents must not change.
    snapshots: Vec<Snapshot>,
}

impl TestCase {
    fn new(seed: u64, segment_bytes: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let cache_bytes = rng.choice([0, 20 << 10, 64 << 20]).unwrap();
        let env = SimEnv { segment_bytes, cache_bytes, ..SimEnv::new(seed) };
        let mut workload = Workload::new(seed);
        workload.keys = rng.choice([2, 30, 100_000]).unwrap();
        workload.more_streams = rng.choice([0, 5, 400]).unwrap();
        let store = env.create().unwrap();
        Self { rng, env, workload, model: Model::default(), store, snapshots: Vec::new() }
    }

    fn append(&mut self, events: usize, max_payload_bytes: usize) {
        self.env.clock.step(self.rng.choice([0, 0, 1, 2, 900, -1000]).unwrap());
        self.model.append(&self.store, self.workload.draft(events, max_payload_bytes));
    }

    fn check_reads(&mut self, log: &Snapshot, op_count: usize) -> Result<(), Failure> {
        check_reads(log, &self.model.rows[..log.head().count as usize], &mut self.rng, op_count)
    }

    /// Checks the current snapshot, and keeps it to check again.
    fn check_and_keep_snapshot(&mut self, op_count: usize) -> Result<(), Failure> {
        let log = self.store.reader().snapshot();
        self.snapshots.push(log.clone());
        self.check_reads(&log, op_count)
    }

    fn reopen(&mut self) -> Result<(), Failure> {
        if self.rng.bool() {
            self.env.disk.halt();
        }
        self.store.close().ok();
        self.env.disk.restart(true);
        self.env.cache_bytes = self.rng.choice([0, 20 << 10, 64 << 20]).unwrap();
        self.store = self.env.open()?;
        Ok(())
    }

    fn finish(mut self, op_count: usize) -> Result<(), Failure> {
        self.store.maintain()?;
        for log in std::mem::take(&mut self.snapshots) {
            self.check_reads(&log, 4)?;
        }
        for log in [self.store.reader().snapshot(), self.env.reader()?.snapshot()] {
            self.model.check_snapshot(&log)?;
            self.check_reads(&log, op_count)?;
        }
        let report = self.env.verify(true)?;
        assert_eq!((report.failure, report.events_checked), (None, self.model.rows.len() as u64));
        Ok(())
    }
}

#[test]
fn reads_match_the_model_across_seals_and_reopens() {
    for_each(seeds(24), |seed| {
        let mut case = TestCase::new(seed, SMALLEST_SEGMENT_BYTES << (seed % 3 * 3));
        for _ in 0..50 {
            let events = case.rng.choice([1, 1, 2, 3, 5, 9, 63, 64, 65]).unwrap();
            case.append(events, 60);
            match case.rng.u8(..24) {
                0 => _ = case.store.seal()?,
                1 => case.reopen()?,
                2..5 => case.store.maintain()?,
                5..9 => case.check_and_keep_snapshot(8)?,
                _ => {}
            }
        }
        case.finish(20)
    });
}

#[test]
fn reads_match_the_model_after_two_merge_levels() {
    for_each(seeds(2), |seed| {
        let mut case = TestCase::new(seed, SMALLEST_SEGMENT_BYTES);
        for segment in 0..64 + 8 + 2 {
            (0..3).for_each(|_| case.append(5, 20));
            case.store.seal()?;
            if segment % 8 == 7 {
                case.check_and_keep_snapshot(10)?;
            }
            case.store.maintain()?;
        }
        let stats = case.store.stats();
        assert_eq!((stats.segments, stats.indexes), (74, 4));
        case.append(2, 20);
        case.finish(150)
    });
}

#[test]
fn reads_match_the_model_with_maximum_batches() {
    for_each(seeds(1), |seed| {
        let mut case = TestCase::new(seed, 32 << 20);
        for events in [3, MAX_BATCH_EVENTS, 1, 1023, MAX_BATCH_EVENTS, 2] {
            case.append(events, 20);
        }
        case.check_and_keep_snapshot(20)?;
        case.store.seal()?;
        case.append(300, 20);
        case.finish(30)
    });
}

#[test]
fn reads_match_the_model_with_many_small_batches() {
    for_each(seeds(1), |seed| {
        let mut case = TestCase::new(seed, 512 << 10);
        (0..4000).for_each(|_| case.append(1, 20));
        case.check_and_keep_snapshot(40)?;
        case.finish(80)
    });
}

#[test]
fn reads_match_the_model_with_large_payloads() {
    for_each(seeds(1), |seed| {
        let mut case = TestCase::new(seed, 32 << 20);
        for (events, max_payload_bytes) in [(70, 200_000), (2, 3 << 20), (5, 20), (10, 70_000)] {
            case.append(events, max_payload_bytes);
        }
        case.reopen()?;
        case.store.seal()?;
        case.append(1, 1 << 20);
        case.finish(30)
    });
}
