//! Files that are deleted, truncated, swapped, stale, or from a newer release.

use std::assert_matches;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use groundhog_store::{Disk, Error, Snapshot, salvage};

use super::{CorruptionFixture, ShutdownState, used_bytes};
use crate::sim_env::{DIR, SimEnv};
use crate::workload::Workload;

fn for_each_fixture(check: impl Fn(&CorruptionFixture, &[PathBuf])) {
    for shutdown in [ShutdownState::Closed, ShutdownState::Marked, ShutdownState::Unmarked] {
        let fixture = CorruptionFixture::new(shutdown);
        let files = [".seg", ".tail", "manifest"].map(|suffix| fixture.env.files(suffix));
        check(&fixture, &files.concat());
    }
}

#[test]
fn deleted_file_returns_damaged_and_creates_no_log() {
    for_each_fixture(|fixture, files| {
        for file in files {
            let copy = fixture.env.fork();
            copy.disk.remove(file).unwrap();
            fixture.assert_corruption_in(&copy, &[file]);
            let remaining = copy.files("");
            assert_matches!(copy.create(), Err(Error::Damaged(_)), "without {file:?}");
            assert_eq!(copy.files(""), remaining, "a writer that rejects a log must not modify it");
        }
    });
}

#[test]
fn truncated_file_returns_damaged() {
    for_each_fixture(|fixture, files| {
        for file in files {
            let (whole, used) = (fixture.env.disk.contents(file), used_bytes(&fixture.env, file));
            let cuts = [0, 31, 32, used / 2, used - 1, used.next_multiple_of(8), whole.len() - 1];
            for bytes in cuts.into_iter().filter(|&bytes| bytes < whole.len()) {
                let copy = fixture.env.fork();
                copy.disk.overwrite(file, whole[..bytes].to_vec());
                fixture.assert_corruption_in(&copy, &[file]);
            }
        }
    });
}

#[test]
fn swapped_files_return_damaged() {
    for_each_fixture(|fixture, files| {
        let contents = |file| fixture.env.disk.contents(file);
        for (a, b) in
            files.iter().flat_map(|a| files.iter().map(move |b| (a, b))).filter(|(a, b)| a < b)
        {
            let copy = fixture.env.fork();
            copy.disk.overwrite(a, contents(b));
            copy.disk.overwrite(b, contents(a));
            fixture.assert_corruption_in(&copy, &[a, b]);
        }
    });
}

#[test]
fn segment_with_another_segments_body_returns_damaged() {
    let fixture = CorruptionFixture::new(ShutdownState::Closed);
    let [first, second] = &fixture.env.files(".seg")[..] else { unreachable!() };
    let (mut bytes, other) = (fixture.env.disk.contents(first), fixture.env.disk.contents(second));
    let end = bytes.len().min(other.len()) / 2;
    bytes[32..end].copy_from_slice(&other[32..end]);
    fixture.env.disk.overwrite(first, bytes);
    fixture.assert_corruption_in(&fixture.env, &[first]);
}

#[test]
fn manifest_of_another_log_returns_damaged_and_deletes_nothing() {
    let manifest = Path::new(DIR).join("manifest");
    let other = SimEnv::new(8);
    other.create().unwrap().close().unwrap();
    for_each_fixture(|fixture, _| {
        let copy = fixture.env.fork();
        copy.disk.overwrite(&manifest, other.disk.contents(&manifest));
        fixture.assert_corruption_in(&copy, &[&manifest]);
        assert!(copy.open().is_err());
        assert_eq!(copy.files(""), fixture.env.files(""));
    });
}

/// As a careless restore from a backup would.
#[test]
fn stale_manifest_never_truncates_the_log() {
    let (env, mut workload) = (SimEnv::new(9), Workload::new(9));
    let manifest = Path::new(DIR).join("manifest");
    let mut fixture = CorruptionFixture { env: env.clone(), model: Default::default() };
    let (mut old, mut rng, mut rejected) = (Vec::new(), Rng::with_seed(9), 0);
    let mut store = env.create().unwrap();
    for step in 0..36 {
        old.push(env.disk.contents(&manifest));
        old.dedup();
        fixture.model.append(&store, workload.small());
        match step % 12 {
            8 => store.maintain().unwrap(),
            10 => {
                store.close().unwrap();
                store = env.open().unwrap();
            }
            _ => {}
        }
        for bytes in &old {
            let copy = env.fork();
            copy.disk.overwrite(&manifest, bytes.clone());
            rejected += fixture.results(&copy, &mut rng).iter().flatten().count();
        }
    }
    assert!(rejected > 0);
}

fn with_version_2(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes[12..16].copy_from_slice(&2_u32.to_le_bytes());
    let checksum = crc32fast::hash(&bytes[..28]);
    bytes[28..32].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn newer_format_returns_unsupported_format() {
    for_each_fixture(|fixture, files| {
        for file in files {
            let copy = fixture.env.fork();
            copy.disk.overwrite(file, with_version_2(copy.disk.contents(file)));
            let read = |log: Snapshot| log.scan(&Default::default(), |_| ControlFlow::Continue(()));
            let errors = [
                copy.verify(false).err(),
                copy.reader().and_then(|reader| read(reader.snapshot())).err(),
                salvage(DIR, "/srv/saved", copy.options(), &mut |_, _| {}).err(),
                copy.open().and_then(|store| read(store.reader().snapshot())).err(),
            ];
            for error in errors {
                let named = matches!(&error, Some(Error::UnsupportedFormat { file: named, version: 2 }) if named == file);
                assert!(named, "{file:?}: {error:?}");
            }
        }
    });
}

#[test]
fn foreign_files_are_not_modified() {
    let fixture = CorruptionFixture::new(ShutdownState::Unmarked);
    let foreign_files =
        ["notes.txt", "1-2.seg", "manifest.bak"].map(|name| Path::new(DIR).join(name));
    foreign_files.iter().for_each(|file| fixture.env.disk.overwrite(file, b"mine".to_vec()));
    fixture.env.open().unwrap().close().unwrap();
    assert!(foreign_files.iter().all(|file| fixture.env.disk.contents(file) == b"mine"));
    assert_eq!(fixture.env.verify(true).unwrap().failure, None);
}

#[test]
fn zeroed_tail_after_a_checkpoint_returns_damaged() {
    let env = SimEnv::new(4);
    let store = env.create().unwrap();
    store.append(Workload::new(4).small().batch()).unwrap();
    store.maintain().unwrap();
    env.crash(store);
    let tail = env.files(".tail").remove(0);
    let mut bytes = env.disk.contents(&tail);
    bytes[32..].fill(0);
    env.disk.overwrite(&tail, bytes);
    assert_matches!(env.open(), Err(Error::Damaged(damage)) if damage.file == tail);
}

#[test]
fn corrupt_group_before_a_marker_returns_damaged_without_a_checkpoint() {
    let (env, draft) = (SimEnv::new(5), Workload::new(5).small());
    let store = env.create().unwrap();
    store.append(draft.batch()).unwrap();
    let manifest = env.files("manifest").remove(0);
    let before = env.disk.contents(&manifest);
    store.maintain().unwrap();
    env.crash(store);
    env.disk.overwrite(&manifest, before);
    let (tail, offset) = env.find_in_tails(&draft.batch_id).unwrap();
    env.disk.flip(&tail, offset, 0);
    assert_matches!(env.open(), Err(Error::Damaged(damage)) if damage.file == tail);
}
