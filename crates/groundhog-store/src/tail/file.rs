//! Writing the tail. Each frame is synced before the next is written, so that only the last can
//! ever be torn.

use std::path::PathBuf;
use std::sync::Arc;

use super::{RecoveredTail, SequencedBatch, TailStatus, frame};
use crate::directory::{Directory, OpenFile};
use crate::format::{FileKind, FileName, HEADER_BYTES, TailEntry, file_header};
use crate::{Digest, Error, SyncPoint};

/// A sync that allocates blocks must also write file system metadata, which about doubles its cost.
/// So a small frame preallocates this many zeros for the frames after it. A large frame does not,
/// since that would write its blocks twice.
const ZEROS_AHEAD_BYTES: u64 = 256 << 10;
const PAGE_BYTES: u64 = 4096;
const SMALL_FRAME_BYTES: usize = 64 << 10;
const MAX_RETAINED_BUFFER_BYTES: usize = 4 << 20;

pub(crate) struct TailFile {
    file: OpenFile,
    /// The manifest's entry, but with the current `durable_bytes`.
    pub entry: TailEntry,
    /// The `durable_bytes` in the manifest.
    pub recorded_bytes: u64,
    allocated_bytes: u64,
    /// Whether the last frame is a group, whose corruption would be indistinguishable from a torn
    /// write.
    pub needs_marker: bool,
    buffer: Vec<u8>,
}

impl TailFile {
    /// Creates a sparse file of its full length, so that truncation is detected.
    pub(crate) fn create(
        dir: &Directory,
        name: FileName,
        capacity_bytes: u64,
    ) -> Result<Self, Error> {
        let file = dir.create(name)?;
        file.write(&file_header(name.kind, name.id), 0)?;
        file.resize(capacity_bytes)?;
        file.sync(SyncPoint::NewTail)?;
        let entry = TailEntry { name, capacity_bytes, durable_bytes: HEADER_BYTES, open: true };
        Ok(Self::new(file, entry, false))
    }

    /// Reopens a recovered tail for appending. Also returns the path of the quarantined torn write.
    pub(crate) fn resume(
        dir: &Directory,
        recovered: &RecoveredTail,
    ) -> Result<(Self, Option<PathBuf>), Error> {
        let file = dir.open(recovered.entry.name, true)?;
        let entry = TailEntry { durable_bytes: recovered.valid_bytes, ..recovered.entry };
        let mut quarantine_path = None;
        if let TailStatus::Torn(bytes) = &recovered.status {
            let path = quarantine_torn_write(dir, recovered.log_state.head.count + 1, bytes)?;
            tracing::warn!(
                "{} ends in an invalid group after event {}, as when a crash cuts a write short \
                 before its receipts. Its {} bytes are kept in {}",
                file.path.display(),
                recovered.log_state.head.count,
                bytes.len(),
                path.display(),
            );
            quarantine_path = Some(path);
        }
        if entry.open {
            // After a failed sync, the page cache may treat the last frame, or the zeros over a
            // torn write, as clean. They must be rewritten for the sync to persist them.
            let torn_bytes = max_torn_write_bytes(dir, recovered.log_state.head.count + 1)?;
            let zeros = vec![0; torn_bytes.min(file.size()? - recovered.valid_bytes) as usize];
            file.write(&zeros, recovered.valid_bytes)?;
            let last_frame =
                file.read(recovered.last_frame, recovered.valid_bytes - recovered.last_frame)?;
            file.write(&last_frame, recovered.last_frame)?;
            file.sync(SyncPoint::RecoveredGroup)?;
        }
        let resumed = Self::new(file, entry, entry.open && recovered.needs_marker);
        Ok((Self { recorded_bytes: recovered.entry.durable_bytes, ..resumed }, quarantine_path))
    }

    fn new(file: OpenFile, entry: TailEntry, needs_marker: bool) -> Self {
        let bytes = entry.durable_bytes;
        Self {
            file,
            entry,
            recorded_bytes: bytes,
            allocated_bytes: bytes,
            needs_marker,
            buffer: Vec::new(),
        }
    }

    /// Writes and syncs a group, or with no batches a marker.
    pub(crate) fn commit(
        &mut self,
        batches: &[Arc<SequencedBatch>],
        chain: &Digest,
    ) -> Result<(), Error> {
        let offset = self.entry.durable_bytes;
        frame::encode(&mut self.buffer, self.entry.name.id, offset, batches, chain);
        let end = offset + self.buffer.len() as u64;
        self.file.write(&self.buffer, offset)?;
        if end > self.allocated_bytes && self.buffer.len() <= SMALL_FRAME_BYTES {
            // The range already reads as zeros, so a failure only costs speed.
            self.allocate_after(end).ok();
        }
        self.file.sync(if batches.is_empty() { SyncPoint::Marker } else { SyncPoint::Group })?;
        self.entry.durable_bytes = end;
        self.needs_marker = !batches.is_empty();
        if self.buffer.capacity() > MAX_RETAINED_BUFFER_BYTES {
            self.buffer = Vec::new();
        }
        Ok(())
    }

    /// Linux caches the range of one write as one folio, and a sync processes all of a dirty folio.
    /// So if frames are smaller than a page, the zeros are written a page at a time.
    fn allocate_after(&mut self, mut offset: u64) -> Result<(), Error> {
        let ahead = (offset + ZEROS_AHEAD_BYTES).next_multiple_of(PAGE_BYTES);
        self.allocated_bytes = ahead.min(self.entry.capacity_bytes).max(offset);
        let step = if self.buffer.len() as u64 <= PAGE_BYTES { PAGE_BYTES } else { ahead };
        let zeros = vec![0; step.min(ahead - offset) as usize];
        while offset < self.allocated_bytes {
            let end = (offset + 1).next_multiple_of(step).min(self.allocated_bytes);
            self.file.write(&zeros[..(end - offset) as usize], offset)?;
            offset = end;
        }
        Ok(())
    }
}

/// The length of the longest quarantined torn write that starts at position `first`.
fn max_torn_write_bytes(dir: &Directory, first: u64) -> Result<u64, Error> {
    let is_copy = |name: &FileName| name.kind == FileKind::Torn && name.first == first;
    let lengths =
        dir.list_files()?.into_iter().filter_map(|(name, bytes)| is_copy(&name).then_some(bytes));
    Ok(lengths.max().unwrap_or_default().saturating_sub(HEADER_BYTES))
}

fn quarantine_torn_write(dir: &Directory, first: u64, torn: &[u8]) -> Result<PathBuf, Error> {
    let name = dir.new_name(FileKind::Torn, first);
    let copy = dir.create(name)?;
    copy.write(&[&file_header(name.kind, name.id), torn].concat(), 0)
        .inspect_err(|_| dir.discard(name))?;
    copy.sync(SyncPoint::TornCopy)?;
    dir.sync(SyncPoint::TornName)?;
    Ok(copy.path)
}
