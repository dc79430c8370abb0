//! An in-memory disk that distinguishes written from synced bytes and directory entries.

mod fault;
mod inode;
mod machine;
mod names;
mod requests;

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;
pub(crate) use fault::{Fault, FaultKind, Request, SYNC_POINTS, extension};
use groundhog_store::SyncPoint;
use inode::Inode;
use machine::Machine;
use names::Names;

pub(crate) const AMPLE_FREE_BYTES: usize = 1 << 40;

#[derive(Clone)]
pub(crate) struct SimDisk {
    machine: Arc<Mutex<Machine>>,
    before_reading: Option<Arc<dyn Fn() -> io::Result<()> + Send + Sync>>,
    /// Whether `before_reading` also runs before each free space query.
    hooks_free_bytes: bool,
}

impl SimDisk {
    pub(crate) fn new(seed: u64) -> Self {
        Self::of(Machine {
            rng: Rng::with_seed(seed),
            names: Names::default(),
            inodes: Vec::new(),
            free_bytes: AMPLE_FREE_BYTES,
            omitted: None,
            armed: None,
            injected: None,
            down: false,
        })
    }

    fn of(machine: Machine) -> Self {
        Self {
            machine: Arc::new(Mutex::new(machine)),
            before_reading: None,
            hooks_free_bytes: false,
        }
    }

    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A healthy copy on which nothing is open, to examine without changing this one.
    pub(crate) fn fork(&self) -> Self {
        let mut machine = self.machine().clone();
        (machine.armed, machine.injected, machine.down) = (None, None, false);
        (machine.omitted, machine.free_bytes) = (None, AMPLE_FREE_BYTES);
        machine.inodes.iter_mut().for_each(|inode| inode.locked = false);
        Self::of(machine)
    }

    /// The same disk, as seen by a process that runs `hook` before each listing, opening and read,
    /// and again halfway through a read. The hook may fail the request, or change the disk.
    pub(crate) fn with_hook(
        &self,
        hook: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { before_reading: Some(Arc::new(hook)), ..self.clone() }
    }

    pub(crate) fn with_hook_on_free_bytes(self) -> Self {
        Self { hooks_free_bytes: true, ..self }
    }

    fn machine_to_read(&self) -> io::Result<MutexGuard<'_, Machine>> {
        self.before_reading.as_ref().map_or(Ok(()), |hook| hook()).map(|()| self.machine())
    }

    pub(crate) fn omit(&self, sync_point: Option<SyncPoint>) {
        self.machine().omitted = sync_point;
    }

    pub(crate) fn arm(&self, fault: Fault) {
        self.machine().armed = Some(fault);
    }

    pub(crate) fn set_free_bytes(&self, bytes: usize) {
        self.machine().free_bytes = bytes;
    }

    /// The fault that was injected since the last restart.
    pub(crate) fn injected(&self) -> Option<(FaultKind, Request)> {
        self.machine().injected
    }

    pub(crate) fn is_down(&self) -> bool {
        self.machine().down
    }

    /// Stops the process here, as `kill -9` would.
    pub(crate) fn halt(&self) {
        self.machine().down = true;
    }

    /// Prepares the disk for the next process.
    pub(crate) fn restart(&self, power_cut: bool) {
        self.machine().restart(power_cut);
    }

    /// Whether reads of a file see bytes that a failed sync has dropped.
    pub(crate) fn shows_dropped_bytes(&self, path: &Path) -> bool {
        let machine = self.machine();
        let inode = &machine.inodes[machine.inode_of(path).unwrap()];
        inode.cached != inode.uncached()
    }

    /// Whether a power cut now would change no file's bytes.
    pub(crate) fn is_clean(&self) -> bool {
        self.machine().inodes.iter().all(Inode::is_clean)
    }

    pub(crate) fn contents(&self, path: &Path) -> Vec<u8> {
        let machine = self.machine();
        machine.inodes[machine.inode_of(path).unwrap()].cached.clone()
    }

    /// Replaces or creates a file without the store. Open handles see the change.
    pub(crate) fn overwrite(&self, path: &Path, bytes: Vec<u8>) {
        let mut machine = self.machine();
        match machine.inode_of(path) {
            Ok(inode) => machine.inodes[inode] = Inode::holding(bytes),
            Err(_) => machine.session(path, Inode::holding(bytes)),
        }
    }

    pub(crate) fn flip(&self, path: &Path, offset: usize, bit: u8) {
        let mut bytes = self.contents(path);
        bytes[offset] ^= 1 << bit;
        self.overwrite(path, bytes);
    }
}
