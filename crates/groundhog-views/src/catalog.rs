//! Tenants, their collections and their snapshots.

use std::collections::BTreeSet;

use groundhog_domain::{Catalog, CatalogOp, TenantId, TenantSummary};
use serde::Serialize;

use crate::deadline::Deadline;
use crate::query::{Options, TenantOp};
use crate::rows::{self, Collection, Layer};
use crate::{AsOf, Result, Views};

/// A tenant in the catalog.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct TenantInfo {
    /// Its name.
    pub id: String,
    /// A number that no other tenant has had. Later tenants have higher ones.
    pub numeric_id: u64,
    /// Whether its rows are closed to reads and writes.
    pub suspended: bool,
    /// The `numeric_id` of its parent, which may have been deleted.
    pub forked_from: Option<u64>,
    /// How many schemas it has migrated to.
    pub schema_version: u64,
}

/// A collection of a tenant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CollectionInfo {
    /// Its name.
    pub name: String,
    /// How many rows it has.
    pub row_estimate: u64,
}

/// A snapshot of a tenant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SnapshotInfo {
    /// Its name.
    pub name: String,
    /// How many collections had had a row.
    pub pages: usize,
    /// When it was taken, in Unix seconds.
    pub created_at: i64,
    /// Its position.
    pub lsn: u64,
}

impl Views {
    /// Every tenant, oldest first.
    pub fn tenants(&self) -> Result<Vec<TenantInfo>> {
        let Catalog { tenants, parents } = Catalog::load(&self.log().reader().snapshot())?;
        let build_info = |tenant: TenantSummary| TenantInfo {
            id: tenant.origin.name.to_string(),
            numeric_id: tenant.origin.numeric_id(),
            suspended: tenant.suspended,
            forked_from: parents.get(&tenant.origin.start).map(|parent| parent.origin.numeric_id()),
            schema_version: tenant.schema_version,
        };
        Ok(tenants.into_iter().map(build_info).collect())
    }

    /// Changes the catalog, durably. Returns a message for the user.
    pub fn apply(&self, op: &TenantOp) -> Result<String> {
        let apply = |tenant: &str, op| self.log().apply_catalog_op(tenant, op).wait();
        let start = |tenant: &str, op| -> Result<u64> {
            Ok(TenantId { start: apply(tenant, op)?, name: tenant.parse()? }.numeric_id())
        };
        Ok(match op {
            TenantOp::Create(tenant) => {
                format!("created tenant '{tenant}' id={}", start(tenant, CatalogOp::Create)?)
            }
            TenantOp::Fork { tenant, fork } => {
                let id = start(fork, CatalogOp::Fork { parent: tenant.clone() })?;
                format!("forked tenant '{tenant}' to '{fork}' id={id}")
            }
            TenantOp::Snapshot { tenant, snapshot } => {
                let lsn = apply(tenant, CatalogOp::Snapshot { name: snapshot.clone() })?;
                format!("took snapshot '{snapshot}' of tenant '{tenant}' at lsn {lsn}")
            }
            TenantOp::Suspend(tenant) => {
                apply(tenant, CatalogOp::Suspend)?;
                format!("suspended tenant '{tenant}'")
            }
            TenantOp::Resume(tenant) => {
                apply(tenant, CatalogOp::Resume)?;
                format!("resumed tenant '{tenant}'")
            }
            TenantOp::Delete(tenant) => {
                apply(tenant, CatalogOp::Delete)?;
                format!(
                    "deleted tenant '{tenant}'; its events stay in the log, and `groundhog erase` \
                     removes their payloads"
                )
            }
        })
    }

    /// The collections that have had a row or are declared, by name. Catching up with the log keeps
    /// to the time limit and the cancellation token of `options`.
    pub fn collections(
        &self,
        tenant: &str,
        pin: Option<&AsOf>,
        options: &Options,
    ) -> Result<Vec<CollectionInfo>> {
        let (tenant_snapshot, deadline) =
            (self.resolve_tenant(tenant, pin)?, Deadline::start(options));
        let stored = rows::collections(
            &tenant_snapshot.log,
            &tenant_snapshot.tenant,
            tenant_snapshot.through.0,
        )?;
        let declared = tenant_snapshot.schema.schemas().iter().map(|schema| schema.name.clone());
        let names: BTreeSet<_> = stored.into_keys().chain(declared).collect();
        let info = |name: String| {
            let row_estimate = self.with_state(|generation| {
                let context = tenant_snapshot.build_context(generation).with_deadline(deadline);
                Ok(Collection::open(context, name.parse()?)?.rows()?.len())
            })?;
            Ok(CollectionInfo { name, row_estimate })
        };
        names.into_iter().map(info).collect()
    }

    /// The tenants that have had a row in a collection of this name.
    pub fn tenants_with(&self, collection: &str) -> Result<Vec<String>> {
        let (log, mut names) = (self.log().reader().snapshot(), Vec::new());
        let Ok(collection) = collection.parse() else { return Ok(names) };
        let Catalog { tenants, parents } = Catalog::load(&log)?;
        let has_rows = |layer: Layer<'_>, inheriting_forks: &BTreeSet<_>| -> Result<bool> {
            Ok(inheriting_forks.contains(&layer.origin.start)
                || layer.find_first_row_event(&log, &collection, layer.through)?.is_some())
        };
        // A parent precedes its forks.
        let mut inheriting_forks = BTreeSet::new();
        for (start, parent) in &parents {
            if has_rows(Layer { origin: &parent.origin, through: start.0 }, &inheriting_forks)? {
                inheriting_forks.insert(*start);
            }
        }
        for TenantSummary { origin, .. } in &tenants {
            if has_rows(Layer { origin, through: log.head().count }, &inheriting_forks)? {
                names.push(origin.name.to_string());
            }
        }
        Ok(names)
    }

    /// A tenant's snapshots, oldest first.
    pub fn snapshots(&self, tenant: &str) -> Result<Vec<SnapshotInfo>> {
        let now = self.load_current_tenant(tenant)?;
        let collections = rows::collections(&now.log, &now.tenant, now.through.0)?;
        let snapshots = now.tenant.snapshots(&now.log)?.into_iter().map(|snapshot| SnapshotInfo {
            pages: collections.values().filter(|&&first| first <= snapshot.position.0).count(),
            created_at: snapshot.created_at.millis().div_euclid(1000),
            lsn: snapshot.position.0,
            name: snapshot.name,
        });
        Ok(snapshots.collect())
    }
}
