//! The text fields of an event, each checked once.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::ValidationError;

macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $check:ident($field:literal, $max_bytes:literal)) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(Box<str>);

        impl $name {
            /// Validates `text` without allocating.
            pub fn check(text: &str) -> Result<(), ValidationError> {
                $check($field, text, $max_bytes)
            }
        }

        impl FromStr for $name {
            type Err = ValidationError;

            fn from_str(text: &str) -> Result<Self, ValidationError> {
                Self::check(text).map(|()| Self(text.into()))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }
    };
}

checked_text! {
    /// The producer of a batch: up to 128 bytes that match `[a-z0-9_][a-z0-9_.-]*`.
    SourceName, check_name("source", 128)
}
checked_text! {
    /// A sequence of events within a source: up to 128 bytes that match `[a-z0-9_][a-z0-9_.-]*`.
    StreamName, check_name("stream", 128)
}
checked_text! {
    /// The record that an event is about: any 1 to 1,024 bytes of text.
    RecordKey, check_length("record_key", 1024)
}
checked_text! {
    /// What happened to the record: any 1 to 128 bytes of text.
    Kind, check_length("kind", 128)
}
checked_text! {
    /// A batch's idempotency key, unique within its source: any 1 to 256 bytes of text.
    BatchId, check_length("batch_id", 256)
}

fn check_length(field: &'static str, text: &str, max_bytes: usize) -> Result<(), ValidationError> {
    if text.is_empty() || text.len() > max_bytes {
        return Err(ValidationError::Length { field, bytes: text.len(), max_bytes });
    }
    Ok(())
}

fn check_name(field: &'static str, text: &str, max_bytes: usize) -> Result<(), ValidationError> {
    check_length(field, text, max_bytes)?;
    let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'-');
    if text.starts_with(['.', '-']) || !text.bytes().all(allowed) {
        return Err(ValidationError::Name { field, name: text.into() });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_outside_the_pattern_is_rejected() {
        for valid in ["a", "_", "0", "shop.eu-1_x", &"a".repeat(128)] {
            assert_eq!(SourceName::check(valid), Ok(()));
        }
        for invalid in ["", ".a", "-a", "A", "a b", "a/b", "é", "a\n", &"a".repeat(129)] {
            assert!(StreamName::check(invalid).is_err(), "{invalid:?}");
        }
    }

    #[test]
    fn length_limit_counts_bytes_not_characters() {
        assert_eq!(Kind::check(&"é".repeat(64)), Ok(()));
        let error = Kind::check(&"é".repeat(65)).unwrap_err();
        assert_eq!(error.to_string(), "kind must be 1 to 128 bytes long, not 130");
    }
}
