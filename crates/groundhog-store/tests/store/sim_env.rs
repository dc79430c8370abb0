//! A simulated disk and clock, and a log on them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use groundhog_store::{
    Checks, Clock, Disk, Error, Event, EventValidator, Options, Reader, Report, Snapshot, Store,
    Timestamp, verify,
};

use crate::disk::SimDisk;

pub(crate) const DIR: &str = "/srv/data/log";
pub(crate) const SMALLEST_SEGMENT_BYTES: u64 = *Options::SEGMENT_BYTES.start();

/// A clock that advances only by `step`.
pub(crate) struct SimClock(Mutex<(i64, Rng)>);

impl SimClock {
    pub(crate) fn step(&self, millis: i64) {
        self.0.lock().unwrap().0 += millis;
    }
}

impl Clock for SimClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.0.lock().unwrap().0)
    }

    fn random(&self) -> u64 {
        self.0.lock().unwrap().1.u64(..)
    }
}

/// Accepts every missing payload, which the model checks instead.
struct AnyErasure;

impl EventValidator for AnyErasure {
    fn validate_event(&mut self, _: &Snapshot, _: &Event<'_>) -> Result<Option<String>, Error> {
        Ok(None)
    }
}

#[derive(Clone)]
pub(crate) struct SimEnv {
    pub disk: SimDisk,
    pub clock: Arc<SimClock>,
    pub segment_bytes: u64,
    pub cache_bytes: u64,
    pub min_free_bytes: Option<u64>,
}

impl SimEnv {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        Self {
            disk: SimDisk::new(rng.u64(..)),
            clock: Arc::new(SimClock(Mutex::new((1_780_000_000_000, rng)))),
            segment_bytes: SMALLEST_SEGMENT_BYTES,
            cache_bytes: 256 << 10,
            min_free_bytes: None,
        }
    }

    pub(crate) fn fork(&self) -> Self {
        Self { disk: self.disk.fork(), ..self.clone() }
    }

    pub(crate) fn options(&self) -> Options {
        Options {
            segment_bytes: self.segment_bytes,
            min_free_bytes: self.min_free_bytes,
            cache_bytes: self.cache_bytes,
            threads: false,
            disk: Arc::new(self.disk.clone()),
            clock: self.clock.clone(),
            ..Options::default()
        }
    }

    pub(crate) fn create(&self) -> Result<Store, Error> {
        Store::open_or_create(DIR, self.options())
    }

    pub(crate) fn open(&self) -> Result<Store, Error> {
        Store::open(DIR, self.options())
    }

    pub(crate) fn reader(&self) -> Result<Reader, Error> {
        Reader::open(DIR, self.options())
    }

    pub(crate) fn verify(&self, chain: bool) -> Result<Report, Error> {
        verify(DIR, self.options(), Checks { chain, against: None }, &mut AnyErasure)
    }

    /// The log's files whose names end in `suffix`, in log order.
    pub(crate) fn files(&self, suffix: &str) -> Vec<PathBuf> {
        let names = self.disk.list(Path::new(DIR)).unwrap_or_default().into_iter();
        let matching = names.filter(|(name, _)| name.ends_with(suffix));
        matching.map(|(name, _)| Path::new(DIR).join(name)).collect()
    }

    /// The newest tail in which `text` is written, and where.
    pub(crate) fn find_in_tails(&self, text: &str) -> Option<(PathBuf, usize)> {
        self.files(".tail").into_iter().rev().find_map(|tail| {
            let offset = memchr::memmem::find(&self.disk.contents(&tail), text.as_bytes())?;
            Some((tail, offset))
        })
    }

    /// Simulates a crash of the process followed by a power failure.
    pub(crate) fn crash(&self, store: Store) {
        self.disk.halt();
        drop(store);
        self.disk.restart(true);
    }
}
