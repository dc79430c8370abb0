//! One history: a sequence of processes, each of which opens the log, runs steps, and stops or
//! crashes.

use fastrand::Rng;
use groundhog_store::{Error, Store, SyncPoint};

use super::erasures::Erasures;
use crate::disk::{AMPLE_FREE_BYTES, Fault, FaultKind, Request};
use crate::model::{Failure, Model};
use crate::read_ops::check_reads;
use crate::sim_env::{SMALLEST_SEGMENT_BYTES, SimEnv};
use crate::workload::Workload;

pub(super) struct History {
    pub rng: Rng,
    pub env: SimEnv,
    pub workload: Workload,
    pub model: Model,
    pub erasures: Erasures,
    /// Whether an open has succeeded, after which the log must always exist.
    pub created: bool,
    /// How many of the model's rows a marker is known to follow.
    pub marked: usize,
    /// The torn writes that were on the device at some time.
    pub torn_writes: Vec<Vec<u8>>,
    /// The disk requests that the next recovery will make.
    pub recovery_requests: Vec<Request>,
    /// Whether the disk has been nearly full during this process.
    pub is_disk_full: bool,
    /// How often in a hundred steps it seals. Only a high rate gets as far as merging.
    pub seal_rate: u8,
    /// The mix of its faults. Some bugs need several of one kind in a row.
    pub fault_kinds: &'static [FaultKind],
    /// The distribution of steps per process. A long process masks many bugs that a short one
    /// exposes.
    pub step_counts: &'static [u8],
    pub injected: Vec<(FaultKind, Request)>,
    /// The trace for a failure message.
    pub trace: Vec<String>,
}

impl History {
    pub(super) fn new(seed: u64, omitted: Option<SyncPoint>) -> Self {
        use FaultKind::{IoError, Kill, PowerCut};
        let (mut rng, env) = (Rng::with_seed(seed), SimEnv::new(seed));
        env.disk.omit(omitted);
        Self {
            seal_rate: rng.choice([2, 8, 8, 45]).unwrap(),
            fault_kinds: rng
                .choice([&[PowerCut, Kill, IoError][..], &[PowerCut, Kill], &[IoError]])
                .unwrap(),
            step_counts: rng.choice([&[0, 1, 4, 12, 24][..], &[4, 12, 24], &[0, 0, 1, 3]]).unwrap(),
            rng,
            env,
            workload: Workload::new(seed),
            model: Model::default(),
            erasures: Erasures::default(),
            created: false,
            marked: 0,
            torn_writes: Vec::new(),
            recovery_requests: Vec::new(),
            is_disk_full: false,
            injected: Vec::new(),
            trace: Vec::new(),
        }
    }

    pub(super) fn run(&mut self) -> Result<(), Failure> {
        for _ in 0..self.rng.u8(3..=8) {
            self.env.segment_bytes =
                SMALLEST_SEGMENT_BYTES + self.rng.choice([0, 0, 1001]).unwrap();
            self.env.min_free_bytes = self.rng.choice([None, Some(0)]).unwrap();
            self.env.disk.set_free_bytes(AMPLE_FREE_BYTES);
            self.is_disk_full = false;
            let fault = self.next_fault();
            self.trace.push(format!("-- a new process, with {fault:?}"));
            self.env.disk.arm(fault);
            self.run_process()?;
            self.stop_process();
            self.check_invariants()?;
        }
        self.env.disk.restart(true);
        self.trace.push("-- a last power cut".into());
        self.check_invariants()?;
        self.check_recovery()
    }

    /// Recovery has work only after certain crashes, so chance alone would seldom interrupt it.
    fn next_fault(&mut self) -> Fault {
        let fault = Fault::random(&mut self.rng, self.fault_kinds);
        match self
            .rng
            .choice(std::mem::take(&mut self.recovery_requests))
            .filter(|_| self.rng.bool())
        {
            Some(request) => Fault { at: Some(request), skip_count: 0, ..fault },
            None => fault,
        }
    }

    fn run_process(&mut self) -> Result<(), Failure> {
        if self.rng.u8(..12) == 0 {
            self.fill_disk();
        }
        if self.created && self.rng.u8(..3) == 0 {
            self.read_without_the_lock()?;
            if self.rng.bool() {
                return Ok(());
            }
        }
        let opened = if self.created { self.env.open() } else { self.env.create() };
        let Some(store) = self.accept_fault("open", opened)? else { return Ok(()) };
        self.created = true;
        let result = self.run_steps(&store);
        // Dropping the store would otherwise close it cleanly.
        self.env.disk.halt();
        result
    }

    fn run_steps(&mut self, store: &Store) -> Result<(), Failure> {
        self.model.check_snapshot(&store.reader().snapshot())?;
        self.model.unacknowledged.clear();
        self.finish_erasure(store)?;
        for _ in 0..*self.rng.choice(self.step_counts).unwrap() {
            if self.env.disk.is_down() || store.failure().is_some() {
                break;
            }
            self.step(store)?;
        }
        if store.failure().is_some() {
            self.check_poisoned(store)?;
        }
        if self.rng.u8(..3) == 0 && self.accept_fault("close", store.close())?.is_some() {
            self.marked = self.model.rows.len();
        }
        Ok(())
    }

    fn stop_process(&mut self) {
        let injected = self.env.disk.injected();
        self.injected.extend(injected);
        let power_cut = match injected {
            Some((FaultKind::PowerCut, _)) => true,
            Some(_) => self.rng.u8(..4) == 0,
            None => self.rng.bool(),
        };
        self.trace.push(format!("injected: {injected:?}; power cut: {power_cut}"));
        self.env.disk.restart(power_cut);
    }

    /// Whatever happened, a healthy disk gives a log that works.
    fn check_recovery(&mut self) -> Result<(), Failure> {
        self.env.disk.set_free_bytes(AMPLE_FREE_BYTES);
        let store = if self.created { self.env.open() } else { self.env.create() }?;
        self.model.check_snapshot(&store.reader().snapshot())?;
        self.model.unacknowledged.clear();
        self.finish_erasure(&store)?;
        self.model.append(&store, self.workload.small());
        store.maintain()?;
        check_reads(&store.reader().snapshot(), &self.model.rows, &mut self.rng, 8)?;
        store.close()?;
        self.check_no_orphans()
    }

    /// Accepts an error only if an injected fault or a full disk explains it. None explains
    /// corruption.
    pub(super) fn accept_fault<T>(
        &mut self,
        step: &str,
        result: Result<T, Error>,
    ) -> Result<Option<T>, Failure> {
        let error = match result {
            Ok(value) => {
                self.trace
                    .push(format!("{step}: done, with {} events expected", self.model.rows.len()));
                return Ok(Some(value));
            }
            Err(error) => error,
        };
        self.trace.push(format!("{step}: {error}"));
        let cause = match &error {
            Error::Poisoned { cause } => cause,
            other => other,
        };
        let is_explained = match cause {
            Error::Io { .. } | Error::Backlog { .. } => {
                self.is_disk_full || self.env.disk.injected().is_some()
            }
            Error::LowDisk { .. } => self.is_disk_full,
            _ => false,
        };
        if is_explained { Ok(None) } else { Err(error.into()) }
    }
}
