//! Reading a tail, and classifying its end.
//!
//! | after the last valid frame | meaning | action |
//! |---|---|---|
//! | bytes that the manifest records as synced | corruption | fail |
//! | zeros | the last write completed or never began | continue |
//! | anything else, in a closed tail | corruption | fail |
//! | an invalid frame, and a valid one later | corruption: the invalid one was synced first | fail |
//! | an invalid frame, and no valid one later | a torn write, which had no receipt | quarantine it, continue |

use std::sync::Arc;

use super::frame::{self, ALIGN_BYTES, Frame};
use super::{SequencedBatch, Tail};
use crate::directory::{Directory, OpenFile, length_mismatch_error};
use crate::format::{FileName, HEADER_BYTES, TailEntry, check_header};
use crate::value::LogState;
use crate::{Error, Head, SyncPoint};

const SCAN_BYTES: u64 = 256 << 10;

/// Determines how much of a tail is read, and whether it may change concurrently.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RecoveryMode {
    /// The holder of the lock. It skips the unused end of a closed tail, to start quickly.
    Writer,
    /// A reader without the lock, which may run concurrently with a writer.
    Reader,
    /// Like `Reader`, and it also checks the unused end.
    Verifier,
}

pub(crate) enum TailStatus {
    Clean,
    Torn(Vec<u8>),
    Damaged(Error),
}

/// A tail's valid frames, and the state of the bytes after them.
pub(crate) struct RecoveredTail {
    pub entry: TailEntry,
    pub tail: Arc<Tail>,
    /// Each group's offset and recorded head.
    pub groups: Vec<(u64, Head)>,
    pub log_state: LogState,
    /// The start and end offsets of the last valid frame.
    pub last_frame: u64,
    pub valid_bytes: u64,
    /// Whether that frame is a group.
    pub needs_marker: bool,
    pub status: TailStatus,
    /// The last position in an intact group after the corruption, or 0.
    pub last_position_after_corruption: u64,
}

/// Reads the tail that follows `before`.
pub(crate) fn read_tail(
    dir: &Directory,
    entry: TailEntry,
    before: LogState,
    seed: u64,
    mode: RecoveryMode,
) -> Result<RecoveredTail, Error> {
    let file = dir.open(entry.name, false)?;
    check_header(&file.path, &file.read(0, HEADER_BYTES)?, entry.name.kind, entry.name.id)?;
    let mut recovered = read_once(&file, entry, before, seed, mode)?;
    if mode != RecoveryMode::Writer && entry.open {
        // A read that races a write can see an invalid frame before a valid one. The first is
        // complete by then, so only corruption appears at the same offset twice.
        while matches!(recovered.status, TailStatus::Damaged(_)) {
            let earlier =
                std::mem::replace(&mut recovered, read_once(&file, entry, before, seed, mode)?);
            if earlier.valid_bytes == recovered.valid_bytes {
                break;
            }
        }
        match file.sync(SyncPoint::UnlockedTail) {
            Err(error) if !is_read_only_medium(&error) => return Err(error),
            _ => {}
        }
    }
    Ok(recovered)
}

fn is_read_only_medium(error: &Error) -> bool {
    use std::io::ErrorKind::{InvalidInput, ReadOnlyFilesystem};
    matches!(error, Error::Io { cause, .. } if matches!(cause.kind(), InvalidInput | ReadOnlyFilesystem))
}

fn read_once(
    file: &OpenFile,
    entry: TailEntry,
    before: LogState,
    seed: u64,
    mode: RecoveryMode,
) -> Result<RecoveredTail, Error> {
    let size = file.size()?;
    let reads_to_end = entry.open || mode == RecoveryMode::Verifier;
    let used_bytes = if reads_to_end { used_bytes(file, size)? } else { entry.durable_bytes };
    // A frame can end in zeros, but in fewer than a header's length.
    let read_bytes = used_bytes + frame::HEADER_BYTES as u64;
    let bytes = file.read(0, read_bytes.min(size))?;

    let mut recovered = RecoveredTail::empty(entry, before, seed);
    while entry.open || recovered.valid_bytes < entry.durable_bytes {
        let offset = recovered.valid_bytes;
        let Some(frame) = frame::decode(&bytes, entry.name.id, offset as usize) else { break };
        if !frame.body.is_empty() && recovered.add_group(frame.body).is_none() {
            let reason = format!(
                "invalid commit group: it is malformed or does not start at position {}",
                recovered.log_state.head.count + 1
            );
            return Ok(RecoveredTail {
                status: TailStatus::Damaged(file.corruption_error(offset, reason)),
                ..recovered
            });
        }
        recovered.needs_marker = !frame.body.is_empty();
        (recovered.last_frame, recovered.valid_bytes) = (offset, frame.end as u64);
    }

    let min_bytes = entry.capacity_bytes.max(entry.durable_bytes);
    recovered.status = if size < min_bytes {
        TailStatus::Damaged(length_mismatch_error(&file.path, size, min_bytes))
    } else {
        classify_tail_end(file, &entry, &bytes, recovered.valid_bytes as usize)
    };
    if let TailStatus::Damaged(_) = recovered.status {
        let later = find_later_frames(&bytes, entry.name.id, recovered.valid_bytes as usize);
        let group = later
            .filter(|frame| !frame.body.is_empty())
            .last()
            .and_then(|frame| frame::decode_group(frame.body));
        recovered.last_position_after_corruption =
            group.and_then(|(batches, _)| Some(batches.last()?.appended.last().0)).unwrap_or(0);
    }
    Ok(recovered)
}

/// The length of a file without its trailing zeros, which are scanned in bounded memory.
fn used_bytes(file: &OpenFile, mut end: u64) -> Result<u64, Error> {
    let mut buffer = vec![0; end.min(SCAN_BYTES) as usize];
    while end > 0 {
        let start = end.saturating_sub(SCAN_BYTES);
        let part = &mut buffer[..(end - start) as usize];
        file.read_into(part, start)?;
        if let Some(last) = last_nonzero(part) {
            return Ok(start + last as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// The valid frames after the invalid one at `offset`.
fn find_later_frames(bytes: &[u8], id: u64, offset: usize) -> impl Iterator<Item = Frame<'_>> {
    (offset + ALIGN_BYTES..bytes.len())
        .step_by(ALIGN_BYTES)
        .filter_map(move |at| frame::decode(bytes, id, at))
}

/// Implements the table at the top of this file.
fn classify_tail_end(
    file: &OpenFile,
    entry: &TailEntry,
    bytes: &[u8],
    valid_bytes: usize,
) -> TailStatus {
    let damaged =
        |offset: usize, reason| TailStatus::Damaged(file.corruption_error(offset as u64, reason));
    if (valid_bytes as u64) < entry.durable_bytes {
        return damaged(valid_bytes, "a group that was synced fails its checksum");
    }
    let Some(last_byte) = last_nonzero(&bytes[valid_bytes..]).map(|at| valid_bytes + at) else {
        return TailStatus::Clean;
    };
    if !entry.open {
        return damaged(last_byte, "non-zero byte after the end of a closed tail");
    }
    if find_later_frames(bytes, entry.name.id, valid_bytes).next().is_some() {
        return damaged(valid_bytes, "a group fails its checksum, and later writes are intact");
    }
    TailStatus::Torn(bytes[valid_bytes..=last_byte].to_vec())
}

fn last_nonzero(bytes: &[u8]) -> Option<usize> {
    const ZEROS: [u8; 4096] = [0; 4096];
    let page = bytes.chunks(ZEROS.len()).rposition(|page| *page != ZEROS[..page.len()])?;
    bytes[..bytes.len().min((page + 1) * ZEROS.len())].iter().rposition(|&byte| byte != 0)
}

impl RecoveredTail {
    pub(crate) fn empty(entry: TailEntry, before: LogState, seed: u64) -> Self {
        Self {
            entry,
            tail: Arc::new(Tail::new(entry.name, seed)),
            groups: Vec::new(),
            log_state: before,
            last_frame: HEADER_BYTES,
            valid_bytes: HEADER_BYTES,
            needs_marker: false,
            status: TailStatus::Clean,
            last_position_after_corruption: 0,
        }
    }

    /// `None` if the group is malformed or does not follow from the last.
    pub(crate) fn add_group(&mut self, body: &[u8]) -> Option<()> {
        let (batches, chain) = frame::decode_group(body)?;
        let mut log_state = self.log_state;
        for SequencedBatch { appended, .. } in &batches {
            let is_contiguous = appended.first.0 == log_state.head.count + 1
                && Some(appended.first_event_id) > log_state.head.frontier;
            let frontier = Some(appended.last_event_id());
            let head = Head { frontier, count: appended.last().0, chain };
            log_state = is_contiguous
                .then_some(LogState { head, observed_at: appended.last_observed_at })?;
        }
        batches.into_iter().for_each(|batch| self.tail.push(batch.into()));
        self.groups.push((self.valid_bytes, log_state.head));
        self.log_state = log_state;
        Some(())
    }
}

/// Whether an unreferenced tail contains a committed frame.
pub(crate) fn contains_groups(dir: &Directory, name: FileName) -> Result<bool, Error> {
    let file = match dir.open(name, false) {
        // A starting writer has deleted the file since it was listed.
        Err(Error::Damaged(_)) => return Ok(false),
        file => file?,
    };
    let size = file.size()?;
    let bytes = file.read(0, size.min(used_bytes(&file, size)? + frame::HEADER_BYTES as u64))?;
    Ok(frame::decode(&bytes, name.id, HEADER_BYTES as usize).is_some())
}
