//! A disk that fails one read, each in turn.

use std::assert_matches;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use groundhog_store::{Error, salvage};

use super::{CorruptionFixture, ShutdownState};
use crate::model::Failure;
use crate::sim_env::{DIR, SimEnv};

/// Runs `work` once for each read that it makes. It must succeed, or report that read's error.
fn with_each_read_failing(work: impl Fn(&CorruptionFixture, &SimEnv) -> Result<(), Failure>) {
    let fixture = CorruptionFixture::new(ShutdownState::Marked);
    for failing in 0.. {
        let (copy, reads) = (fixture.env.fork(), Arc::new(AtomicUsize::new(0)));
        let counter = reads.clone();
        let disk = copy.disk.with_hook(move || match counter.fetch_add(1, Relaxed) == failing {
            true => Err(io::Error::other("a bad sector")),
            false => Ok(()),
        });
        let result = work(&fixture, &SimEnv { disk, ..copy.clone() });
        if reads.load(Relaxed) <= failing {
            return result.unwrap();
        }
        assert_matches!(
            result,
            Ok(()) | Err(Failure::Error(Error::Io { .. })),
            "read {failing}: {result:?}"
        );
        assert_eq!(fixture.results(&copy, &mut Rng::with_seed(0)), [None, None], "read {failing}");
    }
}

#[test]
fn read_error_causes_no_wrong_result_or_duplicate() {
    with_each_read_failing(|fixture, env| {
        let store = env.open()?;
        for row in fixture.model.rows.iter().step_by(4) {
            match store.append(row.draft.batch()).unwrap_err() {
                Error::RepeatedBatch { earlier, .. } => assert_eq!(*earlier, row.batch),
                error => return Err(error.into()),
            }
        }
        store.maintain()?;
        fixture.check_results(&store.reader().snapshot(), &mut Rng::with_seed(0), 10)
    });
}

#[test]
fn read_error_in_verify_is_neither_a_pass_nor_corruption() {
    with_each_read_failing(|fixture, env| {
        let report = env.verify(true)?;
        assert_eq!(
            (report.failure, report.events_checked),
            (None, fixture.model.rows.len() as u64)
        );
        Ok(())
    });
}

#[test]
fn read_error_in_salvage_is_not_reported_as_a_complete_copy() {
    with_each_read_failing(|fixture, env| {
        let salvaged = salvage(DIR, "/srv/saved", env.options(), &mut |_, _| {})?;
        assert!(
            salvaged.failure.is_some() || salvaged.head.count == fixture.model.rows.len() as u64,
            "{salvaged:?}"
        );
        Ok(())
    });
}
