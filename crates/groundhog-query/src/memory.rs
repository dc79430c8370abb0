//! The plainest possible tenant, for examples and tests.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use groundhog_canon::{CanonicalJson, time_text};

use crate::{
    Access, Envelope, Error, EventField, EventFilter, Request, Row, Scan, Schemas, Target, Tenant,
    Visit, Write,
};

/// A tenant held in memory. It gives exactly the rows that a request asks for, and no more, but
/// finds them by looking at every row.
///
/// Its events have no hashes or batches. The first is observed at the start of 2026, and each
/// next one a second later.
#[derive(Debug)]
pub struct MemoryTenant {
    /// The schemas whose `indexed` fields it serves.
    pub indexed: Schemas,
    /// How many rows go in a partition.
    pub partition_rows: usize,
    events: Vec<Event>,
    /// For each collection and id, the event that holds the row.
    rows: BTreeMap<String, BTreeMap<String, usize>>,
    ids_made: AtomicU64,
}

#[derive(Debug)]
struct Event {
    lsn: u64,
    stream: String,
    id: String,
    kind: String,
    payload: CanonicalJson,
}

impl Default for MemoryTenant {
    fn default() -> Self {
        Self {
            indexed: Schemas::default(),
            partition_rows: 8192,
            events: Vec::new(),
            rows: BTreeMap::new(),
            ids_made: AtomicU64::new(0),
        }
    }
}

impl MemoryTenant {
    /// Adds an event. The kinds `upserted` and `deleted` change the row with this id.
    pub fn append(&mut self, stream: &str, id: &str, kind: &str, payload: CanonicalJson) {
        match kind {
            "upserted" => {
                _ = self.rows.entry(stream.into()).or_default().insert(id.into(), self.events.len())
            }
            "deleted" => _ = self.rows.entry(stream.into()).or_default().remove(id),
            _ => {}
        }
        let lsn = self.events.len() as u64 + 1;
        self.events.push(Event {
            lsn,
            stream: stream.into(),
            id: id.into(),
            kind: kind.into(),
            payload,
        });
    }

    /// Applies the writes of a query.
    pub fn commit(&mut self, writes: Vec<Write>) {
        for Write { collection, id, payload, .. } in writes {
            let kind = if payload.is_some() { "upserted" } else { "deleted" };
            self.append(&collection, &id, kind, payload.unwrap_or_default());
        }
    }

    fn events(&self, filter: &EventFilter) -> Vec<&Event> {
        let is = |expected: &Option<String>, actual: &str| {
            expected.as_ref().is_none_or(|expected| expected == actual)
        };
        let passes = |event: &&Event| {
            is(&filter.stream, &event.stream)
                && is(&filter.record_key, &event.id)
                && is(&filter.kind, &event.kind)
                && filter.lsn.contains(&event.lsn)
        };
        self.events.iter().filter(passes).collect()
    }

    fn rows(&self, collection: &str, access: &Access) -> Vec<&Event> {
        let Some(rows) = self.rows.get(collection) else { return Vec::new() };
        let event = |index: &usize| &self.events[*index];
        let all = rows.values().map(event);
        match access {
            Access::All => all.collect(),
            Access::Ids(ids) => ids.iter().filter_map(|id| rows.get(id)).map(event).collect(),
            Access::IdRange(range) => {
                all.filter(|row| range.contains(&row.id.clone().into_bytes())).collect()
            }
            Access::Index { field, ranges } => {
                let field = self.indexed.get(collection).and_then(|schema| schema.field(field));
                let in_range = |row: &&Event| {
                    let mut key = Vec::new();
                    field
                        .iter()
                        .for_each(|field| field.index_key(row.payload.as_bytes(), &mut key));
                    key.extend_from_slice(row.id.as_bytes());
                    ranges.iter().any(|range| range.contains(&key))
                };
                all.filter(in_range).collect()
            }
        }
    }
}

impl Tenant for MemoryTenant {
    fn name(&self) -> &str {
        "default"
    }

    fn has_collection(&self, collection: &str) -> Result<bool, Error> {
        Ok(self.rows.contains_key(collection))
    }

    fn collections(&self) -> Result<Vec<String>, Error> {
        Ok(self.rows.keys().cloned().collect())
    }

    fn has_index(&self, collection: &str, field: &str) -> bool {
        self.indexed
            .get(collection)
            .is_some_and(|schema| schema.indexed().any(|known| known.name() == field))
    }

    fn scan<'a>(&'a self, request: &Request<'a>) -> Result<Box<dyn Scan + 'a>, Error> {
        let mut events = match request.target {
            Target::Collection { name, access } => self.rows(name, access),
            Target::Log(filter) => self.events(filter),
        };
        match request.first {
            Some(first) if first.descending => events.reverse(),
            Some(_) => {}
            None => events.sort_by_key(|event| event.lsn),
        }
        let (request, partition_rows) = (request.clone(), self.partition_rows.max(1));
        Ok(Box::new(Listed { events, partition_rows, request }))
    }

    fn new_id(&self) -> String {
        let number = self.ids_made.fetch_add(1, Ordering::Relaxed) + 1;
        format!("019b76da-a800-7000-8000-{number:012x}")
    }

    fn admit(&self, _: &str, id: &str) -> Result<(), String> {
        if id.is_empty() { Err("an id cannot be empty".into()) } else { Ok(()) }
    }
}

struct Listed<'a> {
    events: Vec<&'a Event>,
    partition_rows: usize,
    request: Request<'a>,
}

impl Scan for Listed<'_> {
    fn partitions(&self) -> usize {
        self.events.len().div_ceil(self.partition_rows)
    }

    fn is_ordered(&self) -> bool {
        self.request.first.is_some()
    }

    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<(), Error> {
        let mut events =
            self.events[partition * self.partition_rows..].iter().take(self.partition_rows);
        _ = events.try_for_each(|event| {
            visit(&Row {
                id: &event.id,
                payload: if self.request.needs_payload { event.payload.as_bytes() } else { &[] },
                lsn: event.lsn,
                event: *event,
            })
        });
        Ok(())
    }
}

impl Envelope for Event {
    fn write(&self, field: EventField, out: &mut Vec<u8>) {
        const START_OF_2026_MILLIS: i64 = 1_767_225_600_000;
        match field {
            EventField::EventId => {
                out.extend(format!("019b76da-a800-7000-9000-{:012x}", self.lsn).bytes());
            }
            EventField::Source => out.extend(b"default"),
            EventField::Stream => out.extend(self.stream.bytes()),
            EventField::Kind => out.extend(self.kind.bytes()),
            EventField::ObservedAt => {
                let time = time_text(START_OF_2026_MILLIS + (self.lsn as i64 - 1) * 1000);
                out.extend(time.iter().flatten());
            }
            _ => {}
        }
    }
}
