//! A node of a run's tree: its entries, where each starts, and how many there are.
//!
//! An entry's key is a term and a chunk's `upto`. In a leaf its value is the chunk. Higher up it
//! is the extent of the node whose last key that is.

use crate::format::{Input, Output};

pub(super) struct Entry<'a> {
    pub term: &'a [u8],
    pub upto: u64,
    pub value: Input<'a>,
}

impl<'a> Entry<'a> {
    #[inline]
    fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut value = Input(bytes);
        Some(Self { term: value.sized()?, upto: value.varint()?.wrapping_sub(1), value })
    }
}

pub(super) struct Node<'a> {
    entries: &'a [u8],
    starts: &'a [[u8; 2]],
}

impl<'a> Node<'a> {
    #[inline]
    pub(super) fn decode(block: &'a [u8]) -> Option<Self> {
        let (rest, count) = block.split_last_chunk()?;
        let entry_bytes = rest.len().checked_sub(2 * usize::from(u16::from_le_bytes(*count)))?;
        let (entries, starts) = rest.split_at(entry_bytes);
        Some(Self { entries, starts: starts.as_chunks().0 })
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub(super) fn entry(&self, index: usize) -> Option<Entry<'a>> {
        let start = |index| self.starts.get(index).map(|at| usize::from(u16::from_le_bytes(*at)));
        let end = start(index + 1).unwrap_or(self.entries.len());
        Entry::decode(self.entries.get(start(index)?..end)?)
    }

    /// The index of the first entry for which `before` is false.
    #[inline]
    pub(super) fn lower_bound(&self, before: impl Fn(&Entry<'_>) -> bool) -> usize {
        self.starts.partition_point(|start| {
            let rest = Input::at(self.entries, u16::from_le_bytes(*start).into());
            Entry::decode(rest.0).is_some_and(|entry| before(&entry))
        })
    }
}

#[derive(Default)]
pub(super) struct NodeBuilder {
    entries: Vec<u8>,
    starts: Vec<u16>,
}

impl NodeBuilder {
    pub(super) fn bytes(&self) -> usize {
        self.entries.len() + 2 * self.starts.len()
    }

    pub(super) fn push(&mut self, term: &[u8], upto: u64, value: impl FnOnce(&mut Vec<u8>)) {
        self.starts.push(self.entries.len() as u16);
        self.entries.put_sized(term);
        // Most chunks are their term's last, and so take one byte here.
        self.entries.put_varint(upto.wrapping_add(1));
        value(&mut self.entries);
    }

    pub(super) fn last(&self) -> Option<Entry<'_>> {
        Entry::decode(&self.entries[usize::from(*self.starts.last()?)..])
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        out.put(&self.entries);
        self.starts.iter().for_each(|&start| out.put_u16(start));
        out.put_u16(self.starts.len() as u16);
    }
}
