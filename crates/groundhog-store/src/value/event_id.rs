//! Event IDs, which are strictly increasing in log order.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

use super::ascii;
use crate::{Timestamp, ValidationError};

/// The version and variant bits, and their values in a UUIDv7.
const FIXED_BITS: u128 = 0xf << 76 | 0b11 << 62;
const VERSION_7: u128 = 0x7 << 76 | 0b10 << 62;

/// A UUIDv7.
///
/// Its 122 free bits are held as one number, so that the IDs of a batch are a first ID and a
/// count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u128);

impl EventId {
    /// The ID after `last`: a fresh one if the clock has moved past it, or else its successor.
    pub(crate) fn next(last: Option<Self>, now: Timestamp, random: impl FnOnce() -> u64) -> Self {
        let millisecond = (now.millis().max(0) as u128) << 74;
        match last {
            Some(last) if last.0 >= millisecond => last.plus(1),
            // The top free bit stays clear, so counting up does not reach the next millisecond.
            _ => Self(millisecond | u128::from(random()) << 9),
        }
    }

    /// Whether it is before the last representable millisecond, so that incrementing it cannot
    /// overflow.
    pub(crate) fn has_successors(self) -> bool {
        self.0 >> 74 < (1 << 48) - 1
    }

    pub(crate) fn plus(self, events: u64) -> Self {
        Self(self.0 + u128::from(events))
    }

    /// The number of increments from `earlier` to it, or `None` if it is less than `earlier`.
    pub(crate) fn since(self, earlier: Self) -> Option<u64> {
        self.0.checked_sub(earlier.0).map(|steps| steps.try_into().unwrap_or(u64::MAX))
    }

    pub(crate) fn to_bytes(self) -> [u8; 16] {
        let (millis, middle, low) = (self.0 >> 74, self.0 >> 62 & 0xfff, self.0 & ((1 << 62) - 1));
        (millis << 80 | middle << 64 | low | VERSION_7).to_be_bytes()
    }

    pub(crate) fn from_bytes(bytes: [u8; 16]) -> Option<Self> {
        let bits = u128::from_be_bytes(bytes);
        let (millis, middle, low) = (bits >> 80, bits >> 64 & 0xfff, bits & ((1 << 62) - 1));
        (bits & FIXED_BITS == VERSION_7).then_some(Self(millis << 74 | middle << 62 | low))
    }

    /// The lowercase, hyphenated text form.
    pub fn text(self) -> [u8; 36] {
        let mut text = [0; 36];
        self.print(&mut text);
        text
    }

    /// Writes the text form to the first 36 bytes of `text`. In place, it takes half the time of a
    /// copy.
    #[inline]
    pub(crate) fn print(self, text: &mut [u8]) {
        let mut buffer = const_hex::Buffer::<16>::new();
        let digits = buffer.format(&self.to_bytes()).as_bytes();
        text[..36].fill(b'-');
        for (hyphens, group) in [0..8, 8..12, 12..16, 16..20, 20..32].into_iter().enumerate() {
            text[group.start + hyphens..group.end + hyphens].copy_from_slice(&digits[group]);
        }
    }
}

impl FromStr for EventId {
    type Err = ValidationError;

    fn from_str(text: &str) -> Result<Self, ValidationError> {
        let id = Uuid::try_parse(text).ok().and_then(|uuid| Self::from_bytes(uuid.into_bytes()));
        id.filter(|id| id.text() == text.as_bytes()).ok_or(ValidationError::EventId)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(ascii(&self.text()))
    }
}

impl fmt::Debug for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for EventId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(ascii(&self.text()))
    }
}

impl<'de> Deserialize<'de> for EventId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn non_canonical_text_is_rejected() {
        let text = "019b7f00-1000-7abc-8def-000000000001";
        assert_eq!(text.parse::<EventId>().unwrap().to_string(), text);
        let version_4 = text.replace("-7", "-4");
        let wrong_variant = text.replace("-8", "-c");
        for bad in [text.to_uppercase(), text.replace('-', ""), version_4, wrong_variant] {
            assert_eq!(bad.parse::<EventId>(), Err(ValidationError::EventId), "{bad}");
        }
    }

    #[test]
    fn increment_carries_past_the_version_and_variant_bits() {
        let id: EventId = "019b7f00-1000-7fff-bfff-ffffffffffff".parse().unwrap();
        assert_eq!(id.plus(1).to_string(), "019b7f00-1001-7000-8000-000000000000");
    }

    #[test]
    fn id_increases_when_the_clock_steps_back() {
        let first = EventId::next(None, Timestamp::from_millis(0x019b_7f00_1000), || u64::MAX);
        assert!(first.to_string().starts_with("019b7f00-1000-7"));
        assert_eq!(EventId::next(Some(first), Timestamp::from_millis(5), || 0), first.plus(1));
    }
}
