//! One flipped bit, in each byte of each file in turn.

use std::path::Path;

use fastrand::Rng;
use groundhog_store::{Damage, Position};

use super::{CorruptionFixture, ShutdownState, used_bytes};
use crate::sim_env::SimEnv;
use crate::workload::Workload;

/// No block or group of a fixture is longer, so a report must be this close to the flipped bit.
const NEAR_BYTES: u64 = 1100;
const FRAME_HEADER_BYTES: usize = 16;

/// Calls `check` with a copy of the log for each flipped bit. Of a tail's trailing zeros, it flips
/// the first, the last and a sample.
fn for_each_flip(
    fixture: &CorruptionFixture,
    file: &Path,
    mut check: impl FnMut(&SimEnv, usize, &mut Rng),
) {
    let (bytes, used) = (fixture.env.disk.contents(file).len(), used_bytes(&fixture.env, file));
    for offset in (0..bytes).filter(|at| *at < used + 40 || at % 251 == 0 || at + 1 == bytes) {
        let (copy, mut rng) = (fixture.env.fork(), Rng::with_seed(offset as u64));
        copy.disk.flip(file, offset, rng.u8(..8));
        check(&copy, offset, &mut rng);
    }
}

#[track_caller]
fn assert_points_at(damage: Option<Damage>, file: &Path, offset: usize) {
    let near =
        |damage: &Damage| (damage.offset..damage.offset + NEAR_BYTES).contains(&(offset as u64));
    let right = damage.as_ref().is_some_and(|damage| damage.file == file && near(damage));
    assert!(right, "byte {offset} of {file:?} is flipped, and the report is {damage:?}");
}

/// `verify` detects each flipped bit. A reader or writer either detects it or returns correct
/// results.
fn assert_every_flip_is_detected(shutdown: ShutdownState, suffix: &str) {
    let fixture = CorruptionFixture::new(shutdown);
    for file in fixture.env.files(suffix) {
        for_each_flip(&fixture, &file, |copy, offset, rng| {
            assert_points_at(copy.verify(false).unwrap().failure, &file, offset);
            for damage in fixture.results(copy, rng).into_iter().flatten() {
                assert_ne!(suffix, ".idx", "a damaged index changed a result: {damage}");
                assert_points_at(Some(damage), &file, offset);
            }
        });
    }
}

#[test]
fn flipped_bit_in_segment_returns_damaged() {
    assert_every_flip_is_detected(ShutdownState::Closed, ".seg");
}

#[test]
fn flipped_bit_in_manifest_returns_damaged() {
    assert_every_flip_is_detected(ShutdownState::Closed, "manifest");
}

#[test]
fn flipped_bit_in_closed_tail_returns_damaged() {
    assert_every_flip_is_detected(ShutdownState::Closed, ".tail");
}

#[test]
fn flipped_bit_in_index_fails_verify_and_changes_no_result() {
    assert_every_flip_is_detected(ShutdownState::Closed, ".idx");
}

#[test]
fn flipped_bit_after_a_crash_loses_no_marked_group() {
    let fixture = CorruptionFixture::new(ShutdownState::Marked);
    let tail = fixture.env.files(".tail").pop().unwrap();
    let end = used_bytes(&fixture.env, &tail).next_multiple_of(8);
    for_each_flip(&fixture, &tail, |copy, offset, rng| {
        let (report, results) = (copy.verify(false).unwrap(), fixture.results(copy, rng));
        if offset < end {
            assert_points_at(report.failure, &tail, offset);
            results.into_iter().for_each(|damage| assert_points_at(damage, &tail, offset));
        } else {
            assert_eq!((report.failure, results), (None, [None, None]), "byte {offset}");
            assert_eq!(report.remnants, [&*tail], "byte {offset}");
        }
    });
}

#[test]
fn flipped_bit_after_a_crash_quarantines_at_most_an_unmarked_last_group() {
    let fixture = CorruptionFixture::new(ShutdownState::Unmarked);
    let last = fixture.model.rows.last().unwrap();
    let (tail, _) = fixture.env.find_in_tails(&last.draft.batch_id).unwrap();
    let first_frame = 32;
    let length = fixture.env.disk.contents(&tail)[first_frame..].first_chunk().copied().unwrap();
    let start = first_frame
        + FRAME_HEADER_BYTES
        + (u32::from_le_bytes(length) as usize).next_multiple_of(8);
    let end = used_bytes(&fixture.env, &tail).next_multiple_of(8);

    for_each_flip(&fixture, &tail, |copy, offset, _| {
        let report = copy.verify(false).unwrap();
        if offset < start {
            assert_points_at(report.failure, &tail, offset);
            return fixture.assert_corruption_in(copy, &[&tail]);
        }
        assert_eq!((report.failure, report.remnants), (None, vec![tail.clone()]), "byte {offset}");
        let (mut model, torn) = (fixture.model.clone(), copy.disk.contents(&tail));
        let torn = &torn[if offset < end { start } else { end }..used_bytes(copy, &tail)];
        if offset < end {
            model.rows.truncate(last.batch.first.0 as usize - 1);
        }
        let store = copy.open().unwrap();
        model.check_snapshot(&store.reader().snapshot()).unwrap();
        let kept = store.recovery().torn_write.clone().expect("recovery tells of the tear");
        assert!(copy.disk.contents(&kept).ends_with(torn), "byte {offset}");
        copy.disk.halt();
    });
}

#[test]
fn flipped_bit_in_frozen_tail_is_not_a_torn_write() {
    let fixture = CorruptionFixture::new(ShutdownState::Unmarked);
    let tail = fixture.env.files(".tail").remove(0);
    for offset in (0..used_bytes(&fixture.env, &tail)).rev().step_by(17) {
        let copy = fixture.env.fork();
        copy.disk.flip(&tail, offset, 3);
        fixture.assert_corruption_in(&copy, &[&tail]);
    }
}

#[test]
fn flipped_bit_in_an_open_store_is_reported_and_other_events_stay_readable() {
    let fixture = CorruptionFixture::new(ShutdownState::Closed);
    let (env, mut model) = (fixture.env.fork(), fixture.model.clone());
    let store = env.open().unwrap();
    let segment = env.files(".seg").remove(0);
    let offset = used_bytes(&env, &segment) / 3;
    env.disk.flip(&segment, offset, 0);

    assert!(model.check_snapshot(&store.reader().snapshot()).is_err());
    assert_points_at(store.stats().damage.pop().map(|seen| seen.damage), &segment, offset);
    let row = &model.rows[4];
    let shown = store.reader().snapshot().event(Position(5), |event| row.is(event));
    assert_eq!(shown.unwrap(), Some(true));
    model.append(&store, Workload::new(8).small());
}
