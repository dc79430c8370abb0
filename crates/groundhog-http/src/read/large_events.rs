//! The cache of rendered large events, from which responses send slices.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use axum::body::Bytes;
use parking_lot::Mutex;

/// The largest payload that is rendered inline in a chunk, and the size of a slice.
pub(super) const SLICE_BYTES: usize = 1 << 20;

/// The copies of the large events that are being sent.
pub(crate) struct LargeEvents {
    /// Keyed by stream ID, least recently read first.
    copies: Mutex<VecDeque<(u64, Vec<u8>)>>,
    next_stream_id: AtomicU64,
    max_bytes: usize,
}

impl LargeEvents {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { copies: Mutex::default(), next_stream_id: AtomicU64::new(0), max_bytes }
    }

    pub(super) fn allocate_stream_id(&self) -> u64 {
        self.next_stream_id.fetch_add(1, Relaxed)
    }

    pub(super) fn clear(&self) {
        self.copies.lock().clear();
    }

    pub(super) fn take(&self, stream_id: u64) -> Option<Vec<u8>> {
        let mut copies = self.copies.lock();
        let index = copies.iter().position(|(owner, _)| *owner == stream_id)?;
        copies.remove(index).map(|(_, copy)| copy)
    }

    /// Returns the slice at `offset`, and caches `copy` if more slices follow.
    pub(super) fn read_slice(&self, stream_id: u64, copy: Vec<u8>, offset: usize) -> Bytes {
        let end = copy.len().min(offset + SLICE_BYTES);
        let slice = Bytes::copy_from_slice(&copy[offset..end]);
        if end < copy.len() {
            let mut copies = self.copies.lock();
            let mut bytes = copy.len() + copies.iter().map(|(_, copy)| copy.len()).sum::<usize>();
            while bytes > self.max_bytes
                && let Some((_, oldest)) = copies.pop_front()
            {
                bytes -= oldest.len();
            }
            copies.push_back((stream_id, copy));
        }
        slice
    }
}
