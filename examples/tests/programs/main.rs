//! Runs each Rust example as its reader would.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod consumer;

use std::path::Path;
use std::process::Command;

/// What a program prints, which must succeed.
fn run(program: &str, arguments: &[&Path]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn embed_store_adds_to_its_log_each_time() {
    let dir = tempfile::tempdir().unwrap();
    let run = || run(env!("CARGO_BIN_EXE_embed_store"), &[&dir.path().join("data/log")]);
    assert_eq!(run(), "replayed ord_1 {\"total\":19.9}\nfollowed ord_2\nverified 2 events\n");
    assert!(
        run().ends_with("replayed ord_3 {\"total\":19.9}\nfollowed ord_4\nverified 4 events\n")
    );
}

#[test]
fn embed_domain_books_a_seat_once() {
    let dir = tempfile::tempdir().unwrap();
    let run = || run(env!("CARGO_BIN_EXE_embed_domain"), &[dir.path()]);
    let first = [
        "guest_1 asks for A1: booked",
        "guest_1 asks for A1: already theirs",
        "guest_2 asks for A1: taken",
        "guest_2 asks for A2: sales have ended",
        "verified 2 events",
    ];
    assert_eq!(Vec::from_iter(run().lines()), first);
    let second = run();
    assert!(second.starts_with(first[1]) && second.ends_with("verified 2 events\n"), "{second}");
}
