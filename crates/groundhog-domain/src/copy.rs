//! Imports and backups, under the rules of this crate.

use std::path::{Path, PathBuf};

use crate::store::{self, BackupReport, CopyError, Damage, Head, ImportEvent, Options, Store};
use crate::verify::DomainValidator;
use crate::{Error, Log};

/// Does what [`store::backup`] does, and validates the new events against the rules that
/// [`verify`](crate::verify) checks. Their erasures then take effect on the older events too.
/// `progress` receives the completed and total step counts: each event is copied and later read
/// back.
///
/// It also returns the copy, still open, so that what was computed from it can be updated.
pub fn backup(
    from: (&Path, Options),
    to: (&Path, Options),
    progress: &mut dyn FnMut(u64, u64),
) -> Result<(BackupReport, Log), CopyError> {
    let backed_up = store::backup(from, to.clone(), &mut DomainValidator::new(progress))?;
    Ok((backed_up, open_erased(to.0, to.1)?))
}

/// A [`store::Import`] whose events must keep the rules that [`verify`](crate::verify) checks.
#[derive(Debug)]
pub struct Import {
    import: store::Import,
    dir: PathBuf,
    options: Options,
}

impl Import {
    /// Starts to fill the log in `dir`, which must exist and be empty.
    pub fn start(dir: impl AsRef<Path>, options: Options) -> Result<Self, CopyError> {
        let import = store::Import::start(Store::open(&dir, options.clone())?, options.clone())?;
        Ok(Self { import, dir: dir.as_ref().into(), options })
    }

    /// See [`store::Import::push`].
    pub fn push(&mut self, event: &ImportEvent<'_>) -> Result<(), CopyError> {
        self.import.push(event)
    }

    /// See [`store::Import::finish`]. `progress` receives the verified and total event counts.
    pub fn finish(
        self,
        expected: Option<Head>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Head, CopyError> {
        let head = self.import.finish(expected, &mut DomainValidator::new(progress))?;
        open_erased(&self.dir, self.options)?.close()?;
        Ok(head)
    }
}

/// Opens a copy, and applies the erasures that it was given.
fn open_erased(dir: &Path, options: Options) -> Result<Log, store::Error> {
    let log = Log::open(dir, options)?;
    match log.finish_erasures() {
        Ok(()) => Ok(log),
        Err(Error::Store(error)) => Err(error),
        Err(error) => Err(Damage { file: dir.into(), offset: 0, reason: error.to_string() }.into()),
    }
}
