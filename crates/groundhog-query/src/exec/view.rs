//! The tenant as a query sees it: one position, plus the query's own writes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::RemainingQuota;
use super::write::Batch;
use crate::error::Result;
use crate::{
    Access, Envelope, EventField, Limits, Request, Row, Scan, Target, Tenant, Visit, Write,
};

/// For each id that was written, the latest of its writes.
type Changes = BTreeMap<String, usize>;

pub(super) struct View<'t> {
    pub(super) tenant: &'t dyn Tenant,
    pub(super) limits: &'t Limits,
    /// What may still be written.
    pub(super) quota: RemainingQuota,
    writes: Vec<Write>,
    /// Of the first `shown` writes.
    changes: BTreeMap<String, Changes>,
    shown: usize,
}

impl<'t> View<'t> {
    pub(super) fn new(tenant: &'t dyn Tenant, limits: &'t Limits) -> Self {
        let quota = RemainingQuota { rows: limits.write_rows, bytes: limits.write_bytes };
        Self { tenant, limits, quota, writes: Vec::new(), changes: BTreeMap::new(), shown: 0 }
    }

    pub(super) fn record(&mut self, Batch { quota, mut writes }: Batch) {
        self.quota = quota;
        self.writes.append(&mut writes);
    }

    /// Makes the writes so far visible to the next statement.
    pub(super) fn show_writes(&mut self) {
        for (index, write) in self.writes.iter().enumerate().skip(self.shown) {
            let changes = self.changes.entry(write.collection.clone()).or_default();
            changes.insert(write.id.clone(), index);
        }
        self.shown = self.writes.len();
    }

    pub(super) fn into_writes(self) -> Vec<Write> {
        self.writes
    }

    pub(super) fn has_collection(&self, name: &str) -> Result<bool> {
        Ok(self.changes.contains_key(name) || self.tenant.has_collection(name)?)
    }

    pub(super) fn scan<'a>(&'a self, request: &Request<'a>) -> Result<Box<dyn Scan + 'a>> {
        if let Target::Collection { name, access } = request.target
            && let Some(changes) = self.changes.get(name)
        {
            // Changed rows spoil any order, so the tenant must not count on an early stop.
            let stored = self.tenant.scan(&Request { first: None, ..*request })?;
            return Ok(Box::new(Overlaid { stored, changes, writes: &self.writes, access }));
        }
        self.tenant.scan(request)
    }

    /// Visits rows on this thread, until `visit` gives false.
    pub(super) fn each(
        &self,
        request: &Request<'_>,
        visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        visit_rows(&*self.scan(request)?, visit)
    }
}

/// Visits the rows of `scan` on this thread, until `visit` gives false.
pub(super) fn visit_rows(
    scan: &dyn Scan,
    mut visit: impl FnMut(&Row<'_>) -> Result<bool>,
) -> Result<()> {
    let mut should_continue = Ok(true);
    for partition in 0..scan.partitions() {
        scan.read(partition, &mut |row| {
            should_continue = visit(row);
            if matches!(should_continue, Ok(true)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        if !matches!(should_continue, Ok(true)) {
            break;
        }
    }
    should_continue.map(drop)
}

/// An uncommitted write is no event yet, so it has only the time that it keeps.
impl Envelope for Write {
    fn write(&self, field: EventField, out: &mut Vec<u8>) {
        if let (EventField::OccurredAt, Some(time)) = (field, &self.occurred_at) {
            out.extend_from_slice(time.as_bytes());
        }
    }
}

struct Overlaid<'a> {
    stored: Box<dyn Scan + 'a>,
    changes: &'a Changes,
    writes: &'a [Write],
    access: &'a Access,
}

impl Scan for Overlaid<'_> {
    fn partitions(&self) -> usize {
        self.stored.partitions().max(1)
    }

    /// The changed rows go with the first partition, so that a lookup still needs no thread.
    fn read(&self, partition: usize, visit: &mut Visit<'_>) -> Result<()> {
        if partition == 0 {
            let mut show = |write: &usize| match &self.writes[*write] {
                write @ Write { id, payload: Some(payload), .. } => {
                    visit(&Row { id, payload: payload.as_bytes(), lsn: 0, event: write })
                }
                _ => ControlFlow::Continue(()),
            };
            let shown = match self.access {
                Access::Ids(ids) => {
                    ids.iter().filter_map(|id| self.changes.get(id)).try_for_each(&mut show)
                }
                _ => self.changes.values().try_for_each(&mut show),
            };
            if shown.is_break() || self.stored.partitions() == 0 {
                return Ok(());
            }
        }
        self.stored.read(partition, &mut |row| match self.changes.contains_key(row.id) {
            true => ControlFlow::Continue(()),
            false => visit(row),
        })
    }
}
