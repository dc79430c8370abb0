//! Loading files into a stream.
//!
//! The input is read once: each record is checked and spooled to a temporary file, and its key in
//! a sorter. So what is appended is exactly what was checked, standard input can be checked whole,
//! and memory does not grow with the input.

mod batches;
mod check;
mod field;
mod flags;
mod hints;
mod history;
mod keys;
mod load;
mod mapper;
mod order;
mod payload;
mod reader;
mod rewrite;
mod sender;
mod sorter;
mod spool;
mod sync;
mod temp_file;

pub(crate) use self::flags::LoadFlags;
pub(crate) use self::load::load;
pub(crate) use self::sync::sync;

/// What a load did, by name.
pub(crate) type Counts = Vec<(&'static str, u64)>;
