//! An event's two timestamps: the log's `observed_at` and the producer's `occurred_at`.

use std::fmt;
use std::str::FromStr;

use groundhog_canon::{ParsedTime, TIME_MILLIS, time_text};

use super::ascii;
use crate::ValidationError;

/// A UTC time in whole milliseconds, from the year 0 to 9999.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The time `millis` milliseconds after the Unix epoch, clamped to the valid range.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(*TIME_MILLIS.start(), *TIME_MILLIS.end()))
    }

    /// Milliseconds since the Unix epoch.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// The text form of `observed_at`: `YYYY-MM-DDTHH:MM:SS.mmmZ`.
    #[inline]
    pub fn text(self) -> [u8; 24] {
        time_text(self.0).expect("a timestamp is in range")
    }
}

impl FromStr for Timestamp {
    type Err = ValidationError;

    /// Parses exactly the format that [`text`](Self::text) writes.
    fn from_str(text: &str) -> Result<Self, ValidationError> {
        let parsed = parse_strict(text).filter(|parsed| parsed.fraction_digits == 3);
        let time = parsed.and_then(ParsedTime::to_utc).ok_or(ValidationError::Timestamp)?;
        Ok(Self(time.floor_millis()))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(ascii(&self.text()))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// `occurred_at` is hashed as submitted, so it is validated and not normalized.
pub(crate) fn check_occurred_at(text: &str) -> Result<(), ValidationError> {
    parse_strict(text).map(drop).ok_or(ValidationError::OccurredAt)
}

/// Accepts only `YYYY-MM-DDTHH:MM:SS[.fffffffff]Z`, with no leap second.
#[inline]
fn parse_strict(text: &str) -> Option<ParsedTime> {
    let (whole_seconds, rest) = text.as_bytes().split_first_chunk::<19>()?;
    let parsed = ParsedTime::parse(text.as_bytes())?;
    let has_strict_end = match rest {
        [b'Z'] => true,
        [b'.', fraction @ .., b'Z'] => fraction.len() == parsed.fraction_digits,
        _ => false,
    };
    let has_strict_start = matches!(whole_seconds[10..], [b'T', .., b':', b'0'..=b'5', _]);
    (has_strict_start && has_strict_end).then_some(parsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamp_of_any_value_formats_to_24_bytes() {
        let printed = |millis| Timestamp::from_millis(millis).to_string();
        assert_eq!(printed(1_767_362_400_007), "2026-01-02T14:00:00.007Z");
        assert_eq!(printed(-1), "1969-12-31T23:59:59.999Z");
        assert_eq!(printed(i64::MIN), "0000-01-01T00:00:00.000Z");
        assert_eq!(printed(i64::MAX), "9999-12-31T23:59:59.999Z");
    }

    #[test]
    fn non_canonical_text_is_rejected() {
        for time in [i64::MIN, -1, 1_767_362_400_007, i64::MAX].map(Timestamp::from_millis) {
            assert_eq!(time.to_string().parse(), Ok(time));
        }
        for end in ["Z", ".5Z", ".0070Z", ".+07Z", ".007z", ".007+00:00"] {
            let text = format!("2026-01-02T14:00:00{end}");
            assert_eq!(text.parse::<Timestamp>(), Err(ValidationError::Timestamp), "{text}");
        }
    }

    #[test]
    fn occurred_at_that_is_not_strict_utc_is_rejected() {
        for good in ["2024-02-29T00:00:00Z", "2026-12-31T23:59:59.123456789Z"] {
            assert_eq!(check_occurred_at(good), Ok(()));
        }
        for bad in [
            "",
            "2026-02-29T00:00:00Z",
            "2026-13-01T00:00:00Z",
            "2026-01-01T24:00:00Z",
            "2016-12-31T23:59:60Z",
            "2026-01-01t00:00:00Z",
            "2026-01-01T00:00:00z",
            "2026-01-01T00:00:00+00:00",
            "2026-01-01T00:00:00.Z",
            "2026-01-01T00:00:00.1234567890Z",
            "2026-01-01T00:00:0éZ",
            "2026-01-01 00:00:00Z",
            "2026-01-01T00:00Z",
            "2026-01-01T00:00:00,5Z",
            "2026-01-01T00:00:00.5 Z",
            "2026-01-01T00:00:00",
            "2026-01-01",
        ] {
            assert_eq!(check_occurred_at(bad), Err(ValidationError::OccurredAt), "{bad}");
        }
    }
}
