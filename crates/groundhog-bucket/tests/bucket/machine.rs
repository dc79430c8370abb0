//! A machine with its own directory, and test helpers.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use groundhog_bucket::{Bucket, Objects, Settings};
use groundhog_domain::{EraseRequest, Log};
use groundhog_store::{
    Batch, Checks, Clock, Error, Events, NewEvent, Options, Replica, Scan, Snapshot, Store,
    Timestamp,
};
use tempfile::TempDir;

use crate::memory::{MemoryStore, contains};

pub(crate) struct Machine {
    dir: TempDir,
    pub settings: Settings,
    pub options: Options,
}

struct SeededClock(Mutex<Rng>);

impl Clock for SeededClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(1_780_000_000_000)
    }

    fn random(&self) -> u64 {
        self.0.lock().unwrap().u64(..)
    }
}

impl Machine {
    /// It takes over, has a retry timeout of zero, and runs no background threads.
    pub(crate) fn new(seed: u64) -> Self {
        let settings =
            Settings { take_over: true, retry_timeout: Duration::ZERO, ..Settings::default() };
        let options = Options {
            threads: false,
            min_free_bytes: Some(0),
            cache_bytes: 256 << 10,
            clock: Arc::new(SeededClock(Rng::with_seed(seed).into())),
            ..Options::default()
        };
        Self { dir: TempDir::new().unwrap(), settings, options }
    }

    pub(crate) fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn on(&self, objects: impl Objects) -> Options {
        let bucket = Bucket::new(objects, self.settings.clone());
        Options { storage: Some(Arc::new(bucket)), ..self.options.clone() }
    }

    pub(crate) fn open(&self, memory: &MemoryStore) -> Result<Store, Error> {
        Store::open_or_create(self.dir(), self.on(memory.clone()))
    }

    pub(crate) fn log(&self, memory: &MemoryStore) -> Log {
        Log::open_or_create(self.dir(), self.on(memory.clone())).unwrap()
    }

    pub(crate) fn replica(&self, memory: &MemoryStore) -> Replica {
        Replica::open(self.dir(), self.on(memory.clone())).unwrap()
    }

    /// The number of events, once every hash has passed.
    pub(crate) fn verify(&self, memory: &MemoryStore) -> Result<u64, Error> {
        let checks = Checks { chain: true, against: None };
        let report =
            groundhog_domain::verify(self.dir(), self.on(memory.clone()), checks, &mut |_, _| {})?;
        report.failure.map_or(Ok(report.events_checked), |damage| Err(damage.into()))
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.dir().join("cache")
    }

    pub(crate) fn cache_contains(&self, text: &str) -> bool {
        contains(&fs::read(self.cache()).unwrap(), text)
    }
}

/// Unique, incompressible text.
pub(crate) fn generate_text(key: &str, bytes: usize) -> String {
    let mut rng = Rng::with_seed(xxhash_rust::xxh3::xxh3_64(key.as_bytes()));
    std::iter::repeat_with(|| rng.alphanumeric()).take(bytes).collect()
}

/// One event, whose batch ID is its key and whose payload starts with that key's [`secret`].
pub(crate) fn batch(key: &str, bytes: usize) -> Batch {
    let (mut events, payload) = (Events::new(), format!("{:?}", generate_text(key, bytes)));
    events.push(NewEvent::new("orders", key, "upserted", &payload.parse().unwrap())).unwrap();
    Batch::new("shop".parse().unwrap(), key.parse().unwrap(), events).unwrap()
}

pub(crate) fn secret(key: &str) -> String {
    generate_text(key, 24)
}

pub(crate) fn erasure_of(key: &str) -> EraseRequest {
    let (stream, record_key) = ("orders".parse().ok(), key.parse().ok());
    EraseRequest { stream, record_key, ..EraseRequest::source("shop".parse().unwrap()) }
}

/// The keys of the events that have the payload that [`batch`] gave them.
pub(crate) fn intact_keys(log: &Snapshot) -> Result<Vec<String>, Error> {
    let mut keys = Vec::new();
    log.scan(&Scan::default(), |event| {
        if contains(event.payload, &secret(event.record_key)) {
            keys.push(event.record_key.into());
        }
        ControlFlow::Continue(())
    })?;
    Ok(keys)
}

/// Stops a writer without closing the log.
pub(crate) fn kill<T>(writer: T, memory: &MemoryStore) {
    memory.0.down.store(true, std::sync::atomic::Ordering::SeqCst);
    drop(writer);
    memory.0.down.store(false, std::sync::atomic::Ordering::SeqCst);
}
