//! Writer takeover: a manifest under a new writer ID, and a fence at the number of the previous
//! writer's next commit.

use groundhog_store::{Error, StorageError};

use super::keys::{COMMITS, MANIFESTS, PROBE};
use super::record::{Commit, CommitHeader, Kind, Manifest, ManifestHeader};
use super::{CommitLog, RetryingClient};
use crate::FencingCheck;

/// An attempt fails only if another writer starts or seals during it.
const MAX_TAKEOVER_ATTEMPTS: usize = 20;

/// Returns the history up to the fence of the writer `id`, and whether the log is new.
///
/// `new` is the store's manifest with which to create the log if it is absent. Without `force`, a
/// log that was not closed is left unchanged.
pub(crate) fn take_over(
    client: &RetryingClient,
    id: u64,
    new: Option<Vec<u8>>,
    force: bool,
) -> Result<(CommitLog, bool), Error> {
    let mut found = CommitLog::open(client)?;
    if found.is_none() && new.is_none() {
        return Err(client.no_log_error());
    }
    if client.create_empty(PROBE)? && client.create_empty(PROBE)? {
        return Err(client.error(StorageError::NoConditionalWrites));
    }
    for _ in 0..MAX_TAKEOVER_ATTEMPTS {
        let manifest = match &mut found {
            Some(commit_log) => build_takeover_manifest(commit_log, id, force)?,
            None => {
                let mut first = Manifest::new(id, id, 1, ManifestHeader::default());
                first.body = new.clone().ok_or_else(|| client.no_log_error())?.into();
                first
            }
        };
        let created = manifest.number == 1;
        if client.create(&MANIFESTS.key(manifest.number), &manifest.encode(&manifest.body))? {
            let mut commit_log =
                found.take().unwrap_or_else(|| CommitLog::new(client, manifest.clone()));
            commit_log.manifest = manifest;
            if fence(&mut commit_log)? {
                return Ok((commit_log, created));
            }
        }
        if found.is_none() {
            found = CommitLog::open(client)?;
        }
    }
    Err(client.error(StorageError::Fenced))
}

/// Copies the newest manifest. Reading the log first keeps a start that would fail from fencing a
/// writer, and shortens the time without one.
fn build_takeover_manifest(
    commit_log: &mut CommitLog,
    id: u64,
    force: bool,
) -> Result<Manifest, Error> {
    commit_log.catch_up()?;
    commit_log.damage.take().map_or(Ok(()), Err)?;
    if !force && !commit_log.is_closed() {
        return Err(commit_log.client.error(StorageError::NotClosed));
    }
    let mut next = commit_log.manifest.clone();
    (next.writer, next.number) = (id, next.number + 1);
    Ok(next)
}

/// Creates the fence. Returns whether the manifest of `commit_log` is still the highest afterwards.
///
/// A busy writer can keep winning the next number, but only until it next lists the manifests.
fn fence(commit_log: &mut CommitLog) -> Result<bool, Error> {
    let (client, Manifest { log, writer, number, .. }) =
        (commit_log.client.clone(), &commit_log.manifest);
    let (log, writer, own) = (*log, *writer, *number);
    loop {
        commit_log.read_commits()?;
        if !client.confirm(own, FencingCheck::BeforeFence)? {
            return Ok(false);
        }
        commit_log.damage.take().map_or(Ok(()), Err)?;
        let header = CommitHeader { kind: Kind::Fence, last: commit_log.last_position() };
        let fence = Commit::new(log, writer, commit_log.next_number(), header);
        if client.create(&COMMITS.key(fence.number), &fence.encode(&[]))? {
            commit_log.commits.push_back(fence);
            return client.confirm(own, FencingCheck::AfterFence);
        }
    }
}
