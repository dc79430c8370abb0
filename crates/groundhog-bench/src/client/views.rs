//! Groundhog's routes that take and give JSON, for requests that are not made by the thousand.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Clients, Request};

#[derive(Deserialize)]
struct QueryResult {
    columns: Vec<Column>,
    rows: Vec<Map<String, Value>>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Column {
    name: String,
}

impl Clients<'_> {
    /// Sends a request on the first connection, and returns the reply's body.
    pub(crate) fn text(&mut self, request: Request) -> Result<&str> {
        self.call(request)?;
        let connection = &self.connections[0];
        Ok(str::from_utf8(connection.protocol.body(connection.socket.received()))?)
    }

    pub(crate) fn json(&mut self, request: Request) -> Result<Value> {
        Ok(serde_json::from_str(self.text(request)?)?)
    }

    pub(crate) fn post(&mut self, path: &str, body: &Value) -> Result<Value> {
        self.json(Request::Post { path, body: &body.to_string() })
    }

    /// The number that follows `label` in the response to a method and path.
    pub(crate) fn number_after(&mut self, request: &str, label: &str) -> Result<u64> {
        let response = self.text(Request::Native(request, None))?;
        let (_, rest) =
            response.split_once(label).with_context(|| format!("{request} has no {label}"))?;
        Ok(rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default().parse()?)
    }

    /// The rows of a query, with their values in the order of its columns. A warning is an error.
    pub(crate) fn query(&mut self, tenant: &str, query: &str) -> Result<Vec<Vec<Value>>> {
        let response = self.post(&format!("/api/v1/t/{tenant}/query"), &json!({"query": query}))?;
        let QueryResult { columns, rows, warnings } = serde_json::from_value(response)?;
        ensure!(warnings.is_empty(), "Groundhog warned of {warnings:?}");
        let values = |mut row: Map<_, _>| {
            let values = columns.iter().map(|column| row.remove(&column.name));
            values.collect::<Option<_>>().context("a row lacks a column")
        };
        rows.into_iter().map(values).collect()
    }
}
