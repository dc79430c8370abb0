//! Requests that are delayed, failed, duplicated and applied late, by seed.
//!
//! Each actor is a thread, but only one runs at a time, and they are scheduled only at requests. So
//! a seed always gives the same history.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use fastrand::Rng;
use groundhog_bucket::{Bytes, FencingCheck, Objects};
use groundhog_store::StorageError;

use crate::memory::MemoryStore;

type DelayedRequest = Box<dyn FnOnce() + Send>;

pub(super) struct Network {
    pub memory: MemoryStore,
    /// The fencing check that always passes.
    omitted_check: Option<FencingCheck>,
    state: Mutex<State>,
    wakeups: Vec<Condvar>,
}

struct State {
    rng: Rng,
    step: u64,
    running: usize,
    /// For each actor that has not finished, the step from which it may run.
    asleep_until: Vec<Option<u64>>,
    late: Vec<(u64, DelayedRequest)>,
    /// The inverse probabilities that a request fails, and that it is delayed.
    inverse_rates: (u32, u32),
}

impl Network {
    pub(super) fn new(seed: u64, actors: usize, omitted_check: Option<FencingCheck>) -> Arc<Self> {
        let mut rng = Rng::with_seed(seed);
        let inverse_rates = (rng.u32(8..100), rng.u32(5..40));
        let (asleep_until, late) = (vec![Some(0); actors], Vec::new());
        let state = State { rng, step: 0, running: 0, asleep_until, late, inverse_rates }.into();
        let wakeups = (0..actors).map(|_| Condvar::new()).collect();
        Arc::new(Self { memory: MemoryStore::default(), omitted_check, state, wakeups })
    }

    /// Runs an actor to completion, under the scheduler.
    pub(super) fn run_actor<T>(&self, actor: usize, process: impl FnOnce() -> T) -> T {
        struct Exit<'a>(&'a Network, usize);
        impl Drop for Exit<'_> {
            fn drop(&mut self) {
                self.0.yield_to_others(self.1, None);
            }
        }
        drop(self.wakeups[actor].wait_while(self.state.lock().unwrap(), |it| it.running != actor));
        let _exit = Exit(self, actor);
        process()
    }

    /// Yields to the other actors, for at least `steps` or, with `None`, permanently.
    pub(super) fn yield_to_others(&self, actor: usize, steps: Option<u64>) {
        let mut guard = self.state.lock().unwrap();
        let state = &mut *guard;
        state.asleep_until[actor] = steps.map(|steps| state.step + steps);
        let soonest = state.asleep_until.iter().flatten().min().copied().unwrap_or(u64::MAX - 1);
        state.step = soonest.max(state.step) + 1;
        state.late.extract_if(.., |(due, _)| *due <= state.step).for_each(|(_, apply)| apply());
        let is_awake =
            |&at: &usize| state.asleep_until[at].is_some_and(|until| until <= state.step);
        let awake: Vec<_> = (0..self.wakeups.len()).filter(is_awake).collect();
        let Some(next) = state.rng.choice(awake) else { return };
        state.running = next;
        self.wakeups[next].notify_one();
        if steps.is_some() {
            drop(self.wakeups[actor].wait_while(guard, |it| it.running != actor));
        }
    }

    pub(super) fn connect(self: &Arc<Self>, actor: usize) -> Connection {
        Connection {
            network: self.clone(),
            actor,
            manifests: Arc::default(),
            is_killed: Arc::default(),
        }
    }
}

/// The requests of one process.
#[derive(Clone)]
pub(super) struct Connection {
    network: Arc<Network>,
    actor: usize,
    /// The manifests that it has sent.
    manifests: Arc<Mutex<Vec<Bytes>>>,
    /// Set when the process is killed.
    pub is_killed: Arc<AtomicBool>,
}

impl Connection {
    pub(super) fn has_highest_manifest(&self) -> bool {
        let highest = self.network.memory.keys("manifests/").pop().unwrap();
        self.manifests.lock().unwrap().contains(&self.network.memory.objects()[&highest])
    }

    fn with_rng<T>(&self, sample: impl FnOnce(&mut Rng, (u32, u32)) -> T) -> T {
        let state = &mut *self.network.state.lock().unwrap();
        sample(&mut state.rng, state.inverse_rates)
    }

    /// Writes are delayed more often than reads, because delayed writes cause the races.
    fn wait(&self, writes: bool) {
        let steps = self.with_rng(|rng, (_, inverse_rates)| {
            let is_delayed = rng.u32(..inverse_rates * if writes { 1 } else { 6 }) == 0;
            if is_delayed { rng.u64(..300) } else { 0 }
        });
        self.network.yield_to_others(self.actor, Some(steps));
    }

    fn send<T>(
        &self,
        writes: bool,
        request: impl Fn(&MemoryStore) -> Result<T, StorageError> + Send + 'static,
    ) -> Result<T, StorageError> {
        if self.is_killed.load(SeqCst) {
            return Err(StorageError::Rejected("the process is dead".into()));
        }
        self.wait(writes);
        let (memory, failed) =
            (self.network.memory.clone(), StorageError::Unreachable("planted".into()));
        let (fault, delay) =
            self.with_rng(|rng, (inverse_rates, _)| (rng.u32(..5 * inverse_rates), rng.u64(..300)));
        let (result, again) = match fault {
            0 => (Err(failed), false),
            1 => (request(&memory).and(Err(failed)), false),
            2 => (Err(failed), true),
            3 => (request(&memory), true),
            // A proxy sent it twice, and returned the second response.
            4 => (request(&memory).and_then(|_| request(&memory)), false),
            _ => (request(&memory), false),
        };
        if again && writes {
            let state = &mut *self.network.state.lock().unwrap();
            state.late.push((state.step + delay, Box::new(move || drop(request(&memory)))));
        }
        self.wait(false);
        result
    }
}

impl Objects for Connection {
    fn location(&self) -> String {
        self.network.memory.location()
    }

    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        if key.starts_with("manifests/") {
            self.manifests.lock().unwrap().push(bytes.clone());
        }
        let key = key.to_owned();
        self.send(true, move |memory| memory.create(&key, bytes.clone()))
    }

    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        let key = key.to_owned();
        self.send(false, move |memory| memory.get(&key, range.clone()))
    }

    /// A list is not atomic: its second half is seen later than its first.
    fn list(
        &self,
        first: &str,
        confirm: Option<FencingCheck>,
    ) -> Result<Vec<String>, StorageError> {
        if confirm.is_some() && confirm == self.network.omitted_check {
            return Ok(vec![first.into()]);
        }
        let from = |first: String| self.send(false, move |memory| memory.list(&first, None));
        let mut keys = from(first.into())?;
        if keys.len() > 1 && self.with_rng(|rng, _| rng.u32(..4) == 0) {
            let second_half = keys.split_off(keys.len() / 2).remove(0);
            keys.extend(from(second_half)?);
        }
        Ok(keys)
    }

    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        let mut keys = keys.to_vec();
        self.with_rng(|rng, _| rng.shuffle(&mut keys));
        keys.chunks(keys.len().div_ceil(2)).try_for_each(|half| {
            let half = half.to_vec();
            self.send(true, move |memory| memory.delete(&half))
        })
    }

    fn pause(&self, _: Duration) {}
}
