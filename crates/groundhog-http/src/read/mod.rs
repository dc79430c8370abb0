//! Renders a range of the log to response bytes, in bounded chunks.

mod chunk;
mod context;
mod cursor;
mod large_events;
mod page;
mod page_request;
mod prefetch;
mod selection;

pub(crate) use chunk::Chunk;
pub(crate) use context::ReadContext;
pub(crate) use cursor::{ChunkBuilder, Cursor, Stop};
pub(crate) use large_events::LargeEvents;
pub(crate) use page::Pager;
pub(crate) use selection::Selection;
