//! Selecting events by their fields.

use smallvec::SmallVec;

use crate::index::{Field, Term};
use crate::{Event, Kind, RecordKey, SourceName, StreamName};

/// Exact matches that must all hold. Every combination is served by an index.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    /// The source, or any.
    pub source: Option<SourceName>,
    /// The stream, or any.
    pub stream: Option<StreamName>,
    /// The record key, or any.
    pub record_key: Option<RecordKey>,
    /// The kind, or any.
    pub kind: Option<Kind>,
}

impl Filter {
    /// Whether `event` matches.
    #[inline]
    pub fn matches(&self, event: &Event<'_>) -> bool {
        self.source.as_deref().is_none_or(|source| source == event.source)
            && self.stream.as_deref().is_none_or(|stream| stream == event.stream)
            && self.record_key.as_deref().is_none_or(|key| key == event.record_key)
            && self.kind.as_deref().is_none_or(|kind| kind == event.kind)
    }

    /// The terms that a matching event has, the likely rarest first.
    pub(super) fn terms(&self, seed: u64) -> SmallVec<Term, 3> {
        let hashed = |field: Field, text: Option<&str>| Some(Term::hashed(field.hash(seed, text?)));
        let stream = match (self.source.as_deref(), self.stream.as_deref()) {
            (Some(source), Some(stream)) => Some(Term::stream(source, stream)),
            (source, None) => hashed(Field::Source, source),
            (None, stream) => hashed(Field::StreamName, stream),
        };
        let key = hashed(Field::Key, self.record_key.as_deref());
        [key, stream, hashed(Field::Kind, self.kind.as_deref())].into_iter().flatten().collect()
    }
}
