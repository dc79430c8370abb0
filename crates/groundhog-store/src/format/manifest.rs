//! The manifest: the file that lists the other files of the log.

use std::path::Path;

use super::{FileKind, FileName, HEADER_BYTES, Input, Output, check_header, file_header};
use crate::directory::Directory;
use crate::value::LogState;
use crate::{Damage, Error, Head, ManifestUpdate, SyncPoint};

pub(crate) const MANIFEST: &str = "manifest";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Manifest {
    /// Seeds the hashes in the indexes, so that a client cannot choose keys that collide.
    pub seed: u64,
    /// The position of the last completed erasure, or 0.
    pub erased: u64,
    pub segments: Vec<SegmentEntry>,
    /// In log order, each covering whole segments. A segment that none covers is indexed again.
    pub runs: Vec<RunEntry>,
    /// Oldest first. Only the last one takes appends.
    pub tails: Vec<TailEntry>,
    /// Whether a copy is adding files that must commit atomically. The stored manifest then has no
    /// tail.
    pub is_bulk_loading: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct SegmentEntry {
    pub name: FileName,
    pub bytes: u64,
    /// The log as of the segment's last event.
    pub log_state: LogState,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RunEntry {
    pub name: FileName,
    pub bytes: u64,
    /// The last position that it covers.
    pub last: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TailEntry {
    pub name: FileName,
    /// The file's initial length, which is also its minimum.
    pub capacity_bytes: u64,
    /// The length that is known to be synced.
    pub durable_bytes: u64,
    /// Whether a writer may have appended beyond `durable_bytes`.
    pub open: bool,
}

impl Manifest {
    /// Creates the manifest of an empty log.
    pub(crate) fn new(dir: &Directory) -> Self {
        Self { seed: dir.clock.random(), ..Self::default() }
    }

    /// The log as of its last sealed event.
    pub(crate) fn sealed(&self) -> LogState {
        self.segments.last().map(|segment| segment.log_state).unwrap_or_default()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = FileName> {
        self.segments.iter().map(|entry| entry.name).chain(self.run_and_tail_names())
    }

    /// The names of the runs and tails, which are few and get replaced over time.
    pub(crate) fn run_and_tail_names(&self) -> impl Iterator<Item = FileName> {
        self.runs.iter().map(|entry| entry.name).chain(self.tails.iter().map(|entry| entry.name))
    }

    pub(crate) fn read(dir: &Directory) -> Result<Self, Error> {
        if let Some(session) = &dir.session {
            return Self::from_storage(dir, &session.manifest()?);
        }
        let file = dir.open(MANIFEST, false)?;
        Self::parse(&file.path, &file.read(0, file.size()?.max(HEADER_BYTES))?)
    }

    pub(crate) fn from_storage(dir: &Directory, bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(&dir.path_of(MANIFEST), bytes)
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let (header, rest) = bytes.split_at(bytes.len().min(HEADER_BYTES as usize));
        check_header(path, header, FileKind::Manifest, 0)?;
        let checked = rest.split_last_chunk().and_then(|(body, checksum)| {
            (*checksum == crc32fast::hash(body).to_le_bytes()).then_some(body)
        });
        checked
            .and_then(|body| Self::decode(&mut Input(body)))
            .ok_or_else(|| Damage::at(path, HEADER_BYTES, "the manifest fails its checksum"))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = file_header(FileKind::Manifest, 0);
        self.encode(&mut bytes);
        bytes.put_u32(crc32fast::hash(&bytes[HEADER_BYTES as usize..]));
        bytes
    }

    /// Replaces the stored manifest. The files that it references must already be synced.
    pub(crate) fn write(&self, dir: &Directory) -> Result<(), Error> {
        let bytes = self.to_bytes();
        if let Some(session) = &dir.session {
            let files = self.names().map(|name| name.to_string()).collect();
            let sealed = self.sealed().head.count;
            return session.publish(ManifestUpdate {
                manifest: bytes,
                files,
                sealed,
                erased: self.erased,
            });
        }
        let name = dir.new_name(FileKind::Manifest, 0);
        let file = dir.create(name)?;
        file.write(&bytes, 0).inspect_err(|_| dir.discard(name))?;
        file.sync(SyncPoint::Manifest)?;
        dir.sync(SyncPoint::NewNames)?;
        dir.rename(name, MANIFEST)?;
        dir.sync(SyncPoint::ManifestName)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let put_file = |out: &mut Vec<u8>, name: FileName, numbers: [u64; 2]| {
            [name.first, name.id].into_iter().chain(numbers).for_each(|n| out.put_u64(n));
        };
        out.put_u64(self.seed);
        out.put_u64(self.erased);
        out.put_varint(self.segments.len() as u64);
        for SegmentEntry { name, bytes, log_state: LogState { head, observed_at } } in
            &self.segments
        {
            put_file(out, *name, [*bytes, head.count]);
            out.put_id_and_time(head.frontier.expect("a segment has events"), *observed_at);
            out.put(&head.chain.0);
        }
        out.put_varint(self.runs.len() as u64);
        for run in &self.runs {
            put_file(out, run.name, [run.bytes, run.last]);
        }
        out.put_varint(self.tails.len() as u64);
        for tail in &self.tails {
            put_file(out, tail.name, [tail.capacity_bytes, tail.durable_bytes]);
            out.push(tail.open.into());
        }
        if self.tails.is_empty() {
            out.push(self.is_bulk_loading.into());
        }
    }

    fn decode(input: &mut Input<'_>) -> Option<Self> {
        let file = |input: &mut Input<'_>, kind| {
            let name = FileName { kind, first: input.u64()?, id: input.u64()? };
            Some((name, input.u64()?, input.u64()?))
        };
        let mut manifest = Self { seed: input.u64()?, erased: input.u64()?, ..Self::default() };
        for _ in 0..input.varint()? {
            let (name, bytes, count) = file(input, FileKind::Segment)?;
            let (frontier, observed_at) = input.id_and_time()?;
            let head = Head { frontier: Some(frontier), count, chain: input.digest()? };
            manifest.segments.push(SegmentEntry {
                name,
                bytes,
                log_state: LogState { head, observed_at },
            });
        }
        for _ in 0..input.varint()? {
            let (name, bytes, last) = file(input, FileKind::Index)?;
            manifest.runs.push(RunEntry { name, bytes, last });
        }
        for _ in 0..input.varint()? {
            let (name, capacity_bytes, durable_bytes) = file(input, FileKind::Tail)?;
            let open = input.u8()? != 0;
            manifest.tails.push(TailEntry { name, capacity_bytes, durable_bytes, open });
        }
        manifest.is_bulk_loading = manifest.tails.is_empty() && input.u8()? != 0;
        input.0.is_empty().then_some(manifest)
    }
}
