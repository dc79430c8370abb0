//! The state behind a simulated disk, and the rules by which a request succeeds.

use std::io::{self, ErrorKind};
use std::path::Path;

use fastrand::Rng;
use groundhog_store::SyncPoint;

use super::inode::Inode;
use super::names::{Names, Node};
use super::{Fault, FaultKind, Request};

#[derive(Clone)]
pub(super) struct Machine {
    pub rng: Rng,
    pub names: Names,
    pub inodes: Vec<Inode>,
    pub free_bytes: usize,
    /// The sync that reports success and does nothing.
    pub omitted: Option<SyncPoint>,
    pub armed: Option<Fault>,
    /// The fault that was injected since the last restart.
    pub injected: Option<(FaultKind, Request)>,
    /// Whether the process has stopped.
    pub down: bool,
}

impl Machine {
    /// Runs a request. If it triggers the fault, `effect` receives the kind and does part of its
    /// work, and the request fails. Every request of a stopped process fails.
    pub(super) fn request<T>(
        &mut self,
        request: Request,
        effect: impl FnOnce(&mut Self, Option<FaultKind>) -> io::Result<T>,
    ) -> io::Result<T> {
        if self.down {
            return Err(io::Error::other("the process is gone"));
        }
        match &mut self.armed {
            Some(fault) if fault.at.is_none_or(|at| at == request) && fault.skip_count > 0 => {
                fault.skip_count -= 1;
            }
            Some(fault) if fault.at.is_none_or(|at| at == request) => {
                let kind = fault.kind;
                (self.armed, self.injected) = (None, Some((kind, request)));
                assert_ne!(kind, FaultKind::Panic, "simulated panic in {request:?}");
                self.down = kind != FaultKind::IoError;
                return effect(self, Some(kind)).and(Err(io::Error::other("a simulated fault")));
            }
            _ => {}
        }
        effect(self, None)
    }

    /// Runs a request that is atomic even under a fault.
    pub(super) fn atomic(
        &mut self,
        request: Request,
        effect: impl FnOnce(&mut Self),
    ) -> io::Result<()> {
        self.request(request, |machine, kind| {
            if kind.is_none() || machine.rng.u8(..3) == 0 {
                effect(machine);
            }
            Ok(())
        })
    }

    pub(super) fn inode_of(&self, path: &Path) -> io::Result<usize> {
        match self.names.get(path) {
            Some(Node::File(inode)) => Ok(inode),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    pub(super) fn session(&mut self, path: &Path, inode: Inode) {
        self.names.change(None, Some((path, Node::File(self.inodes.len()))));
        self.inodes.push(inode);
    }

    pub(super) fn write(&mut self, inode: usize, bytes: &[u8], offset: usize) -> io::Result<()> {
        let inode = &mut self.inodes[inode];
        let allocated_bytes = inode.allocated_bytes;
        let fitting = bytes.len().min((allocated_bytes + self.free_bytes).saturating_sub(offset));
        inode.write(&bytes[..fitting], offset);
        self.free_bytes -= inode.allocated_bytes - allocated_bytes;
        if fitting < bytes.len() { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    pub(super) fn restart(&mut self, power_cut: bool) {
        (self.armed, self.injected, self.down) = (None, None, false);
        if power_cut {
            self.names.cut_power(&mut self.rng);
        }
        let evict = power_cut || self.rng.u8(..4) == 0;
        for inode in &mut self.inodes {
            if power_cut {
                inode.sync_in_part(&mut self.rng);
            }
            if evict {
                inode.cached = inode.uncached();
            }
        }
    }
}
