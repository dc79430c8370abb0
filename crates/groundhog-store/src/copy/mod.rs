//! Copying a log's events into another log, with their IDs, times, batches and hashes.

mod backup;
mod copier;
mod damaged_log;
mod error;
mod import;
mod salvage;
mod verify_copy;

pub use backup::{BackupReport, backup};
pub(crate) use copier::Copier;
pub use error::CopyError;
pub use import::{Import, ImportEvent};
pub use salvage::{SalvageReport, salvage, salvage_then};
