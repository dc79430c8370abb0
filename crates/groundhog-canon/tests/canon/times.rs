//! The time parser and printer.

use groundhog_canon::{ParsedTime, UtcTime};
use jiff::Timestamp;
use jiff::tz::Offset;

fn normalize(text: &str) -> Option<String> {
    UtcTime::parse(text).map(|time| time.to_string())
}

#[test]
fn every_documented_form_parses_to_its_instant() {
    for (text, expected) in [
        ("2025-06-10T12:00:00Z", "2025-06-10T12:00:00.000Z"),
        ("2025-06-10t12:00:00z", "2025-06-10T12:00:00.000Z"),
        ("2025-06-10 12:00:00", "2025-06-10T12:00:00.000Z"),
        ("2025-06-10T12:30", "2025-06-10T12:30:00.000Z"),
        ("2025-06-10T12:30Z", "2025-06-10T12:30:00.000Z"),
        ("2025-06-10 12:30+09", "2025-06-10T03:30:00.000Z"),
        ("2025-06-10T12:00:00+09:00", "2025-06-10T03:00:00.000Z"),
        ("2025-06-10T02:00:00+0930", "2025-06-09T16:30:00.000Z"),
        ("2025-06-10 12:00:00 -0700", "2025-06-10T19:00:00.000Z"),
        ("2025-06-10 12:00:00.25 UTC", "2025-06-10T12:00:00.250Z"),
        ("2025-06-10 12:00:00,123", "2025-06-10T12:00:00.123Z"),
        ("2025-06-10", "2025-06-10T00:00:00.000Z"),
        ("2025-06-10T12:00:00.0001Z", "2025-06-10T12:00:00.000100Z"),
        ("2025-06-10T12:00:00.0000001Z", "2025-06-10T12:00:00.000000100Z"),
        ("2025-06-10T12:00:00.1234567899Z", "2025-06-10T12:00:00.123456789Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59.999999999Z"),
        ("1969-12-31T23:59:59.9995Z", "1969-12-31T23:59:59.999500Z"),
        ("0000-01-01", "0000-01-01T00:00:00.000Z"),
        ("9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:59.999999999Z"),
    ] {
        assert_eq!(normalize(text).as_deref(), Some(expected), "{text}");
    }
}

#[test]
fn other_text_is_no_time() {
    for text in [
        "",
        "30d",
        "2025",
        "2025-06",
        "20250610",
        "10/06/2025",
        "2025-6-10",
        "2025-02-29",
        "2025-06-10 ",
        "2025-06-10Z",
        "2025-06-10T12",
        "2025-06-10T24:00",
        "2025-06-10T12:00:61",
        "2025-06-10T12:00.5",
        "2025-06-10T12:00:00.",
        "2025-06-10T12:00:00.Z",
        "2025-06-10T12:00:00 ",
        "2025-06-10T12:00:00 09:00",
        "2025-06-10T12:00:00+24:00",
        "2025-06-10T12:00:00+9",
        "2025-06-10 12:00:00 EST",
        "2025-06-10 03:00:00 PM",
        "0000-01-01T00:00:00+01:00",
        "9999-12-31T23:59:59-01:00",
    ] {
        assert_eq!(normalize(text), None, "{text}");
    }
}

#[test]
fn parsed_time_reports_what_the_text_omits() {
    let describe = |text: &str| {
        let parsed = ParsedTime::parse(text.as_bytes()).unwrap();
        (parsed.has_time_of_day, parsed.offset_seconds, parsed.fraction_digits)
    };
    assert_eq!(describe("2025-06-10"), (false, None, 0));
    assert_eq!(describe("2025-06-10 00:00"), (true, None, 0));
    assert_eq!(describe("2025-06-10 00:00:00.50 -0130"), (true, Some(-5400), 2));
}

#[test]
fn random_instants_agree_with_jiff_and_sort_by_their_text() {
    let mut previous = UtcTime::from_unix_nanos(0).unwrap();
    for seed in 0..2000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let nanos = rng.i128(-62_000_000_000_000_000_000..253_000_000_000_000_000_000);
        let nanos = nanos - nanos % 10_i128.pow(rng.u32(..10));
        let offset = Offset::from_seconds(rng.i32(-1439..1440) * 60).unwrap();
        let text = Timestamp::from_nanosecond(nanos).unwrap().display_with_offset(offset);

        let time = UtcTime::parse(text.to_string()).unwrap();
        assert_eq!(time.unix_nanos(), nanos, "seed {seed}");
        assert_eq!(UtcTime::parse(time.to_string()), Some(time), "seed {seed}");
        let text_order = time.to_sortable_text().cmp(&previous.to_sortable_text());
        assert_eq!(text_order, nanos.cmp(&previous.unix_nanos()), "seed {seed}");
        previous = time;
    }
}
