//! Object keys. A key that does not parse does not belong to this log, and is ignored.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Every writer creates it, to check that the store rejects a second create.
pub(super) const PROBE: &str = "probe";
pub(super) const FILES: &str = "files/";

/// The prefix of a sequence of numbered objects.
#[derive(Clone, Copy)]
pub(super) struct KeyPrefix(&'static str);

pub(super) const COMMITS: KeyPrefix = KeyPrefix("commits/");
pub(super) const MANIFESTS: KeyPrefix = KeyPrefix("manifests/");

impl KeyPrefix {
    pub(super) fn key(self, number: u64) -> String {
        format!("{}{number:020}", self.0)
    }

    pub(super) fn number(self, key: &str) -> Option<u64> {
        key.strip_prefix(self.0)?.parse().ok().filter(|&number| self.key(number) == key)
    }
}

/// A sealed file: `<manifest>-<writer>-<name>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct FileKey {
    /// The first manifest that could reference it. No lower manifest may garbage-collect it.
    pub manifest: u64,
    pub writer: u64,
    /// The store's name for it.
    pub name: String,
}

impl FileKey {
    /// The object that holds one part of the file. Most files have only part 0.
    pub(crate) fn part_key(&self, part: u64) -> String {
        if part == 0 { format!("{FILES}{self}") } else { format!("{FILES}{self}~{part}") }
    }

    pub(super) fn from_object_key(key: &str) -> Option<Self> {
        let file = key.strip_prefix(FILES).filter(|file| !file.contains('/'))?;
        file.split('~').next()?.parse().ok()
    }
}

impl fmt::Display for FileKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:016x}-{}", self.manifest, self.writer, self.name)
    }
}

impl FromStr for FileKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (manifest, rest) = text.split_once('-')?;
            let (writer, name) = rest.split_once('-')?;
            let writer = u64::from_str_radix(writer, 16).ok()?;
            Some(Self { manifest: manifest.parse().ok()?, writer, name: name.into() })
        };
        parse().filter(|key| key.to_string() == text).ok_or("not the name of a sealed file")
    }
}

impl From<FileKey> for String {
    fn from(key: FileKey) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for FileKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
