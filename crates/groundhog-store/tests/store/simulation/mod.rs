//! The real store, in seeded histories of crashes, disk faults and clock steps.

mod concurrent_reader;
mod erasures;
mod history;
mod invariants;
mod scripted;
mod steps;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use history::History;

use crate::disk::{FaultKind, Request, SYNC_POINTS};
use crate::seeds::{for_each, seeds};

const HISTORIES: u64 = 1000;

#[test]
fn every_promise_holds_after_every_fault() {
    let (seeds, injected) = (seeds(HISTORIES), Mutex::new(Vec::new()));
    let resumed_erasures = AtomicU32::new(0);
    for_each(seeds.clone(), |seed| {
        let mut history = History::new(seed, None);
        history.run().map_err(|failure| format!("{failure}\n\n{}", history.trace.join("\n")))?;
        injected.lock().unwrap().append(&mut history.injected);
        resumed_erasures.fetch_add(history.erasures.finished_after_a_restart, Relaxed);
        Ok::<(), String>(())
    });

    let injected = injected.into_inner().unwrap();
    println!("{} histories, {} faults", seeds.end - seeds.start, injected.len());
    // Fewer are run only to look into one failure.
    if seeds.end - seeds.start >= HISTORIES {
        let injected: HashSet<_> = injected.into_iter().collect();
        let fault_kinds = [FaultKind::PowerCut, FaultKind::Kill, FaultKind::IoError];
        let all =
            Request::all().into_iter().flat_map(|request| fault_kinds.map(|kind| (kind, request)));
        let not_injected: Vec<_> = all.filter(|fault| !injected.contains(fault)).collect();
        assert!(not_injected.is_empty(), "no history had these faults: {not_injected:?}");
        let resumed = resumed_erasures.into_inner();
        println!("{resumed} erasures were finished after a restart");
        assert!(resumed >= 50, "only {resumed} erasures were cut short");
    }
}

#[test]
fn omitting_any_one_sync_fails_a_history() {
    let mut unneeded = Vec::new();
    for &sync_point in SYNC_POINTS {
        let breaks = |seed| Some((seed, History::new(seed, Some(sync_point)).run().err()?));
        match (0..HISTORIES).find_map(breaks) {
            Some((seed, failure)) => {
                println!("without {sync_point:?}, seed {seed}: {failure}");
                let intact = History::new(seed, None).run();
                assert!(intact.is_ok(), "seed {seed} fails with every sync too: {intact:?}");
            }
            None => unneeded.push(sync_point),
        }
    }
    assert!(unneeded.is_empty(), "no history needs these syncs: {unneeded:?}");
}
