//! The state on disk: when it is made, what it holds, and that no corruption of it changes a
//! result.

use std::fs;
use std::path::{Path, PathBuf};

use groundhog_domain::Log;
use groundhog_views::{Error, STATE_DIR, Views};
use tempfile::TempDir;

use crate::fixture::{Fixture, batch, copy_tree, files, options};

const SCHEMA: &str = "schema users { n: Int indexed, secret: Text }";

fn load(fixture: &Fixture, ids: std::ops::Range<u32>) {
    let payload = |n| format!(r#"{{"n":{n},"secret":"swordfish"}}"#);
    let rows = ids.map(|n| (format!("users/{}", n % 400), "upserted", payload(n)));
    fixture.log().append(batch("default", rows)).wait().unwrap();
}

/// Between them these read every block of the state.
fn query_all(fixture: &Fixture) -> [String; 3] {
    let sum = "|> group { n: count(), sum: sum(n) }";
    let all = fixture.rows("default", &format!("users {sum}"));
    let by_index = fixture.rows("default", &format!("users |> filter n >= 0 {sum}"));
    let ids = (0..400).map(|id| format!("\"{id}\"")).collect::<Vec<_>>().join(",");
    [all, by_index, fixture.rows("default", &format!("users |> filter id in [{ids}] {sum}"))]
}

fn state(dir: &TempDir) -> PathBuf {
    dir.path().join(STATE_DIR)
}

fn create_saved_state() -> (TempDir, [String; 3]) {
    let fixture = Fixture::with_schema(SCHEMA);
    load(&fixture, 0..500);
    let expected = query_all(&fixture);
    assert_eq!(expected, [r#"{"n":400,"sum":119800}"#; 3]);
    (fixture.stop(), expected)
}

#[test]
fn state_is_created_by_a_read_and_contains_no_payload() {
    let fixture = Fixture::with_schema(SCHEMA);
    load(&fixture, 0..5000);
    fixture.run("tenant fork default trial; tenant snapshot default s").unwrap();
    let dir = fixture.stop();
    assert!(!state(&dir).exists());

    let fixture = Fixture::open(dir, Some(SCHEMA));
    query_all(&fixture);
    let dir = fixture.stop();
    let kept = files(&state(&dir));
    assert_eq!(kept.len(), 3);
    assert!(
        kept.iter()
            .all(|file| !String::from_utf8_lossy(&fs::read(file).unwrap()).contains("swordfish"))
    );

    let fixture = Fixture::open(dir, None);
    fixture.put("other", "users/a", "1");
    query_all(&fixture);
    fixture.rows("trial", "users |> filter n == 1");
    assert_eq!(files(&state(&fixture.stop())), kept, "the state was not used again as it was");
}

#[test]
fn corrupt_state_file_changes_no_result() {
    let (saved, expected) = create_saved_state();
    let flip = |eighths: usize| {
        move |file: &Path| {
            let mut bytes = fs::read(file).unwrap();
            let at = (bytes.len() - 1) * eighths / 8;
            bytes[at] ^= 1;
            fs::write(file, bytes).unwrap();
        }
    };
    let cut = |file: &Path| fs::write(file, &fs::read(file).unwrap()[..40]).unwrap();
    let delete = |file: &Path| fs::remove_file(file).unwrap();
    let corruptions: [&dyn Fn(&Path); 7] =
        [&flip(0), &flip(2), &flip(5), &flip(7), &flip(8), &cut, &delete];
    for (index, corrupt) in (0..3).flat_map(|index| corruptions.map(|corrupt| (index, corrupt))) {
        let dir = TempDir::new().unwrap();
        copy_tree(saved.path(), dir.path());
        corrupt(&files(&state(&dir))[index]);
        assert_eq!(query_all(&Fixture::open(dir, None)), expected);
    }

    let runs: Vec<_> =
        files(&state(&saved)).into_iter().filter(|file| !file.ends_with("head")).collect();
    fs::copy(&runs[0], &runs[1]).unwrap();
    assert_eq!(query_all(&Fixture::open(saved, None)), expected);
}

#[test]
fn state_from_a_longer_or_diverged_log_is_discarded() {
    let fixture = Fixture::with_schema(SCHEMA);
    load(&fixture, 0..100);
    let (short_answers, short) = (query_all(&fixture), fixture.copy());
    let parted = Fixture::open(fixture.copy(), None);
    load(&parted, 1000..1600);
    let parted_answers = query_all(&parted);
    load(&fixture, 100..500);
    query_all(&fixture);
    let long = fixture.stop();

    for (dir, expected) in [(short, short_answers), (parted.stop(), parted_answers)] {
        fs::remove_dir_all(state(&dir)).ok();
        copy_tree(&state(&long), &state(&dir));
        assert_eq!(query_all(&Fixture::open(dir, None)), expected);
    }
}

#[test]
fn the_state_can_be_deleted_under_running_views() {
    let (dir, _) = create_saved_state();
    let fixture = Fixture::open(dir, None);
    query_all(&fixture);
    fs::remove_dir_all(state(&fixture.dir)).unwrap();
    load(&fixture, 500..5500);
    let expected = [r#"{"n":400,"sum":2119800}"#; 3];
    assert_eq!(query_all(&fixture), expected);
    assert_eq!(query_all(&Fixture::open(fixture.stop(), None)), expected);
}

#[test]
fn failure_to_create_the_state_directory_names_its_path() {
    let fixture = Fixture::new();
    fs::write(state(&fixture.dir), "in the way").unwrap();
    load(&fixture, 0..5000);
    let Err(Error::State(error)) = fixture.query("default", "users |> count") else { panic!() };
    assert!(error.path.starts_with(state(&fixture.dir)));
    fs::remove_file(state(&fixture.dir)).unwrap();
    assert_eq!(fixture.rows("default", "users |> count"), r#"{"count":400}"#);
}

#[test]
fn concurrent_reader_preserves_the_writers_state() {
    let (dir, expected) = create_saved_state();
    let fixture = Fixture::open(dir, None);
    let log = Log::open_to_read(&fixture.dir, options(&fixture.dir)).unwrap();
    let views = Views::open(log, state(&fixture.dir), None);
    let reader = Fixture { views, clock: fixture.clock.clone(), dir: TempDir::new().unwrap() };
    load(&fixture, 500..600);
    query_all(&fixture);
    fixture.views.checkpoint().unwrap();
    let kept = files(&state(&fixture.dir));

    assert_eq!(query_all(&reader), expected);
    drop(reader);
    assert!(kept.iter().all(|file| file.exists()));
    let fixture = Fixture::open(fixture.stop(), None);
    query_all(&fixture);
    assert_eq!(fs::read_dir(state(&fixture.dir)).unwrap().count(), 1);
}
