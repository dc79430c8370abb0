//! Verifying a copy by reading its new events back from their files before it is committed.

use std::ops::ControlFlow;

use super::{Copier, CopyError};
use crate::value::LogState;
use crate::verify::{Checker, PROGRESS_EVENTS};
use crate::{Error, Event, EventValidator, Options, Scan, Snapshot};

impl Copier {
    /// Closes the copy, and checks that the events after `start` can be read and pass `validator`.
    /// `done` is the progress that was already reported.
    pub(super) fn finish(
        self,
        start: LogState,
        options: &Options,
        validator: &mut impl EventValidator,
        done: u64,
    ) -> Result<(), CopyError> {
        let (head, first) = (self.log_state.head, start.head.count);
        self.store.finish_copy(options, |log| {
            // The hashes were verified while copying, and each record has a checksum.
            let mut checker = Checker::new(false, start);
            for_each_event(log, &start, |event| {
                checker.check(event).map_err(|fault| CopyError::bad_event(event, fault))?;
                if event.position.0.is_multiple_of(PROGRESS_EVENTS) {
                    validator.progress(done + event.position.0 - first, done + head.count - first);
                }
                let reason = validator.validate_event(log, event)?;
                reason.map_or(Ok(()), |fault| Err(CopyError::bad_event(event, fault)))
            })?;
            CopyError::check_head(head, checker.log_state.head)
        })
    }
}

/// Visits the events after `start`, until one fails.
pub(super) fn for_each_event<E: From<Error>>(
    log: &Snapshot,
    start: &LogState,
    mut visit: impl FnMut(&Event<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut result = Ok(());
    log.scan(&Scan { after: start.head.position(), ..Scan::default() }, |event| {
        result = visit(event);
        if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    result
}
