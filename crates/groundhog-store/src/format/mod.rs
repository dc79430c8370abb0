//! The encodings that more than one kind of file uses. `docs/format.md` describes them all.

mod batch_header;
mod block;
mod bytes;
mod file_header;
mod file_name;
mod manifest;
mod record;

pub(crate) use batch_header::BatchHeader;
pub(crate) use block::{BlockFile, BlockWriter, CHECKSUM_BYTES, Extent};
pub(crate) use bytes::{Input, Output};
pub(crate) use file_header::{HEADER_BYTES, check_header, file_header};
pub(crate) use file_name::{FileKind, FileName};
pub(crate) use manifest::{MANIFEST, Manifest, RunEntry, SegmentEntry, TailEntry};
pub use record::Record;
pub(crate) use record::{Encoded, Hashes, Records};
