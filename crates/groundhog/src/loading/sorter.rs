//! Sorting more byte strings than fit in memory: sorted runs in one temporary file, and their merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::temp_file;
use crate::error::CliError;

const RUN_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 32 << 10;

pub(super) struct Sorter {
    file: File,
    run_bytes: usize,
    runs: Vec<Range<u64>>,
    /// The entries that are in no run yet, end to end.
    bytes: Vec<u8>,
    slots: Vec<Slot>,
}

struct Slot {
    /// The entry's first bytes, which settle most comparisons without a look at the rest.
    start: u64,
    range: Range<u32>,
}

impl Sorter {
    pub(super) fn create(log_dir: &Path) -> Result<Self, CliError> {
        let (runs, bytes, slots) = Default::default();
        Ok(Self { file: temp_file::create(log_dir)?, run_bytes: RUN_BYTES, runs, bytes, slots })
    }

    /// Adds the entry that `parts` make together.
    pub(super) fn push(&mut self, parts: &[&[u8]]) -> Result<(), CliError> {
        let from = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let mut start = [0; 8];
        start.iter_mut().zip(&self.bytes[from..]).for_each(|(slot, byte)| *slot = *byte);
        let range = from as u32..self.bytes.len() as u32;
        self.slots.push(Slot { start: u64::from_be_bytes(start), range });
        if self.bytes.len() + size_of_val(&self.slots[..]) >= self.run_bytes {
            self.flush()?;
        }
        Ok(())
    }

    /// Writes what is in memory, so that [`drain`](Self::drain) needs no more of the disk.
    pub(super) fn flush(&mut self) -> Result<(), CliError> {
        if self.slots.is_empty() {
            Ok(())
        } else {
            self.write_run().map_err(temp_file::to_cli_error)
        }
    }

    /// Visits every entry in order.
    pub(super) fn drain(
        mut self,
        mut visit: impl FnMut(&[u8]) -> Result<(), CliError>,
    ) -> Result<(), CliError> {
        self.flush()?;
        drop((self.bytes, self.slots));
        let open = |left| BufReader::with_capacity(BUFFER_BYTES, Run { file: &self.file, left });
        let mut runs = Vec::from_iter(self.runs.into_iter().map(open));
        let mut fronts = BinaryHeap::new();
        for (number, run) in runs.iter_mut().enumerate() {
            let mut entry = Vec::new();
            if read_entry(run, &mut entry).map_err(temp_file::to_cli_error)? {
                fronts.push(Reverse((entry, number)));
            }
        }
        while let Some(mut least) = fronts.peek_mut() {
            let Reverse((entry, number)) = &mut *least;
            visit(entry)?;
            if !read_entry(&mut runs[*number], entry).map_err(temp_file::to_cli_error)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }

    fn write_run(&mut self) -> io::Result<()> {
        let entry = |slot: &Slot| &self.bytes[slot.range.start as usize..slot.range.end as usize];
        self.slots
            .sort_unstable_by(|a, b| a.start.cmp(&b.start).then_with(|| entry(a).cmp(entry(b))));
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, &self.file);
        for slot in self.slots.drain(..) {
            out.write_all(&(slot.range.len() as u32).to_le_bytes())?;
            out.write_all(entry(&slot))?;
        }
        self.runs.push(self.runs.last().map_or(0, |run| run.end)..out.stream_position()?);
        self.bytes.clear();
        Ok(())
    }
}

struct Run<'a> {
    file: &'a File,
    left: Range<u64>,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read_limit = (self.left.end - self.left.start).min(buffer.len() as u64);
        let bytes = self.file.read_at(&mut buffer[..read_limit as usize], self.left.start)?;
        self.left.start += bytes as u64;
        Ok(bytes)
    }
}

fn read_entry(run: &mut impl BufRead, entry: &mut Vec<u8>) -> io::Result<bool> {
    if run.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let mut length = [0; 4];
    run.read_exact(&mut length)?;
    entry.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(entry).map(|()| true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_runs_merge_into_one_order() {
        let (dir, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        for (count, run_bytes) in [(0, 1), (50, 1), (20_000, 100_000), (2_000, RUN_BYTES)] {
            let mut sorter = Sorter { run_bytes, ..Sorter::create(dir.path()).unwrap() };
            let entry = |_| Vec::from_iter((0..rng.usize(..14)).map(|_| rng.u8(..2)));
            let mut entries = Vec::from_iter((0..count).map(entry));
            entries.iter().for_each(|entry| sorter.push(&[entry]).unwrap());
            let mut sorted = Vec::new();
            let keep = |entry: &[u8]| {
                sorted.push(entry.to_vec());
                Ok(())
            };
            sorter.drain(keep).unwrap();
            entries.sort();
            assert_eq!(sorted, entries);
        }
    }
}
