//! Reading a segment's events with as few system calls as their offsets allow.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::codec::{RecordDecompressor, grow_buffer};
use super::page::PageEntry;
use super::{Pages, Segment};
use crate::cache::prefetch;
use crate::format::{BatchHeader, Encoded, Extent};
use crate::{Error, Event};

const WINDOW_BYTES: u64 = 1 << 20;
/// Enough records for their cache misses to overlap, and few enough to stay in the L1 cache.
const PREFETCH_RECORDS: usize = 32;
/// About the size of a batch header.
const HEADER_BYTES: usize = 96;
/// Copying this much costs less than another system call.
const GAP_BYTES: u64 = 2048;

/// The buffers of one scan.
#[derive(Default)]
pub(crate) struct Scratch {
    slots: Vec<Slot>,
    /// Indexes into `slots`, in the order of the file.
    order: Vec<usize>,
    stored: Vec<u8>,
    decompressor: RecordDecompressor,
}

struct Slot {
    position: u64,
    /// An index into the stripe's pages.
    page: usize,
    record: Extent,
    /// The record's offset in the fetched bytes.
    start: usize,
}

impl Segment<'_> {
    /// Visits the events at `positions`, which must be in this segment, in the order given.
    pub(crate) fn read(
        &self,
        mut positions: &[u64],
        scratch: &mut Scratch,
        visit: &mut impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error> {
        let (file, dictionary) = (&self.root.file, &self.root.dictionary);
        scratch.decompressor.start(dictionary, positions.len());
        while let Some(&position) = positions.first() {
            let stripe = self.root.stripe_at(position)?;
            let count = positions.partition_point(|at| (stripe.first..=stripe.last).contains(at));
            let pages = self.pages(stripe);
            self.locate_records(&positions[..count], &pages, stripe.records, &mut scratch.slots)?;
            positions = &positions[scratch.slots.len()..];

            let stripe_bytes = self.fetch_records(stripe.records, scratch)?;
            let Scratch { slots, stored, decompressor, .. } = &mut *scratch;
            let stored = stripe_bytes.as_deref().unwrap_or(stored);
            let stored = |slot: &Slot| &stored[slot.start..][..slot.record.bytes as usize];
            let mut header: Option<BatchHeader<'_>> = None;
            for slots in slots.chunks(PREFETCH_RECORDS) {
                if stripe_bytes.is_some() {
                    prefetch(slots.iter().map(stored));
                }
                for slot @ &Slot { position, page, record, .. } in slots {
                    let header = match &mut header {
                        Some(header) if header.contains(position) => header,
                        other => other.insert(pages.all[page].header(position, file)?),
                    };
                    let decompressed = Encoded::split(file.check(record.offset, stored(slot))?)
                        .and_then(|compressed| {
                            Some((
                                compressed.hashes,
                                decompressor.decompress(compressed.body, dictionary)?,
                            ))
                        });
                    let (hashes, record) =
                        decompressed.ok_or_else(|| file.malformed_error(record.offset))?;
                    if visit(&Event::new(position, header, hashes, record)).is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Visits all events in order. It reads page by page, so that corruption hides no earlier
    /// event.
    pub(crate) fn for_each_event(
        &self,
        mut visit: impl FnMut(&Event<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (mut first, mut scratch) = (self.root.stripe_at(0)?.first, Scratch::default());
        for last in self.root.entries().iter().map(PageEntry::last) {
            let positions: Vec<_> = (first..=last).collect();
            if self.read(&positions, &mut scratch, &mut visit)?.is_break() {
                break;
            }
            first = last + 1;
        }
        Ok(())
    }

    /// Finds the records of one or more of the first `positions`, which are all in `stripe`.
    ///
    /// It uses several short loops, so that the cache misses in each can overlap.
    fn locate_records(
        &self,
        positions: &[u64],
        pages: &Pages,
        stripe: Extent,
        slots: &mut Vec<Slot>,
    ) -> Result<(), Error> {
        slots.clear();
        slots.extend(positions.iter().map(|&position| Slot {
            position,
            page: pages.index_of(position),
            record: Extent::default(),
            start: 0,
        }));
        for slot in &*slots {
            pages.all[slot.page].load(&self.root.file)?;
        }
        prefetch(
            slots.iter().filter_map(|slot| pages.all[slot.page].slot(slot.position)?.0.get(..1)),
        );

        let mut bytes = 0;
        for (index, slot) in slots.iter_mut().enumerate() {
            if bytes >= WINDOW_BYTES {
                slots.truncate(index);
                break;
            }
            let page = &pages.all[slot.page];
            let malformed = || self.root.file.malformed_error(page.extent.offset);
            slot.record = page.record(slot.position, stripe).ok_or_else(malformed)?;
            slot.start = (slot.record.offset - stripe.offset) as usize;
            bytes += u64::from(slot.record.bytes);
        }

        let firsts = slots.chunk_by(|a, b| a.page == b.page).map(|slots| &slots[0]);
        let headers = firsts.filter_map(|slot| pages.all[slot.page].header_bytes(slot.position));
        prefetch(headers.map(|bytes| &bytes.0[..bytes.0.len().min(HEADER_BYTES)]));
        Ok(())
    }

    /// Fetches the located records. It returns their whole stripe, or else reads them into
    /// `stored`.
    fn fetch_records(
        &self,
        stripe: Extent,
        scratch: &mut Scratch,
    ) -> Result<Option<Arc<Vec<u8>>>, Error> {
        let (file, Scratch { slots, order, stored, .. }) = (&self.root.file, scratch);
        // Only a scan in log order will need the rest of the stripe soon.
        let span = slots[0].position.abs_diff(slots[slots.len() - 1].position);
        let in_log_order = slots.len() > 1 && span < 16 * slots.len() as u64;
        if in_log_order && let Some(bytes) = self.cache.stripes.get(file, stripe) {
            return Ok(Some(bytes));
        }

        order.clear();
        order.extend(0..slots.len());
        order.sort_unstable_by_key(|&index| slots[index].record.offset);
        let is_adjacent = |slots: &[Slot], a: usize, b: usize| {
            slots[b].record.offset <= slots[a].record.end() + GAP_BYTES
        };
        let reads = order.chunk_by(|&a, &b| is_adjacent(slots, a, b)).count();
        if in_log_order && self.cache.stripes.should_load(file, stripe, reads) {
            return self.cache.stripes.load(file, stripe).map(Some);
        }

        let (mut rest, mut filled) = (&order[..], 0);
        while let Some(range_slots) = rest.chunk_by(|&a, &b| is_adjacent(slots, a, b)).next() {
            rest = &rest[range_slots.len()..];
            let offset = slots[range_slots[0]].record.offset;
            let mut end = filled;
            for &index in range_slots {
                let slot = &mut slots[index];
                slot.start = filled + (slot.record.offset - offset) as usize;
                end = end.max(slot.start + slot.record.bytes as usize);
            }
            file.file.read_into(&mut grow_buffer(stored, end)[filled..], offset)?;
            filled = end;
        }
        Ok(None)
    }
}
