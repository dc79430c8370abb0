//! Finding the first event that matches a scan.

use std::ops::ControlFlow;

use crate::store::{self, Event, Scan, Snapshot};

/// Applies `read` to the first event that matches `scan`, if any.
pub fn find_first_event<T>(
    log: &Snapshot,
    scan: Scan,
    mut read: impl FnMut(&Event<'_>) -> T,
) -> Result<Option<T>, store::Error> {
    let mut found = None;
    log.scan(&Scan { limit: Some(1), ..scan }, |event| {
        found = Some(read(event));
        ControlFlow::Break(())
    })?;
    Ok(found)
}
