//! SQLite, holding the generator's collections.

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value, json};

pub struct Oracle(Connection);

impl Oracle {
    pub fn new(collections: &[&str]) -> Self {
        let oracle = Self(Connection::open_in_memory().unwrap());
        for name in collections {
            oracle.change(&format!("create table {name} (id text primary key, doc text)"));
        }
        oracle
    }

    /// `None` deletes the row.
    pub fn put(&self, collection: &str, id: &str, payload: Option<&Value>) {
        match payload {
            Some(payload) => self.0.execute(
                &format!("replace into {collection} values (?, ?)"),
                [id, &payload.to_string()],
            ),
            None => self.0.execute(&format!("delete from {collection} where id = ?"), [id]),
        }
        .unwrap();
    }

    pub fn change(&self, sql: &str) {
        self.0.execute_batch(sql).unwrap_or_else(|error| panic!("{error}\n{sql}"));
    }

    pub fn read(&self, sql: &str) -> Vec<Value> {
        let mut statement = self.0.prepare(sql).unwrap_or_else(|error| panic!("{error}\n{sql}"));
        let names: Vec<_> = statement.column_names().map(String::from).collect();
        let rows = statement.query_map([], |row| {
            let cell = |name: &String| match row.get_ref_unwrap(name.as_str()) {
                ValueRef::Integer(number) => json!(number as f64),
                ValueRef::Real(number) => json!(number),
                ValueRef::Text(text) => json!(str::from_utf8(text).unwrap()),
                _ => Value::Null,
            };
            Ok(Value::Object(names.iter().map(|name| (name.clone(), cell(name))).collect()))
        });
        rows.unwrap().map(Result::unwrap).collect()
    }
}

/// A row of an answer as [`Oracle::read`] would give it: SQLite has no Bool.
pub fn comparable(row: &str) -> Value {
    let mut row: Map<String, Value> = serde_json::from_str(row).unwrap();
    for value in row.values_mut() {
        if let Some(number) = value.as_f64().or(value.as_bool().map(f64::from)) {
            *value = json!(number);
        }
    }
    Value::Object(row)
}
