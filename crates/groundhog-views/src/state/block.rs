//! A block of sorted entries, which is searched without decoding.

use std::cmp::Ordering;
use std::sync::Arc;

const BLOCK_BYTES: usize = 4096;
const NUMBERS_BYTES: usize = 16;

/// A key and a value for one event. Entries sort by key, and then newest first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry<'a> {
    /// At most 2 KiB, so that every offset in a block fits in two bytes.
    pub key: &'a [u8],
    /// Never 0, so that position 0 sorts after every entry of a key.
    pub position: u64,
    pub value: u64,
}

impl Entry<'_> {
    /// Whether it sorts before this key and position.
    #[inline]
    pub(super) fn is_before(&self, key: &[u8], position: u64) -> bool {
        self.compare(key, position).is_lt()
    }

    #[inline]
    pub(super) fn compare(&self, key: &[u8], position: u64) -> Ordering {
        compare(self.key, key).then(position.cmp(&self.position))
    }
}

/// The order of slices. Most keys differ sooner than a call of `memcmp` would pay off.
#[inline]
fn compare(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((x, a_rest)), Some((y, b_rest))) =
        (a.split_first_chunk(), b.split_first_chunk())
    {
        if x != y {
            return u64::from_be_bytes(*x).cmp(&u64::from_be_bytes(*y));
        }
        (a, b) = (a_rest, b_rest);
    }
    a.iter().cmp(b)
}

/// The entries, then the offset at which each starts and the last ends, then their count.
#[derive(Clone)]
pub(super) struct Block(pub Arc<[u8]>);

impl Block {
    #[inline]
    fn number(&self, from_end: usize) -> usize {
        let at = self.0.len() - 2 * from_end;
        u16::from_le_bytes([self.0[at], self.0[at + 1]]).into()
    }

    /// Never 0.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.number(1)
    }

    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> Entry<'_> {
        let from_end = self.len() + 2 - index;
        let bytes = &self.0[self.number(from_end)..self.number(from_end - 1)];
        let (key, numbers) =
            bytes.split_last_chunk::<NUMBERS_BYTES>().expect("an entry ends with its numbers");
        let numbers = u128::from_le_bytes(*numbers);
        Entry { key, position: numbers as u64, value: (numbers >> 64) as u64 }
    }

    pub(super) fn last(&self) -> Entry<'_> {
        self.entry(self.len() - 1)
    }

    /// How many entries sort before this key and position.
    #[inline]
    pub(super) fn count_before(&self, key: &[u8], position: u64) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.entry(middle).is_before(key, position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// A block that is being filled.
#[derive(Default)]
pub(super) struct BlockBuilder {
    bytes: Vec<u8>,
    starts: Vec<u8>,
}

impl BlockBuilder {
    #[inline]
    pub(super) fn push(&mut self, Entry { key, position, value }: Entry<'_>) {
        self.starts.extend_from_slice(&(self.bytes.len() as u16).to_le_bytes());
        self.bytes.extend_from_slice(key);
        self.bytes
            .extend_from_slice(&(u128::from(value) << 64 | u128::from(position)).to_le_bytes());
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() + self.starts.len() >= BLOCK_BYTES
    }

    /// Takes the block, and resets the builder.
    pub(super) fn finish(&mut self) -> Block {
        let (end, count) = (self.bytes.len() as u16, (self.starts.len() / 2) as u16);
        self.bytes.append(&mut self.starts);
        self.bytes.extend([end, count].into_iter().flat_map(u16::to_le_bytes));
        let block = Block(self.bytes[..].into());
        self.bytes.clear();
        block
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_compare_as_slices_do() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let shared = vec![0x80; rng.usize(..20)];
            let [a, b] = [(); 2].map(|()| {
                let rest = (0..rng.usize(..10)).map(|_| [0, 0x80, 0xff][rng.usize(..3)]);
                shared.iter().copied().chain(rest).collect::<Vec<u8>>()
            });
            assert_eq!(super::compare(&a, &b), a.cmp(&b), "{a:?} {b:?}");
        }
    }
}
