//! A checked pipeline, in the form in which it runs.
//!
//! A pipeline is cut into fragments. In each, rows pass one at a time, in any order and on any
//! thread, through the steps and into a sink, whose table feeds the next fragment. Order is never
//! a property of that stream: it is a list of slots, by which a sink sorts when it has to.

mod access;
mod aggregate;
mod binder;
mod comparison;
mod expression;
mod id_check;
mod join;
mod liveness;
mod operator;
mod output;
mod pushdown;
mod scope;
mod stage;
mod tracking;

pub(crate) use access::narrow;
pub(crate) use operator::kind_names;
pub(crate) use scope::is_built_in;
pub(crate) use stage::bind;

use crate::error::Span;
use crate::eval::{Expr, Slot};
use crate::value::{Kinds, Value};
use crate::{EventField, LimitHint, Schema, Target, Type};

/// Up to this many rows, it pays to look each one up, and to put off reading its fields.
const FEW_ROWS: usize = 1000;

pub(crate) struct Plan<'p> {
    /// The pipeline's own source, then those of its joins.
    pub(crate) sources: Vec<Source<'p>>,
    pub(crate) fragments: Vec<Fragment<'p>>,
    pub(crate) output: Output<'p>,
    pub(crate) slots: usize,
    pub(crate) watches: usize,
    pub(crate) deferred_warnings: Vec<DeferredWarning<'p>>,
    /// Whether it belongs to a query that can write, and so has a read set.
    pub(crate) tracks_reads: bool,
}

/// A collection or `log()`, and the slots that its rows fill.
pub(crate) struct Source<'p> {
    pub(crate) collection: Option<&'p str>,
    pub(crate) schema: Option<&'p Schema>,
    pub(crate) span: Span,
    pub(crate) id: Slot,
    pub(crate) lsn: Slot,
    pub(crate) payload: Slot,
    pub(crate) needs_payload: bool,
    pub(crate) event: Vec<(EventField, Slot)>,
    pub(crate) members: Vec<(&'p str, Slot)>,
    pub(crate) target: Target,
    pub(crate) first: Option<LimitHint>,
    /// Set if the query names the source's `id`.
    pub(crate) id_check: Option<IdCheck>,
}

/// The check for a payload whose own `id` differs from the record key.
#[derive(Clone, Copy)]
pub(crate) struct IdCheck {
    payload_id: Slot,
    result: Slot,
    /// It sees Bool for such a row, and null for any other.
    pub(crate) watch: u32,
    pub(crate) span: Span,
}

impl Source<'_> {
    /// The slots that a scan fills, before any step has run.
    pub(crate) fn scanned_slots(&self) -> impl Iterator<Item = Slot> {
        self.event.iter().map(|(_, slot)| *slot).chain([self.id, self.lsn, self.payload])
    }
}

pub(crate) struct Fragment<'p> {
    pub(crate) steps: Vec<Step<'p>>,
    pub(crate) sink: Sink<'p>,
    /// The slots that each row of the sink's table fills, in order.
    pub(crate) outputs: Vec<Slot>,
}

pub(crate) enum Step<'p> {
    /// Reads fields of a payload, all in one pass.
    Load {
        payload: Slot,
        projection: Vec<ProjectedField<'p>>,
    },
    Filter(Expr<'p>),
    Set(Slot, Expr<'p>),
    Unnest {
        array: Expr<'p>,
        element: Slot,
        index: Slot,
    },
    Join(Box<Join<'p>>),
    /// Adds the current row of this source to the read set.
    TrackRead(usize),
}

pub(crate) struct ProjectedField<'p> {
    pub(crate) escaped_name: &'p [u8],
    pub(crate) slot: Slot,
    pub(crate) default: Value<'p>,
}

pub(crate) struct Join<'p> {
    pub(crate) source: usize,
    pub(crate) keeps_unmatched: bool,
    /// The key of the row that arrives.
    pub(crate) outer: Expr<'p>,
    /// Makes a table of the joined collection, with the other side of the `==` as its key.
    pub(crate) build: Fragment<'p>,
    /// The slot of that key.
    pub(crate) key: Slot,
    /// The field that this other side is, if it is no more than that.
    pub(crate) field: Option<&'p str>,
    pub(crate) mismatch_watch: u32,
    /// Whether to look up each arriving row by that field, and not read the whole collection.
    pub(crate) looks_up: bool,
}

/// The slots that order rows, and whether each descends.
pub(crate) type Order = Vec<(Slot, bool)>;

pub(crate) enum Sink<'p> {
    Collect {
        order: Order,
        row_limit: RowLimit<'p>,
    },
    /// Its outputs are the keys, then the aggregates.
    Group {
        keys: Vec<Expr<'p>>,
        aggregates: Vec<(Aggregate, Expr<'p>)>,
    },
    /// Keeps the first, in `order`, of the equal rows.
    Distinct {
        row: Expr<'p>,
        order: Order,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum RowLimit<'p> {
    All,
    Page {
        skip: usize,
        take: Option<usize>,
    },
    /// With the `expect` stage and its error code.
    Exactly(usize, Span, Option<&'p str>),
    /// All, sorted, within the limits of an answer.
    Answer,
    /// All, sorted, within the limits of a write.
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Count,
    CountIf,
    Sum,
    Avg,
    Min,
    Max,
    CountDistinct,
}

/// What becomes of the rows of the last table.
pub(crate) enum Output<'p> {
    Select {
        row: Slot,
        columns: Vec<(&'p str, Option<Type>)>,
    },
    /// Such a plan has no fragments.
    Insert(Vec<NewRow<'p>>, Span),
    Update {
        changes: Slot,
        occurred_at: Slot,
        /// The paths that it sets, as [`Path::steps`].
        paths: Vec<Vec<Option<&'p [u8]>>>,
        span: Span,
    },
    Delete,
}

pub(crate) struct NewRow<'p> {
    /// `None` if one is to be made.
    pub(crate) id: Option<&'p [u8]>,
    pub(crate) payload: &'p [u8],
}

/// A warning that is decided after execution, from the observed types.
pub(crate) enum DeferredWarning<'p> {
    /// No row may have this path.
    Path { watch: u32, path: Path<'p>, span: Span },
    /// The two sides may never be of one kind, nor the left of the kinds `unless`. Or they may
    /// be a number and Text in some row, which is noted under `watch`.
    DifferentKinds { sides: [ObservedTypes; 2], unless: Kinds, spans: [Span; 2], watch: u32 },
    /// The argument of `min` or `max` may be a number in some groups and Text in others.
    MixedGroups { observed: ObservedTypes, span: Span },
    /// The value may never be of the kinds that `user` needs.
    UnusableKind { observed: ObservedTypes, needed: Kinds, user: &'static str, span: Span },
}

#[derive(Clone, Copy)]
pub(crate) enum ObservedTypes {
    Fixed(Kinds),
    Watched(u32),
}

/// Where in a source's payloads a value comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Path<'p> {
    pub(crate) source: usize,
    /// Escaped member names; `None` stands for any element of an array.
    pub(crate) steps: Vec<Option<&'p [u8]>>,
    /// Whether it was written with `_payload`, which asserts that it is no misspelling.
    pub(crate) is_explicit: bool,
}
