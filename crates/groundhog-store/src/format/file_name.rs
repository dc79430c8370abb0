//! File names: `<first position>-<random ID>.<kind>`, so that no name is ever used twice.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FileKind {
    Segment,
    Tail,
    Index,
    /// A temporary file, until it is renamed to the manifest.
    Manifest,
    /// The bytes of a torn write, kept for inspection.
    Torn,
}

impl FileKind {
    const ALL: [Self; 5] = [Self::Segment, Self::Tail, Self::Index, Self::Manifest, Self::Torn];

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Segment => "seg",
            Self::Tail => "tail",
            Self::Index => "idx",
            Self::Manifest => "man",
            Self::Torn => "torn",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileName {
    /// The position of the first event that the file holds or covers.
    pub first: u64,
    pub kind: FileKind,
    /// Salts the file's checksums, so that bytes from another file fail them.
    pub id: u64,
}

impl FileName {
    /// Returns `None` unless `text` is exactly a name that the store generates.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (stem, extension) = text.split_once('.')?;
        let (first, id) = stem.split_once('-')?;
        let kind = FileKind::ALL.into_iter().find(|kind| kind.extension() == extension)?;
        let name = Self { first: first.parse().ok()?, kind, id: u64::from_str_radix(id, 16).ok()? };
        (name.to_string() == text).then_some(name)
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:020}-{:016x}.{}", self.first, self.id, self.kind.extension())
    }
}
