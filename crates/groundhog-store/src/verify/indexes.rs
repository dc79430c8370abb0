//! Verifying a run against the events that it covers, by comparing checksums of their postings.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::directory::Directory;
use crate::index::{MemoryIndex, Merge, Run, SortedPostings};
use crate::{Damage, Error};

/// The sum of a hash of each term and position, which is independent of their order and chunking.
#[derive(Default, PartialEq)]
pub(super) struct PostingsChecksum(u64);

impl PostingsChecksum {
    fn add(&mut self, term: &[u8], positions: &[u64]) {
        let seed = xxh3_64(term);
        for position in positions {
            self.0 = self.0.wrapping_add(xxh3_64_with_seed(&position.to_le_bytes(), seed));
        }
    }

    pub(super) fn add_index(&mut self, index: &MemoryIndex) -> Result<(), Error> {
        index.for_each(|term, positions| {
            self.add(term, positions);
            Ok(Continue(()))
        })
    }
}

pub(super) fn check_run(
    dir: &Directory,
    run: &Arc<Run>,
    expected: PostingsChecksum,
) -> Result<(), Error> {
    run.check_bloom()?;
    let (mut sum, mut is_valid) = (PostingsChecksum::default(), true);
    let mut previous = (Vec::new(), 0);
    Merge { runs: std::slice::from_ref(run), is_cancelled: &AtomicBool::new(false) }.for_each(
        |term, positions| {
            sum.add(term, positions);
            let is_ascending =
                positions.first().is_some_and(|&first| (term, first) > (&previous.0, previous.1));
            is_valid &= is_ascending && run.may_contain(term)?;
            term.clone_into(&mut previous.0);
            previous.1 = positions.last().copied().unwrap_or_default();
            Ok(Continue(()))
        },
    )?;
    if is_valid && sum == expected {
        return Ok(());
    }
    Err(Damage::at(dir.path_of(run.entry.name), 0, "the index does not match the events"))
}
