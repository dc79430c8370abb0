//! Every fork that there has been, deleted ones included.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::entry::{self, Entry};
use super::{Tenant, TenantId};
use crate::Error;
use crate::store::{Position, Scan, Snapshot};

pub(crate) struct Fork {
    pub origin: TenantId,
    pub deleted: Option<Position>,
    parent: String,
    /// Where the parent is in the list, if it is a fork too.
    parent_fork: Option<usize>,
}

impl Fork {
    /// Oldest first.
    pub(crate) fn all(log: &Snapshot) -> Result<Vec<Self>, Error> {
        let (mut forks, mut live_forks) = (Vec::<Self>::new(), HashMap::<String, usize>::new());
        let scan = Scan { filter: entry::filter(None)?, ..Scan::default() };
        entry::for_each(log, &scan, |event, entry| {
            match (entry, event.record_key.parse()) {
                (Entry::Fork { parent }, Ok(name)) => {
                    let parent_fork = live_forks.get(&parent).copied();
                    live_forks.insert(event.record_key.into(), forks.len());
                    let origin = TenantId { name, start: event.position };
                    forks.push(Self { origin, deleted: None, parent, parent_fork });
                }
                (Entry::Delete, _) => {
                    if let Some(index) = live_forks.remove(event.record_key) {
                        forks[index].deleted = Some(event.position);
                    }
                }
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        Ok(forks)
    }

    /// Returns those of `forks`, which must be [all](Self::all), that descend from a tenant named
    /// `source`. Each is paired with the direct fork of the nearest such tenant in its lineage.
    pub(crate) fn find_descendants<'a>(
        forks: &'a [Self],
        source: &str,
    ) -> Vec<(&'a Self, &'a Self)> {
        let mut direct_forks: Vec<Option<&Self>> = Vec::with_capacity(forks.len());
        for fork in forks {
            let inherited = fork.parent_fork.and_then(|index| direct_forks[index]);
            direct_forks.push(if fork.parent == source { Some(fork) } else { inherited });
        }
        forks.iter().zip(direct_forks).filter_map(|(fork, direct)| Some((fork, direct?))).collect()
    }

    /// Returns the parent as of the fork, without its ancestors or an inherited migration.
    pub(crate) fn find_parent(&self, log: &Snapshot) -> Result<Tenant, Error> {
        Tenant::find_without_ancestors(log, &self.parent, Position(self.origin.start.0 - 1))
    }

    pub(crate) fn tenant(&self, log: &Snapshot) -> Result<Tenant, Error> {
        Tenant::at(log, &self.origin.name, self.origin.start)
    }
}
