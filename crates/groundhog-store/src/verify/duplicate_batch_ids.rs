//! Finding a batch ID that a source has used twice, in bounded memory and without the indexes.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::format::BatchHeader;
use crate::version::Version;
use crate::{Error, Position};

/// 128 MiB of hashes. A log with more batches takes one pass for each partition of the hashes.
const BATCHES_PER_PASS: u64 = 8 << 20;

/// The position of a batch whose ID was used before, if there is one among these `batches`.
pub(super) fn find_duplicate_batch_id(
    version: &Version,
    batches: u64,
) -> Result<Option<u64>, Error> {
    let passes = batches.div_ceil(BATCHES_PER_PASS);
    for pass in 0..passes {
        let mut hashes = Vec::with_capacity((batches / passes + batches / passes / 64) as usize);
        for_each_batch(version, |hash, _| {
            hashes.extend((hash as u64 % passes == pass).then_some(hash))
        })?;
        hashes.sort_unstable();
        if let Some([repeated, _]) = hashes.array_windows().find(|[a, b]| a == b) {
            let mut last = None;
            for_each_batch(version, |hash, position| {
                last = (hash == *repeated).then_some(position).or(last)
            })?;
            return Ok(last);
        }
    }
    Ok(None)
}

fn for_each_batch(version: &Version, mut visit: impl FnMut(u128, u64)) -> Result<(), Error> {
    let mut visit = |header: &BatchHeader<'_>| {
        let hash =
            xxh3_128_with_seed(header.batch_id.as_bytes(), xxh3_64(header.source.as_bytes()));
        visit(hash, header.appended.first.0);
    };
    for entry in version.segments.iter() {
        // A retry on the segment's replacement must not visit a batch twice.
        let mut visited = Position(0);
        version.segment_store.with_segment(entry, |segment| {
            segment.for_each_batch(|header| {
                if header.appended.first > visited {
                    visited = header.appended.first;
                    visit(header);
                }
            })
        })?;
    }
    let unsealed = version.tails.iter().flat_map(|tail| tail.batches_from(0));
    unsealed.for_each(|batch| visit(&batch.header()));
    Ok(())
}
