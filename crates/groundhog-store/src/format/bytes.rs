//! Integers, text and IDs as bytes. Fixed-width integers are little-endian; varints are LEB128.

use crate::{Digest, EventId, Timestamp};

pub(crate) trait Output {
    fn put(&mut self, bytes: &[u8]);
    fn put_varint(&mut self, value: u64);

    fn put_u16(&mut self, value: u16) {
        self.put(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.put(&value.to_le_bytes());
    }

    fn put_u64(&mut self, value: u64) {
        self.put(&value.to_le_bytes());
    }

    fn put_sized(&mut self, bytes: &[u8]) {
        self.put_varint(bytes.len() as u64);
        self.put(bytes);
    }

    fn put_id_and_time(&mut self, id: EventId, time: Timestamp) {
        self.put(&id.to_bytes());
        self.put(&time.millis().to_le_bytes());
    }
}

impl Output for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }
}

/// A cursor over encoded bytes. Its methods return `None` for malformed input.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    /// The bytes from `offset` on; none if it is past the end.
    #[inline]
    pub(crate) fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self(bytes.get(offset..).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.0.split_off(..bytes)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn varint(&mut self) -> Option<u64> {
        let mut byte = self.u8()?;
        let (mut value, mut shift) = (u64::from(byte & 0x7f), 0);
        while byte >= 0x80 {
            (byte, shift) = (self.u8()?, shift + 7);
            value |= u64::from(byte & 0x7f).checked_shl(shift)?;
        }
        Some(value)
    }

    #[inline]
    pub(crate) fn sized(&mut self) -> Option<&'a [u8]> {
        let bytes = self.varint()?;
        self.take(bytes as usize)
    }

    #[inline]
    pub(crate) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.sized()?).ok()
    }

    #[inline]
    pub(crate) fn digest(&mut self) -> Option<Digest> {
        self.array().map(Digest)
    }

    #[inline]
    pub(crate) fn id_and_time(&mut self) -> Option<(EventId, Timestamp)> {
        Some((EventId::from_bytes(self.array()?)?, Timestamp::from_millis(self.u64()? as i64)))
    }
}
