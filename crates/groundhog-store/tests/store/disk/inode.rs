//! One file's bytes, in the page cache and on the device.

use fastrand::Rng;

#[derive(Clone)]
enum Change {
    Write { offset: usize, bytes: Vec<u8> },
    Resize(usize),
}

impl Change {
    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Write { offset, bytes } => {
                span(file, *offset, bytes.len()).copy_from_slice(bytes);
            }
            Self::Resize(bytes) => {
                span(file, *bytes, 0);
                file.truncate(*bytes);
            }
        }
    }

    /// Writes a random subset of a write's sectors to the device, some of them torn. A byte that
    /// the write would not have changed is never corrupted.
    fn apply_in_part(&self, file: &mut Vec<u8>, rng: &mut Rng) {
        let Self::Write { offset, bytes } = self else { return };
        let sector_bytes = [16, 64, 512, 4096][rng.usize(..4)];
        let (head, rest) = bytes.split_at(bytes.len().min(sector_bytes - offset % sector_bytes));
        let mut at = *offset;
        for sector in std::iter::once(head).chain(rest.chunks(sector_bytes)) {
            match rng.u8(..16) {
                0 => {
                    let pairs = span(file, at, sector.len()).iter_mut().zip(sector);
                    pairs.filter(|(old, new)| old != new).for_each(|(old, _)| *old = rng.u8(..));
                }
                1..10 => span(file, at, sector.len()).copy_from_slice(sector),
                _ => {}
            }
            at += sector.len();
        }
    }
}

/// Part of a file, which grows by zeros to have it.
fn span(file: &mut Vec<u8>, offset: usize, bytes: usize) -> &mut [u8] {
    file.extend_from_slice(&vec![0; (offset + bytes).saturating_sub(file.len())]);
    &mut file[offset..offset + bytes]
}

#[derive(Clone, Default)]
pub(super) struct Inode {
    /// What a read sees.
    pub cached: Vec<u8>,
    /// How far it was ever written. The rest is a hole, and takes no space.
    pub allocated_bytes: usize,
    pub locked: bool,
    durable: Vec<u8>,
    dirty: Vec<Change>,
}

impl Inode {
    pub(super) fn holding(bytes: Vec<u8>) -> Self {
        let allocated_bytes = bytes.len();
        Self { cached: bytes.clone(), durable: bytes, allocated_bytes, ..Self::default() }
    }

    pub(super) fn write(&mut self, bytes: &[u8], offset: usize) {
        if !bytes.is_empty() {
            self.allocated_bytes = self.allocated_bytes.max(offset + bytes.len());
            self.change(Change::Write { offset, bytes: bytes.to_vec() });
        }
    }

    pub(super) fn resize(&mut self, bytes: usize) {
        self.change(Change::Resize(bytes));
    }

    fn change(&mut self, change: Change) {
        change.apply(&mut self.cached);
        self.dirty.push(change);
    }

    pub(super) fn sync(&mut self) {
        self.dirty.drain(..).for_each(|change| change.apply(&mut self.durable));
    }

    /// Writes back a random part of the dirty data and marks it all clean, as Linux does when a
    /// sync fails. Reads still see the rest, and no later sync writes it.
    pub(super) fn sync_in_part(&mut self, rng: &mut Rng) {
        for change in self.dirty.drain(..) {
            match rng.u8(..4) {
                0 => {}
                1 => change.apply(&mut self.durable),
                _ => change.apply_in_part(&mut self.durable, rng),
            }
        }
    }

    pub(super) fn is_clean(&self) -> bool {
        self.dirty.is_empty() && self.cached == self.durable
    }

    /// The contents that reads would see if the kernel evicted its clean pages.
    pub(super) fn uncached(&self) -> Vec<u8> {
        let mut bytes = self.durable.clone();
        self.dirty.iter().for_each(|change| change.apply(&mut bytes));
        bytes
    }
}
