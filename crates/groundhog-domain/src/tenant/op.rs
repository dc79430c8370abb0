//! Deciding on a change to the catalog.

use super::entry::{self, Entry};
use super::{DEFAULT_TENANT, Migration, Tenant};
use crate::lookups::{Lookups, build_source_filter};
use crate::store::reserved::{SYSTEM_SOURCE, closing};
use crate::store::{self, Event, Filter, Position, Snapshot, SourceName, ValidationError};
use crate::{Error, Log, Pending, retirement};

pub(crate) const MAX_SNAPSHOT_NAME_BYTES: usize = 128;

/// A change to one tenant. One that would change nothing, such as a second suspension, succeeds
/// and writes nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CatalogOp {
    /// Starts it, empty.
    Create,
    /// Starts it as another tenant is now.
    Fork {
        /// That tenant.
        parent: String,
    },
    /// Names its present state.
    Snapshot {
        /// A name that it has not used.
        name: String,
    },
    /// Closes its rows to the views.
    Suspend,
    /// Opens them again.
    Resume,
    /// Drops it from the catalog. Its events stay.
    Delete,
    /// Records that it has migrated to a schema.
    Migrate {
        /// The hash that identifies the schema.
        fingerprint: String,
        /// Its text.
        schema: String,
    },
}

impl CatalogOp {
    /// Decides outside the writer's lock, and stages the event unless a newer one could change the
    /// decision, in which case it decides again. The result is the position at which the op holds.
    pub(crate) fn submit(self, tenant: &str, log: &Log) -> Result<Pending<Position>, Error> {
        loop {
            let staged = log.begin_staging()?.snapshot();
            let head = staged.head().position();
            let entry = match self.clone().entry(tenant, &staged, head) {
                Ok(Some(entry)) => entry,
                // An op that writes nothing is serialized at `head`.
                result => {
                    return Ok(Pending::new(result.map(|_| head), log.begin_staging()?.finish()));
                }
            };
            let mut conflicts = Lookups::new(self.build_conflict_filters(tenant)?, head);
            let mut staging = conflicts.begin_staging(log)?;
            if conflicts.iter_results().all(|event_id| event_id.is_none()) {
                let batch = entry.batch(tenant, Position(staging.snapshot().head().count + 1))?;
                let result = staging.push([batch]).map(|appended| appended.first);
                return Ok(Pending::new(result.map_err(Error::from), staging.finish()));
            }
        }
    }

    /// Matches every event that can invalidate a decision to log this op for `tenant`.
    fn build_conflict_filters(&self, tenant: &str) -> Result<Vec<Filter>, ValidationError> {
        let mut filters = vec![entry::filter(Some(tenant))?];
        if matches!(self, Self::Create | Self::Fork { .. }) {
            let source = tenant.parse()?;
            filters.extend([closing(&source), build_source_filter(&source)]);
        }
        match self {
            Self::Fork { parent } => filters.push(entry::filter(Some(parent))?),
            Self::Snapshot { name } => {
                filters.push(entry::filter(Some(&entry::snapshot_key(tenant, name)))?);
            }
            _ => {}
        }
        Ok(filters)
    }

    /// What must be logged for this op if the log ends at `through`.
    fn entry(self, name: &str, log: &Snapshot, through: Position) -> Result<Option<Entry>, Error> {
        let tenant = || Tenant::find_without_ancestors(log, name, through);
        Ok(match self {
            Self::Create => {
                require_free(name, log, through)?;
                Some(Entry::Create)
            }
            Self::Fork { parent } => {
                Tenant::find_without_ancestors(log, &parent, through)?;
                require_free(name, log, through)?;
                Some(Entry::Fork { parent })
            }
            Self::Snapshot { name } => {
                let tenant = tenant()?;
                check_snapshot_name(&name)?;
                if tenant.snapshot(log, &name, through)?.is_some() {
                    return Err(Error::SnapshotExists { tenant: tenant.origin.name, name });
                }
                Some(Entry::Snapshot { name })
            }
            Self::Suspend => (!tenant()?.suspended).then_some(Entry::Suspend),
            Self::Resume => tenant()?.suspended.then_some(Entry::Resume),
            Self::Delete if name == DEFAULT_TENANT => return Err(Error::CannotDeleteDefault),
            Self::Delete => tenant().map(|_| Some(Entry::Delete))?,
            Self::Migrate { fingerprint, schema } => {
                match Tenant::at(log, name, through)?.migration {
                    Some(last) if last.fingerprint == fingerprint => None,
                    last => {
                        let schema_version = last.map_or(1, |last| last.schema_version + 1);
                        Some(Entry::Migrate(Migration { schema_version, fingerprint, schema }))
                    }
                }
            }
        })
    }
}

fn require_free(name: &str, log: &Snapshot, through: Position) -> Result<(), Error> {
    let source: SourceName = name.parse()?;
    if name == SYSTEM_SOURCE {
        return Err(ValidationError::Reserved { what: "the source", name: SYSTEM_SOURCE }.into());
    }
    retirement::require_open_at(&source, log, through)?;
    match Tenant::find_without_ancestors(log, name, through) {
        Ok(_) => Err(Error::TenantExists { tenant: source }),
        Err(Error::UnknownTenant { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

/// A pin that starts with `@` is a position or a time, and a header loses the spaces around it.
fn check_snapshot_name(name: &str) -> Result<(), Error> {
    let fits = (1..=MAX_SNAPSHOT_NAME_BYTES).contains(&name.len())
        && !name.starts_with('@')
        && !name.contains(char::is_control)
        && name.trim() == name;
    if fits { Ok(()) } else { Err(Error::InvalidSnapshotName { name: name.into() }) }
}

/// Checks that a stored catalog event is the one that its op would write at that position. Returns
/// the violation, if any.
pub(crate) fn verify_event(
    event: &Event<'_>,
    log: &Snapshot,
) -> Result<Option<String>, store::Error> {
    match matches_expected_event(event, log) {
        Ok(is_expected) => {
            Ok((!is_expected).then(|| "is not the event that its tenant op writes".into()))
        }
        Err(error) => error.into_violation(),
    }
}

fn matches_expected_event(event: &Event<'_>, log: &Snapshot) -> Result<bool, Error> {
    let tenant = event.record_key.split_once('/').map_or(event.record_key, |(tenant, _)| tenant);
    let op = match Entry::of(event)? {
        Entry::Create => CatalogOp::Create,
        Entry::Fork { parent } => CatalogOp::Fork { parent },
        Entry::Snapshot { name } => CatalogOp::Snapshot { name },
        Entry::Suspend => CatalogOp::Suspend,
        Entry::Resume => CatalogOp::Resume,
        Entry::Delete => CatalogOp::Delete,
        Entry::Migrate(Migration { fingerprint, schema, .. }) => {
            CatalogOp::Migrate { fingerprint, schema }
        }
    };
    let Some(entry) = op.entry(tenant, log, Position(event.position.0 - 1))? else {
        return Ok(false);
    };
    let expected = entry.batch(tenant, event.position)?;
    Ok(expected.digest() == event.batch.digest && **expected.batch_id() == *event.batch_id)
}
