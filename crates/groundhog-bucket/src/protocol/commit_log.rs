//! Reading the history: a manifest, and the commits after it.

use std::collections::VecDeque;

use bytes::Bytes;
use groundhog_store::{Error, Update};

use super::RetryingClient;
use super::keys::{COMMITS, FILES, MANIFESTS};
use super::record::{Commit, Kind, Manifest, corruption_error};
use crate::FencingCheck;

/// A get is much cheaper than a list, so a replica of an idle log lists only once in this many
/// polls.
const MAX_IDLE_POLLS: u32 = 8;

pub(crate) struct CommitLog {
    pub(super) client: RetryingClient,
    /// It is confirmed, or belongs to a takeover in progress.
    pub manifest: Manifest,
    /// The commits that the manifest does not cover. Each keeps its body until that is delivered.
    pub(super) commits: VecDeque<Commit>,
    /// The corruption that prevents reading further commits.
    pub(super) damage: Option<Error>,
    /// The number of the last manifest that was delivered.
    delivered_manifest: u64,
    idle_polls_left: u32,
}

impl CommitLog {
    pub(super) fn new(client: &RetryingClient, manifest: Manifest) -> Self {
        let (client, commits) = (client.clone(), VecDeque::new());
        Self { client, manifest, commits, damage: None, delivered_manifest: 0, idle_polls_left: 0 }
    }

    /// Reads the newest manifest, if there is a log.
    pub(crate) fn open(client: &RetryingClient) -> Result<Option<Self>, Error> {
        let mut highest = client.find_highest_manifest(0, None)?;
        if highest.is_none() {
            // Commits and files are created after a manifest. Without one, the log is corrupt and
            // not absent.
            let is_sealed = |key: &String| super::FileKey::from_object_key(key).is_some();
            if client.list_numbers(COMMITS, 0)?.is_empty()
                && !client.list(FILES, None)?.iter().any(is_sealed)
            {
                return Ok(None);
            }
            highest = client.find_highest_manifest(0, None)?;
        }
        Ok(Some(Self::new(client, read_newest_manifest(client, highest)?)))
    }

    /// The number of the next commit.
    pub(super) fn next_number(&self) -> u64 {
        self.manifest.header.covered + self.commits.len() as u64 + 1
    }

    /// The position of the last event.
    pub(super) fn last_position(&self) -> u64 {
        self.commits.back().map_or(self.manifest.header.sealed, |commit| commit.header.last)
    }

    /// Whether the manifest's writer has closed the log.
    pub(super) fn is_closed(&self) -> bool {
        let closes =
            |it: &Commit| it.header.kind == Kind::Close && it.writer == self.manifest.writer;
        self.commits.back().is_some_and(closes)
    }

    /// Reads up to the first gap. The results, including corruption, are valid only after a
    /// confirm.
    pub(super) fn read_commits(&mut self) -> Result<(), Error> {
        self.damage = None;
        loop {
            let first = self.next_number();
            let listed = self.client.list_numbers(COMMITS, first)?;
            let adjacent = listed.iter().zip(first..).take_while(|(a, b)| *a == b).count();
            // Commits are created in order, so a gap before a listed commit is fetched too.
            let request_count = (adjacent + 1).min(listed.len());
            let keys: Vec<_> =
                (first..).take(request_count).map(|number| COMMITS.key(number)).collect();
            for (key, object) in keys.iter().zip(self.client.get_each(&keys)?) {
                match self.decode(key, object) {
                    Ok(commit) => self.commits.push_back(commit),
                    Err(error) => {
                        self.damage = Some(error);
                        return Ok(());
                    }
                }
            }
            if request_count == listed.len() {
                return Ok(());
            }
        }
    }

    fn decode(&self, key: &str, object: Option<Bytes>) -> Result<Commit, Error> {
        let path = self.client.path(key);
        let object = object.ok_or_else(|| corruption_error(&path, "the commit is missing"))?;
        match Commit::decode(&path, self.next_number(), &object)? {
            commit if commit.log == self.manifest.log => Ok(commit),
            _ => Err(corruption_error(&path, "the commit belongs to another log")),
        }
    }

    /// Reads every commit that is there by now, and confirms.
    pub(crate) fn catch_up(&mut self) -> Result<(), Error> {
        loop {
            self.read_commits()?;
            // A commit that a newer manifest does not cover was never garbage-collected, so it is
            // valid.
            if !self.refresh_manifest()? || self.damage.is_none() {
                return Ok(());
            }
        }
    }

    /// Confirms the manifest, or switches to the newest. Returns whether there was a newer one.
    pub(crate) fn refresh_manifest(&mut self) -> Result<bool, Error> {
        let highest =
            self.client.find_highest_manifest(self.manifest.number, Some(FencingCheck::Read))?;
        if highest == Some(self.manifest.number) {
            return Ok(false);
        }
        let next = read_newest_manifest(&self.client, highest)?;
        if next.log != self.manifest.log {
            return Err(corruption_error(self.client.location(), "it was replaced by another log"));
        }
        self.set_manifest(next);
        Ok(true)
    }

    pub(super) fn set_manifest(&mut self, next: Manifest) {
        self.commits.retain(|commit| commit.number > next.header.covered);
        self.manifest = next;
    }

    /// Whether this poll can skip [`catch_up`](Self::catch_up).
    pub(crate) fn can_skip_poll(&mut self) -> Result<bool, Error> {
        let is_idle = self.idle_polls_left > 0
            && self.client.get(&COMMITS.key(self.next_number()), Some(0..1))?.is_none();
        self.idle_polls_left = if is_idle { self.idle_polls_left - 1 } else { 0 };
        Ok(is_idle)
    }

    /// Returns the manifest and groups that have not been delivered. They must be confirmed.
    pub(crate) fn take_update(&mut self) -> Update {
        let is_new = std::mem::replace(&mut self.delivered_manifest, self.manifest.number)
            != self.delivered_manifest;
        let bodies = self.commits.iter_mut().map(|commit| std::mem::take(&mut commit.body));
        let groups: Vec<_> = bodies.filter(|body| !body.is_empty()).map(Vec::from).collect();
        self.idle_polls_left = if groups.is_empty() { MAX_IDLE_POLLS } else { 0 };
        let manifest = is_new.then(|| self.manifest.body.to_vec());
        Update { manifest, groups, damage: self.damage.take() }
    }
}

/// Reads and confirms the highest manifest, starting from the listed number `highest`.
fn read_newest_manifest(
    client: &RetryingClient,
    mut highest: Option<u64>,
) -> Result<Manifest, Error> {
    loop {
        let missing_error =
            || corruption_error(client.location(), "its newest manifest is missing");
        let number = highest.ok_or_else(missing_error)?;
        let key = MANIFESTS.key(number);
        let object = client.get(&key, None)?;
        highest = client.find_highest_manifest(number, Some(FencingCheck::Read))?;
        if highest == Some(number) {
            return Manifest::decode(
                &client.path(&key),
                number,
                &object.ok_or_else(missing_error)?,
            );
        }
    }
}
