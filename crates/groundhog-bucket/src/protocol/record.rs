//! Commits and manifests as objects: a line of JSON, the store's own bytes, and a checksum.

use std::path::Path;

use bytes::Bytes;
use groundhog_store::{Damage, Error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::FileKey;

const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record<T> {
    format: u32,
    /// The ID of the log's first writer, which distinguishes the log from another at the same
    /// address.
    pub log: u64,
    /// Random at each start, so that no two writers ever create the same bytes.
    pub writer: u64,
    pub number: u64,
    #[serde(flatten)]
    pub header: T,
    #[serde(skip)]
    pub body: Bytes,
}

pub(crate) type Commit = Record<CommitHeader>;
pub(crate) type Manifest = Record<ManifestHeader>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct CommitHeader {
    pub kind: Kind,
    /// The position of the last event so far.
    pub last: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Group,
    /// Occupies the number of the previous writer's next commit.
    Fence,
    /// Its writer has closed the log.
    Close,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ManifestHeader {
    /// The position of the last event in the files.
    pub sealed: u64,
    pub erased: u64,
    /// The number of commits that the files make obsolete.
    pub covered: u64,
    /// The covered fences that must stay, because a paused writer may still conflict with them.
    pub fences: Vec<u64>,
    pub files: Vec<FileKey>,
}

impl<T: Serialize + DeserializeOwned> Record<T> {
    pub(super) fn new(log: u64, writer: u64, number: u64, header: T) -> Self {
        Self { format: FORMAT, log, writer, number, header, body: Bytes::new() }
    }

    /// The object for this record with `body`.
    pub(super) fn encode(&self, body: &[u8]) -> Bytes {
        let mut bytes = serde_json::to_vec(self).expect("a record is plain data");
        bytes.reserve(body.len() + 9);
        bytes.push(b'\n');
        bytes.extend(body);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes.into()
    }

    /// `path` and `number` identify the key from which `object` was read.
    pub(super) fn decode(path: &Path, number: u64, object: &Bytes) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let checked = object.split_last_chunk().and_then(|(contents, checksum)| {
            let end = contents.iter().position(|&byte| byte == b'\n')?;
            (*checksum == xxh3_64(contents).to_le_bytes()).then(|| contents.split_at(end + 1))
        });
        let (line, body) =
            checked.ok_or_else(|| corruption_error(path, "the object fails its checksum"))?;
        if let Ok(Version { format: version @ 2.. }) = serde_json::from_slice(line) {
            return Err(Error::UnsupportedFormat { file: path.into(), version });
        }
        match serde_json::from_slice::<Self>(line) {
            Ok(record) if record.number == number => {
                Ok(Self { body: object.slice_ref(body), ..record })
            }
            _ => Err(corruption_error(
                path,
                &format!("the object's header is malformed or does not have number={number}"),
            )),
        }
    }
}

pub(super) fn corruption_error(path: &Path, reason: &str) -> Error {
    Damage { file: path.into(), offset: 0, reason: reason.into() }.into()
}
