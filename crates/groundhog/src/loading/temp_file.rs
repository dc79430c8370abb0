//! Files with no name, which the system removes however the process ends.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use groundhog_domain::store::Error;

use crate::error::CliError;

/// It is in the log's directory: that is private and on a disk, which `/tmp` need not be.
pub(super) fn create(log_dir: &Path) -> Result<File, CliError> {
    tempfile::tempfile_in(log_dir).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::NoLog { dir: log_dir.into() }.into(),
        _ => to_cli_error(error),
    })
}

pub(super) fn to_cli_error(error: io::Error) -> CliError {
    CliError::operational(format!("cannot write a temporary file in the log's directory: {error}"))
}

/// The error for an entry that was read back and cannot be decoded.
pub(super) fn report_corruption() -> CliError {
    to_cli_error(ErrorKind::InvalidData.into())
}
