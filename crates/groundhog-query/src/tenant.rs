//! The interface between the language and whatever keeps the rows.

use std::ops::{ControlFlow, Range, RangeInclusive};

use crate::Error;

/// One tenant's rows and events, at one position that holds for the whole query.
pub trait Tenant: Sync {
    /// Its name, for messages.
    fn name(&self) -> &str;

    /// Whether the collection has ever had a row. Declared schemas need not be counted.
    fn has_collection(&self, collection: &str) -> Result<bool, Error>;

    /// Every collection, to suggest one after a misspelling.
    fn collections(&self) -> Result<Vec<String>, Error>;

    /// Whether [`Access::Index`] would be served from an index. Called only for `indexed` fields.
    fn has_index(&self, collection: &str, field: &str) -> bool;

    /// Prepares to read. A collection that does not exist has no rows.
    fn scan<'a>(&'a self, request: &Request<'a>) -> Result<Box<dyn Scan + 'a>, Error>;

    /// An id for a row that was inserted without one.
    fn new_id(&self) -> String;

    /// Says why a row of this collection and id could not be stored, if so.
    fn admit(&self, collection: &str, id: &str) -> Result<(), String>;
}

/// What a query reads.
#[derive(Debug, Clone)]
pub struct Request<'a> {
    /// Which rows.
    pub target: &'a Target,
    /// When false, [`Row::payload`] may be left empty.
    pub needs_payload: bool,
    /// Set when the query can stop early if the scan [is ordered](Scan::is_ordered).
    pub first: Option<LimitHint>,
}

/// The part of an ordered scan that a query keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LimitHint {
    /// Whether it needs the highest ids, or the newest events, first.
    pub descending: bool,
    /// How many rows it keeps. It reads at least that many, if there are.
    pub rows: usize,
    /// Whether it may drop rows, and so read any number more.
    pub filtered: bool,
}

/// The rows that a query needs. A scan may add others, since every filter is applied again, but
/// must give no row twice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// The current rows of a collection.
    Collection {
        /// Its name.
        name: String,
        /// Which of its rows.
        access: Access,
    },
    /// The tenant's own events, for `log()`.
    Log(EventFilter),
}

/// A way to narrow a collection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    /// Every row.
    All,
    /// The rows with these ids, which ascend and do not repeat.
    Ids(Vec<String>),
    /// The rows whose id, as bytes, is in this range, which never runs backwards.
    IdRange(Range<Vec<u8>>),
    /// The rows whose [index key](crate::Field::index_key) is in one of these ranges.
    Index {
        /// An `indexed` field.
        field: String,
        /// Ascending and disjoint. They hold just as well for keys with an id appended.
        ranges: Vec<Range<Vec<u8>>>,
    },
}

/// The conditions on `log()` that the log's own indexes can serve.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EventFilter {
    /// Only this stream. Like the next two, it is any text, and may be no valid name.
    pub stream: Option<String>,
    /// Only this record key.
    pub record_key: Option<String>,
    /// Only this kind.
    pub kind: Option<String>,
    /// Only these positions. It may be empty.
    pub lsn: RangeInclusive<u64>,
}

/// Rows, in partitions that threads read side by side.
pub trait Scan: Sync {
    /// How many partitions there are. With one, no thread is started.
    fn partitions(&self) -> usize;

    /// Whether rows come by id (for `log()`, by position) in the direction of [`Request::first`],
    /// within each partition and from one to the next. Otherwise any order will do.
    fn is_ordered(&self) -> bool {
        false
    }

    /// Passes each row of one partition to `visit`, until that breaks.
    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<(), Error>;
}

/// What [`Scan::read`] calls for each row.
pub type Visit<'v> = dyn FnMut(&Row<'_>) -> ControlFlow<()> + 'v;

/// A row, or an event of `log()`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The record key.
    pub id: &'a str,
    /// Canonical JSON. Other bytes give unspecified values, but no panic.
    pub payload: &'a [u8],
    /// The position of the event, from 1; 0 for a row that is not committed yet.
    pub lsn: u64,
    /// The rest of the event, rendered only when a query names it.
    pub event: &'a dyn Envelope,
}

/// The fields of an event that few queries read.
pub trait Envelope {
    /// Appends the field as text, with no quotes or escapes, or nothing if the event lacks it.
    /// No field that an event has is empty.
    fn write(&self, field: EventField, out: &mut Vec<u8>);
}

impl Envelope for () {
    fn write(&self, _: EventField, _: &mut Vec<u8>) {}
}

/// A field of an [`Envelope`]. Rows of collections need only the id and the two times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventField {
    /// `event_id`
    EventId,
    /// `source`
    Source,
    /// `stream`
    Stream,
    /// `kind`
    Kind,
    /// `occurred_at`
    OccurredAt,
    /// `observed_at`
    ObservedAt,
    /// `content_hash`
    ContentHash,
    /// `batch_id`
    BatchId,
    /// `event_hash`
    EventHash,
    /// `erased`: `true`, or absent.
    Erased,
}
