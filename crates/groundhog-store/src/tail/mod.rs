//! The unsealed events: a file of checksummed groups, and a complete copy in memory.

mod file;
mod frame;
mod memory;
mod recovery;

pub(crate) use file::TailFile;
pub(crate) use frame::encode_group;
pub(crate) use memory::{SequencedBatch, Tail};
pub(crate) use recovery::{RecoveredTail, RecoveryMode, TailStatus, contains_groups, read_tail};
