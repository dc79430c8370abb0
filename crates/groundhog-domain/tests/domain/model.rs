//! A plain model of the writer's decisions, which generates writes and predicts each result.

use std::collections::HashMap;
use std::fmt::Debug;

use fastrand::Rng;
use groundhog_domain::store::{Appended, EventId};
use groundhog_domain::{
    Append, Error, Log, Pending, Receipt, Retirement, SimpleReceipt, StreamPrecondition,
};

use crate::fixture::{TestEvent, batch, event, marker, parse, record_at};
use crate::simple::entries;

const SOURCES: [&str; 6] = ["a", "a.b", "b", "c", "d", "e"];
const STREAMS: [&str; 2] = ["orders", "a"];
const KEYS: [&str; 2] = ["k", "a"];

#[derive(Debug, Clone)]
pub(crate) struct Sent {
    source: &'static str,
    batch_id: String,
    events: Vec<TestEvent>,
    /// What the first event claims, if it is a marker.
    lineage: Option<(&'static str, EventId)>,
    frontier: Option<Option<EventId>>,
    records: Vec<(&'static str, &'static str, Option<EventId>)>,
}

#[derive(Debug)]
pub(crate) enum Write {
    Append(Sent),
    Retire(&'static str),
    Record([&'static str; 2]),
}

/// Waits for a result, and prints it.
pub(crate) type Answer = Box<dyn FnOnce() -> String>;

impl Write {
    pub(crate) fn send(&self, log: &Log) -> Answer {
        fn format_result<T: Debug + 'static>(pending: Pending<T>) -> Answer {
            Box::new(|| format!("{:?}", pending.wait()))
        }
        match self {
            Self::Retire(source) => format_result(log.retire(parse(source))),
            Self::Record(sources) => format_result(log.record(entries(sources))),
            Self::Append(sent) => format_result(
                log.append(Append {
                    batch: batch(sent.source, &sent.batch_id, &sent.events),
                    stream_precondition: sent.frontier.map(|expected_frontier| {
                        StreamPrecondition {
                            stream: parse(sent.events[0].stream),
                            expected_frontier,
                        }
                    }),
                    record_preconditions: sent
                        .records
                        .iter()
                        .map(|(stream, key, id)| record_at(stream, key, *id))
                        .collect(),
                }),
            ),
        }
    }
}

#[derive(Default)]
pub(crate) struct Model {
    /// Each event's source, stream and key, its ID, and its batch.
    pub events: Vec<([String; 3], EventId, Appended)>,
    batches: HashMap<(&'static str, String), (Vec<TestEvent>, Appended)>,
    /// Each retired source's final frontier and retirement event.
    retired: HashMap<&'static str, (EventId, EventId)>,
}

impl Model {
    /// The last event of a source, a stream in it, or a record in that.
    fn last(&self, path: &[&str]) -> Option<EventId> {
        self.events.iter().rfind(|event| event.0[..path.len()] == *path).map(|event| event.1)
    }

    pub(crate) fn generate_write(&self, rng: &mut Rng) -> Write {
        let [source, other] = [(); 2].map(|()| rng.choice(SOURCES).unwrap());
        match rng.u8(..14) {
            0 => return Write::Retire(source),
            1 => return Write::Record([source, other]),
            _ => {}
        }
        let guess = |rng: &mut Rng, path: &[&str]| match rng.u8(..6) {
            0 => None,
            1 => rng.choice(&self.events).map(|event| event.1),
            _ => self.last(path),
        };
        let place = |rng: &mut Rng| (rng.choice(STREAMS).unwrap(), rng.choice(KEYS).unwrap());
        let predecessor =
            self.retired.keys().copied().min().filter(|_| rng.bool()).unwrap_or(other);
        let lineage =
            guess(rng, &[predecessor]).filter(|_| predecessor != source && rng.u8(..3) == 0);
        let (stream, key) = place(rng);
        let first = lineage.map_or(event(stream, key), |frontier| marker(predecessor, frontier));
        let frontier = rng.bool().then(|| guess(rng, &[source, first.stream]));
        let mut events = vec![first];
        if frontier.is_none() && rng.bool() {
            events.push(event(STREAMS[0], key));
        }
        let records = (0..rng.u8(..3))
            .map(|_| {
                let (stream, key) = place(rng);
                (stream, key, guess(rng, &[source, stream, key]))
            })
            .collect();
        let lineage = lineage.map(|frontier| (predecessor, frontier));
        Write::Append(Sent {
            source,
            batch_id: rng.u8(..8).to_string(),
            events,
            lineage,
            frontier,
            records,
        })
    }

    fn require_open(&self, source: &str) -> Result<(), Error> {
        let Some(&(final_frontier, retirement_event_id)) = self.retired.get(source) else {
            return Ok(());
        };
        Err(Error::SourceRetired {
            source_name: parse(source),
            final_frontier,
            retirement_event_id,
        })
    }

    /// The result to `write`. `new` is where it went, if the log grew, since only the log knows
    /// IDs.
    pub(crate) fn answer(&mut self, write: &Write, new: Option<Appended>) -> String {
        let written = || new.expect("the log should have grown");
        match write {
            Write::Append(sent) => format!("{:?}", self.append(sent, written)),
            Write::Retire(source) => format!("{:?}", self.retire(source, written)),
            Write::Record(sources) => {
                let recorded =
                    sources.iter().try_for_each(|source| self.require_open(source)).map(|()| {
                        SimpleReceipt { first: written().first, observed_at: written().observed_at }
                    });
                format!("{recorded:?}")
            }
        }
    }

    fn retire(
        &mut self,
        name: &'static str,
        written: impl Fn() -> Appended,
    ) -> Result<Retirement, Error> {
        let last = self.last(&[name]).ok_or(Error::SourceNotFound { source_name: parse(name) })?;
        let already_retired = self.retired.contains_key(name);
        let (final_frontier, retirement_event_id) =
            *self.retired.entry(name).or_insert_with(|| (last, written().first_event_id));
        Ok(Retirement { already_retired, source: parse(name), final_frontier, retirement_event_id })
    }

    fn append(&mut self, sent: &Sent, written: impl Fn() -> Appended) -> Result<Receipt, Error> {
        let (source, source_name) = (sent.source, parse(sent.source));
        match self.batches.get(&(source, sent.batch_id.clone())) {
            Some((events, appended)) if *events == sent.events => {
                return Ok(Receipt { duplicate: true, appended: *appended });
            }
            Some(_) => {
                return Err(Error::BatchIdConflict {
                    source_name,
                    batch_id: parse(&sent.batch_id),
                });
            }
            None => self.require_open(source)?,
        }
        if let Some((predecessor, claimed)) = sent.lineage {
            let actual = self.retired.get(predecessor).map(|retired| retired.0);
            if actual != Some(claimed) || self.last(&[source]).is_some() {
                return Err(Error::LineageConflict {
                    source_name,
                    predecessor_source: parse(predecessor),
                    expected_predecessor_frontier: claimed,
                    actual_predecessor_frontier: actual,
                });
            }
        }
        let (stream, actual_frontier) =
            (parse(sent.events[0].stream), self.last(&[source, sent.events[0].stream]));
        if let Some(expected_frontier) =
            sent.frontier.filter(|expected| *expected != actual_frontier)
        {
            return Err(Error::StreamFrontierConflict {
                source_name,
                stream,
                expected_frontier,
                actual_frontier,
            });
        }
        for &(stream, key, expected_event_id) in &sent.records {
            let actual_event_id = self.last(&[source, stream, key]);
            if actual_event_id != expected_event_id {
                let (stream, record_key) = (parse(stream), parse(key));
                return Err(Error::RecordConflict {
                    source_name,
                    stream,
                    record_key,
                    expected_event_id,
                    actual_event_id,
                });
            }
        }
        self.batches.insert((source, sent.batch_id.clone()), (sent.events.clone(), written()));
        Ok(Receipt { duplicate: false, appended: written() })
    }
}
