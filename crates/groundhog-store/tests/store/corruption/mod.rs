//! Corruption of a log's files.

mod files;
mod flips;
mod forgery;
mod indexes;
mod salvage;
mod unreadable;

use std::path::Path;

use fastrand::Rng;
use groundhog_store::{Damage, Error, Snapshot};

use crate::disk::{Fault, Request};
use crate::model::{Failure, Model};
use crate::read_ops::check_reads;
use crate::sim_env::SimEnv;
use crate::workload::Workload;

/// How the last writer stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
enum ShutdownState {
    Closed,
    /// It crashed after an idle period, so a marker follows the last group.
    Marked,
    /// It crashed just after the last receipt.
    Unmarked,
}

/// A small log with two segments and their indexes. Each batch is a group of its own.
struct CorruptionFixture {
    env: SimEnv,
    model: Model,
}

impl CorruptionFixture {
    /// A writer that crashed leaves a full tail before the last one.
    fn new(shutdown: ShutdownState) -> Self {
        let (mut env, mut workload, mut model) =
            (SimEnv::new(7), Workload::new(7), Model::default());
        if shutdown == ShutdownState::Closed {
            // Closing would seal a tail that is a larger part of a segment.
            env.segment_bytes *= 3;
        }
        let store = env.create().unwrap();
        let mut append = |batches| {
            for _ in 0..batches {
                env.clock.step(5);
                model.append(&store, workload.draft(2, 40));
            }
        };
        for _ in 0..2 {
            append(2);
            store.seal().unwrap();
        }
        append(2);
        if shutdown == ShutdownState::Closed {
            store.close().unwrap();
        } else {
            while env.files(".tail").len() < 2 {
                append(1);
            }
            append(2);
            if shutdown == ShutdownState::Marked {
                // The marker comes first, and the full tail stays because sealing it fails.
                env.disk.arm(Fault::next(Request::Create("seg")));
                store.maintain().unwrap_err();
            }
        }
        env.crash(store);
        let count = |suffix| env.files(suffix).len();
        let tails = if shutdown == ShutdownState::Closed { 1 } else { 2 };
        assert_eq!([".seg", ".idx", ".tail"].map(count), [2, 2, tails]);
        Self { env, model }
    }

    /// Checks that every result of `log` equals that of the intact log.
    fn check_results(&self, log: &Snapshot, rng: &mut Rng, op_count: usize) -> Result<(), Failure> {
        let whole = self.model.clone().check_snapshot(log);
        let mut results: Vec<_> =
            (0..op_count).map(|_| check_reads(log, &self.model.rows, rng, 1)).collect();
        results.push(whole);
        // An earlier error must not mask a wrong result.
        results.sort_by_key(|result| !matches!(result, Err(Failure::Mismatch(_))));
        results.into_iter().collect()
    }

    /// Opens a corrupted copy as a reader and as a writer. Returns the corruption that each
    /// reports, or `None` if all its results are correct. Anything else fails the test.
    fn results(&self, corrupted: &SimEnv, rng: &mut Rng) -> [Option<Damage>; 2] {
        let copy = corrupted.fork();
        let (reader, writer) = (corrupted.reader(), copy.open());
        let logs = [
            reader.map(|reader| reader.snapshot()),
            writer.as_ref().map(|store| store.reader().snapshot()).map_err(Error::clone),
        ];
        copy.disk.halt();
        logs.map(|log| {
            match log.map_err(Failure::from).and_then(|log| self.check_results(&log, rng, 2)) {
                Ok(()) => None,
                Err(Failure::Error(Error::Damaged(damage))) => Some(damage),
                Err(failure) => panic!("{failure}"),
            }
        })
    }

    /// Asserts that a reader, a writer and `verify` all report corruption in one of `files`.
    #[track_caller]
    fn assert_corruption_in(&self, corrupted: &SimEnv, files: &[&Path]) {
        let [reader, writer] = self.results(corrupted, &mut Rng::with_seed(0));
        for damage in [reader, writer, corrupted.verify(false).unwrap().failure] {
            let is_reported = damage.as_ref().is_some_and(|damage| files.contains(&&*damage.file));
            assert!(is_reported, "{files:?} is corrupt, and the report is {damage:?}");
        }
    }
}

/// The length of a file without the zeros at its end.
fn used_bytes(env: &SimEnv, file: &Path) -> usize {
    env.disk.contents(file).iter().rposition(|&byte| byte != 0).unwrap() + 1
}
