//! The simulated writers and replica, and what each observes.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use fastrand::Rng;
use groundhog_domain::Log;
use groundhog_store::reserved::ERASURES_STREAM;
use groundhog_store::{
    Appended, Error, Head, Options, Replica, Scan, Snapshot, StorageError, Store,
};

use super::network::{Connection, Network};
use crate::machine::{Machine, batch, erasure_of, secret};
use crate::memory::contains;

#[derive(Default)]
pub(super) struct Observations {
    pub receipts: Vec<(String, Appended)>,
    /// Every head that was served.
    pub heads: Vec<Head>,
    /// The keys whose erasure was requested, and those whose erasure was acknowledged.
    pub erasure_requested: HashSet<String>,
    pub erased: Vec<String>,
    pub fenced: u64,
    pub violations: Vec<String>,
}

pub(super) struct Actor {
    pub network: Arc<Network>,
    pub number: usize,
    pub rng: Rng,
    pub observations: Observations,
}

impl Actor {
    fn start(&mut self, machine: &mut Machine) -> (Connection, Options) {
        if self.rng.u32(..3) == 0 {
            *machine = Machine::new(self.rng.u64(..));
        }
        machine.options.segment_bytes = *Options::SEGMENT_BYTES.start();
        machine.settings.take_over = self.rng.u32(..8) > 0;
        machine.settings.retry_timeout =
            if self.rng.bool() { Duration::MAX } else { Duration::ZERO };
        self.network.yield_to_others(self.number, Some(self.rng.u64(..150)));
        let connection = self.network.connect(self.number);
        (connection.clone(), machine.on(connection))
    }

    /// The simulation corrupts no object, so only storage, fencing and backlog errors are valid.
    fn check_result(&mut self, result: Result<(), Error>, connection: &Connection) {
        match result {
            Ok(()) => {}
            Err(Error::Poisoned { cause }) => {
                self.check_result(Err(Error::clone(&cause)), connection)
            }
            Err(Error::Storage { cause: StorageError::Fenced, .. }) => {
                self.observations.fenced += 1;
                if connection.has_highest_manifest() {
                    self.observations
                        .violations
                        .push("the newest writer was fenced by an older one".into());
                }
            }
            Err(Error::Storage { .. } | Error::NoLog { .. } | Error::Backlog { .. }) => {}
            Err(error) => self.observations.violations.push(error.to_string()),
        }
    }

    pub(super) fn write(mut self) -> Observations {
        let mut machine = Machine::new(self.rng.u64(..));
        for process in 0..3 {
            let (connection, options) = self.start(&mut machine);
            let store = Store::open_or_create(machine.dir(), options);
            let result = store.and_then(|store| self.run_process(process, store, &connection));
            self.check_result(result, &connection);
        }
        self.observations
    }

    fn run_process(
        &mut self,
        process: u32,
        store: Store,
        connection: &Connection,
    ) -> Result<(), Error> {
        self.observations.heads.push(store.reader().snapshot().head());
        let mut work = || {
            for step in 0..self.rng.u32(..14) {
                let key = format!("{}-{process}-{step}", self.number);
                match self.rng.u32(..10) {
                    0..=2 => drop(store.seal()?),
                    3 => store.maintain()?,
                    _ => {
                        let appended = store.append(batch(&key, self.rng.usize(24..1500)))?;
                        self.observations.receipts.push((key, appended));
                    }
                }
            }
            Ok(())
        };
        let worked = work();
        let log = Log::new(store);
        let result = worked.and_then(|()| self.maybe_erase(&log));
        connection.is_killed.store(self.rng.bool(), SeqCst);
        result.and(log.close())
    }

    fn maybe_erase(&mut self, log: &Log) -> Result<(), Error> {
        let target =
            self.rng.choice(&self.observations.receipts).filter(|_| self.rng.u32(..3) == 0);
        let Some((key, _)) = target else { return Ok(()) };
        self.observations.erasure_requested.insert(key.clone());
        match log.erase(erasure_of(key)) {
            Err(groundhog_domain::Error::Store(error)) => return Err(error),
            erased => self.observations.erased.extend(erased.map(|_| key.clone())),
        }
        Ok(())
    }

    pub(super) fn follow(mut self) -> Observations {
        let mut machine = Machine::new(self.rng.u64(..));
        for _ in 0..3 {
            let (connection, options) = self.start(&mut machine);
            let replica = match Replica::open(machine.dir(), options) {
                Ok(replica) => replica,
                Err(error) => {
                    self.check_result(Err(error), &connection);
                    continue;
                }
            };
            let first = replica.reader().snapshot().head();
            let mut last = first;
            for _ in 0..25 {
                let result = replica.catch_up();
                self.check_result(result, &connection);
                let log = replica.reader().snapshot();
                if log.head().count < std::mem::replace(&mut last, log.head()).count {
                    self.observations.violations.push("the replica went back".into());
                }
                self.observations.heads.push(last);
                if self.rng.u32(..4) == 0 {
                    let result = self.read(&log, first, &machine);
                    self.check_result(result, &connection);
                }
            }
        }
        self.observations
    }

    /// Reads every event. What an erasure after `first` names must be gone, from the cache too.
    fn read(&mut self, log: &Snapshot, first: Head, machine: &Machine) -> Result<(), Error> {
        let (mut chain, mut intact) = (Head::default().chain, Vec::new());
        log.scan(&Scan::default(), |event| {
            chain = groundhog_canon::chain(&chain, &event.event_hash);
            if event.stream != ERASURES_STREAM {
                intact.push((event.record_key.to_owned(), !event.is_erased()));
            } else if event.position.0 > first.count {
                let named =
                    intact.iter().filter(|(key, _)| contains(event.payload, &format!("{key:?}")));
                if named.clone().any(|(key, shown)| *shown || machine.cache_contains(&secret(key)))
                {
                    self.observations
                        .violations
                        .push("the replica has a payload after its erasure".into());
                }
            }
            ControlFlow::Continue(())
        })?;
        if chain != log.head().chain {
            self.observations
                .violations
                .push("the replica's events do not lead to its head".into());
        }
        Ok(())
    }
}
