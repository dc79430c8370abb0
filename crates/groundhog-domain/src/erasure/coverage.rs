//! The one rule that says whether an erasure covers an event, as a tenant sees it.
//!
//! A tenant is its ancestors' events up to each fork, and then its own. An erasure of one source
//! in that line covers, of the events before it that match:
//!
//! | an event of | is covered |
//! |---|---|
//! | that source | always |
//! | an ancestor of that source | always, but only in this line: the ancestor keeps the payload |
//! | a fork of that source | if the erasure names its key, or the source has a record of that key |

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::request::is_erasable;
use super::{EraseRequest, Erasure};
use crate::store::{
    Error, Event, EventId, Filter, Position, Scan, Snapshot, SourceName, StreamName,
};
use crate::{Tenant, TenantId, find_first_event};

const MAX_CACHED_SOURCES: usize = 4096;

/// The erasures of one source. Of two equal requests, the later covers all that the earlier did.
#[derive(Default)]
struct ErasureIndex {
    latest: Position,
    whole: Option<Position>,
    streams: HashMap<String, Position>,
    keys: HashMap<String, HashMap<String, Position>>,
    ids: HashMap<EventId, Position>,
}

impl ErasureIndex {
    fn add(&mut self, Erasure { position, request }: &Erasure) {
        let EraseRequest { stream, record_key, event_ids, .. } = request;
        self.latest = *position;
        match (event_ids, stream.as_ref().map(StreamName::to_string), record_key) {
            (Some(ids), ..) => self.ids.extend(ids.iter().map(|&id| (id, *position))),
            (None, Some(stream), Some(key)) => {
                self.keys.entry(stream).or_default().insert(key.to_string(), *position);
            }
            (None, Some(stream), None) => _ = self.streams.insert(stream, *position),
            (None, None, _) => self.whole = Some(*position),
        }
    }

    /// The last erasure that names the event or its key, and the last of its stream or of all.
    fn matching(&self, event: &Event<'_>) -> [Option<Position>; 2] {
        let by_key = self.keys.get(event.stream).and_then(|keys| keys.get(event.record_key));
        let named = by_key.max(self.ids.get(&event.event_id)).copied();
        [named, self.streams.get(event.stream).copied().max(self.whole)]
    }
}

/// The erasures in a range of a log. Those of a source are read when they are first needed.
pub struct Erasures {
    after: Position,
    through: Position,
    indexes: HashMap<SourceName, Arc<ErasureIndex>>,
    /// For each source that was queried, a span of its events that are all one tenant's.
    tenants: HashMap<String, (Range<Position>, Coverage)>,
}

impl Erasures {
    /// Those after `after`, up to and including `through`.
    pub fn between(after: Position, through: Position) -> Self {
        Self { after, through, indexes: HashMap::new(), tenants: HashMap::new() }
    }

    /// Whether [`of`](Self::of) would read nothing.
    pub fn knows(&self, tenant: &Tenant) -> bool {
        iter_lineage(tenant).all(|origin| self.indexes.contains_key(&origin.name))
    }

    /// What they cover of a tenant. `log` must reach the end of the range.
    pub fn of(&mut self, log: &Snapshot, tenant: &Tenant) -> Result<Coverage, Error> {
        let layers = iter_lineage(tenant)
            .map(|origin| Ok((origin.clone(), self.load_index(log, &origin.name)?)));
        layers.collect::<Result<_, _>>().map(Coverage)
    }

    /// The erasure under which the payload of `event` has to go, if there is one.
    pub(crate) fn erasure_of(
        &mut self,
        log: &Snapshot,
        event: &Event<'_>,
    ) -> Result<Option<Position>, crate::Error> {
        if !is_erasable(event) {
            return Ok(None);
        }
        let known = self.tenants.get(event.source);
        if let Some((_, coverage)) = known.filter(|(span, _)| span.contains(&event.position)) {
            return Ok(coverage.erasure_of(log, event)?);
        }
        let tenant = Tenant::at(log, event.source, event.position)?;
        let span = tenant.origin.start..tenant.deleted_at(log)?.unwrap_or(Position(u64::MAX));
        let coverage = self.of(log, &tenant)?;
        let erasure = coverage.erasure_of(log, event)?;
        if self.tenants.len() >= MAX_CACHED_SOURCES {
            self.tenants.clear();
        }
        self.tenants.insert(event.source.into(), (span, coverage));
        Ok(erasure)
    }

    fn load_index(
        &mut self,
        log: &Snapshot,
        source: &SourceName,
    ) -> Result<Arc<ErasureIndex>, Error> {
        if let Some(erasure_index) = self.indexes.get(source) {
            return Ok(erasure_index.clone());
        }
        let (after, through) = (self.after, Some(self.through));
        let mut erasure_index = ErasureIndex::default();
        Erasure::each(log, &Scan { after, through, ..Erasure::scan(Some(source))? }, |erasure| {
            erasure_index.add(&erasure);
            Ok::<_, Error>(())
        })?;
        if self.indexes.len() >= MAX_CACHED_SOURCES {
            self.indexes.clear();
        }
        Ok(self.indexes.entry(source.clone()).or_insert(erasure_index.into()).clone())
    }
}

/// The tenant's ancestors, oldest first, and then itself.
fn iter_lineage(tenant: &Tenant) -> impl Iterator<Item = &TenantId> {
    tenant.ancestors.iter().rev().chain([&tenant.origin])
}

fn build_layer(erasure: &Erasure, origin: &TenantId) -> (TenantId, Arc<ErasureIndex>) {
    let mut erasure_index = ErasureIndex::default();
    if origin.name == erasure.request.source {
        erasure_index.add(erasure);
    }
    (origin.clone(), Arc::new(erasure_index))
}

/// What some erasures cover of one tenant's events, those that it inherits included. The default
/// covers nothing.
#[derive(Clone, Default)]
pub struct Coverage(Vec<(TenantId, Arc<ErasureIndex>)>);

impl Coverage {
    /// What one erasure covers of a tenant.
    pub(super) fn of(erasure: &Erasure, tenant: &Tenant) -> Self {
        Self(iter_lineage(tenant).map(|origin| build_layer(erasure, origin)).collect())
    }

    /// Calls `visit` with the coverage of the own events of `fork`, which descends from this tenant.
    ///
    /// No tenant between the two may be the source of `erasure`. Those tenants then have no
    /// erasures and affect no result, so they are omitted.
    pub(super) fn with_descendant<T>(
        &mut self,
        erasure: &Erasure,
        fork: &TenantId,
        visit: impl FnOnce(&Self) -> T,
    ) -> T {
        self.0.push(build_layer(erasure, fork));
        let result = visit(self);
        self.0.pop();
        result
    }

    /// Where the last tenant of the line that has had an erasure starts, or `None` if nothing is
    /// covered. Only events from before there can be hidden here while an ancestor shows them.
    pub fn last_erased(&self) -> Option<Position> {
        let erased =
            self.0.iter().rfind(|(origin, erasure_index)| erasure_index.latest > origin.start);
        erased.map(|(origin, _)| origin.start)
    }

    /// An erasure that covers `event`, if one does. The event must be one that the tenant has or
    /// inherits, and `log` must reach the erasures.
    pub fn erasure_of(&self, log: &Snapshot, event: &Event<'_>) -> Result<Option<Position>, Error> {
        let own_layer = self.0.iter().rposition(|(origin, _)| origin.start <= event.position);
        for (layer, (origin, erasure_index)) in self.0.iter().enumerate().rev() {
            let earliest = event.position.max(origin.start);
            if erasure_index.latest <= earliest || !is_erasable(event) {
                continue;
            }
            let [named, wide] =
                erasure_index.matching(event).map(|at| at.filter(|at| *at > earliest));
            match wide {
                _ if named.is_some() => return Ok(named),
                Some(at)
                    if Some(layer) >= own_layer || self.has_record(log, layer, event, at)? =>
                {
                    return Ok(wide);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Whether the source of `layer` had, or inherited, an event of this stream and key by `through`.
    fn has_record(
        &self,
        log: &Snapshot,
        layer: usize,
        event: &Event<'_>,
        through: Position,
    ) -> Result<bool, Error> {
        let (stream, key) = (Some(event.stream.parse()?), Some(event.record_key.parse()?));
        let record = Filter { stream, record_key: key, ..Filter::default() };
        for (index, (origin, _)) in self.0[..=layer].iter().enumerate().rev() {
            let (after, through) = match index == layer {
                true => (Position(0), through),
                false => (Position(origin.start.0.saturating_sub(1)), self.0[index + 1].0.start),
            };
            let filter = Filter { source: Some(origin.name.clone()), ..record.clone() };
            let scan = Scan { filter, after, through: Some(through), ..Scan::default() };
            if find_first_event(log, scan, |_| ())?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
