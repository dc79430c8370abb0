//! Converts times as users write them to the form that the log takes: `2026-07-14T16:30:00.5Z`.

use groundhog_canon::{ParsedTime, TIME_EXAMPLES, UtcTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const MAX_FRACTION_DIGITS: usize = 9;

/// Parses the value of a flag. A time with no offset is in UTC.
pub(crate) fn parse_time_flag(text: &str) -> Result<UtcTime, String> {
    UtcTime::parse(text).ok_or_else(|| format!("expected a time such as {TIME_EXAMPLES}"))
}

/// Parses an IANA name, `UTC`, or an offset in any form that a time may have.
pub(crate) fn parse_time_zone(text: &str) -> Result<TimeZone, &'static str> {
    let zone = match text.starts_with(['+', '-']) {
        true => ParsedTime::parse(format!("1970-01-01T00:00{text}").as_bytes())
            .and_then(|time| Offset::from_seconds(time.offset_seconds?).ok())
            .map(TimeZone::fixed),
        false => TimeZone::get(text).ok().filter(|zone| !zone.is_unknown()),
    };
    zone.ok_or("expected UTC, an IANA name such as Europe/Oslo, or an offset such as -05:00")
}

/// Converts `text` to UTC, with as many fractional digits as it has. `zone` applies if it has no
/// offset. The error is the reason, without `text`.
pub(crate) fn convert_time_text(text: &str, zone: Option<&TimeZone>) -> Result<String, String> {
    let parsed = ParsedTime::parse(text.as_bytes())
        .ok_or_else(|| format!("expected a time such as {TIME_EXAMPLES}"))?;
    let offset_seconds = match (parsed.offset_seconds, zone) {
        (Some(seconds), _) => seconds,
        (None, Some(zone)) => resolve_offset(parsed, zone)?.seconds(),
        (None, None) => {
            return Err("it has no offset, so it needs --time-zone ZONE, \
                such as UTC, Europe/Oslo or -05:00"
                .into());
        }
    };
    let time = UtcTime::from_local(parsed.local, offset_seconds)
        .ok_or("in UTC it is outside the years 0 to 9999")?;
    Ok(time.with_text(parsed.fraction_digits, str::to_owned))
}

/// Fails if a change of the zone's offset skips or repeats `time`.
fn resolve_offset(time: ParsedTime, zone: &TimeZone) -> Result<Offset, String> {
    let (problem, before, after) = match zone.to_ambiguous_timestamp(time.local).offset() {
        AmbiguousOffset::Unambiguous { offset } => return Ok(offset),
        AmbiguousOffset::Gap { before, after } => ("does not exist", before, after),
        AmbiguousOffset::Fold { before, after } => ("occurs twice", before, after),
    };
    // A date alone means the first instant of that day, even if midnight is skipped or repeated.
    if !time.has_time_of_day {
        return Ok(before);
    }
    Err(format!(
        "that time {problem} in {}, whose offset changes from {before} to {after}; \
         add the offset to the value, or pass a fixed offset as --time-zone",
        zone.iana_name().unwrap_or("the time zone"),
    ))
}

/// `number` counts units of which a second has `10^unit_digits`. It is read as a decimal, since a
/// double would change its last digits.
pub(crate) fn of_unix_time(number: &str, unit_digits: usize) -> Option<String> {
    let time = UtcTime::parse_unix(number, MAX_FRACTION_DIGITS - unit_digits)?;
    let fraction_digits = number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Some(time.with_text(unit_digits + fraction_digits, str::to_owned))
}
