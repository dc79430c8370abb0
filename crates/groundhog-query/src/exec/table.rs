//! Rows at rest between two fragments: each a sort key and some values, packed into chunks.

use crate::budget::{Budget, MemoryReservation};
use crate::error::Result;
use crate::eval::Slot;
use crate::value::{Arena, Value, key};

const MAX_CHUNK_BYTES: usize = 1 << 20;

/// Offsets fit, as a chunk is no longer than a mebibyte or its one record, whose size is checked.
#[derive(Clone, Copy)]
struct Entry {
    chunk: u32,
    start: u32,
    key_end: u32,
    end: u32,
}

pub(super) struct Table<'b> {
    chunks: Vec<Vec<u8>>,
    chunk_bytes: usize,
    entries: Vec<Entry>,
    reservation: MemoryReservation<'b>,
    budget: &'b Budget,
}

fn key_of<'t>(chunks: &'t [Vec<u8>], entry: &Entry) -> &'t [u8] {
    &chunks[entry.chunk as usize][entry.start as usize..entry.key_end as usize]
}

impl<'b> Table<'b> {
    pub(super) fn new(budget: &'b Budget) -> Self {
        Self {
            chunks: Vec::new(),
            chunk_bytes: 0,
            entries: Vec::new(),
            reservation: budget.reserve(),
            budget,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Adds a row: the first `key_bytes` of `record` are its key, and the rest its encoded values.
    pub(super) fn push(&mut self, record: &[u8], key_bytes: usize) -> Result<()> {
        let is_full =
            self.chunks.last().is_none_or(|last| last.capacity() - last.len() < record.len());
        let new_bytes = match is_full {
            true => self.chunk_bytes.clamp(256, MAX_CHUNK_BYTES).max(record.len()),
            false => 0,
        };
        self.chunk_bytes += new_bytes;
        // Twice the entries, for their spare capacity and the copy made in a merge.
        self.reservation.raise_to(self.chunk_bytes + 2 * size_of_val(&self.entries[..]))?;
        if is_full {
            self.chunks.push(Vec::with_capacity(new_bytes));
        }
        let chunk = self.chunks.len() - 1;
        let start = self.chunks[chunk].len();
        self.chunks[chunk].extend_from_slice(record);
        self.entries.push(Entry {
            chunk: chunk as u32,
            start: start as u32,
            key_end: (start + key_bytes) as u32,
            end: (start + record.len()) as u32,
        });
        Ok(())
    }

    #[inline]
    pub(super) fn key(&self, index: usize) -> &[u8] {
        key_of(&self.chunks, &self.entries[index])
    }

    #[inline]
    pub(super) fn fill<'a>(
        &'a self,
        index: usize,
        slots: &[Slot],
        frame: &mut [Value<'a>],
        arena: &'a Arena<'_>,
    ) -> Result<()> {
        let entry = self.entries[index];
        let mut values =
            &self.chunks[entry.chunk as usize][entry.key_end as usize..entry.end as usize];
        arena.spend(values.len() + frame.len())?;
        for slot in slots {
            frame[*slot] = key::decode(&mut values, arena)?;
        }
        Ok(())
    }

    /// Takes over another table's rows without copying them.
    pub(super) fn append(&mut self, other: Self) {
        let shift = self.chunks.len() as u32;
        self.entries.extend(
            other.entries.iter().map(|entry| Entry { chunk: entry.chunk + shift, ..*entry }),
        );
        self.chunks.extend(other.chunks);
        self.chunk_bytes += other.chunk_bytes;
        self.reservation.absorb(other.reservation);
    }

    pub(super) fn sort(&mut self) {
        self.entries.sort_unstable_by_key(|entry| key_of(&self.chunks, entry));
    }

    /// Moves the `count` least rows to the front, in linear time and in no order, and gives the
    /// key of the least of the others.
    fn split(&mut self, count: usize) -> Option<&[u8]> {
        (count < self.len()).then(|| {
            let (_, next, _) =
                self.entries.select_nth_unstable_by_key(count, |entry| key_of(&self.chunks, entry));
            key_of(&self.chunks, next)
        })
    }

    /// Keeps the `count` least rows. If that drops any, it gives the least key dropped.
    pub(super) fn keep_least(&mut self, count: usize) -> Option<Vec<u8>> {
        let dropped = self.split(count).map(Vec::from);
        self.entries.truncate(count);
        dropped
    }

    pub(super) fn drop_least(&mut self, count: usize) {
        if count > 0 {
            self.split(count);
            self.entries.drain(..count.min(self.entries.len()));
        }
    }

    /// Frees the bytes of dropped rows.
    pub(super) fn compact(&mut self) -> Result<()> {
        let mut compact = Self::new(self.budget);
        for entry in &self.entries {
            let record =
                &self.chunks[entry.chunk as usize][entry.start as usize..entry.end as usize];
            compact.push(record, (entry.key_end - entry.start) as usize)?;
        }
        *self = compact;
        Ok(())
    }
}
