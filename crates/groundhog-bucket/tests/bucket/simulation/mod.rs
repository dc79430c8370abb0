//! Three writers and a replica, over a store with injected faults.

mod actors;
mod network;

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::thread;

use actors::{Actor, Observations};
use fastrand::Rng;
use groundhog_bucket::FencingCheck;
use groundhog_store::{Head, Scan};
use network::Network;

use crate::machine::{Machine, intact_keys, secret};
use crate::memory::MemoryStore;

const WRITERS: usize = 3;

type Failure = Box<dyn std::error::Error>;

fn seeds(default_count: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("GROUNDHOG_SEED").unwrap_or(0);
    first..first + number("GROUNDHOG_SEEDS").unwrap_or(default_count)
}

/// Returns each actor's observations, and the bucket after every delayed request has taken effect.
fn run(seed: u64, omitted_check: Option<FencingCheck>) -> (Vec<Observations>, MemoryStore) {
    let (network, mut rng) =
        (Network::new(seed, WRITERS + 1, omitted_check), Rng::with_seed(!seed));
    let observations = thread::scope(|scope| {
        let spawn = |number| {
            let actor = Actor {
                network: network.clone(),
                number,
                rng: rng.fork(),
                observations: Observations::default(),
            };
            let (network, process) =
                (&network, if number < WRITERS { Actor::write } else { Actor::follow });
            scope.spawn(move || network.run_actor(number, || process(actor)))
        };
        let actors: Vec<_> = (0..=WRITERS).map(spawn).collect();
        actors.into_iter().map(|actor| actor.join().unwrap()).collect()
    });
    (observations, network.memory.clone())
}

/// A new writer on a new machine must find one history that is consistent with all observations.
fn check_history(observations: &[Observations], memory: &MemoryStore) -> Result<(), Failure> {
    let require = |condition: bool, fault: String| if condition { Ok(()) } else { Err(fault) };
    let machine = Machine::new(u64::MAX);
    let log = groundhog_domain::Log::new(machine.open(memory)?);
    log.finish_erasures()?;
    machine.verify(memory)?;
    let (log, mut head) = (log.reader().snapshot(), Head::default());
    let mut heads = vec![head];
    log.scan(&Scan::default(), |event| {
        let chain = groundhog_canon::chain(&head.chain, &event.event_hash);
        head = Head { frontier: Some(event.event_id), count: event.position.0, chain };
        heads.push(head);
        ControlFlow::Continue(())
    })?;
    let intact: HashSet<_> = intact_keys(&log)?.into_iter().collect();
    for observations in observations {
        require(observations.violations.is_empty(), observations.violations.join("; "))?;
        for (key, receipt) in &observations.receipts {
            require(log.batch("shop", key)? == Some(*receipt), format!("{key} is lost"))?;
            require(
                intact.contains(key) || observations.erasure_requested.contains(key),
                format!("{key} is blank"),
            )?;
        }
        for head in &observations.heads {
            require(heads.contains(head), format!("a false head of {} was served", head.count))?;
        }
        for key in &observations.erased {
            require(!memory.contains_text(&secret(key)), format!("{key} outlived its erasure"))?;
        }
    }
    Ok(())
}

#[test]
fn every_seed_gives_one_history_with_every_receipt() {
    let (mut receipts, mut fenced, mut erased) = (0, 0, 0);
    for seed in seeds(300) {
        let (observations, memory) = run(seed, None);
        check_history(&observations, &memory)
            .unwrap_or_else(|failure| panic!("GROUNDHOG_SEED={seed}: {failure}"));
        for observations in observations {
            receipts += observations.receipts.len();
            fenced += observations.fenced;
            erased += observations.erased.len();
        }
    }
    println!("{receipts} receipts, {fenced} writers fenced, {erased} erasures");
    assert!(seeds(300).count() < 300 || receipts > 2000 && fenced > 300 && erased > 30);
}

#[test]
fn same_seed_gives_the_same_history() {
    let objects = |seed| run(seed, None).1.objects().clone();
    assert!((0..5).all(|seed| objects(seed) == objects(seed)));
}

#[test]
fn omitting_any_one_fencing_check_fails_a_history() {
    for confirm in [
        FencingCheck::BeforeFence,
        FencingCheck::AfterFence,
        FencingCheck::Seal,
        FencingCheck::Read,
    ] {
        let failure = (0..3000).find_map(|seed| {
            let (observations, memory) = run(seed, Some(confirm));
            check_history(&observations, &memory)
                .err()
                .map(|failure| format!("seed {seed}: {failure}"))
        });
        println!(
            "without {confirm:?}, {}",
            failure.unwrap_or_else(|| panic!("{confirm:?} is not missed"))
        );
    }
}
