//! A script's own schemas, laid over the deployed ones.

use std::borrow::Cow;

use crate::query::{self, Field, Schemas, Write};
use crate::{Error, Result};

/// The schemas that apply to one query.
#[derive(Clone, Copy)]
pub(crate) struct Overlay<'a> {
    pub deployed: &'a Schemas,
    /// Empty outside a script.
    pub own: &'a Schemas,
}

impl<'a> Overlay<'a> {
    /// What the query runs with: for each collection its own schema, or else the deployed one.
    pub(crate) fn merged(self) -> Result<Cow<'a, Schemas>> {
        if self.own.iter().next().is_none() {
            return Ok(Cow::Borrowed(self.deployed));
        }
        let mut merged = Cow::Borrowed(self.own);
        for schema in self.deployed.iter().filter(|schema| self.own.get(&schema.name).is_none()) {
            merged.to_mut().add(schema.clone())?;
        }
        Ok(merged)
    }

    /// The field, if it has an index that the query can use. Only deployed schemas have indexes,
    /// and their keys follow the deployed type and default.
    pub(crate) fn find_indexed_field(self, collection: &str, name: &str) -> Option<&'a Field> {
        let field = self.deployed.get(collection)?.indexed().find(|field| field.name() == name)?;
        match self.own.get(collection) {
            Some(own) => {
                let own = own.field(name)?;
                (own.ty == field.ty && own.default == field.default).then_some(field)
            }
            None => Some(field),
        }
    }

    /// Rejects a row that only the script's schema allows, which would bypass the deployed schema.
    pub(crate) fn validate_write(
        self,
        Write { collection, id, payload, .. }: &Write,
    ) -> Result<()> {
        match (self.own.get(collection), self.deployed.get(collection), payload) {
            (Some(own), Some(deployed), Some(payload))
                if own != deployed && !deployed.conforms(payload.as_str().as_bytes()) =>
            {
                Err(Error::Query(query::Error::type_mismatch(format!(
                    "the row {id:?} fits the script's schema for {collection:?} but not the \
                     deployed one; a write has to fit both"
                ))))
            }
            _ => Ok(()),
        }
    }
}
