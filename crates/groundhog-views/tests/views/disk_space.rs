//! The views' files have the log's modes, and leave it the free space that appends need.

use std::os::unix::fs::PermissionsExt;

use groundhog_domain::EraseRequest;
use groundhog_domain::store::{MAX_BATCH_BYTES, Options};
use groundhog_views::{Error, STATE_DIR};

use crate::fixture::{Fixture, batch, files};
use crate::metered_disk::MeteredDisk;

const MIN_FREE_BYTES: u64 = 8 << 20;

fn open_fixture(disk: &MeteredDisk) -> Fixture {
    Fixture::open_on_disk(
        disk,
        Options { min_free_bytes: Some(MIN_FREE_BYTES), ..Options::default() },
    )
}

fn insert_rows(fixture: &Fixture, ids: std::ops::Range<u32>, id_bytes: usize) {
    let rows = ids.map(|id| (format!("users/{id:0id_bytes$}"), "upserted", "1".into()));
    fixture.log().append(batch("default", rows)).wait().unwrap();
}

#[test]
fn state_files_and_directories_are_owner_only() {
    let fixture = Fixture::new();
    fixture.put("other", "users/a", "1");
    fixture.views.erase(EraseRequest::source("other".parse().unwrap())).unwrap();
    fixture.put("default", "users/a", "1");
    fixture.rows("default", "users |> count");
    let dir = fixture.stop();

    let state_dir = dir.path().join(STATE_DIR);
    let state_files = files(&state_dir);
    assert_eq!(state_files.len(), 3);
    for path in state_files.iter().flat_map(|file| file.ancestors()) {
        if path.starts_with(&state_dir) {
            let mode = path.metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
        }
    }
}

#[test]
fn query_near_the_reserve_answers_from_memory_and_appends_continue() {
    for spare_bytes in [64 << 10, MAX_BATCH_BYTES as u64 + (64 << 10)] {
        let disk = MeteredDisk::new();
        let fixture = open_fixture(&disk);
        insert_rows(&fixture, 0..5000, 8);
        disk.set_free_bytes(MIN_FREE_BYTES + spare_bytes);
        assert_eq!(fixture.rows("default", "users |> count"), r#"{"count":5000}"#);
        // The writer measures the free space at each commit, so the second append sees the query.
        insert_rows(&fixture, 5000..5001, 8);
        insert_rows(&fixture, 5001..5002, 8);
        assert_eq!(fixture.rows("default", "users |> count"), r#"{"count":5002}"#);
        assert_eq!(files(&disk.root().join(STATE_DIR)).len(), 0);

        disk.set_free_bytes(1 << 30);
        fixture.views.checkpoint().unwrap();
        assert_eq!(files(&disk.root().join(STATE_DIR)).len(), 2);
        drop(fixture);
        assert_eq!(open_fixture(&disk).rows("default", "users |> count"), r#"{"count":5002}"#);
    }
}

#[test]
fn query_whose_state_fits_neither_disk_nor_memory_fails_and_names_the_limit() {
    let disk = MeteredDisk::new();
    let fixture = open_fixture(&disk);
    for start in (0..32_000).step_by(8000) {
        insert_rows(&fixture, start..start + 8000, 1024);
    }
    disk.set_free_bytes(MIN_FREE_BYTES);
    let result = fixture.query("default", "users |> count");
    let Err(Error::State(error)) = result else { panic!("{result:?}") };
    assert!(error.to_string().contains(&format!("min_free_bytes={MIN_FREE_BYTES}")), "{error}");

    disk.set_free_bytes(1 << 30);
    assert_eq!(fixture.rows("default", "users |> count"), r#"{"count":32000}"#);
}
