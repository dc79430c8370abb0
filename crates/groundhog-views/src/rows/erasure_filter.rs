//! Which of a tenant's events hold no row, because of an erasure.

use std::fmt::{self, Write};
use std::sync::Arc;

use groundhog_domain::Coverage;
use groundhog_domain::store::Event;

use super::{Layer, ReadContext};
use crate::read_error::ReadError;
use crate::state::{Generation, LsmTree};

/// The initial capacity of a tree's name, which every read formats.
const NAME_BYTES: usize = 128;

pub(super) struct ErasureFilter<'a> {
    generation: &'a Generation,
    coverage: Coverage,
}

impl<'a> ErasureFilter<'a> {
    pub(super) fn new(
        ReadContext { generation, tenant, nonblocking, .. }: ReadContext<'a>,
    ) -> Result<Self, ReadError> {
        Ok(Self {
            generation,
            coverage: generation.erasure_epoch.coverage(
                || generation.log.snapshot(),
                tenant,
                nonblocking,
            )?,
        })
    }

    /// The tree of this name in a layer. A fork shares its ancestors' tree, unless an erasure in
    /// the fork may hide some of their rows from it.
    pub(super) fn get_tree(&self, layer: Layer<'_>, name: fmt::Arguments<'_>) -> Arc<LsmTree> {
        let (start, mut whole) = (layer.origin.start.0, String::with_capacity(NAME_BYTES));
        _ = match self.coverage.last_erased().filter(|fork| fork.0 > start) {
            Some(fork) => write!(whole, "{start}<{fork}/{name}"),
            None => write!(whole, "{start}/{name}"),
        };
        self.generation.get_tree(whole)
    }

    /// Returns a predicate for whether an event is erased or hidden.
    pub(super) fn build_predicate(&self) -> impl Fn(&Event<'_>) -> Result<bool, ReadError> {
        // The reader's own snapshot may be older than the erasures.
        let log = self.coverage.last_erased().map(|_| self.generation.log.snapshot());
        move |event| match &log {
            Some(log) if self.coverage.erasure_of(log, event)?.is_some() => Ok(true),
            _ => Ok(detect_erased_payload(self.generation, event)),
        }
    }
}

/// Whether a later erasure has removed this row's payload. If so, it marks the epoch as stale.
#[inline]
pub(crate) fn detect_erased_payload(generation: &Generation, event: &Event<'_>) -> bool {
    if event.is_erased() {
        generation.erasure_epoch.mark_stale();
    }
    event.is_erased()
}
