//! A key's sort entry. The encoding sorts events in log order, and then records in input order.

use groundhog_canon::Digest;

use crate::loading::check::Origin;

const EVENT: u8 = 0;
const RECORD: u8 = 1;

pub(super) enum KeyEntry {
    /// The stream's event of this number leaves a row with this content hash, or no row.
    Event(u64, Option<Digest>),
    Record(Origin, Digest),
}

impl KeyEntry {
    pub(super) fn encode(&self) -> Vec<u8> {
        match self {
            Self::Event(number, content) => {
                let content = content.as_ref().map_or(&[][..], |digest| &digest.0);
                [&[EVENT][..], &number.to_be_bytes(), content].concat()
            }
            Self::Record(origin, content) => [&[RECORD][..], &origin.encode(), &content.0].concat(),
        }
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let (&tag, rest) = bytes.split_first()?;
        let content = rest.last_chunk().copied().map(Digest);
        Some(match tag {
            EVENT => Self::Event(u64::from_be_bytes(*rest.first_chunk()?), content),
            _ => Self::Record(Origin::decode(rest)?.0, content?),
        })
    }
}
