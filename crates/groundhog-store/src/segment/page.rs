//! Pages: for some adjacent events, a slot each and then the headers of their batches.

use std::sync::{Arc, OnceLock};

use crate::format::{BatchHeader, BlockFile, Extent, Input, Output};
use crate::{Appended, Error, EventId, Timestamp};

/// Few enough that a page is quick to read for one event.
const PAGE_EVENTS: usize = 512;
const PAGE_HEADER_BYTES: usize = 4096;
/// The record's offset in its stripe, its length, and the offset of its batch's header in the page.
const SLOT_BYTES: usize = 10;

pub(super) struct Page {
    pub first: u64,
    pub last: u64,
    pub extent: Extent,
    pub block: OnceLock<Arc<[u8]>>,
}

impl Page {
    /// Appends a page for a prefix of `events`, each a record and its batch. Returns the prefix's
    /// length.
    pub(super) fn encode<'a>(
        stripe: Extent,
        events: impl Iterator<Item = (Extent, BatchHeader<'a>)>,
        out: &mut Vec<u8>,
    ) -> usize {
        let (mut slots, mut headers, mut current) = (Vec::new(), Vec::new(), (None, 0));
        for (record, header) in events.take(PAGE_EVENTS) {
            if current.0 != Some(header.appended.first) {
                if headers.len() >= PAGE_HEADER_BYTES {
                    break;
                }
                current = (Some(header.appended.first), headers.len());
                header.encode(&mut headers);
            }
            slots.push((record, current.1));
        }
        for (record, header_offset) in &slots {
            out.put_u32((record.offset - stripe.offset) as u32);
            out.put_u32(record.bytes);
            out.put_u16((slots.len() * SLOT_BYTES + header_offset) as u16);
        }
        out.put(&headers);
        slots.len()
    }

    /// Reads the page's block, unless it is loaded. Records and headers are unavailable until then.
    #[inline]
    pub(super) fn load(&self, file: &BlockFile) -> Result<&Self, Error> {
        if self.block.get().is_none() {
            let block = file.block(self.extent)?;
            self.block.get_or_init(|| block);
        }
        Ok(self)
    }

    /// The bytes from an event's slot on.
    #[inline]
    pub(super) fn slot(&self, position: u64) -> Option<Input<'_>> {
        Some(Input::at(self.block.get()?, (position - self.first) as usize * SLOT_BYTES))
    }

    /// The extent of the record at `position`, within the extent `stripe`.
    #[inline]
    pub(super) fn record(&self, position: u64, stripe: Extent) -> Option<Extent> {
        let mut slot = self.slot(position)?;
        let record = Extent { offset: stripe.offset + u64::from(slot.u32()?), bytes: slot.u32()? };
        (record.end() <= stripe.end()).then_some(record)
    }

    /// The bytes from the header of an event's batch on.
    #[inline]
    pub(super) fn header_bytes(&self, position: u64) -> Option<Input<'_>> {
        let offset = Input::at(self.slot(position)?.0, 8).u16()?;
        Some(Input::at(self.block.get()?, offset.into()))
    }

    #[inline]
    pub(super) fn header(&self, position: u64, file: &BlockFile) -> Result<BatchHeader<'_>, Error> {
        let header =
            self.header_bytes(position).and_then(|mut bytes| BatchHeader::decode(&mut bytes));
        header
            .filter(|header| header.contains(position))
            .ok_or_else(|| file.malformed_error(self.extent.offset))
    }
}

/// A page as the root lists it.
pub(super) struct PageEntry;

impl PageEntry {
    pub(super) const BYTES: usize = 56;

    /// `last` is the page's last position, and `batch` the batch of that event.
    pub(super) fn encode(
        last: u64,
        page: Extent,
        stripe: Extent,
        batch: &Appended,
        out: &mut Vec<u8>,
    ) {
        out.put_u64(last);
        page.encode(out);
        stripe.encode(out);
        out.put_id_and_time(batch.last_event_id, batch.last_observed_at);
    }

    #[inline]
    pub(super) fn last(entry: &[u8; Self::BYTES]) -> u64 {
        Input(entry).u64().expect("an entry starts with a position")
    }

    /// The extents of the page and of its stripe.
    #[inline]
    pub(super) fn extents(entry: &[u8; Self::BYTES]) -> (Extent, Extent) {
        let mut input = Input::at(entry, 8);
        Extent::decode(&mut input)
            .zip(Extent::decode(&mut input))
            .expect("an entry has two extents")
    }

    /// The last ID and time of the page's last batch.
    pub(super) fn id_and_time(entry: &[u8; Self::BYTES]) -> Option<(EventId, Timestamp)> {
        Input::at(entry, 32).id_and_time()
    }
}
