//! The parser for every time that a user writes, except the strict `occurred_at` of `/v1`.
//!
//! ```text
//! time   = YYYY-MM-DD [ ("T" | " ") HH:MM [ ":" SS [ ("." | ",") digits ] ] [ [" "] offset ] ]
//! offset = "Z" | "UTC" | ("+" | "-") HH [ [":"] MM ]
//! ```
//!
//! Letters may be in either case. General ISO 8601 parsers also accept `20250610`, which in JSON
//! data is as likely an identifier as a date.

use jiff::civil::DateTime;

use super::UtcTime;

/// The accepted forms, for error messages.
pub const TIME_EXAMPLES: &str = "2026-07-14T16:30:00Z, 2026-07-14 16:30+09:00 or 2026-07-14";

const MAX_FRACTION_DIGITS: usize = 9;
const LEAP_SECOND: i8 = 60;

/// A time as it was written, before an offset is applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ParsedTime {
    /// The date and the time of day, which is midnight for a date alone. A leap second is the last
    /// nanosecond of the second before it.
    pub local: DateTime,
    /// Seconds east of UTC, if the text has an offset.
    pub offset_seconds: Option<i32>,
    /// False for a date alone.
    pub has_time_of_day: bool,
    /// The number of fractional digits in the text, up to 9. Later digits are dropped.
    pub fraction_digits: usize,
}

impl ParsedTime {
    /// Parses RFC 3339, and also: a space for the `T`, no seconds, no offset, the offsets `+0900`,
    /// `+09`, ` -0700` and ` UTC`, and a date alone. Returns `None` for any other `text`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let [c0, c1, y0, y1, b'-', m0, m1, b'-', d0, d1, ref rest @ ..] = *text else {
            return None;
        };
        let year = i16::from(parse_pair(c0, c1)?) * 100 + i16::from(parse_pair(y0, y1)?);
        let (month, day) = (parse_pair(m0, m1)?, parse_pair(d0, d1)?);
        let has_time_of_day = !rest.is_empty();
        let (hour, minute, rest) = match *rest {
            [] => (0, 0, rest),
            [b'T' | b't' | b' ', h0, h1, b':', m0, m1, ref rest @ ..] => {
                (parse_pair(h0, h1)?, parse_pair(m0, m1)?, rest)
            }
            _ => return None,
        };
        let (second, fraction, rest) = match *rest {
            [b':', s0, s1, b'.' | b',', ref rest @ ..] if rest.first()?.is_ascii_digit() => {
                let digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let fraction = &rest[..digit_count.min(MAX_FRACTION_DIGITS)];
                (parse_pair(s0, s1)?, fraction, &rest[digit_count..])
            }
            [b':', s0, s1, ref rest @ ..] => (parse_pair(s0, s1)?, &[][..], rest),
            _ => (0, &[][..], rest),
        };
        let nanos = fraction.iter().fold(0, |nanos, digit| nanos * 10 + i32::from(digit - b'0'))
            * 10_i32.pow((MAX_FRACTION_DIGITS - fraction.len()) as u32);
        let (second, nanos) =
            if second == LEAP_SECOND { (59, 999_999_999) } else { (second, nanos) };
        Some(Self {
            local: DateTime::new(year, month, day, hour, minute, second, nanos).ok()?,
            offset_seconds: if rest.is_empty() { None } else { Some(parse_offset(rest)?) },
            has_time_of_day,
            fraction_digits: fraction.len(),
        })
    }

    /// The instant, in UTC if the text has no offset. `None` outside the years 0 to 9999.
    #[inline]
    pub fn to_utc(self) -> Option<UtcTime> {
        UtcTime::from_local(self.local, self.offset_seconds.unwrap_or(0))
    }
}

fn parse_offset(text: &[u8]) -> Option<i32> {
    let (sign, hours, minutes) = match *text.strip_prefix(b" ").unwrap_or(text) {
        [b'Z' | b'z'] => return Some(0),
        ref name if name.eq_ignore_ascii_case(b"UTC") => return Some(0),
        [sign, h0, h1] => (sign, parse_pair(h0, h1)?, 0),
        [sign, h0, h1, m0, m1] | [sign, h0, h1, b':', m0, m1] => {
            (sign, parse_pair(h0, h1)?, parse_pair(m0, m1)?)
        }
        _ => return None,
    };
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    match sign {
        _ if hours > 23 || minutes > 59 => None,
        b'+' => Some(seconds),
        b'-' => Some(-seconds),
        _ => None,
    }
}

#[inline]
fn parse_pair(tens: u8, ones: u8) -> Option<i8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit())
        .then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
}
