//! The parameters that determine a page's events.

use groundhog_domain::store::Scan;

use super::chunk::Render;
use super::cursor::{ChunkBuilder, Cursor};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct PageRequest {
    pub scan: Scan,
    pub render: Render,
    pub max_bytes: usize,
    pub open: &'static [u8],
}

impl PageRequest {
    pub(super) fn create_cursor(&self) -> (Cursor, ChunkBuilder) {
        let mut cursor = Cursor::new(self.scan.clone(), self.render, CHUNK_BYTES);
        cursor.bytes_left = self.max_bytes;
        (cursor, ChunkBuilder::with_prefix(self.open))
    }
}
