//! A tenant as the query language reads it.

mod envelope;
mod events;
mod scans;

use groundhog_domain::RowWrite;
use groundhog_domain::store::Position;

pub(crate) use self::envelope::with_row;
use self::events::EventScan;
use self::scans::{Ordered, Unordered};
use crate::overlay::Overlay;
use crate::query::{self, Access, Request, Scan, Target};
use crate::read_error::ReadError;
use crate::rows::{self, Collection, IdIterator, MAX_POINT_LOOKUP_ROWS, ReadContext, Rows};

/// One step of an `IdIterator` takes as long as scanning this many rows does.
const ROWS_PER_STEP: u64 = 64;
/// The step budget of an ordered scan, before the part that grows with the collection.
const BASE_STEP_BUDGET: usize = 256;

pub(crate) struct Source<'a> {
    pub context: ReadContext<'a>,
    pub schemas: Overlay<'a>,
    /// Whether to scan in ID order for a query that may stop early. If the scan exceeds its budget,
    /// the query has to run again without this.
    pub try_ordered_scan: bool,
}

impl Source<'_> {
    /// `None` for a name that no collection can have.
    fn open(&self, name: &str) -> Result<Option<Collection<'_>>, ReadError> {
        name.parse().ok().map(|name| Collection::open(self.context, name)).transpose()
    }

    fn scan_rows<'a>(
        &'a self,
        name: &str,
        access: &'a Access,
        request: &Request<'_>,
    ) -> Result<Box<dyn Scan + 'a>, ReadError> {
        let ReadContext { log, generation, nonblocking, .. } = self.context;
        let Some(collection) = self.open(name)? else {
            return Ok(Box::new(Unordered { log, generation, rows: Rows::Few(Vec::new()) }));
        };
        let steps = match nonblocking {
            true => MAX_POINT_LOOKUP_ROWS,
            false => {
                BASE_STEP_BUDGET + (collection.estimate_event_count() / ROWS_PER_STEP) as usize
            }
        };
        let first = request.first.filter(|first| self.try_ordered_scan && first.rows <= steps);
        let ordered = |collection, ids, first: query::LimitHint| {
            // An ordered scan that fails adds its time to the full scan, so it gets only a part of
            // the steps.
            let remaining_steps = steps.min(steps / 8 + 2 * (BASE_STEP_BUDGET + first.rows));
            Box::new(Ordered {
                log,
                generation,
                collection,
                ids,
                descending: first.descending,
                remaining_steps,
            })
        };

        let rows = match (access, first) {
            (Access::All, Some(first)) => return Ok(ordered(collection, None, first)),
            (Access::IdRange(ids), Some(first)) => {
                return Ok(ordered(collection, Some(ids), first));
            }
            (Access::All, None) => collection.rows()?,
            (Access::IdRange(ids), None) => {
                let mut id_iterator = IdIterator::new(&collection, Some(ids), false, steps);
                match std::iter::from_fn(|| id_iterator.next_row().transpose()).collect() {
                    Err(ReadError::WouldBlock) => collection.rows()?,
                    found => Rows::Few(found?),
                }
            }
            (Access::Ids(ids), _) if nonblocking && ids.len() > MAX_POINT_LOOKUP_ROWS => {
                return Err(ReadError::WouldBlock);
            }
            (Access::Ids(ids), _) => {
                let found = ids.iter().filter_map(|id| collection.row(id.as_bytes()).transpose());
                Rows::Few(found.map(|row| row.map(Position)).collect::<Result<_, _>>()?)
            }
            (Access::Index { field, ranges }, _) => {
                match self.schemas.find_indexed_field(name, field) {
                    Some(field) => collection.rows_by(field, ranges)?,
                    None => collection.rows()?,
                }
            }
        };
        Ok(Box::new(Unordered { log, generation, rows }))
    }
}

impl query::Tenant for Source<'_> {
    fn name(&self) -> &str {
        &self.context.tenant.origin.name
    }

    fn has_collection(&self, collection: &str) -> Result<bool, query::Error> {
        Ok(self.open(collection)?.map_or(Ok(false), |collection| collection.exists())?)
    }

    fn collections(&self) -> Result<Vec<String>, query::Error> {
        let ReadContext { log, tenant, through, nonblocking, .. } = self.context;
        if nonblocking {
            return Err(ReadError::WouldBlock.into());
        }
        Ok(rows::collections(log, tenant, through).map_err(ReadError::from)?.into_keys().collect())
    }

    fn has_index(&self, collection: &str, field: &str) -> bool {
        self.schemas.find_indexed_field(collection, field).is_some()
    }

    fn scan<'a>(&'a self, request: &Request<'a>) -> Result<Box<dyn Scan + 'a>, query::Error> {
        match request.target {
            Target::Collection { name, access } => Ok(self.scan_rows(name, access, request)?),
            Target::Log(_) if self.context.nonblocking => Err(ReadError::WouldBlock.into()),
            Target::Log(filter) => {
                Ok(Box::new(EventScan::new(self.context, filter, request.first)))
            }
        }
    }

    fn new_id(&self) -> String {
        uuid::Uuid::now_v7().to_string()
    }

    fn admit(&self, collection: &str, id: &str) -> Result<(), String> {
        RowWrite::check(collection, id).map_err(|invalid| invalid.to_string())
    }
}
