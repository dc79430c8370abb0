//! One write to the tail: a group of batches, or an empty marker.
//!
//! The header has its own checksum, so that recovery can search every offset for a frame in linear
//! time. It is salted with the file ID and the offset, so that neither a stale frame nor one
//! embedded in an event is valid.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::SequencedBatch;
use crate::Digest;
use crate::format::{Input, Output};

pub(super) const HEADER_BYTES: usize = 16;
/// Frames start at multiples of this.
pub(super) const ALIGN_BYTES: usize = 8;

fn header_check(file_id: u64, offset: u64, length_and_checksum: &[u8]) -> u64 {
    xxh3_64_with_seed(length_and_checksum, file_id.wrapping_add(offset))
}

/// Replaces `out` with the frame for `offset`. `chain` is the chain head after the batches; with
/// no batches the frame is a marker.
pub(super) fn encode(
    out: &mut Vec<u8>,
    file_id: u64,
    offset: u64,
    batches: &[Arc<SequencedBatch>],
    chain: &Digest,
) {
    out.clear();
    out.resize(HEADER_BYTES, 0);
    if !batches.is_empty() {
        encode_group(out, batches, chain);
    }
    let length = (out.len() - HEADER_BYTES) as u32;
    out.resize(out.len().next_multiple_of(ALIGN_BYTES), 0);
    let checksum = crc32fast::hash(&out[HEADER_BYTES..]);
    out[..4].copy_from_slice(&length.to_le_bytes());
    out[4..8].copy_from_slice(&checksum.to_le_bytes());
    let check = header_check(file_id, offset, &out[..8]);
    out[8..HEADER_BYTES].copy_from_slice(&check.to_le_bytes());
}

/// Appends a group: the `chain` head after its batches, and then the `batches`.
pub(crate) fn encode_group(out: &mut Vec<u8>, batches: &[Arc<SequencedBatch>], chain: &Digest) {
    out.reserve(batches.iter().map(|sequenced| sequenced.batch.weight_bytes() as usize).sum());
    out.put(&chain.0);
    batches.iter().for_each(|batch| batch.encode(out));
}

pub(super) struct Frame<'a> {
    /// Empty in a marker.
    pub body: &'a [u8],
    /// The offset of the next frame.
    pub end: usize,
}

/// The frame at `offset` of a file's bytes, if there is an intact one.
pub(super) fn decode(file: &[u8], file_id: u64, offset: usize) -> Option<Frame<'_>> {
    let mut input = Input::at(file, offset);
    let fields = input.take(8)?;
    if input.u64()? != header_check(file_id, offset as u64, fields) {
        return None;
    }
    let mut fields = Input(fields);
    let length = fields.u32()? as usize;
    let padded = input.take(length.next_multiple_of(ALIGN_BYTES))?;
    let frame = Frame { body: &padded[..length], end: offset + HEADER_BYTES + padded.len() };
    (fields.u32()? == crc32fast::hash(padded)).then_some(frame)
}

/// The batches of a group, and the chain head after them.
pub(super) fn decode_group(body: &[u8]) -> Option<(Vec<SequencedBatch>, Digest)> {
    let mut input = Input(body);
    let chain = input.digest()?;
    let mut batches = Vec::new();
    while !input.0.is_empty() {
        batches.push(SequencedBatch::decode(&mut input)?);
    }
    Some((batches, chain))
}
