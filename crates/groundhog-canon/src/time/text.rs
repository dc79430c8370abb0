//! The text form of `observed_at`. It is hashed, and its byte order is its time order.

use std::cell::Cell;
use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::DateTime;

pub(super) const UNIX_EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The times that have a text form, in milliseconds since 1970: those from the year 0 to 9999.
pub const TIME_MILLIS: RangeInclusive<i64> = -62_167_219_200_000..=253_402_300_799_999;

/// `YYYY-MM-DDTHH:MM:SS.mmmZ`, for a time within [`TIME_MILLIS`].
#[inline]
pub fn time_text(millis: i64) -> Option<[u8; 24]> {
    thread_local! {
        /// The last minute that was printed. Every event that is read or hashed needs its time.
        static MINUTE: Cell<(i64, [u8; 16])> = const { Cell::new((0, *b"1970-01-01T00:00")) };
    }
    if !TIME_MILLIS.contains(&millis) {
        return None;
    }
    let (minute, millis) = (millis.div_euclid(60_000), millis.rem_euclid(60_000) as u64);
    if MINUTE.get().0 != minute {
        MINUTE.set((minute, minute_text(minute)));
    }
    let digits = [0, millis / 10_000, millis / 1000, 0, millis / 100, millis / 10, millis, 0];
    let rest =
        u64::from_le_bytes(*b":00.000Z") + u64::from_le_bytes(digits.map(|n| (n % 10) as u8));
    let mut text = [0; 24];
    text[..16].copy_from_slice(&MINUTE.get().1);
    text[16..].copy_from_slice(&rest.to_le_bytes());
    Some(text)
}

fn minute_text(minute: i64) -> [u8; 16] {
    let time = UNIX_EPOCH + SignedDuration::from_mins(minute);
    let (century, year) = ((time.year() / 100) as i8, (time.year() % 100) as i8);
    let mut text = *b"0000-00-00T00:00";
    let pairs = [century, year, time.month(), time.day(), time.hour(), time.minute()];
    for (pair, offset) in pairs.into_iter().zip([0, 2, 5, 8, 11, 14]) {
        text[offset] += pair as u8 / 10;
        text[offset + 1] += pair as u8 % 10;
    }
    text
}
