//! Commands that are killed at random points and run again, against one clean run.

use std::thread;
use std::time::Instant;

use serde_json::Value;

use super::{APPEND, records};
use crate::harness::Fixture;

const TRIALS: u64 = 6;
const KILLS_PER_TRIAL: usize = 4;

/// Its segments are so small that many kills land in a seal.
fn create_fixture() -> Fixture {
    let fixture = Fixture::with_config("[data]\nsegment_bytes = 100000");
    fixture.write("old", records(0..2500, 1));
    fixture.write("new", records(1500..2000, 1) + &records(2000..5000, 2));
    fixture.run(&format!("{APPEND} --key id old")).assert_success();
    fixture
}

/// Every event, but for what depends on the clock.
fn history(fixture: &Fixture, fields: &[&str]) -> Vec<Value> {
    assert_eq!(fixture.run("verify --chain").assert_success().json()["ok"], true);
    let events = fixture.run("read").assert_success().lines();
    events.iter().map(|event| fields.iter().map(|field| event[field].clone()).collect()).collect()
}

/// Time only spreads the kills over the command's life. The result must be the same wherever they
/// land.
fn assert_equals_clean_run(command: &str, fields: &[&str]) {
    let clean = create_fixture();
    let began = Instant::now();
    clean.run(command).assert_success();
    let (life, expected) = (began.elapsed(), history(&clean, fields));
    for trial in 0..TRIALS {
        let (fixture, mut rng) = (create_fixture(), fastrand::Rng::with_seed(trial));
        let mut server = (trial % 2 == 1).then(|| fixture.serve("serve"));
        for _ in 0..KILLS_PER_TRIAL {
            let process = fixture.spawn(command);
            thread::sleep(life.mul_f64(rng.f64() * 0.8));
            let killed = server.take_if(|_| rng.bool()).map(|server| server.kill());
            drop(process);
            server = server.or_else(|| killed.map(|()| fixture.serve("serve")));
        }
        fixture.run(command).assert_success();
        assert!(history(&fixture, fields) == expected, "trial {trial} differs from a clean run");
    }
}

#[test]
fn killed_append_equals_a_clean_run_after_a_rerun() {
    assert_equals_clean_run(
        &format!("{APPEND} --key id new"),
        &["record_key", "kind", "payload", "batch_id"],
    );
}

#[test]
fn killed_sync_equals_a_clean_run_after_a_rerun() {
    assert_equals_clean_run(
        &format!("{APPEND} --key id --sync --allow-mass-delete new"),
        &["record_key", "kind", "payload"],
    );
}

#[test]
fn killed_retire_equals_a_clean_run_after_a_rerun() {
    assert_equals_clean_run("retire shop", &["source", "stream", "record_key", "kind"]);
}
