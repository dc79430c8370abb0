//! Resolving and caching a tenant, a position and a schema from a tenant's name and a pin.

use std::collections::HashMap;
use std::sync::Arc;

use groundhog_domain::store::{Position, Snapshot};
use groundhog_domain::{self as domain, CatalogOp, Tenant};

use crate::rows::{MAX_NONBLOCKING_EVENTS, ReadContext};
use crate::state::Generation;
use crate::{AsOf, Error, Result, SchemaFile, Views};

const MAX_CACHED_TENANTS: usize = 4096;

/// Recently requested tenants, each with a position at which the cached state was current.
pub(crate) type TenantCache = HashMap<String, (Position, Arc<Tenant>, Arc<SchemaFile>)>;

/// One tenant at one position.
pub(crate) struct TenantSnapshot {
    pub log: Snapshot,
    pub tenant: Arc<Tenant>,
    pub schema: Arc<SchemaFile>,
    pub through: Position,
}

impl TenantSnapshot {
    pub(crate) fn build_context<'a>(&'a self, generation: &'a Generation) -> ReadContext<'a> {
        let Self { log, tenant, through, .. } = self;
        ReadContext {
            log,
            generation,
            tenant,
            through: through.0,
            nonblocking: false,
            deadline: None,
        }
    }
}

impl Views {
    /// The tenant as it is now, suspended or not.
    pub(crate) fn load_current_tenant(&self, name: &str) -> Result<TenantSnapshot> {
        if let Some(tenant_snapshot) = self.get_cached_tenant(name, u64::MAX)? {
            return Ok(tenant_snapshot);
        }
        let log = self.log().reader().snapshot();
        let tenant_snapshot = self.load_tenant_snapshot(name, log.head().position(), log)?;
        let mut cached = self.0.tenants.lock();
        if cached.len() == MAX_CACHED_TENANTS {
            cached.clear();
        }
        cached.insert(
            name.into(),
            (
                tenant_snapshot.through,
                tenant_snapshot.tenant.clone(),
                tenant_snapshot.schema.clone(),
            ),
        );
        Ok(tenant_snapshot)
    }

    /// The tenant as a data route sees it: not suspended, migrated, and at the pin.
    pub(crate) fn resolve_tenant(&self, name: &str, pin: Option<&AsOf>) -> Result<TenantSnapshot> {
        self.resolve_tenant_with(name, pin, true)
    }

    /// Does what [`resolve_tenant`](Self::resolve_tenant) does, with the deployed schema, but logs no migration.
    pub(crate) fn resolve_tenant_without_migrating(
        &self,
        name: &str,
        pin: Option<&AsOf>,
    ) -> Result<TenantSnapshot> {
        self.resolve_tenant_with(name, pin, false)
    }

    fn resolve_tenant_with(
        &self,
        name: &str,
        pin: Option<&AsOf>,
        logs_migration: bool,
    ) -> Result<TenantSnapshot> {
        // In this order, so that a replica never reads rows by a schema older than theirs.
        let mut now = require_active(self.load_current_tenant(name)?)?;
        let deployed = self.deployed()?;
        if now.schema.fingerprint() != deployed.fingerprint() {
            let fingerprint = deployed.fingerprint().to_string();
            let op = CatalogOp::Migrate { fingerprint, schema: deployed.text().into() };
            match logs_migration.then(|| self.log().apply_catalog_op(name, op).wait()) {
                Some(Ok(_)) => now = require_active(self.load_current_tenant(name)?)?,
                // A log that rejects writes can still be read.
                None | Some(Err(domain::Error::Store(_))) => {}
                Some(Err(rejection)) => return Err(rejection.into()),
            }
            now.schema = deployed;
        }
        match pin {
            Some(pin) => self.load_tenant_snapshot(name, pin.resolve(&now)?, now.log),
            None => Ok(now),
        }
    }

    /// What [`resolve_tenant`](Self::resolve_tenant) gives with no pin, unless that would block.
    pub(crate) fn try_resolve_tenant(&self, name: &str) -> Option<TenantSnapshot> {
        let now =
            require_active(self.get_cached_tenant(name, MAX_NONBLOCKING_EVENTS).ok()??).ok()?;
        (now.schema.fingerprint() == self.try_get_deployed_fingerprint(now.through)?).then_some(now)
    }

    /// The tenant as it was last seen, if that was within `events` and it has not changed since.
    fn get_cached_tenant(&self, name: &str, events: u64) -> Result<Option<TenantSnapshot>> {
        let Some((seen, tenant, schema)) = self.0.tenants.lock().get(name).cloned() else {
            return Ok(None);
        };
        // Taken second, so that it is not older than the cached entry.
        let log = self.log().reader().snapshot();
        let through = log.head().position();
        if through > seen {
            if through.0 - seen.0 > events || tenant.changed_after(&log, seen)? {
                return Ok(None);
            }
            let mut cached = self.0.tenants.lock();
            if let Some(entry) = cached.get_mut(name).filter(|entry| Arc::ptr_eq(&entry.1, &tenant))
            {
                entry.0 = entry.0.max(through);
            }
        }
        Ok(Some(TenantSnapshot { log, tenant, schema, through }))
    }

    fn load_tenant_snapshot(
        &self,
        name: &str,
        through: Position,
        log: Snapshot,
    ) -> Result<TenantSnapshot> {
        let (tenant, deployed) = (Tenant::at(&log, name, through)?, self.deployed()?);
        let schema = match &tenant.migration {
            Some(logged) if logged.fingerprint == deployed.fingerprint().to_string() => deployed,
            Some(logged) => SchemaFile::parse_logged(logged.schema.clone())?.into(),
            None => SchemaFile::default().into(),
        };
        Ok(TenantSnapshot { log, tenant: tenant.into(), schema, through })
    }
}

pub(crate) fn require_active(tenant_snapshot: TenantSnapshot) -> Result<TenantSnapshot> {
    match tenant_snapshot.tenant.suspended {
        true => Err(Error::Suspended(tenant_snapshot.tenant.origin.name.to_string())),
        false => Ok(tenant_snapshot),
    }
}
