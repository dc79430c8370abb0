//! The positions of all of a collection's rows, as a bitmap, so that a scan can go in log order.

use std::sync::Arc;

use groundhog_domain::store::Position;
use roaring::RoaringTreemap;

use super::Collection;
use super::change::{Change, IN_LOG_ORDER};
use super::collection::newest_first;
use crate::read_error::ReadError;
use crate::state::{Cursor, Runs};

const PART_ROWS: u64 = 16_384;
const MAX_BUFFERED_POSITIONS: usize = 1 << 16;

/// The positions of some rows, in parts that can be read in parallel.
pub(crate) enum Rows {
    Few(Vec<Position>),
    Many(Arc<RoaringTreemap>),
}

impl Rows {
    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Few(positions) => positions.len() as u64,
            Self::Many(set) => set.len(),
        }
    }

    pub(crate) fn parts(&self) -> usize {
        self.len().div_ceil(PART_ROWS) as usize
    }

    pub(crate) fn part(&self, index: usize) -> Vec<Position> {
        let (skipped, rows) = (index as u64 * PART_ROWS, PART_ROWS as usize);
        match self {
            Self::Few(positions) => {
                positions.iter().skip(skipped as usize).take(rows).copied().collect()
            }
            Self::Many(set) => {
                let mut positions = set.iter();
                positions.advance_to(set.select(skipped).unwrap_or(u64::MAX));
                positions.take(rows).map(Position).collect()
            }
        }
    }
}

/// Builds a bitmap from unordered positions. It sorts them in batches, which insert faster.
#[derive(Default)]
pub(super) struct BitmapBuilder {
    set: RoaringTreemap,
    buffer: Vec<u64>,
}

impl BitmapBuilder {
    #[inline]
    pub(super) fn add(&mut self, position: u64) {
        self.buffer.push(position);
        if self.buffer.len() == MAX_BUFFERED_POSITIONS {
            self.flush_buffer();
        }
    }

    fn flush_buffer(&mut self) {
        self.buffer.sort_unstable();
        self.set.extend(self.buffer.drain(..));
    }

    pub(super) fn finish(mut self) -> RoaringTreemap {
        self.flush_buffer();
        self.set
    }
}

/// The rows that a span of the log added and removed, except those that it both added and removed.
struct Delta {
    added: RoaringTreemap,
    removed: RoaringTreemap,
}

impl Delta {
    fn after(layers: &[(Runs, u64)], after: u64) -> Result<Self, ReadError> {
        let (mut added, mut removed) = (BitmapBuilder::default(), BitmapBuilder::default());
        for (run, through) in newest_first(layers).filter(|(run, _)| run.span.through > after) {
            let mut cursor = Cursor::seek(run, IN_LOG_ORDER, through)?;
            while let Some(entry) = cursor.entry()
                && entry.key.is_empty()
                && entry.position > after
            {
                let Change { replaced, deletes } = Change::unpack(entry.value);
                if !deletes {
                    added.add(entry.position);
                }
                replaced.into_iter().for_each(|position| removed.add(position));
                cursor.step()?;
            }
        }
        let (added, removed) = (added.finish(), removed.finish());
        Ok(Self { added: &added - &removed, removed: removed - added })
    }
}

impl Collection<'_> {
    /// Every row.
    pub(crate) fn rows(&self) -> Result<Rows, ReadError> {
        self.live().map(Rows::Many)
    }

    /// The rows that are here and were not at `earlier`, and those that were and are not.
    pub(crate) fn rows_since(&self, earlier: u64) -> Result<(Rows, Rows), ReadError> {
        let Delta { added, removed } = Delta::after(&self.layers, earlier)?;
        Ok((Rows::Many(added.into()), Rows::Many(removed.into())))
    }

    /// Starts from the tree's cached set, and applies or undoes the changes between.
    pub(super) fn live(&self) -> Result<Arc<RoaringTreemap>, ReadError> {
        let (generation, through) = (self.context.generation, self.context.through);
        if self.context.nonblocking {
            return Err(ReadError::WouldBlock);
        }
        let mut cached = self.own.live.lock();
        let (at, set) = &mut *cached;
        if *at <= through {
            let Delta { added, removed } = Delta::after(&self.layers, *at)?;
            if !(added.is_empty() && removed.is_empty()) {
                let set = Arc::make_mut(set);
                *set |= added;
                *set -= removed;
                self.own.account_live_rows(generation, set);
            }
            *at = through;
            return Ok(set.clone());
        }

        let (at, set) = (*at, set.clone());
        drop(cached);
        if through < at - through {
            return Ok(Delta::after(&self.layers, 0)?.added.into());
        }
        // The read that cached that set had caught up to `at`, so there is nothing to read.
        let runs = self.own.catch_up(generation, at, false, |_, _| Err(ReadError::WouldBlock))?;
        let Delta { added, removed } = Delta::after(&[(runs, at)], through)?;
        Ok(((&*set - added) | removed).into())
    }
}
