//! Resolving an erasure to the positions that it covers.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::ControlFlow;

use roaring::RoaringTreemap;

use super::request::is_erasable;
use super::{Coverage, EraseReport, Erasure, Erasures};
use crate::store::{Event, Filter, Position, Scan, Snapshot, SourceName};
use crate::tenant::Fork;
use crate::{Error, Tenant, UPSERTED};

/// One erasure, logged or not, and the log that it applies to.
pub(super) struct ErasureResolver<'a> {
    log: &'a Snapshot,
    forks: &'a [Fork],
    erasure: &'a Erasure,
    /// The positions of its `event_ids`.
    named: Option<Vec<Position>>,
}

impl<'a> ErasureResolver<'a> {
    pub(super) fn new(
        log: &'a Snapshot,
        forks: &'a [Fork],
        erasure: &'a Erasure,
    ) -> Result<Self, Error> {
        let ids = erasure.request.event_ids.as_ref();
        let found = ids.map(|ids| ids.iter().filter_map(|&id| log.position_of(id).transpose()));
        Ok(Self { log, forks, erasure, named: found.map(Iterator::collect).transpose()? })
    }

    /// Adds the events that it covers and that still have their payloads.
    pub(super) fn collect_positions(&self, positions: &mut RoaringTreemap) -> Result<(), Error> {
        self.for_each_own_event(|event| {
            if !event.is_erased() {
                positions.insert(event.position.0);
            }
            Ok(())
        })
    }

    /// What it would do at the end of the log. Fails if an ID is of no event that it matches.
    pub(super) fn preview(&self) -> Result<EraseReport, Error> {
        let (mut report, mut own) = (EraseReport::default(), RoaringTreemap::new());
        let mut erasures = Erasures::between(Position(0), self.log.head().position());
        let (mut last_erased, mut earlier) = (None, None);
        self.for_each_own_event(|event| {
            if !own.insert(event.position.0) {
            } else if event.is_erased() {
                (report.already_erased, last_erased) =
                    (report.already_erased + 1, Some(event.position));
            } else {
                report.erased_events += 1;
            }
            Ok(())
        })?;

        // Several forks may have had this name, and have inherited the same events.
        let (mut inherited, mut shown) = (RoaringTreemap::new(), RoaringTreemap::new());
        for fork in self.forks.iter().filter(|fork| fork.origin.name == self.erasure.request.source)
        {
            let tenant = fork.tenant(self.log)?;
            let coverage = erasures.of(self.log, &tenant)?;
            self.for_each_inherited_event(&tenant, |ancestor, event| {
                // An ancestor that descends from an earlier tenant of this name loses the payload.
                if own.contains(event.position.0) {
                    return Ok(());
                }
                inherited.insert(event.position.0);
                let erasure = coverage.erasure_of(self.log, event)?;
                earlier = earlier.max(erasure);
                if erasure.is_none() && !event.is_erased() {
                    shown.insert(event.position.0);
                }
                if !event.is_erased() && !report.still_held_by.contains(ancestor) {
                    report.still_held_by.insert(ancestor.clone());
                }
                Ok(())
            })?;
        }

        report.hidden_events = shown.len();
        report.already_erased += inherited.len() - shown.len();

        let seen = own | inherited;
        for &event_id in self.erasure.request.event_ids.iter().flatten() {
            if !self.log.position_of(event_id)?.is_some_and(|at| seen.contains(at.0)) {
                let source_name = self.erasure.request.source.clone();
                return Err(Error::NotErasable { source_name, event_id });
            }
        }
        if report.erased_events + report.hidden_events == 0 {
            if let Some(position) = last_erased {
                let erasure =
                    self.log.event(position, |event| erasures.erasure_of(self.log, event))?;
                earlier = earlier.max(erasure.transpose()?.flatten());
            }
            let id = earlier.map(|position| self.log.event(position, |event| event.event_id));
            report.erasure_event_id = id.transpose()?.flatten();
        }
        Ok(report)
    }

    /// Visits the events whose payloads must go: the source's, and then those of its forks.
    fn for_each_own_event(
        &self,
        mut visit: impl FnMut(&Event<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Erasure { position: end, request } = self.erasure;
        self.for_each_match(request.filter(&request.source), Position(0), *end, &mut visit)?;
        if self.named.is_some() {
            return Ok(());
        }
        // One coverage for each tenant that has had the source's name, shared by its descendants.
        let mut coverage_by_start = BTreeMap::new();
        for (fork, direct_fork) in Fork::find_descendants(self.forks, &request.source) {
            let start = direct_fork.find_parent(self.log)?.origin.start;
            let coverage = match coverage_by_start.entry(start) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let tenant = Tenant::at(self.log, &request.source, start)?;
                    entry.insert(Coverage::of(self.erasure, &tenant))
                }
            };
            let (filter, until) = (request.filter(&fork.origin.name), fork.deleted.unwrap_or(*end));
            coverage.with_descendant(self.erasure, &fork.origin, |coverage| {
                self.for_each_match(filter, fork.origin.start, until.min(*end), |event| {
                    coverage.erasure_of(self.log, event)?.map_or(Ok(()), |_| visit(event))
                })
            })?;
        }
        Ok(())
    }

    /// Visits the matching versions of the rows that a fork inherits, each with the ancestor that
    /// stores it.
    fn for_each_inherited_event(
        &self,
        fork: &Tenant,
        mut visit: impl FnMut(&SourceName, &Event<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (request, mut until) = (&self.erasure.request, fork.origin.start);
        for ancestor in &fork.ancestors {
            // An earlier tenant of the same name is the same source, and loses the payloads.
            if ancestor.name != request.source {
                let filter =
                    Filter { kind: Some(UPSERTED.parse()?), ..request.filter(&ancestor.name) };
                let after = Position(ancestor.start.0.saturating_sub(1));
                self.for_each_match(filter, after, until, |event| visit(&ancestor.name, event))?;
            }
            until = ancestor.start;
        }
        Ok(())
    }

    /// Visits the events between two positions that meet `filter`, and are named if any are.
    fn for_each_match(
        &self,
        filter: Filter,
        after: Position,
        before: Position,
        mut visit: impl FnMut(&Event<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        let take = |event: &Event<'_>| {
            let within = after < event.position && event.position < before;
            if within && filter.matches(event) && is_erasable(event) {
                outcome = visit(event);
            }
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        match &self.named {
            Some(positions) => self.log.events(positions, take)?,
            None => {
                let (filter, through) = (filter.clone(), Some(before));
                self.log.scan(&Scan { filter, after, through, ..Scan::default() }, take)?;
            }
        }
        outcome
    }
}
