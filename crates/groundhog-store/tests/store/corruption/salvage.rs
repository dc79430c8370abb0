//! Salvaging the intact prefix of a log.

use std::assert_matches;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use groundhog_store::{Checks, Disk, Error, Position, SalvageReport, Store, salvage, verify};

use super::{CorruptionFixture, ShutdownState, used_bytes};
use crate::model::Row;
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

const SAVED: &str = "/srv/saved/log";

fn files(env: &SimEnv) -> Vec<(Vec<u8>, PathBuf)> {
    env.files("").into_iter().map(|file| (env.disk.contents(&file), file)).collect()
}

/// Salvages, and asserts a durable, valid and writable log with a prefix of the fixture's events.
fn salvage_and_check(fixture: &CorruptionFixture, corrupted: &SimEnv) -> SalvageReport {
    let before = files(corrupted);
    let salvaged = salvage(DIR, SAVED, corrupted.options(), &mut |_, _| {}).unwrap();
    assert!(files(corrupted) == before, "the damaged log was changed");
    corrupted.disk.restart(true);

    let checks = Checks { chain: true, against: Some(salvaged.head) };
    assert_eq!(verify(SAVED, corrupted.options(), checks, &mut ()).unwrap().failure, None);
    let (store, mut model) =
        (Store::open(SAVED, corrupted.options()).unwrap(), fixture.model.clone());
    model.rows.truncate(salvaged.head.count as usize);
    model.check_snapshot(&store.reader().snapshot()).unwrap();
    assert!(model.rows.last().is_none_or(|row| row.position == row.batch.last().0), "half a batch");
    model.append(&store, Workload::new(0).small());
    salvaged
}

fn first_position(file: &Path) -> u64 {
    file.file_name().unwrap().to_str().unwrap()[..20].parse().unwrap()
}

/// Finds the file and offset of an event's record by its hash.
fn locate_record(env: &SimEnv, row: &Row) -> (PathBuf, usize) {
    let log = env.reader().unwrap().snapshot();
    let hash = log.event(Position(row.position), |event| event.event_hash).unwrap().unwrap();
    let find = |(bytes, file): (Vec<u8>, _)| Some((file, memchr::memmem::find(&bytes, &hash.0)?));
    files(env).into_iter().find_map(find).unwrap()
}

#[test]
fn valid_log_is_copied_completely() {
    for shutdown in [ShutdownState::Closed, ShutdownState::Marked, ShutdownState::Unmarked] {
        let fixture = CorruptionFixture::new(shutdown);
        let head = fixture.env.reader().unwrap().snapshot().head();
        assert_eq!(
            salvage_and_check(&fixture, &fixture.env),
            SalvageReport { head, events_beyond: 0, failure: None }
        );
    }
}

#[test]
fn every_batch_before_a_damaged_event_is_kept() {
    for fixture in [ShutdownState::Closed, ShutdownState::Marked].map(CorruptionFixture::new) {
        for row in &fixture.model.rows {
            let (copy, (file, offset)) = (fixture.env.fork(), locate_record(&fixture.env, row));
            copy.disk.flip(&file, offset, 0);
            let SalvageReport { head, events_beyond, failure } = salvage_and_check(&fixture, &copy);
            assert_eq!(head.count, row.batch.first.0 - 1);
            assert_eq!(
                failure.map(|damage| damage.file),
                Some(file.clone()),
                "event {}",
                row.position
            );

            // Only in the last file is it unknown how many events follow the damage.
            let lost = fixture.model.rows.len() as u64 - head.count;
            let in_last_file = Some(file) == copy.files(".tail").pop();
            assert!(
                events_beyond == lost || in_last_file && events_beyond < lost,
                "event {}",
                row.position
            );
        }
    }
}

#[test]
fn incomplete_copy_reports_its_failure() {
    let (fixture, mut rng) = (CorruptionFixture::new(ShutdownState::Marked), Rng::with_seed(3));
    for file in [".seg", ".tail"].map(|suffix| fixture.env.files(suffix)).concat() {
        for offset in (0..used_bytes(&fixture.env, &file)).step_by(61) {
            let copy = fixture.env.fork();
            copy.disk.flip(&file, offset, rng.u8(..8));
            let SalvageReport { head, failure, .. } = salvage_and_check(&fixture, &copy);
            assert!(head.count + 1 >= first_position(&file));
            let whole = head.count == fixture.model.rows.len() as u64;
            assert!(
                whole || failure.is_some_and(|damage| damage.file == file),
                "{file:?} at {offset}"
            );
        }
    }
}

#[test]
fn missing_file_ends_the_copy_and_is_reported() {
    let fixture = CorruptionFixture::new(ShutdownState::Marked);
    for file in [".seg", ".tail"].map(|suffix| fixture.env.files(suffix)).concat() {
        let copy = fixture.env.fork();
        copy.disk.remove(&file).unwrap();
        let SalvageReport { head, failure, .. } = salvage_and_check(&fixture, &copy);
        assert_eq!((head.count + 1, failure.unwrap().file), (first_position(&file), file));
    }
}

#[test]
fn log_without_manifest_and_indexes_is_copied_completely() {
    let fixture = CorruptionFixture::new(ShutdownState::Marked);
    let env = &fixture.env;
    let head = env.reader().unwrap().snapshot().head();
    for file in [env.files("manifest"), env.files(".idx")].concat() {
        env.disk.remove(&file).unwrap();
    }
    assert_eq!(salvage_and_check(&fixture, env).head, head);
}

#[test]
fn existing_destination_is_rejected() {
    let env = CorruptionFixture::new(ShutdownState::Closed).env;
    drop(Store::open_or_create(SAVED, env.options()).unwrap());
    for to in [DIR, SAVED] {
        let rejection = salvage(DIR, to, env.options(), &mut |_, _| {});
        assert_matches!(rejection, Err(Error::LogExists { .. }));
    }
}

#[test]
fn interrupted_copy_does_not_open_and_can_be_rerun() {
    let fixture = CorruptionFixture::new(ShutdownState::Closed);
    let env = &fixture.env;
    env.disk.set_free_bytes(12 << 10);
    salvage(DIR, SAVED, env.options(), &mut |_, _| {}).unwrap_err();
    env.disk.set_free_bytes(1 << 30);
    let rejection = Store::open_or_create(SAVED, env.options()).unwrap_err();
    assert!(rejection.to_string().contains("not finished"), "{rejection}");
    assert_eq!(salvage_and_check(&fixture, env).head.count, fixture.model.rows.len() as u64);
}

#[test]
fn missing_manifest_and_last_tail_report_a_failure() {
    let fixture = CorruptionFixture::new(ShutdownState::Closed);
    let env = fixture.env.fork();
    for file in env.files(".tail").into_iter().chain(env.files("manifest")) {
        env.disk.remove(&file).unwrap();
    }
    assert!(salvage_and_check(&fixture, &env).failure.is_some());
}

#[test]
fn groups_after_corruption_in_a_tail_are_counted() {
    let (env, mut workload) = (SimEnv::new(3), Workload::new(3));
    let store = env.create().unwrap();
    let drafts = [(); 4].map(|()| workload.draft(1, 0));
    for draft in &drafts {
        store.append(draft.batch()).unwrap();
    }
    env.crash(store);
    let (tail, offset) = env.find_in_tails(&drafts[1].batch_id).unwrap();
    env.disk.flip(&tail, offset, 0);
    let salvaged = salvage(DIR, SAVED, env.options(), &mut |_, _| {}).unwrap();
    assert_eq!((salvaged.head.count, salvaged.events_beyond), (1, 3));
}
