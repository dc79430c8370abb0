//! Garbage collection of the objects that a confirmed manifest makes obsolete.

use std::collections::HashSet;

use groundhog_store::Error;

use super::keys::{COMMITS, FILES, MANIFESTS};
use super::{FileKey, Manifest, RetryingClient};

/// Deletes the manifest `last` and the commits that `next` newly covers, without a list request.
pub(super) fn delete_superseded_objects(
    client: &RetryingClient,
    last: &Manifest,
    next: &Manifest,
) -> Result<(), Error> {
    let commits = last.header.covered + 1..=next.header.covered;
    client.delete(&obsolete_keys(next, [last.number], commits))
}

/// Deletes every object that `manifest` makes obsolete, except the files in `retained`.
///
/// A file with a number above the manifest's may belong to a newer writer, and is kept.
pub(super) fn collect_garbage(
    client: &RetryingClient,
    manifest: &Manifest,
    retained: &HashSet<FileKey>,
) -> Result<(), Error> {
    let mut keys = obsolete_keys(
        manifest,
        client.list_numbers(MANIFESTS, 0)?,
        client.list_numbers(COMMITS, 0)?,
    );
    let listed: HashSet<_> = manifest.header.files.iter().collect();
    let is_obsolete = |file: FileKey| {
        file.manifest <= manifest.number && !listed.contains(&file) && !retained.contains(&file)
    };
    let files = client.list(FILES, None)?.into_iter();
    keys.extend(files.filter(|key| FileKey::from_object_key(key).is_some_and(is_obsolete)));
    client.delete(&keys)
}

fn obsolete_keys(
    by: &Manifest,
    manifests: impl IntoIterator<Item = u64>,
    commits: impl IntoIterator<Item = u64>,
) -> Vec<String> {
    let lower = manifests.into_iter().filter(|&number| number < by.number);
    let covered = (commits.into_iter())
        .filter(|number| *number <= by.header.covered && !by.header.fences.contains(number));
    lower.map(|number| MANIFESTS.key(number)).chain(covered.map(|it| COMMITS.key(it))).collect()
}
