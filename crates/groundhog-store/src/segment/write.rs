//! Writing a tail's batches as a segment.

use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::codec::RecordCompressor;
use super::page::{Page, PageEntry};
use crate::directory::Directory;
use crate::format::{BlockWriter, Encoded, Extent, FileName, Output};
use crate::tail::SequencedBatch;
use crate::{Error, SyncPoint};

/// A larger stripe puts more of a stream together, and a smaller one costs a scan less memory.
const STRIPE_EVENTS: usize = 16_384;
const STRIPE_BYTES: usize = 4 << 20;

const DICTIONARY_SAMPLES: usize = 48;
/// The size of LZ4's window.
const DICTIONARY_BYTES: usize = 64 << 10;

type Item<'a> = (&'a SequencedBatch, Encoded<'a>);

/// Writes and syncs a segment. Returns its length.
pub(crate) fn write_segment(
    dir: &Directory,
    name: FileName,
    batches: &[Arc<SequencedBatch>],
) -> Result<u64, Error> {
    let events: Vec<Item<'_>> = (batches.iter())
        .flat_map(|sequenced| sequenced.batch.records.iter().map(|record| (&**sequenced, record)))
        .collect();
    let dictionary = build_dictionary(&events);
    let mut file = BlockWriter::create(dir, name, SyncPoint::Segment)?;
    let mut root = Vec::new();
    file.push(|out| out.put(&dictionary))?.encode(&mut root);

    let mut compressor = RecordCompressor::new(&dictionary);
    let mut rest = &events[..];
    while !rest.is_empty() {
        let first = name.first + (events.len() - rest.len()) as u64;
        let (stripe, records) = write_records(&mut file, &mut compressor, rest)?;
        write_pages(&mut file, first, stripe, &records, rest, &mut root)?;
        rest = &rest[records.len()..];
    }
    file.finish(&root)
}

/// Samples evenly spaced records, up to a size that the compression gain can repay.
fn build_dictionary(events: &[Item<'_>]) -> Vec<u8> {
    let total_bytes: usize = events.iter().map(|(_, record)| record.body.len()).sum();
    let mean_bytes = total_bytes / events.len();
    let budget_bytes = (mean_bytes * DICTIONARY_SAMPLES).min(DICTIONARY_BYTES).min(total_bytes / 8);
    let samples = budget_bytes.div_ceil(mean_bytes);
    let mut dictionary = Vec::new();
    for index in 0..samples {
        let body = events[(2 * index + 1) * events.len() / (2 * samples)].1.body;
        dictionary.put(&body[..body.len().min(budget_bytes - dictionary.len())]);
    }
    dictionary
}

/// Writes a prefix of `events` as a stripe. Returns the extents of the stripe and of each record.
fn write_records(
    file: &mut BlockWriter,
    compressor: &mut RecordCompressor<'_>,
    events: &[Item<'_>],
) -> Result<(Extent, Vec<Extent>), Error> {
    // Records are compressed in memory order, for locality, and reordered afterwards.
    compressor.clear();
    let (mut starts, mut order) = (vec![0], Vec::new());
    for (index, (sequenced, record)) in events.iter().take(STRIPE_EVENTS).enumerate() {
        let source = xxh3_64(sequenced.batch.source.as_bytes());
        order.push(
            xxh3_64_with_seed(record.record().stream.as_bytes(), source) << 32 | index as u64,
        );
        compressor.compress(*record);
        starts.push(compressor.compressed.len());
        if compressor.compressed.len() >= STRIPE_BYTES {
            break;
        }
    }
    order.sort_unstable();

    let offset = file.offset();
    let mut records = vec![Extent::default(); order.len()];
    for index in order.into_iter().map(|key| key as u32 as usize) {
        records[index] =
            file.push(|out| out.put(&compressor.compressed[starts[index]..starts[index + 1]]))?;
    }
    Ok((Extent { offset, bytes: (file.offset() - offset) as u32 }, records))
}

/// Writes the pages of a stripe that starts at position `first`, and lists them in `root`.
fn write_pages(
    file: &mut BlockWriter,
    first: u64,
    stripe: Extent,
    records: &[Extent],
    events: &[Item<'_>],
    root: &mut Vec<u8>,
) -> Result<(), Error> {
    let mut done = 0;
    while done < records.len() {
        let headers = events[done..].iter().map(|(sequenced, _)| sequenced.header());
        let rest = records[done..].iter().copied().zip(headers);
        let page = file.push(|out| done += Page::encode(stripe, rest, out))?;
        PageEntry::encode(
            first + done as u64 - 1,
            page,
            stripe,
            &events[done - 1].0.appended,
            root,
        );
    }
    Ok(())
}
