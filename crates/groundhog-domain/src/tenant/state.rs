//! The state of one tenant at one position.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::entry::{self, Entry};
use super::{DEFAULT_TENANT, TENANT_STREAM};
use crate::Error;
use crate::find::find_first_event;
use crate::store::reserved::SYSTEM_SOURCE;
use crate::store::{Event, Filter, Position, Scan, Snapshot, SourceName, ValidationError};

/// A tenant's identity, which differs from that of any earlier tenant with the same name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TenantId {
    /// Its source.
    pub name: SourceName,
    /// Its `create` or `fork`, or else its first event. It is 0 for `default`.
    pub start: Position,
}

impl TenantId {
    /// A number that no other tenant of this log has, or will have. It is 1 for `default`.
    pub fn numeric_id(&self) -> u64 {
        self.start.0 + 1
    }
}

/// A schema that a tenant has migrated to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Migration {
    /// How many the tenant has migrated to, those before it was forked included.
    pub schema_version: u64,
    /// The hash that identifies the schema.
    pub fingerprint: String,
    /// Its text.
    pub schema: String,
}

/// A tenant as of some position.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tenant {
    /// Which one it is.
    pub origin: TenantId,
    /// The tenant that it was forked from, that one's parent, and so on.
    pub ancestors: Vec<TenantId>,
    /// Whether its rows are closed to the views.
    pub suspended: bool,
    /// Its latest schema, which may be inherited.
    pub migration: Option<Migration>,
}

impl Tenant {
    /// The tenant that has this name at `through`. `name` may be any text.
    pub fn at(log: &Snapshot, name: &str, through: Position) -> Result<Self, Error> {
        let (mut tenant, mut parent) = Self::load_own_state(log, name, through)?;
        while let Some(name) = parent {
            let child = tenant.ancestors.last().unwrap_or(&tenant.origin);
            let ancestor;
            (ancestor, parent) = Self::load_own_state(log, &name, Position(child.start.0 - 1))?;
            tenant.ancestors.push(ancestor.origin);
            tenant.migration = tenant.migration.or(ancestor.migration);
        }
        Ok(tenant)
    }

    /// Returns the tenant without its ancestors or an inherited migration. Unlike [`at`](Self::at),
    /// its cost is independent of the fork depth.
    pub(super) fn find_without_ancestors(
        log: &Snapshot,
        name: &str,
        through: Position,
    ) -> Result<Self, Error> {
        Self::load_own_state(log, name, through).map(|(tenant, _)| tenant)
    }

    /// The tenant without what it inherits, and the name of its parent.
    fn load_own_state(
        log: &Snapshot,
        name: &str,
        through: Position,
    ) -> Result<(Self, Option<String>), Error> {
        let unknown = || Error::UnknownTenant { tenant: name.into() };
        let source: SourceName =
            name.parse().ok().filter(|_| name != SYSTEM_SOURCE).ok_or_else(unknown)?;
        let mut start = (name == DEFAULT_TENANT).then_some(Position(0));
        let (mut parent, mut suspended, mut migration) = (None, None, None);
        let (mut deleted, through) = (Position(0), Some(through));

        let filter = entry::filter(Some(name))?;
        let scan = Scan { filter, through, newest_first: true, ..Scan::default() };
        entry::for_each(log, &scan, |event, entry| {
            let began = matches!(entry, Entry::Create | Entry::Fork { .. } | Entry::Delete);
            match entry {
                Entry::Create => start = Some(event.position),
                Entry::Fork { parent: name } => {
                    (start, parent) = (Some(event.position), Some(name))
                }
                Entry::Delete => deleted = event.position,
                Entry::Suspend => suspended = suspended.or(Some(true)),
                Entry::Resume => suspended = suspended.or(Some(false)),
                Entry::Migrate(older) => migration = migration.take().or(Some(older)),
                Entry::Snapshot { .. } => {}
            }
            if began { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;

        if start.is_none() {
            let filter = Filter { source: Some(source.clone()), ..Filter::default() };
            let scan = Scan { filter, after: deleted, through, ..Scan::default() };
            start = find_first_event(log, scan, |event| event.position)?;
        }
        let origin = TenantId { name: source, start: start.ok_or_else(unknown)? };
        let suspended = suspended == Some(true);
        Ok((Self { origin, ancestors: Vec::new(), suspended, migration }, parent))
    }

    /// Whether the catalog says anything of this tenant after `after`. If not, it is as it was.
    pub fn changed_after(&self, log: &Snapshot, after: Position) -> Result<bool, Error> {
        let filter = self.catalog_filter()?;
        Ok(find_first_event(log, Scan { filter, after, ..Scan::default() }, |_| ())?.is_some())
    }

    /// Where this tenant was deleted, if it was.
    pub(crate) fn deleted_at(&self, log: &Snapshot) -> Result<Option<Position>, Error> {
        let (filter, after) = (self.catalog_filter()?, self.origin.start);
        let mut deleted = None;
        entry::for_each(log, &Scan { filter, after, ..Scan::default() }, |event, entry| {
            deleted = matches!(entry, Entry::Delete).then_some(event.position);
            if deleted.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(deleted)
    }

    /// Matches the catalog's events about this tenant.
    pub(crate) fn catalog_filter(&self) -> Result<Filter, ValidationError> {
        entry::filter(Some(&self.origin.name))
    }

    /// Whether `event`, which is of the source `system`, suspends, deletes or migrates this tenant.
    pub(crate) fn is_invalidated_by(&self, event: &Event<'_>) -> Result<bool, Error> {
        Ok(event.stream == TENANT_STREAM
            && event.record_key == &*self.origin.name
            && matches!(Entry::of(event)?, Entry::Suspend | Entry::Delete | Entry::Migrate(_)))
    }
}
