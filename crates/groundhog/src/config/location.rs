//! Where a log is: a data directory or a bucket, and a prefix that cannot lead out of it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use groundhog_domain::store::{Disk, Error, IoOperation, Options, Reader, RealDisk};
use groundhog_views::STATE_DIR;

use super::sections::Data;
use super::store;
use super::value::check_prefix;
use crate::error::CliError;
use crate::owner;

const DEFAULT_DIR: &str = "data";
const DEFAULT_PREFIX: &str = "log";

#[derive(Clone)]
pub(crate) struct Location {
    pub(super) dir: PathBuf,
    pub(super) prefix: String,
    /// With one, the directory holds only the socket, the lock and what can be rebuilt.
    pub(super) bucket: Option<String>,
}

impl Location {
    /// `file_dir` is the directory of the configuration file.
    pub(super) fn new(data: &Data, file_dir: &Path) -> Self {
        Self {
            dir: data.dir.as_ref().map_or(file_dir.join(DEFAULT_DIR), |dir| dir.resolve(file_dir)),
            prefix: data.prefix.clone().unwrap_or(DEFAULT_PREFIX.into()),
            bucket: data.store.clone(),
        }
    }

    /// Messages name a log by its own directory, which is then easy to give as the data directory.
    /// Serving that would start an empty log inside the real one.
    pub(crate) fn check_is_not_inside_a_log(&self) -> Result<(), CliError> {
        let log_dir = self.log_dir();
        let mut above = log_dir.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.dir));
        let Some(log) = (!log_dir.exists()).then(|| above.find(|dir| is_log(dir))).flatten() else {
            return Ok(());
        };
        Err(CliError::input(format!("{} is a log, not a data directory", log.display()))
            .hint("give the directory above it, and its name as --prefix unless that is `log`"))
    }

    /// If there is no log here, one that may have been meant: in the directory that `init` fills, or
    /// under another prefix, as a backup keeps it.
    pub(super) fn find_nearby_log(&self) -> Option<Self> {
        if self.is_in_bucket() || self.log_dir().exists() {
            return None;
        }
        let entries = self.dir.read_dir().ok()?.flatten();
        let prefixes =
            BTreeSet::from_iter(entries.flat_map(|entry| entry.file_name().into_string()));
        let below = Self { dir: self.dir.join(DEFAULT_DIR), ..self.clone() };
        let beside = prefixes.into_iter().map(|prefix| Self { prefix, ..self.clone() });
        [below].into_iter().chain(beside).find(|other| is_log(&other.log_dir()))
    }

    /// Where a copy goes: to the same prefix in another data directory, or to `s3://BUCKET/PREFIX`.
    pub(crate) fn resolve_destination(&self, dest: &Path) -> Result<Self, CliError> {
        let Some(url) = dest.to_str().filter(|text| text.contains("://")) else {
            return Ok(Self { dir: dest.into(), prefix: self.prefix.clone(), bucket: None });
        };
        let (bucket, prefix) = store::split_url(url).ok_or_else(|| {
            CliError::input("DEST must be a directory, or like s3://my-bucket/log")
        })?;
        let mut copy = Self { bucket: Some(bucket.into()), ..self.clone() };
        if !prefix.is_empty() {
            copy.prefix = check_prefix(prefix)
                .map_err(|rule| CliError::input(format!("DEST's prefix {rule}")))?;
        }
        Ok(copy)
    }

    pub(crate) fn is_in_bucket(&self) -> bool {
        self.bucket.is_some()
    }

    /// The log's own directory, or that of its lock and cache.
    pub(crate) fn log_dir(&self) -> PathBuf {
        match &self.bucket {
            None => self.dir.join(&self.prefix),
            Some(bucket) => self.dir.join(store::directory(bucket)).join(&self.prefix),
        }
    }

    /// The same, to put files in. For a log in a bucket, this machine may not have it yet.
    pub(crate) fn create_temp_dir(&self) -> Result<PathBuf, CliError> {
        let dir = self.log_dir();
        if self.is_in_bucket() && !dir.exists() {
            owner::check(&dir)?;
            make_dir(&dir)?;
        }
        Ok(dir)
    }

    /// Makes the default socket's directory, which only a local log has above itself.
    pub(crate) fn make_socket_dir(&self) -> Result<(), CliError> {
        self.default_socket().parent().map_or(Ok(()), make_dir)
    }

    pub(crate) fn views_dir(&self) -> PathBuf {
        self.log_dir().join(STATE_DIR)
    }

    /// The log's directory with links and dots resolved as far as it exists, to compare with another.
    pub(crate) fn resolved(&self) -> PathBuf {
        let dir = Path::new(".").join(self.log_dir());
        let resolved = dir.ancestors().find_map(|ancestor| {
            Some(ancestor.canonicalize().ok()?.join(dir.strip_prefix(ancestor).ok()?))
        });
        resolved.unwrap_or(dir)
    }

    pub(super) fn default_socket(&self) -> PathBuf {
        let stem = if self.prefix == DEFAULT_PREFIX { "ground" } else { &self.prefix };
        self.dir.join(format!("{stem}.sock"))
    }

    /// The flags that pick this log.
    pub(crate) fn flags(&self) -> String {
        let location = match &self.bucket {
            None => format!("--data-dir {}", self.dir.display()),
            Some(bucket) => format!("--store {}", store::url(bucket)),
        };
        match self.prefix.as_str() {
            DEFAULT_PREFIX => location,
            prefix => format!("{location} --prefix {prefix}"),
        }
    }
}

fn is_log(dir: &Path) -> bool {
    Reader::open(dir, Options::default()).is_ok()
}

fn make_dir(dir: &Path) -> Result<(), CliError> {
    Ok(RealDisk.create_dir_all(dir).map_err(|error| Error::io(IoOperation::Create, dir, error))?)
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bucket {
            None => self.log_dir().display().fmt(f),
            Some(bucket) => write!(f, "{}/{}", store::url(bucket), self.prefix),
        }
    }
}
