//! The ranges of the log that a tenant is made of.

use std::collections::BTreeMap;

use groundhog_domain::store::{self, Filter, Position, Scan, Snapshot, StreamName};
use groundhog_domain::{DELETED, Tenant, TenantId, UPSERTED, find_first_event};

const STREAMS_PER_PAGE: usize = 1024;

/// The events of one source, from the start of its tenant up to a position.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub origin: &'a TenantId,
    pub through: u64,
}

/// Each ancestor up to where the next was forked, oldest first, and last the tenant itself.
pub(crate) fn layers(tenant: &Tenant, through: u64) -> impl Iterator<Item = Layer<'_>> {
    let origins = || tenant.ancestors.iter().rev().chain([&tenant.origin]);
    let ends = origins().skip(1).map(|fork| fork.start.0).chain([through]);
    origins().zip(ends).map(|(origin, through)| Layer { origin, through })
}

impl Layer<'_> {
    /// Finds its events after `after`, of one stream or of all.
    pub(crate) fn scan(&self, stream: Option<StreamName>, after: u64) -> Scan {
        Scan {
            filter: Filter { source: Some(self.origin.name.clone()), stream, ..Filter::default() },
            after: Position(after.max(self.origin.start.0.saturating_sub(1))),
            through: Some(Position(self.through)),
            ..Scan::default()
        }
    }

    /// Returns the position of its first row event in `stream`, up to `through`.
    pub(crate) fn find_first_row_event(
        &self,
        log: &Snapshot,
        stream: &StreamName,
        through: u64,
    ) -> Result<Option<u64>, store::Error> {
        let mut earliest = None;
        for kind in [UPSERTED, DELETED] {
            let mut scan = self.scan(Some(stream.clone()), 0);
            scan.filter.kind = Some(kind.parse()?);
            scan.through = Some(Position(earliest.unwrap_or(through)));
            earliest = find_first_event(log, scan, |event| event.position.0)?.or(earliest);
        }
        Ok(earliest)
    }
}

/// Each collection that has had a row event, and the position of its first. It needs no state.
pub(crate) fn collections(
    log: &Snapshot,
    tenant: &Tenant,
    through: u64,
) -> Result<BTreeMap<String, u64>, store::Error> {
    let mut found = BTreeMap::new();
    for layer in layers(tenant, through) {
        let (source, through) = (&layer.origin.name, Position(layer.through));
        let mut page = log.streams(Some(source), None, through, STREAMS_PER_PAGE)?;
        while let Some(last) = page.last() {
            for summary in &page {
                // Only an event before the one already found matters.
                let limit = found.get(&*summary.stream).copied().unwrap_or(layer.through);
                if let Some(position) = layer.find_first_row_event(log, &summary.stream, limit)? {
                    found.insert(summary.stream.to_string(), position);
                }
            }
            let after = Some((source, &last.stream));
            page = log.streams(Some(source), after, through, STREAMS_PER_PAGE)?;
        }
    }
    Ok(found)
}
