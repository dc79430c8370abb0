//! Checks that `ParsedTime::parse` never panics, agrees with jiff's parser on any text that both
//! accept, and reads back the text that `UtcTime` prints.

#![no_main]

use groundhog_canon::{ParsedTime, UtcTime};
use jiff::Timestamp;
use jiff::fmt::temporal::{DateTimeParser, Pieces};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(parsed) = ParsedTime::parse(bytes) else { return };
    let instant = parsed.to_utc();
    if let Some(instant) = instant {
        assert_eq!(UtcTime::parse(instant.to_string()), Some(instant));
    }
    let Ok(pieces) = Pieces::parse(bytes) else { return };
    let is_leap_second = bytes.get(16..19) == Some(b":60");
    let mut local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    if is_leap_second {
        // jiff keeps the fraction, and `ParsedTime` takes the last nanosecond of second 59.
        local = local.date().at(local.hour(), local.minute(), 59, 999_999_999);
    }
    assert_eq!(parsed.local, local);
    assert_eq!(parsed.has_time_of_day, pieces.time().is_some());
    assert_eq!(parsed.offset_seconds, pieces.to_numeric_offset().map(|offset| offset.seconds()));
    let timestamp = DateTimeParser::new().parse_timestamp(bytes).map(Timestamp::as_nanosecond);
    if let (Ok(nanos), false) = (timestamp, is_leap_second) {
        assert_eq!(instant, UtcTime::from_unix_nanos(nanos));
    }
});
