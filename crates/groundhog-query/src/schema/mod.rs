//! The declared shapes of collections.

mod field;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use field::{Field, Type};
use groundhog_canon::Digest;

use crate::error::{Result, Span};
use crate::suggest::{quoted, suggest_choices};
use crate::syntax::ast::Statement;
use crate::{Error, syntax};

/// The declared fields of one collection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema {
    /// The collection.
    pub name: String,
    /// Its fields, as declared.
    pub fields: Vec<Field>,
}

impl Schema {
    /// The field of this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name() == name)
    }

    /// The fields that need an index. `id` never does.
    pub fn indexed(&self) -> impl Iterator<Item = &Field> {
        self.stored().filter(|field| field.indexed)
    }

    /// Whether a row with this canonical payload fits. Members that are not declared do not count.
    pub fn conforms(&self, payload: &[u8]) -> bool {
        self.find_violation(payload).is_none()
    }

    pub(crate) fn find_violation(&self, payload: &[u8]) -> Option<String> {
        self.stored().find_map(|field| field.find_violation(field.read(payload)))
    }

    /// The fields that payloads hold.
    pub(crate) fn stored(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.name() != "id")
    }

    pub(crate) fn declared(&self, name: &str) -> Result<&Field> {
        self.field(name).ok_or_else(|| {
            let names: Vec<_> = self.fields.iter().map(Field::name).collect();
            let (schema, hint) =
                (quoted(&self.name), suggest_choices(name, &names, "its fields are"));
            Error::invalid(format!("the schema {schema} has no field {}; {hint}", quoted(name)))
        })
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "schema {} {{", Identifier(&self.name))?;
        self.fields.iter().try_for_each(|field| writeln!(f, "  {field},"))?;
        writeln!(f, "}}")
    }
}

/// A set of schemas. It prints as a schema file, in one fixed layout.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Schemas(BTreeMap<String, Arc<Schema>>);

impl Schemas {
    /// Reads a schema file, which holds `schema` declarations and nothing else.
    pub fn parse(text: &str) -> Result<Self, Error> {
        syntax::parse(text).and_then(Self::from_statements).map_err(|error| error.located(text))
    }

    /// Reads a schema file that is stored in a log, in which an inexact default is rounded.
    pub fn parse_logged(text: &str) -> Result<Self, Error> {
        let schemas = syntax::parse_logged(text).and_then(Self::from_statements);
        schemas.map_err(|error| error.located(text))
    }

    fn from_statements(statements: Vec<(Statement, Span)>) -> Result<Self> {
        let mut schemas = Self::default();
        for (statement, span) in statements {
            let Statement::Schema(schema) = statement else {
                return Err(Error::syntax(span, "a schema file holds only `schema` declarations"));
            };
            schemas.add(schema).map_err(|error| error.at(span))?;
        }
        Ok(schemas)
    }

    /// Adds a schema, unless the collection has a different one already.
    pub fn add(&mut self, schema: Schema) -> Result<(), Error> {
        if self.get(&schema.name).is_some_and(|known| *known != schema) {
            let name = quoted(&schema.name);
            return Err(Error::invalid(format!("the schema {name} is declared twice; keep one")));
        }
        self.0.insert(schema.name.clone(), Arc::new(schema));
        Ok(())
    }

    /// The schema of a collection, if it is declared.
    pub fn get(&self, collection: &str) -> Option<&Schema> {
        self.0.get(collection).map(Arc::as_ref)
    }

    /// Every schema, by name.
    pub fn iter(&self) -> impl Iterator<Item = &Schema> {
        self.0.values().map(Arc::as_ref)
    }

    /// The SHA-256 of the schemas as they print, which layout, comments and the order of the
    /// declarations do not change. The order of fields does, as it is the order of columns.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(self.to_string().as_bytes())
    }
}

impl fmt::Display for Schemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|schema| schema.fmt(f))
    }
}

/// A name as it is written in a query.
pub(crate) struct Identifier<'a>(pub(crate) &'a str);

impl fmt::Display for Identifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0.starts_with(|first: char| !first.is_ascii_digit())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if plain { f.write_str(self.0) } else { write!(f, "`{}`", self.0.replace('`', "``")) }
    }
}
