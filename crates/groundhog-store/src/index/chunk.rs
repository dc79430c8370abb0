//! A contiguous part of one term's posting list.

use crate::format::{Input, Output};

pub(super) const CHUNK_POSITIONS: usize = 256;

/// The positions of a term in `(after, upto]`. A term's chunks partition all positions, so one
/// lookup gives the next position, the previous one, and the count of earlier ones.
#[derive(Default)]
pub(crate) struct Chunk {
    /// The last position of the chunk before this one, or 0.
    pub after: u64,
    /// The last position here, or `u64::MAX` in the term's last chunk.
    pub upto: u64,
    /// How many positions the chunks before this one have.
    pub earlier: u64,
    pub positions: Vec<u64>,
}

impl Chunk {
    /// Writes all but `upto`, which is part of the key. `base` is the position before the run.
    pub(super) fn encode(&self, base: u64, out: &mut Vec<u8>) {
        out.put_varint(self.earlier);
        if self.earlier > 0 {
            out.put_varint(self.after);
        }
        let mut previous = self.after.max(base);
        for adjacent in self.positions.chunk_by(|a, b| a + 1 == *b) {
            let more = adjacent.len() as u64 - 1;
            out.put_varint((adjacent[0] - previous) << 1 | u64::from(more > 0));
            if more > 0 {
                out.put_varint(more);
            }
            previous = adjacent[0] + more;
        }
    }

    pub(super) fn decode(&mut self, base: u64, upto: u64, mut input: Input<'_>) -> Option<()> {
        self.upto = upto;
        self.earlier = input.varint()?;
        self.after = if self.earlier > 0 { input.varint()? } else { 0 };
        self.positions.clear();
        let mut previous = self.after.max(base);
        while !input.0.is_empty() {
            let step = input.varint().filter(|&step| step > 1)?;
            previous = previous.checked_add(step >> 1)?;
            self.positions.push(previous);
            if step & 1 == 1 {
                let more = input.varint().filter(|&more| more < CHUNK_POSITIONS as u64)?;
                self.positions.extend((1..=more).map(|n| previous + n));
                previous += more;
            }
        }
        (previous == upto || upto == u64::MAX).then_some(())
    }
}
