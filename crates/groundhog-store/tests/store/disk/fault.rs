//! The faults that can be injected, and the disk requests that they apply to.

use std::path::Path;

use fastrand::Rng;
use groundhog_store::SyncPoint;

/// Lists the sync points through a match, so that a new one does not compile until it is listed.
macro_rules! sync_points {
    ($($name:ident),*) => {
        pub(crate) const SYNC_POINTS: &[SyncPoint] = &[$(SyncPoint::$name),*];
        const _: fn(SyncPoint) = |sync_point| match sync_point {
            $(SyncPoint::$name => {})*
            // A local log has no storage cache.
            SyncPoint::ClearedCache => {}
        };
    };
}

sync_points!(
    Parents,
    Group,
    Marker,
    NewTail,
    Segment,
    Index,
    Manifest,
    NewNames,
    ManifestName,
    RecoveredNames,
    TornCopy,
    TornName,
    RecoveredGroup,
    UnlockedTail
);

const EXTENSIONS: [&str; 5] = ["tail", "seg", "idx", "man", "torn"];

pub(crate) fn extension(path: &Path) -> &'static str {
    let path = path.to_str().unwrap();
    EXTENSIONS.into_iter().find(|extension| path.ends_with(extension)).unwrap_or("")
}

/// A request that changes the disk. Those on a file carry its extension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Request {
    Create(&'static str),
    Write(&'static str),
    Resize(&'static str),
    Sync(SyncPoint),
    Rename,
    Delete(&'static str),
}

impl Request {
    /// Every kind that the store makes, other than on its lock file.
    pub(crate) fn all() -> Vec<Self> {
        let mut all = vec![Self::Rename, Self::Resize("tail")];
        all.extend(SYNC_POINTS.iter().copied().map(Self::Sync));
        all.extend(EXTENSIONS.map(Self::Create));
        all.extend(EXTENSIONS.map(Self::Write));
        all.extend(["tail", "seg", "idx", "man"].map(Self::Delete));
        all
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FaultKind {
    /// The machine stops, and what was not synced is dropped, torn or reordered.
    PowerCut,
    /// The process stops, and the page cache survives.
    Kill,
    /// The request fails, possibly after a partial effect, and the process continues.
    IoError,
    /// The request panics before it has any effect.
    Panic,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    /// The kind of request that triggers it, or any.
    pub at: Option<Request>,
    /// The number of such requests that succeed first.
    pub skip_count: u32,
}

impl Fault {
    /// The next request of this kind fails.
    pub(crate) fn next(request: Request) -> Self {
        Self { kind: FaultKind::IoError, at: Some(request), skip_count: 0 }
    }

    pub(crate) fn random(rng: &mut Rng, fault_kinds: &[FaultKind]) -> Self {
        let kind = *rng.choice(fault_kinds).unwrap();
        let (at, skip_count) = match rng.u8(..8) {
            0 => (None, rng.u32(..16)),
            1 | 2 => (None, rng.u32(..100)),
            // These leave the most work for recovery.
            3 => (Some(Request::Sync(SyncPoint::Group)), rng.u32(..6)),
            4 => (Some(Request::Sync(SyncPoint::ManifestName)), rng.u32(..6)),
            _ => (rng.choice(Request::all()), rng.u32(..3) / 2),
        };
        Self { kind, at, skip_count }
    }
}
