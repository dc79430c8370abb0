//! Finding tenants, their snapshots, and the latest schema.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::entry::{self, Entry, SNAPSHOT_KIND};
use super::{DEFAULT_TENANT, Fork, Migration, Tenant, TenantId};
use crate::Error;
use crate::find::find_first_event;
use crate::store::{Filter, Position, Scan, Snapshot, StreamName, Timestamp};

const STREAMS_PER_PAGE: usize = 256;

/// A name for one tenant at one position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedSnapshot {
    /// The name.
    pub name: String,
    /// The position.
    pub position: Position,
    /// When it was named.
    pub created_at: Timestamp,
}

/// A tenant at the head of the log, without its lineage.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TenantSummary {
    /// Its identity.
    pub origin: TenantId,
    /// Whether its rows are closed to the views.
    pub suspended: bool,
    /// The `schema_version` of its latest migration, which may be inherited, or 0.
    pub schema_version: u64,
}

/// What a fork inherits from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForkParent {
    /// The parent's identity.
    pub origin: TenantId,
    /// The parent's `schema_version` at the fork.
    pub schema_version: u64,
}

/// Every tenant and fork of a log. Loading it takes a constant number of lookups for each.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Catalog {
    /// The tenants that have not been deleted, oldest first.
    pub tenants: Vec<TenantSummary>,
    /// The parent of each fork, deleted ones included, by the fork's start position.
    pub parents: BTreeMap<Position, ForkParent>,
}

impl Catalog {
    /// Reads the catalog at the head of `log`.
    pub fn load(log: &Snapshot) -> Result<Self, Error> {
        let mut catalog = Self::default();
        for fork in Fork::all(log)? {
            let TenantSummary { origin, schema_version, .. } =
                catalog.summarize(fork.find_parent(log)?);
            catalog.parents.insert(fork.origin.start, ForkParent { origin, schema_version });
        }
        for name in Self::list_names(log)? {
            match Tenant::find_without_ancestors(log, &name, log.head().position()) {
                Err(Error::UnknownTenant { .. }) => {}
                tenant => catalog.tenants.push(catalog.summarize(tenant?)),
            }
        }
        catalog.tenants.sort_by_key(|tenant| tenant.origin.start);
        Ok(catalog)
    }

    /// If `tenant` is a fork, its parent must be in `self.parents`.
    fn summarize(&self, Tenant { origin, suspended, migration, .. }: Tenant) -> TenantSummary {
        let inherited = self.parents.get(&origin.start).map_or(0, |parent| parent.schema_version);
        let schema_version = migration.map_or(inherited, |migration| migration.schema_version);
        TenantSummary { origin, suspended, schema_version }
    }

    /// Returns every name that a tenant or a source has had.
    fn list_names(log: &Snapshot) -> Result<BTreeSet<String>, Error> {
        let head = log.head().position();
        let mut names = BTreeSet::from([DEFAULT_TENANT.to_owned()]);
        entry::for_each(
            log,
            &Scan { filter: entry::filter(None)?, ..Scan::default() },
            |event, entry| {
                if matches!(entry, Entry::Create | Entry::Fork { .. }) {
                    names.insert(event.record_key.into());
                }
                ControlFlow::Continue(())
            },
        )?;

        // No name sorts later, so each page starts with a new source.
        let last_stream: StreamName = "z".repeat(128).parse()?;
        let mut page = log.streams(None, None, head, STREAMS_PER_PAGE)?;
        while let Some(last) = page.last() {
            names.extend(page.iter().map(|stream| stream.source.to_string()));
            page = log.streams(None, Some((&last.source, &last_stream)), head, STREAMS_PER_PAGE)?;
        }
        Ok(names)
    }
}

impl Tenant {
    /// The position of this tenant's snapshot of that name, if it has one by `through`.
    pub fn snapshot(
        &self,
        log: &Snapshot,
        name: &str,
        through: Position,
    ) -> Result<Option<Position>, Error> {
        let key = entry::snapshot_key(&self.origin.name, name);
        let Ok(filter) = entry::filter(Some(&key)) else { return Ok(None) };
        let (after, through) = (self.origin.start, Some(through));
        Ok(find_first_event(log, Scan { filter, after, through, ..Scan::default() }, |event| {
            event.position
        })?)
    }

    /// This tenant's snapshots, oldest first. A fork inherits none.
    pub fn snapshots(&self, log: &Snapshot) -> Result<Vec<NamedSnapshot>, Error> {
        let filter = Filter { kind: Some(SNAPSHOT_KIND.parse()?), ..entry::filter(None)? };
        let prefix = entry::snapshot_key(&self.origin.name, "");
        let mut snapshots = Vec::new();
        log.scan(&Scan { filter, after: self.origin.start, ..Scan::default() }, |event| {
            snapshots.extend(event.record_key.strip_prefix(&prefix).map(|name| NamedSnapshot {
                name: name.into(),
                position: event.position,
                created_at: event.observed_at,
            }));
            ControlFlow::Continue(())
        })?;
        Ok(snapshots)
    }
}

impl Migration {
    /// The last migration of any tenant, if it is past `after`.
    pub fn latest(log: &Snapshot, after: Position) -> Result<Option<Self>, Error> {
        let scan =
            Scan { filter: entry::filter(None)?, after, newest_first: true, ..Scan::default() };
        let mut latest = None;
        entry::for_each(log, &scan, |_, entry| {
            let Entry::Migrate(migration) = entry else { return ControlFlow::Continue(()) };
            latest = Some(migration);
            ControlFlow::Break(())
        })?;
        Ok(latest)
    }
}
