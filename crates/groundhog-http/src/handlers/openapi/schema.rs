//! Builders for JSON Schemas, and the registry of named ones.

use serde_json::{Map, Value, json};

use crate::schema::Schema;

/// Collects the schemas that a document refers to by name.
pub(super) struct Schemas {
    pub named: Map<String, Value>,
    pub max_limit: usize,
}

impl Schemas {
    pub(super) fn new(max_limit: usize) -> Self {
        Self { named: Map::new(), max_limit }
    }

    /// The schema if it is a plain one, and otherwise a reference to it.
    pub(super) fn of(&mut self, schema: Schema) -> Value {
        let definition = self.define(schema);
        if definition.get("properties").or(definition.get("oneOf")).is_none() {
            return definition;
        }
        let name = match schema {
            Schema::View(view) => format!("{view:?}"),
            _ => format!("{schema:?}"),
        };
        let reference = json!({"$ref": format!("#/components/schemas/{name}")});
        self.named.insert(name, definition);
        reference
    }

    pub(super) fn or_null(&mut self, schema: Schema) -> Value {
        json!({"anyOf": [self.of(schema), {"type": "null"}]})
    }
}

pub(super) fn array(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

/// An object with just these members. A name that ends in `?` is optional.
pub(super) fn closed(members: Value) -> Value {
    let members = members.as_object().into_iter().flatten();
    let required: Vec<_> =
        members.clone().map(|(name, _)| name).filter(|name| !name.ends_with('?')).collect();
    let properties: Map<_, _> =
        members.map(|(name, schema)| (name.trim_end_matches('?').into(), schema.clone())).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
