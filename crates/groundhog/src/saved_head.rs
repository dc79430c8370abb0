//! A head in a file: what `head` printed, or what `export` wrote beside its events.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use groundhog_domain::store::Head;

use crate::error::CliError;
use crate::text_file;

/// Where the head of an export is.
pub(crate) fn beside(export: &Path) -> PathBuf {
    export.with_added_extension("head.json")
}

/// A file that no log could match is bad input. It must not be reported as damage to this log.
pub(crate) fn read(path: &Path) -> Result<Head, CliError> {
    let not_a_head = |cause: &dyn Display| {
        CliError::input(format!(
            "{} is not the output of `groundhog head`: {cause}",
            path.display()
        ))
    };
    let head: Head = serde_json::from_str(&text_file::read(path)?).map_err(|e| not_a_head(&e))?;
    match (head.frontier, head.count) {
        (None, 1..) => Err(not_a_head(&"it counts events but has no frontier_event_id")),
        (_, 0) if head != Head::default() => {
            Err(not_a_head(&"it counts no events but has a history"))
        }
        _ => Ok(head),
    }
}
