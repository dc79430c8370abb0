//! Closing a source permanently, by one event of the source `system`.

use std::collections::HashSet;

use crate::lookups::{Lookups, build_source_filter};
use crate::simple::EXTERNAL_SOURCE;
use crate::store::reserved::{BATCH_ID_PREFIX, LIFECYCLE_STREAM, SYSTEM_SOURCE, closing};
use crate::store::{
    self, Batch, CanonicalJson, Event, EventId, Events, NewEvent, Position, Scan, Snapshot,
    SourceName, Staging, ValidationError,
};
use crate::{Error, Log, Pending, find_first_event};

const KIND: &str = "source_retired";

/// The result to a retirement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Retirement {
    /// Whether the source was retired before, so that nothing was written.
    pub already_retired: bool,
    /// The source.
    pub source: SourceName,
    /// Its last event.
    pub final_frontier: EventId,
    /// The event that retired it.
    pub retirement_event_id: EventId,
}

fn check(source: &SourceName) -> Result<(), Error> {
    match &**source {
        SYSTEM_SOURCE | EXTERNAL_SOURCE => Err(Error::CannotRetire { source_name: source.clone() }),
        _ => Ok(()),
    }
}

pub(crate) fn submit(source: SourceName, log: &Log) -> Result<Pending<Retirement>, Error> {
    check(&source)?;
    let mut lookups = Lookups::new([build_source_filter(&source), closing(&source)], Position(0));
    let mut staging = lookups.begin_staging(log)?;
    Ok(Pending::new(decide(source, &lookups, &mut staging), staging.finish()))
}

fn decide(
    source: SourceName,
    lookups: &Lookups,
    staging: &mut Staging<'_>,
) -> Result<Retirement, Error> {
    let mut results = lookups.iter_results();
    let (last_event_id, closed_by) = (results.next().flatten(), results.next().flatten());
    let final_frontier =
        last_event_id.ok_or_else(|| Error::SourceNotFound { source_name: source.clone() })?;
    let retirement_event_id = match closed_by {
        Some(id) => id,
        None => staging.push([batch(&source, final_frontier)?])?.first_event_id,
    };
    Ok(Retirement {
        already_retired: closed_by.is_some(),
        source,
        final_frontier,
        retirement_event_id,
    })
}

/// A source that rejects writes, and the event that retired it.
pub(crate) struct RetiredSource {
    pub source: SourceName,
    pub retirement_event_id: EventId,
}

impl RetiredSource {
    /// Searches `log` for the retirement of `source` between `after` and `through`.
    fn find(
        source: &SourceName,
        log: &Snapshot,
        after: Position,
        through: Position,
    ) -> Result<Option<Self>, Error> {
        let scan =
            Scan { filter: closing(source), after, through: Some(through), ..Scan::default() };
        let build = |event: &Event<'_>| Self {
            source: source.clone(),
            retirement_event_id: event.event_id,
        };
        Ok(find_first_event(log, scan, build)?)
    }

    /// Releases the writer's lock and then builds the error, which may read files.
    pub(crate) fn reject_write<T>(self, staging: Staging<'_>) -> Pending<T> {
        let (log, commit) = (staging.snapshot(), staging.finish());
        Pending::new(Err(self.build_error(&log)), commit)
    }

    fn build_error(self, log: &Snapshot) -> Error {
        let Self { source: source_name, retirement_event_id } = self;
        match find_last_event_id(&source_name, log) {
            Ok(final_frontier) => {
                Error::SourceRetired { source_name, final_frontier, retirement_event_id }
            }
            Err(error) => error,
        }
    }
}

/// Acquires the writer's lock, and returns one of `sources` that is retired under it, if any. Files
/// are read only outside the lock, and only if a source is not cached as open.
pub(crate) fn begin_staging<'a, 's>(
    log: &'a Log,
    sources: impl Iterator<Item = &'s SourceName> + Clone,
) -> Result<(Staging<'a>, Option<RetiredSource>), Error> {
    let mut searched_through = Position(0);
    loop {
        let mut staging = log.begin_staging()?;
        if sources.clone().all(|source| staging.is_cached_as_open(source)) {
            return Ok((staging, None));
        }
        if staging.snapshot().is_in_memory_after(searched_through) {
            for source in sources {
                if !staging.is_cached_as_open(source)
                    && let Some(retirement_event_id) =
                        staging.find_closing_event(source, searched_through)?
                {
                    let retired = RetiredSource { source: source.clone(), retirement_event_id };
                    return Ok((staging, Some(retired)));
                }
            }
            return Ok((staging, None));
        }
        drop(staging);

        let (durable, mut seen) = (log.reader().snapshot(), HashSet::new());
        let head = durable.head().position();
        for source in sources.clone().filter(|source| seen.insert(*source)) {
            if let Some(retired) = RetiredSource::find(source, &durable, searched_through, head)? {
                return Ok((log.begin_staging()?, Some(retired)));
            }
        }
        searched_through = head;
    }
}

pub(crate) fn require_open_at(
    source: &SourceName,
    log: &Snapshot,
    through: Position,
) -> Result<(), Error> {
    let retired = RetiredSource::find(source, log, Position(0), through)?;
    retired.map_or(Ok(()), |retired| Err(retired.build_error(log)))
}

/// Nothing follows a retirement, so for a retired source this is its final frontier.
fn find_last_event_id(source: &SourceName, log: &Snapshot) -> Result<EventId, Error> {
    let last = log.latest(&build_source_filter(source))?;
    last.ok_or_else(|| Error::SourceNotFound { source_name: source.clone() })
}

fn batch(source: &SourceName, final_frontier: EventId) -> Result<Batch, ValidationError> {
    let payload = format!(r#"{{"final_frontier":"{final_frontier}","source":"{source}","v":1}}"#);
    let payload: CanonicalJson = payload.parse().expect("neither a name nor an ID needs escaping");
    let mut events = Events::new();
    events.push(NewEvent::new(LIFECYCLE_STREAM, source, KIND, &payload))?;
    let batch_id = format!("{BATCH_ID_PREFIX}retire/{source}/{final_frontier}");
    Batch::new(SYSTEM_SOURCE.parse()?, batch_id.parse()?, events)
}

/// Checks that a stored event of the source `system` is the retirement that [`decide`] would write.
/// Returns the violation, if any.
pub(crate) fn verify_event(
    event: &Event<'_>,
    log: &Snapshot,
) -> Result<Option<String>, store::Error> {
    let Some(source) = event.record_key.parse().ok().filter(|source| check(source).is_ok()) else {
        return Ok(Some("does not name a source that can be retired".into()));
    };
    let final_frontier = match find_last_event_id(&source, log) {
        Ok(last) if last < event.event_id => last,
        Ok(last) => return Ok(Some(format!("retires {source}, which has the later event {last}"))),
        Err(error) => return error.into_violation(),
    };
    let expected = batch(&source, final_frontier)?;
    let is_expected =
        expected.digest() == event.batch.digest && **expected.batch_id() == *event.batch_id;
    Ok((!is_expected).then(|| format!("is not the retirement of {source} at {final_frontier}")))
}
