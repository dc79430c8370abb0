//! Acquiring a log's lock, and loading or creating the log.

use crate::directory::Directory;
use crate::format::{FileKind, Manifest, TailEntry};
use crate::lock::Lock;
use crate::storage::RemoteLogState;
use crate::tail::{RecoveryMode, TailFile};
use crate::version::{LoadedLog, UNFINISHED_FILE, load, log_exists};
use crate::{Error, OpenedStorage, Options, Role, SyncPoint};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OpenMode {
    Existing,
    ExistingOrNew,
    /// There must be no log, or only an unfinished copy.
    Copy,
}

/// The lock, the log, and whether it is new.
type LockedLog = (Lock, LoadedLog, bool);

pub(super) fn acquire(
    dir: Directory,
    options: &Options,
    open_mode: OpenMode,
) -> Result<LockedLog, Error> {
    let acquire = if options.storage.is_some() { acquire_storage } else { acquire_directory };
    acquire(dir, options, open_mode)
}

/// The contents of a directory that is valid for its `OpenMode`.
#[derive(PartialEq)]
enum DirectoryState {
    Empty,
    UnfinishedCopy,
    Log,
}

fn inspect_directory(dir: &Directory, open_mode: OpenMode) -> Result<DirectoryState, Error> {
    if open_mode == OpenMode::Copy && dir.contains_file(UNFINISHED_FILE)? {
        return Ok(DirectoryState::UnfinishedCopy);
    }
    match (log_exists(dir)?, open_mode) {
        (false, OpenMode::Existing) => Err(Error::NoLog { dir: dir.path.clone() }),
        (true, OpenMode::Copy) => Err(Error::LogExists { dir: dir.path.clone() }),
        (false, _) => Ok(DirectoryState::Empty),
        (true, _) => Ok(DirectoryState::Log),
    }
}

fn acquire_directory(
    dir: Directory,
    options: &Options,
    open_mode: OpenMode,
) -> Result<LockedLog, Error> {
    // The first inspection prevents a rejected open from creating files. Only the one under the
    // lock is authoritative.
    if inspect_directory(&dir, open_mode)? != DirectoryState::Log {
        dir.create_durably()?;
    }
    let lock = Lock::acquire(&dir)?;
    let state = inspect_directory(&dir, open_mode)?;
    if state == DirectoryState::UnfinishedCopy {
        dir.list_files()?.into_keys().try_for_each(|name| dir.remove(name))?;
    } else if open_mode == OpenMode::Copy {
        dir.create(UNFINISHED_FILE)?;
    }
    let created = state != DirectoryState::Log;
    let manifest = recover_manifest(&dir, created, options.segment_bytes)?;
    Ok((lock, load(dir, options, manifest, RecoveryMode::Writer)?, created))
}

fn acquire_storage(
    mut dir: Directory,
    options: &Options,
    open_mode: OpenMode,
) -> Result<LockedLog, Error> {
    dir.create_durably()?;
    let lock = Lock::acquire(&dir)?;
    let exists_error = |dir: &Directory| Error::LogExists { dir: dir.location().into() };
    if open_mode == OpenMode::Copy {
        // Checks as a reader first, so that a rejected copy does not fence the current writer.
        let mut reader_dir = dir.clone();
        match reader_dir.attach(Role::Reader, options) {
            Ok(Some(opened))
                if !RemoteLogState::new(&reader_dir, &opened.state)?.manifest.is_bulk_loading =>
            {
                return Err(exists_error(&reader_dir));
            }
            Ok(_) | Err(Error::NoLog { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let new = Manifest { is_bulk_loading: open_mode == OpenMode::Copy, ..Manifest::new(&dir) };
    let role = Role::Writer { new: (open_mode != OpenMode::Existing).then(|| new.to_bytes()) };
    let OpenedStorage { state, created, .. } =
        dir.attach(role, options)?.expect("there is a storage");
    let read = if open_mode == OpenMode::Copy {
        RemoteLogState::new
    } else {
        RemoteLogState::new_complete
    };
    let remote_state = read(&dir, &state)?;
    if open_mode == OpenMode::Copy && !remote_state.manifest.is_bulk_loading {
        return Err(exists_error(&dir));
    }
    Ok((lock, remote_state.load(dir, options, state)?, created))
}

/// Returns the durable manifest, after rolling back any bulk load and ensuring that it has a tail.
pub(super) fn recover_manifest(
    dir: &Directory,
    create: bool,
    segment_bytes: u64,
) -> Result<Manifest, Error> {
    if create {
        // It precedes the first tail, so that a tail without a manifest always means corruption.
        Manifest::new(dir).write(dir)?;
    } else {
        dir.sync(SyncPoint::RecoveredNames)?;
    }
    let mut manifest = Manifest::read(dir)?;
    if manifest.is_bulk_loading {
        roll_back_bulk_load(dir, &mut manifest)?;
    }
    if manifest.tails.is_empty() {
        let name = dir.new_name(FileKind::Tail, manifest.sealed().head.count + 1);
        let tail = TailFile::create(dir, name, segment_bytes)?;
        manifest.tails.push(TailEntry { open: false, ..tail.entry });
        manifest.write(dir)?;
    }
    Ok(manifest)
}

/// Deletes the files of an uncommitted bulk load. The deletions are durable before the next
/// manifest is.
fn roll_back_bulk_load(dir: &Directory, manifest: &mut Manifest) -> Result<(), Error> {
    let mut added = dir.list_files()?;
    manifest.names().for_each(|name| _ = added.remove(&name));
    let mut added: Vec<_> = added.into_keys().filter(|name| name.kind != FileKind::Torn).collect();
    added.sort();
    added.into_iter().try_for_each(|name| dir.remove(name))?;
    manifest.is_bulk_loading = false;
    Ok(())
}
