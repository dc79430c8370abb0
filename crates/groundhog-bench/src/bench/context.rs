//! The state that the workloads of a benchmark run share.

use anyhow::Result;

use super::flags::{Flags, Peer};
use crate::client::Layout;
use crate::sample::Sample;
use crate::server::{Launcher, Server, System};

/// What every workload needs.
pub(super) struct Bench<'a> {
    pub(super) flags: &'a Flags,
    pub(super) launcher: Launcher,
    pub(super) sample: &'a Sample<'a>,
}

/// A server under the name of its column.
pub(super) type Contender<'a> = (&'static str, Server<'a>);

impl Bench<'_> {
    /// Groundhog, and then the chosen peers.
    pub(super) fn systems(&self, layout: Layout) -> Vec<System> {
        let all = [System::GROUNDHOG, System::Redis(layout), System::Postgres];
        all.into_iter().filter(|&system| self.includes(system)).collect()
    }

    pub(super) fn includes(&self, system: System) -> bool {
        match system {
            System::Groundhog(_) => true,
            System::Redis(_) => self.flags.peers.contains(&Peer::Redis),
            System::Postgres => self.flags.peers.contains(&Peer::Postgres),
        }
    }
}

/// Starts an empty server, and prints its process ID for whoever wants to attach a profiler.
pub(super) fn start<'a>(
    launcher: &Launcher,
    system: System,
    sample: &'a Sample,
) -> Result<Contender<'a>> {
    let server = Server::start(launcher, system, sample)?;
    eprintln!("started {} as process {}", system.name(), server.pid());
    Ok((system.name(), server))
}
