//! Erasure: an event of the source `system` says which payloads must go, and then they do.
//!
//! What an erasure covers follows from the log before it and never from a payload. So a start
//! after a crash, a backup, a view and `verify` all come to the same events.

mod coverage;
mod entry;
mod missing_payloads;
mod request;
mod resolver;
mod salvage;
mod writer;

pub use coverage::{Coverage, Erasures};
pub use entry::Erasure;
pub(crate) use entry::verify_event;
pub(crate) use missing_payloads::MissingPayloadChecker;
pub use request::{EraseReport, EraseRequest, MAX_ERASED_IDS};
pub use salvage::{SalvageReport, salvage};
