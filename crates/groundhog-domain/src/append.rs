//! Deciding on a batch.

use crate::collection_lock::{Deferrable, LockId};
use crate::lineage::Lineage;
use crate::lookups::Lookups;
use crate::retirement::RetiredSource;
use crate::store::{Appended, Batch, BatchStatus, MAX_BATCH_EVENTS, Position, Staging};
use crate::{Error, Log, Pending, RecordPrecondition, StreamPrecondition};

/// A batch, and what must be true for it to be appended. The conditions are not part of its
/// digest, so a retry may state others.
pub struct Append {
    /// The events.
    pub batch: Batch,
    /// A condition on the one stream that all of them are in.
    pub stream_precondition: Option<StreamPrecondition>,
    /// Conditions on records of the batch's source: at most [`MAX_BATCH_EVENTS`].
    pub record_preconditions: Vec<RecordPrecondition>,
}

/// The proof that a batch is durable. It is the same for every retry, for the life of the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Receipt {
    /// Whether the log had the batch already, so that nothing was written.
    pub duplicate: bool,
    /// Where the batch is.
    pub appended: Appended,
}

impl From<Batch> for Append {
    fn from(batch: Batch) -> Self {
        Self { batch, stream_precondition: None, record_preconditions: Vec::new() }
    }
}

impl Append {
    /// Runs the checks that need no lock.
    pub(crate) fn check(self) -> Result<ValidatedAppend, Error> {
        self.batch.check_unreserved()?;
        if let Some(precondition) = &self.stream_precondition {
            precondition.check_covers(&self.batch)?;
        }
        if self.record_preconditions.len() > MAX_BATCH_EVENTS {
            return Err(Error::TooManyPreconditions);
        }
        let Self { batch, stream_precondition, record_preconditions } = self;
        let lineage = Lineage::declared_by(&batch)?;
        let source = batch.source();
        let filters = (lineage.iter().flat_map(|lineage| lineage.build_filters(source)))
            .chain(stream_precondition.iter().map(|stream| stream.build_filter(source)))
            .chain(record_preconditions.iter().map(|record| record.build_filter(source)));
        let lookups = Lookups::new(filters, Position(0));
        Ok(ValidatedAppend { batch, lineage, stream_precondition, record_preconditions, lookups })
    }
}

pub(crate) struct ValidatedAppend {
    batch: Batch,
    lineage: Option<Lineage>,
    stream_precondition: Option<StreamPrecondition>,
    record_preconditions: Vec<RecordPrecondition>,
    /// The lookups of the three fields above, in that order.
    lookups: Lookups,
}

impl Deferrable for ValidatedAppend {
    type Output = Receipt;

    fn source(&self) -> &str {
        self.batch.source()
    }

    fn streams(&self) -> impl Iterator<Item = &str> {
        self.batch.records().map(|record| record.stream)
    }

    fn submit(mut self, log: &Log, lock_id: Option<LockId>) -> Pending<Receipt> {
        let (source, batch_id) = (self.batch.source(), self.batch.batch_id());
        let staged =
            self.lookups.begin_staging_with(log, |store| store.stage_batch(source, batch_id));
        // A retry needs none of `self.lookups`, so their read error must not hide its receipt.
        let staged = staged.or_else(|error| match log.store()?.stage_batch(source, batch_id) {
            Ok(duplicate @ (_, BatchStatus::Duplicate(_))) => Ok(duplicate),
            _ => Err(error),
        });
        match staged {
            Ok((staging, BatchStatus::New)) => {
                log.locks.decide_or_defer(staging, self, lock_id, Self::decide)
            }
            Ok((staging, BatchStatus::Duplicate(earlier))) => {
                Pending::new(self.check_duplicate(earlier), staging.finish())
            }
            Ok((staging, BatchStatus::SourceClosed(retirement_event_id))) => {
                RetiredSource { source: source.clone(), retirement_event_id }.reject_write(staging)
            }
            Err(error) => Pending::rejected(error),
        }
    }
}

impl ValidatedAppend {
    fn check_duplicate(&self, earlier: Appended) -> Result<Receipt, Error> {
        if earlier.digest == self.batch.digest() {
            return Ok(Receipt { duplicate: true, appended: earlier });
        }
        let (source_name, batch_id) = (self.batch.source().clone(), self.batch.batch_id().clone());
        Err(Error::BatchIdConflict { source_name, batch_id })
    }

    /// The batch ID must be unused, the source open, and `self.lookups` current.
    fn decide(self, staging: &mut Staging<'_>) -> Result<Receipt, Error> {
        let Self { batch, lineage, stream_precondition, record_preconditions, lookups } = self;
        let (source, mut results) = (batch.source(), lookups.iter_results());
        let mut next_result = || results.next().flatten();
        if let Some(lineage) = lineage {
            lineage.require(source, std::array::from_fn(|_| next_result()))?;
        }
        if let Some(precondition) = stream_precondition {
            precondition.require(source, next_result())?;
        }
        for precondition in record_preconditions {
            precondition.require(source, next_result())?;
        }
        Ok(Receipt { duplicate: false, appended: staging.push([batch])? })
    }
}
