//! Compressing and decompressing one record with its segment's dictionary.

use lzzzz::lz4::{ACC_LEVEL_DEFAULT, Compressor, decompress_with_dict};

use crate::MAX_BATCH_BYTES;
use crate::format::{Encoded, Input, Output, Record};

/// For nearly incompressible records, such as arrays of floats, on which LZ4 is slowest.
const FAST_ACCELERATION: i32 = 32;
/// One record in this many always uses the default level, to measure compressibility.
const SAMPLE_INTERVAL: usize = 16;

/// Compresses each record by itself, without hashing the dictionary again for each.
pub(super) struct RecordCompressor<'a> {
    dictionary: Compressor<'a>,
    working: Compressor<'a>,
    /// The records so far, back to back.
    pub compressed: Vec<u8>,
    records: usize,
    /// The total size of the records that used the default level, before and after compression.
    sampled_bytes: (usize, usize),
}

impl<'a> RecordCompressor<'a> {
    pub(super) fn new(dictionary: &'a [u8]) -> Self {
        let both = Compressor::with_dict_slow(dictionary).and_then(|d| Ok((d, Compressor::new()?)));
        let (dictionary, working) = both.expect("LZ4 fails to start only without memory");
        Self { dictionary, working, compressed: Vec::new(), records: 0, sampled_bytes: (0, 0) }
    }

    /// Resets the state for the next stripe.
    pub(super) fn clear(&mut self) {
        self.compressed.clear();
        (self.records, self.sampled_bytes) = (0, (0, 0));
    }

    pub(super) fn compress(&mut self, record: Encoded<'_>) {
        let out = &mut self.compressed;
        out.put(record.hashes.as_flattened());
        out.put_varint(record.body.len() as u64);
        // Detaching clears the state from the previous record.
        self.working.attach_dict(None);
        self.working.attach_dict(Some(&mut self.dictionary));
        let (before, after) = self.sampled_bytes;
        let is_sample =
            self.records < SAMPLE_INTERVAL || self.records.is_multiple_of(SAMPLE_INTERVAL);
        let uses_default_level = is_sample || after < before - before / 8;
        let acceleration = if uses_default_level { ACC_LEVEL_DEFAULT } else { FAST_ACCELERATION };
        let bytes = (self.working.next_to_vec(record.body, out, acceleration))
            .expect("a record is far below LZ4's size limit");
        self.records += 1;
        if uses_default_level {
            self.sampled_bytes = (before + record.body.len(), after + bytes);
        }
    }
}

/// Decompresses records. LZ4 is much faster when the dictionary lies just before its output.
#[derive(Default)]
pub(super) struct RecordDecompressor {
    buffer: Vec<u8>,
    /// How much of the buffer is a copy of the dictionary: all of it, or none.
    prefix_bytes: usize,
}

impl RecordDecompressor {
    /// Copying this much of the dictionary costs what it saves on one record.
    const BREAK_EVEN_BYTES: usize = 2048;
    /// LZ4 slows down near the end of its buffer.
    const SLACK_BYTES: usize = 64;

    pub(super) fn start(&mut self, dictionary: &[u8], records: usize) {
        self.prefix_bytes =
            if records * Self::BREAK_EVEN_BYTES >= dictionary.len() { dictionary.len() } else { 0 };
        grow_buffer(&mut self.buffer, self.prefix_bytes)
            .copy_from_slice(&dictionary[..self.prefix_bytes]);
    }

    #[inline]
    pub(super) fn decompress(
        &mut self,
        compressed: &[u8],
        dictionary: &[u8],
    ) -> Option<Record<'_>> {
        let mut input = Input(compressed);
        let bytes = input.varint().filter(|&bytes| bytes <= 2 * MAX_BATCH_BYTES as u64)? as usize;
        let buffer = grow_buffer(&mut self.buffer, self.prefix_bytes + bytes + Self::SLACK_BYTES);
        let (prefix, body) = buffer.split_at_mut(self.prefix_bytes);
        let dictionary = if prefix.is_empty() { dictionary } else { prefix };
        let written = decompress_with_dict(input.0, body, dictionary).ok()?;
        Record::decode(&body[..bytes]).filter(|_| written == bytes)
    }
}

/// The first `bytes` of a buffer that never shrinks, and so is zeroed only once.
#[inline]
pub(super) fn grow_buffer(buffer: &mut Vec<u8>, bytes: usize) -> &mut [u8] {
    if buffer.len() < bytes {
        buffer.resize(bytes, 0);
    }
    &mut buffer[..bytes]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressible_records_after_incompressible_ones_use_the_default_level() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noise =
            |bytes| std::iter::repeat_with(|| rng.u8(..)).take(bytes).collect::<Vec<_>>();
        let (dictionary, mut sizes) = (noise(400), Vec::new());
        let mut compressor = RecordCompressor::new(&dictionary);
        for index in 0..200 {
            // Short matches, which the fast level skips.
            let mut piece = |known: &[u8]| [known, &noise(4)].concat();
            let body: Vec<_> = match index {
                0..20 => noise(500),
                _ => dictionary.chunks(20).flat_map(&mut piece).collect(),
            };
            let start = compressor.compressed.len();
            compressor.compress(Encoded { hashes: &[[0; 32]; 2], body: &body });
            sizes.push(compressor.compressed.len() - start);
        }
        let (fast, sample, last) = (sizes[31], sizes[32], sizes[199]);
        assert!(fast > sample * 5 / 4 && last < sample * 9 / 8, "{fast} {sample} {last}");
    }
}
