//! The events of the catalog.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{Migration, TENANT_STREAM};
use crate::Error;
use crate::store::reserved::{BATCH_ID_PREFIX, SYSTEM_SOURCE};
use crate::store::{
    Batch, CanonicalJson, Event, Events, Filter, NewEvent, Position, Scan, Snapshot,
    ValidationError,
};

pub(super) const SNAPSHOT_KIND: &str = "snapshot_named";

/// What one event says. Its payload is this, with a `v` of 1.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Entry {
    Create,
    Fork { parent: String },
    Snapshot { name: String },
    Suspend,
    Resume,
    Delete,
    Migrate(Migration),
}

#[derive(Serialize)]
struct Payload<'a> {
    v: u8,
    #[serde(flatten)]
    entry: &'a Entry,
}

impl Entry {
    pub(super) fn of(event: &Event<'_>) -> Result<Self, Error> {
        serde_json::from_slice(event.payload).map_err(|error| Error::MalformedCatalog {
            position: event.position,
            reason: error.to_string(),
        })
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Create => "tenant_created",
            Self::Fork { .. } => "tenant_forked",
            Self::Snapshot { .. } => SNAPSHOT_KIND,
            Self::Suspend => "tenant_suspended",
            Self::Resume => "tenant_resumed",
            Self::Delete => "tenant_deleted",
            Self::Migrate(_) => "tenant_migrated",
        }
    }

    /// The batch that says this of `tenant` at `position`, which makes its ID unique.
    pub(super) fn batch(&self, tenant: &str, position: Position) -> Result<Batch, ValidationError> {
        let json = serde_json::to_vec(&Payload { v: 1, entry: self }).ok();
        let payload = json.and_then(|json| CanonicalJson::parse(&json).ok());
        let payload = payload.expect("text and small numbers are strict JSON");
        let key = match self {
            Self::Snapshot { name } => snapshot_key(tenant, name),
            _ => tenant.into(),
        };
        let mut events = Events::new();
        events.push(NewEvent::new(TENANT_STREAM, &key, self.kind(), &payload))?;
        let batch_id = format!("{BATCH_ID_PREFIX}tenants/{position}");
        Batch::new(SYSTEM_SOURCE.parse()?, batch_id.parse()?, events)
    }
}

/// No tenant has a `/` in its name, so this is no tenant's key.
pub(super) fn snapshot_key(tenant: &str, name: &str) -> String {
    format!("{tenant}/{name}")
}

/// Matches the events of the catalog with this record key, or all of them.
pub(super) fn filter(record_key: Option<&str>) -> Result<Filter, ValidationError> {
    Ok(Filter {
        source: Some(SYSTEM_SOURCE.parse()?),
        stream: Some(TENANT_STREAM.parse()?),
        record_key: record_key.map(str::parse).transpose()?,
        kind: None,
    })
}

/// Visits the entries that `scan` finds, until `visit` breaks.
pub(super) fn for_each(
    log: &Snapshot,
    scan: &Scan,
    mut visit: impl FnMut(&Event<'_>, Entry) -> ControlFlow<()>,
) -> Result<(), Error> {
    let mut outcome = Ok(());
    log.scan(scan, |event| match Entry::of(event) {
        Ok(entry) => visit(event, entry),
        Err(error) => {
            outcome = Err(error);
            ControlFlow::Break(())
        }
    })?;
    outcome
}
