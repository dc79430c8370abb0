//! A single history, built from numbered objects with create-if-absent.
//!
//! Garbage collection frees a number, so a delayed create can succeed at a number that is obsolete.
//! A number is collected only under a higher manifest. So a process that then finds its manifest is
//! still the highest knows that everything it has read or created is valid.

mod commit_log;
mod gc;
mod keys;
mod record;
mod retry;
mod takeover;
mod writer;

pub(crate) use commit_log::CommitLog;
pub(crate) use keys::FileKey;
pub(crate) use record::Manifest;
pub(crate) use retry::RetryingClient;
pub(crate) use takeover::take_over;
pub(crate) use writer::Writer;
