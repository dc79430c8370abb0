//! An instant with nanosecond precision.

use std::fmt;

use jiff::civil::DateTime;

use super::text::UNIX_EPOCH;
use super::{ParsedTime, TIME_MILLIS, time_text};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const NANOS_PER_MILLI: u32 = 1_000_000;
/// The length of `YYYY-MM-DDTHH:MM:SS`.
const WHOLE_SECONDS_LENGTH: usize = 19;

/// An instant from the year 0 to 9999 in UTC, with nanosecond precision.
///
/// It prints with 3, 6 or 9 fractional digits, whichever is the shortest exact form. Unlike
/// [`jiff::Timestamp`], it includes `9999-12-31`, which data often uses for "never".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UtcTime {
    seconds: i64,
    nanos: u32,
}

impl UtcTime {
    /// Parses `text` as [`ParsedTime::parse`] does. A time with no offset is in UTC.
    #[inline]
    pub fn parse(text: impl AsRef<[u8]>) -> Option<Self> {
        ParsedTime::parse(text.as_ref())?.to_utc()
    }

    /// The instant at which a clock `offset_seconds` east of UTC shows `local`, if it is in range.
    #[inline]
    pub fn from_local(local: DateTime, offset_seconds: i32) -> Option<Self> {
        let whole = local.date().at(local.hour(), local.minute(), local.second(), 0);
        let seconds = whole.duration_since(UNIX_EPOCH).as_secs() - i64::from(offset_seconds);
        Self::new(seconds, local.subsec_nanosecond() as u32)
    }

    /// The instant `nanos` nanoseconds after the Unix epoch, if it is in range.
    pub fn from_unix_nanos(nanos: i128) -> Option<Self> {
        let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok()?;
        Self::new(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
    }

    /// Parses a decimal count of units since the Unix epoch, where a unit has `10^unit_exponent`
    /// nanoseconds and `unit_exponent` is at most 9. Digits below a nanosecond are dropped.
    pub fn parse_unix(decimal: &str, unit_exponent: usize) -> Option<Self> {
        let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(unit_exponent);
        let sign = if whole.starts_with('-') { -1 } else { 1 };
        let append = |nanos: i128, digit| nanos * 10 + sign * i128::from(digit - b'0');
        Self::from_unix_nanos(digits.fold(whole.parse::<i64>().ok()?.into(), append))
    }

    fn new(seconds: i64, nanos: u32) -> Option<Self> {
        TIME_MILLIS.contains(&seconds.checked_mul(1000)?).then_some(Self { seconds, nanos })
    }

    /// Nanoseconds since the Unix epoch.
    pub fn unix_nanos(self) -> i128 {
        i128::from(self.seconds) * NANOS_PER_SECOND + i128::from(self.nanos)
    }

    /// Milliseconds since the Unix epoch, rounded down.
    pub fn floor_millis(self) -> i64 {
        self.seconds * 1000 + i64::from(self.nanos / NANOS_PER_MILLI)
    }

    /// Milliseconds since the Unix epoch, rounded up.
    pub fn ceil_millis(self) -> i64 {
        self.seconds * 1000 + i64::from(self.nanos.div_ceil(NANOS_PER_MILLI))
    }

    /// `YYYY-MM-DDTHH:MM:SS.nnnnnnnnnZ`. Its byte order is its time order.
    #[inline]
    pub fn to_sortable_text(self) -> [u8; 30] {
        let mut text = [b'Z'; 30];
        let millis = time_text(self.floor_millis()).expect("a UtcTime is within TIME_MILLIS");
        text[..23].copy_from_slice(&millis[..23]);
        let mut rest = self.nanos % NANOS_PER_MILLI;
        for digit in text[23..29].iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        text
    }

    /// The number of fractional digits that it prints with: 3, 6 or 9.
    pub fn fraction_digits(self) -> usize {
        match self.nanos {
            nanos if nanos.is_multiple_of(NANOS_PER_MILLI) => 3,
            nanos if nanos.is_multiple_of(1000) => 6,
            _ => 9,
        }
    }

    /// Calls `consume` with the RFC 3339 text, truncated to `fraction_digits` (at most 9).
    #[inline]
    pub fn with_text<T>(self, fraction_digits: usize, consume: impl FnOnce(&str) -> T) -> T {
        let mut text = self.to_sortable_text();
        let end = WHOLE_SECONDS_LENGTH + usize::from(fraction_digits > 0) + fraction_digits.min(9);
        text[end] = b'Z';
        consume(str::from_utf8(&text[..=end]).expect("a time prints as ASCII"))
    }
}

impl fmt::Display for UtcTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(self.fraction_digits(), |text| f.pad(text))
    }
}
