//! Catching up: events are read in log order, many at a time, and then sorted by key.

use std::ops::ControlFlow;

use groundhog_domain::store::{Event, Scan, Snapshot};

use crate::read_error::ReadError;
use crate::state::Entry;

const MAX_ENTRIES: usize = 1 << 19;
const MAX_KEY_BYTES: usize = 24 << 20;

/// Entries in the order of a run.
pub(super) struct Batch {
    keys: Vec<u8>,
    items: Vec<Item>,
    /// The last position that was looked at.
    pub reached: u64,
}

struct Item {
    /// The key's first bytes, which settle most comparisons without a look at the key.
    prefix: [u64; 2],
    key_start: u32,
    key_end: u32,
    position: u64,
    value: u64,
}

impl Item {
    fn key<'k>(&self, keys: &'k [u8]) -> &'k [u8] {
        &keys[self.key_start as usize..self.key_end as usize]
    }
}

impl Batch {
    /// Reads as much of `scan` as fits. For an event that has an entry, `entry` appends the key
    /// and returns the value.
    pub(super) fn read(
        log: &Snapshot,
        scan: &Scan,
        mut entry: impl FnMut(&Event<'_>, &mut Vec<u8>) -> Result<Option<u64>, ReadError>,
    ) -> Result<Self, ReadError> {
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        let mut reached = scan.through.unwrap_or(log.head().position()).0;
        let mut entry_error = None;
        log.scan(scan, |event| {
            let (start, position) = (keys.len(), event.position.0);
            let Ok(value) = entry(event, &mut keys).map_err(|error| entry_error = Some(error))
            else {
                return ControlFlow::Break(());
            };
            if let Some(value) = value {
                let (key_start, key_end) = (start as u32, keys.len() as u32);
                items.push(Item {
                    prefix: prefix(&keys[start..]),
                    key_start,
                    key_end,
                    position,
                    value,
                });
            }
            if items.len() < MAX_ENTRIES && keys.len() < MAX_KEY_BYTES {
                return ControlFlow::Continue(());
            }
            reached = position;
            ControlFlow::Break(())
        })?;
        entry_error.map_or(Ok(()), Err)?;
        items.sort_unstable_by(|a, b| {
            let by_key = a.prefix.cmp(&b.prefix).then_with(|| a.key(&keys).cmp(b.key(&keys)));
            by_key.then(b.position.cmp(&a.position))
        });

        // Laid out in their new order, the keys cost one wait for memory each, and those overlap.
        let mut sorted = Vec::with_capacity(keys.len());
        for item in &mut items {
            let key_start = sorted.len() as u32;
            sorted.extend_from_slice(item.key(&keys));
            (item.key_start, item.key_end) = (key_start, sorted.len() as u32);
        }
        Ok(Self { keys: sorted, items, reached })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.items.iter().map(|item| Entry {
            key: item.key(&self.keys),
            position: item.position,
            value: item.value,
        })
    }
}

fn prefix(key: &[u8]) -> [u64; 2] {
    let (mut bytes, length) = ([0; 16], key.len().min(16));
    bytes[..length].copy_from_slice(&key[..length]);
    let prefix = u128::from_be_bytes(bytes);
    [(prefix >> 64) as u64, prefix as u64]
}
