//! Checking that a logged erasure covers each missing payload.

use std::path::{Path, PathBuf};

use super::Erasures;
use crate::store::{Error, Event, Options, Position, Reader, Snapshot};

/// The default checks only the snapshot that is passed to it.
#[derive(Default)]
pub(crate) struct MissingPayloadChecker {
    /// The erasures up to a position.
    known: Option<(Position, Erasures)>,
    /// The directory and options with which to reopen the log.
    location: Option<(PathBuf, Options)>,
    newer: Option<Snapshot>,
}

impl MissingPayloadChecker {
    /// For a log that is read with no lock, so that a writer may erase from it meanwhile.
    pub(crate) fn with_concurrent_writer(dir: &Path, options: &Options) -> Self {
        let options = Options { cache_bytes: options.cache_bytes / 4, ..options.clone() };
        Self { location: Some((dir.into(), options)), ..Self::default() }
    }

    pub(crate) fn is_payload_erasure_logged(
        &mut self,
        log: &Snapshot,
        event: &Event<'_>,
    ) -> Result<bool, Error> {
        if self.is_covered(log, event)? {
            return Ok(true);
        }
        // An erasure is durable before it touches a segment, so a log that is opened now has it.
        let Some((dir, options)) = self.location.as_ref().filter(|_| log.has_replaced_segments())
        else {
            return Ok(false);
        };
        self.newer = Some(Reader::open(dir, options.clone())?.snapshot());
        self.is_covered(log, event)
    }

    fn is_covered(&mut self, log: &Snapshot, event: &Event<'_>) -> Result<bool, Error> {
        let log = self.newer.as_ref().unwrap_or(log);
        let head = log.head().position();
        self.known.take_if(|(through, _)| *through != head);
        let all = || (head, Erasures::between(Position(0), head));
        match self.known.get_or_insert_with(all).1.erasure_of(log, event) {
            Err(crate::Error::Store(error)) => Err(error),
            // If the catalog cannot be read, the payload counts as not covered.
            found => Ok(found.is_ok_and(|erasure| erasure.is_some())),
        }
    }
}
