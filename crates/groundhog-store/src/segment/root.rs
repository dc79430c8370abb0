//! An open segment, and the tables that map a position to its stripe and page.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::page::{Page, PageEntry};
use crate::directory::Directory;
use crate::format::{BlockFile, Extent, FileName, Input};
use crate::{Error, EventId, Timestamp};

/// The root is the dictionary's extent, and then an entry for each page.
const ROOT_FIELDS_BYTES: usize = 12;

pub(crate) struct Root {
    pub(super) file: BlockFile,
    pub(super) dictionary: Arc<[u8]>,
    pub(super) stripes: Vec<StripeEntry>,
    block: Arc<[u8]>,
}

pub(super) struct StripeEntry {
    pub first: u64,
    pub last: u64,
    pub records: Extent,
    /// Which of the root's entries are its pages.
    pages: Range<usize>,
}

/// A stripe's pages, each loaded lazily. They are one cache entry, so that reading a stream queries
/// the cache once for each stripe and not for each event.
pub(crate) struct Pages {
    pub(super) all: Box<[Page]>,
    /// A dense copy of the pages' last positions, for a cache-friendly search.
    lasts: Box<[u64]>,
}

impl Root {
    pub(crate) fn open(dir: &Directory, name: FileName, bytes: u64) -> Result<Self, Error> {
        let file = BlockFile::open(dir, name, bytes)?;
        let block = file.block(file.root)?;
        let dictionary = Extent::decode(&mut Input(&block));
        let dictionary =
            file.block(dictionary.ok_or_else(|| file.malformed_error(file.root.offset))?)?;

        let mut stripes = Vec::<StripeEntry>::new();
        for (index, entry) in block[ROOT_FIELDS_BYTES..].as_chunks().0.iter().enumerate() {
            let (last, records) = (PageEntry::last(entry), PageEntry::extents(entry).1);
            match stripes.last_mut() {
                Some(stripe) if stripe.records == records => {
                    (stripe.last, stripe.pages.end) = (last, index + 1)
                }
                before => {
                    let first = before.map_or(name.first, |stripe| stripe.last + 1);
                    stripes.push(StripeEntry { first, last, records, pages: index..index + 1 });
                }
            }
        }
        Ok(Self { file, dictionary, stripes, block })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.block.len() + self.dictionary.len()
    }

    pub(super) fn entries(&self) -> &[[u8; PageEntry::BYTES]] {
        self.block[ROOT_FIELDS_BYTES..].as_chunks().0
    }

    #[inline]
    pub(super) fn stripe_at(&self, position: u64) -> Result<&StripeEntry, Error> {
        let stripe =
            self.stripes.get(self.stripes.partition_point(|stripe| stripe.last < position));
        stripe.ok_or_else(|| self.file.malformed_error(self.file.root.offset))
    }

    /// The last position of the first page for which `before(last_event_id, last_observed_at)` is
    /// false.
    pub(super) fn lower_bound(
        &self,
        before: impl Fn(EventId, Timestamp) -> bool,
    ) -> Result<u64, Error> {
        let passed =
            |entry: &_| PageEntry::id_and_time(entry).is_some_and(|(id, time)| before(id, time));
        let entry = self.entries().get(self.entries().partition_point(passed));
        entry.map(PageEntry::last).ok_or_else(|| self.file.malformed_error(self.file.root.offset))
    }

    pub(super) fn pages(&self, stripe: &StripeEntry) -> Pages {
        let mut next = stripe.first;
        let page = |entry| {
            let (extent, last) = (PageEntry::extents(entry).0, PageEntry::last(entry));
            Page {
                first: std::mem::replace(&mut next, last + 1),
                last,
                extent,
                block: OnceLock::new(),
            }
        };
        let all: Box<[Page]> = self.entries()[stripe.pages.clone()].iter().map(page).collect();
        Pages { lasts: all.iter().map(|page| page.last).collect(), all }
    }
}

impl Pages {
    /// Their size once all are read.
    pub(crate) fn bytes(&self) -> usize {
        self.all.iter().map(|page| page.extent.bytes as usize + size_of::<Page>()).sum()
    }

    /// The index of the page that has `position`, which must be in the stripe.
    #[inline]
    pub(super) fn index_of(&self, position: u64) -> usize {
        self.lasts.partition_point(|&last| last < position)
    }
}
