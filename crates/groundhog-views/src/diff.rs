//! What differs in a collection between two points. The work follows the changes, not the rows.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;

use groundhog_domain::store::{Digest, Position, Snapshot, StreamName};
use serde::Serialize;

use crate::deadline::Deadline;
use crate::query::{self, Options};
use crate::read_error::ReadError;
use crate::rows::{Collection, ReadContext};
use crate::{AsOf, Result, Views};

/// The ids of the rows that differ, each list in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Diff {
    /// Rows that only the second point has.
    pub added: Vec<String>,
    /// Rows that only the first point has.
    pub removed: Vec<String>,
    /// Rows that both have, with different content.
    pub changed: Vec<String>,
    /// Whether the limit cut a list.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// Retains the lowest `limit` IDs.
struct BoundedIdSet {
    ids: BTreeSet<String>,
    limit: usize,
    truncated: bool,
}

impl BoundedIdSet {
    fn add(&mut self, id: String) {
        self.ids.insert(id);
        if self.ids.len() > self.limit {
            self.ids.pop_last();
            self.truncated = true;
        }
    }
}

impl Views {
    /// Compares a collection at `from` with itself at `to`, which may be the earlier one. Each list
    /// has at most `limit` ids. Of `options`, the time limit and the cancellation token count.
    pub fn diff(
        &self,
        tenant: &str,
        collection: &str,
        from: &AsOf,
        to: &AsOf,
        limit: usize,
        options: &Options,
    ) -> Result<Diff> {
        let deadline = Deadline::start(options);
        let now = self.resolve_tenant(tenant, None)?;
        let (from, to) = (from.resolve(&now)?.0, to.resolve(&now)?.0);
        let name: StreamName = collection.parse()?;
        let diff = self.with_state(|generation| {
            let context = now.build_context(generation).with_deadline(deadline);
            let at = |through| Collection::open(ReadContext { through, ..context }, name.clone());
            if now.schema.schemas().get(collection).is_none() && !at(now.through.0)?.exists()? {
                return Ok(None);
            }
            let (earlier, later) = (from.min(to), from.max(to));
            compare(&now.log, &at(earlier)?, earlier, &at(later)?, limit, deadline).map(Some)
        })?;
        let unknown = || format!("tenant '{tenant}' has no collection {collection:?} to diff");
        let mut diff =
            diff.ok_or_else(|| query::Error::unknown_collection(collection, unknown()))?;
        if to < from {
            std::mem::swap(&mut diff.added, &mut diff.removed);
        }
        Ok(diff)
    }
}

fn compare(
    log: &Snapshot,
    earlier: &Collection<'_>,
    since: u64,
    later: &Collection<'_>,
    limit: usize,
    deadline: Deadline<'_>,
) -> Result<Diff, ReadError> {
    let mut id_sets =
        [(); 3].map(|()| BoundedIdSet { ids: BTreeSet::new(), limit, truncated: false });
    let [added, removed, changed] = &mut id_sets;
    let (added_rows, removed_rows) = later.rows_since(since)?;
    for part in 0..added_rows.parts() {
        deadline.check()?;
        let (mut replaced, mut hashes) = (Vec::new(), HashMap::new());
        for (id, hash) in read_content_hashes(log, &added_rows.part(part))? {
            match earlier.row(id.as_bytes())? {
                Some(position) => {
                    replaced.push(Position(position));
                    hashes.insert(id, hash);
                }
                None => added.add(id),
            }
        }
        let differs = |(id, hash): &(String, Digest)| hashes.get(id) != Some(hash);
        read_content_hashes(log, &replaced)?
            .into_iter()
            .filter(differs)
            .for_each(|(id, _)| changed.add(id));
    }
    for part in 0..removed_rows.parts() {
        deadline.check()?;
        for (id, _) in read_content_hashes(log, &removed_rows.part(part))? {
            if later.row(id.as_bytes())?.is_none() {
                removed.add(id);
            }
        }
    }
    let truncated = id_sets.iter().any(|id_set| id_set.truncated);
    let [added, removed, changed] = id_sets.map(|id_set| id_set.ids.into_iter().collect());
    Ok(Diff { added, removed, changed, truncated })
}

/// The id and the hash of the content of each of these rows.
fn read_content_hashes(
    log: &Snapshot,
    rows: &[Position],
) -> Result<Vec<(String, Digest)>, ReadError> {
    let mut contents = Vec::with_capacity(rows.len());
    log.events(rows, |event| {
        contents.push((event.record_key.into(), event.content_hash));
        ControlFlow::Continue(())
    })?;
    Ok(contents)
}
