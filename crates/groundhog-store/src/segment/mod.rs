//! Sealed segments: immutable files of compressed events.
//!
//! A segment is divided into stripes of adjacent events. Within a stripe, records are clustered by
//! stream and compressed individually with a shared dictionary, so one stream takes few reads and
//! one event decompresses alone. Pages map a position to its record and batch.

mod codec;
mod page;
mod read;
mod root;
mod write;

use std::sync::Arc;

use page::PageEntry;
pub(crate) use read::Scratch;
use root::StripeEntry;
pub(crate) use root::{Pages, Root};
pub(crate) use write::write_segment;

use crate::cache::Cache;
use crate::directory::Directory;
use crate::format::{BatchHeader, FileName};
use crate::{Appended, Error, EventId, Timestamp};

pub(crate) struct Segment<'a> {
    cache: &'a Cache,
    root: Arc<Root>,
    /// The cache's purge count from before this file was resolved.
    purge_count: u64,
}

impl Drop for Segment<'_> {
    /// A read that raced an erasure may have put the old file back in the cache.
    #[inline]
    fn drop(&mut self) {
        if self.cache.purge_count() != self.purge_count {
            self.cache.evict(self.root.file.id);
        }
    }
}

impl<'a> Segment<'a> {
    pub(crate) fn open(
        dir: &Directory,
        cache: &'a Cache,
        name: FileName,
        bytes: u64,
        purge_count: u64,
    ) -> Result<Self, Error> {
        Ok(Self { cache, root: cache.root(name.id, || Root::open(dir, name, bytes))?, purge_count })
    }

    #[inline]
    fn pages(&self, stripe: &StripeEntry) -> Arc<Pages> {
        self.cache.pages(&self.root.file, stripe.records, || self.root.pages(stripe))
    }

    /// Returns the first batch for which `before(last_event_id, last_observed_at)` is false, by
    /// binary search. The segment must have one.
    pub(crate) fn lower_bound(
        &self,
        before: impl Fn(EventId, Timestamp) -> bool,
    ) -> Result<Appended, Error> {
        let (file, last) = (&self.root.file, self.root.lower_bound(&before)?);
        let pages = self.pages(self.root.stripe_at(last)?);
        let page = pages.all[pages.index_of(last)].load(file)?;
        let (mut low, mut high) = (page.first, page.last);
        loop {
            let batch = page.header(low.midpoint(high), file)?.appended;
            if low >= high {
                return Ok(batch);
            } else if before(batch.last_event_id, batch.last_observed_at) {
                low = high.min(batch.last().0 + 1);
            } else {
                high = low.max(batch.first.0);
            }
        }
    }

    /// Visits every batch without reading a record, and checks the root against the pages.
    pub(crate) fn for_each_batch(
        &self,
        mut visit: impl FnMut(&BatchHeader<'_>),
    ) -> Result<(), Error> {
        let Root { file, stripes, .. } = &*self.root;
        let pages = stripes.iter().flat_map(|stripe| self.root.pages(stripe).all);
        for (page, entry) in pages.zip(self.root.entries()) {
            page.load(file)?;
            let (mut position, mut id_and_time) = (page.first, None);
            while position <= page.last {
                let header = page.header(position, file)?;
                if header.appended.first.0 == position {
                    visit(&header);
                }
                id_and_time = Some(header.appended.last_id_and_time());
                position = header.appended.last().0 + 1;
            }
            if id_and_time != PageEntry::id_and_time(entry) {
                return Err(file.malformed_error(file.root.offset));
            }
        }
        Ok(())
    }

    /// The file offset of the record at `position`, if its page can be read.
    pub(crate) fn offset_of(&self, position: u64) -> Option<u64> {
        let stripe = self.root.stripe_at(position).ok()?;
        let pages = self.pages(stripe);
        let page = pages.all[pages.index_of(position)].load(&self.root.file).ok()?;
        Some(page.record(position, stripe.records)?.offset)
    }
}
