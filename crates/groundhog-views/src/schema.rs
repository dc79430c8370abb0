//! The deployed schema, and a tenant's status against it.

use std::ops::ControlFlow;
use std::sync::Arc;

use groundhog_domain::Migration;
use groundhog_domain::store::{Digest, Position, StreamName};
use serde::Serialize;

use crate::deadline::Deadline;
use crate::query::{Field, Options, Schema, Schemas};
use crate::rows::{Collection, detect_erased_payload};
use crate::tenant_cache::TenantSnapshot;
use crate::{Error, Result, Views};

/// The text of a schema file, and what it declares. The default declares nothing.
#[derive(Debug, Clone)]
pub struct SchemaFile {
    text: String,
    schemas: Schemas,
    fingerprint: Digest,
}

impl SchemaFile {
    /// Reads a schema file. Each name in it must be one that a collection can have.
    pub fn parse(text: impl Into<String>) -> Result<Self> {
        let text = text.into();
        Self::new(Schemas::parse(&text)?, text)
    }

    /// Reads the schema file of a logged migration.
    pub(crate) fn parse_logged(text: String) -> Result<Self> {
        Self::new(Schemas::parse_logged(&text)?, text)
    }

    fn new(schemas: Schemas, text: String) -> Result<Self> {
        for Schema { name, .. } in schemas.iter() {
            StreamName::check(name).map_err(|invalid| {
                Error::Invalid(format!("the schema {name:?} can have no rows: the {invalid}"))
            })?;
        }
        Ok(Self { text, fingerprint: schemas.fingerprint(), schemas })
    }

    /// The text as it was given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What it declares.
    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    /// The hash of what it declares, which layout and comments do not change.
    pub(crate) fn fingerprint(&self) -> Digest {
        self.fingerprint
    }
}

impl Default for SchemaFile {
    fn default() -> Self {
        let schemas = Schemas::default();
        Self { text: String::new(), fingerprint: schemas.fingerprint(), schemas }
    }
}

/// The deployed schema, and one tenant's status against it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SchemaStatus {
    /// Each declared collection.
    pub schemas: Vec<SchemaInfo>,
    /// The deployed text.
    pub eel: String,
    /// The deployed fingerprint.
    pub fingerprint: String,
    /// The fingerprint that the tenant last migrated to.
    pub tenant_fingerprint: String,
    /// Whether the two differ, so that the tenant's next read or write migrates it.
    pub pending_migration: bool,
}

/// A declared collection.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SchemaInfo {
    /// Its name.
    pub name: String,
    /// The `schema_version` that the tenant has under this schema, or will once it has migrated.
    pub version: u64,
    /// Its fields, as declared.
    pub fields: Vec<FieldInfo>,
    /// How many of the tenant's rows do not fit it.
    pub nonconforming_rows: u64,
}

/// A declared field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FieldInfo {
    /// Its name.
    pub name: String,
    /// The name of its type.
    pub r#type: &'static str,
    /// Whether it is declared `indexed`.
    pub indexed: bool,
    /// Whether it may be null.
    pub optional: bool,
}

impl Views {
    /// The schema that these views were opened with, or else the last one logged.
    pub fn deployed(&self) -> Result<Arc<SchemaFile>> {
        if let Some(deployed) = self.0.deployed.get() {
            return Ok(deployed.clone());
        }
        let (seen, logged) = &mut *self.0.logged.lock();
        let log = self.log().reader().snapshot();
        if let Some(migration) = Migration::latest(&log, *seen)? {
            *logged = SchemaFile::parse_logged(migration.schema)?.into();
        }
        *seen = log.head().position();
        // Only a replica can observe a later migration to another schema.
        if self.log().staleness().is_none() {
            self.0.deployed.get_or_init(|| logged.clone());
        }
        Ok(logged.clone())
    }

    /// The fingerprint of the schema that is deployed at `position`, if that is known without work.
    pub(crate) fn try_get_deployed_fingerprint(&self, position: Position) -> Option<Digest> {
        self.0.deployed.get().map(|deployed| deployed.fingerprint).or_else(|| {
            let (seen, logged) = &*self.0.logged.try_lock()?;
            (*seen >= position).then_some(logged.fingerprint)
        })
    }

    /// Returns a tenant's status against the deployed schema. It reads every declared row, and
    /// migrates nothing. Of `options`, the time limit and the cancellation token count.
    pub fn schema(&self, tenant: &str, options: &Options) -> Result<SchemaStatus> {
        let deadline = Deadline::start(options);
        let (now, deployed) = (self.load_current_tenant(tenant)?, self.deployed()?);
        let pending_migration = now.schema.fingerprint() != deployed.fingerprint();
        let taken = now.tenant.migration.as_ref().map_or(0, |last| last.schema_version);
        let field = |field: &Field| FieldInfo {
            name: field.name().into(),
            r#type: field.ty.name(),
            indexed: field.indexed,
            optional: field.optional,
        };
        let schemas = deployed.schemas().iter().map(|schema| {
            Ok(SchemaInfo {
                name: schema.name.clone(),
                version: taken + u64::from(pending_migration),
                fields: schema.fields.iter().map(field).collect(),
                nonconforming_rows: self.count_nonconforming_rows(&now, schema, deadline)?,
            })
        });
        Ok(SchemaStatus {
            schemas: schemas.collect::<Result<_>>()?,
            eel: deployed.text().into(),
            fingerprint: deployed.fingerprint().to_string(),
            tenant_fingerprint: now.schema.fingerprint().to_string(),
            pending_migration,
        })
    }

    fn count_nonconforming_rows(
        &self,
        now: &TenantSnapshot,
        schema: &Schema,
        deadline: Deadline<'_>,
    ) -> Result<u64> {
        self.with_state(|generation| {
            let rows = Collection::open(
                now.build_context(generation).with_deadline(deadline),
                schema.name.parse()?,
            )?
            .rows()?;
            let mut nonconforming_count = 0;
            for part in 0..rows.parts() {
                deadline.check()?;
                now.log.events(&rows.part(part), |event| {
                    nonconforming_count += u64::from(
                        !detect_erased_payload(generation, event)
                            && !schema.conforms(event.payload),
                    );
                    ControlFlow::Continue(())
                })?;
            }
            Ok(nonconforming_count)
        })
    }
}
