//! Sort keys for times: Text that orders and compares by instant.

use groundhog_canon::UtcTime;

/// Starts the key of text that is no time, which therefore sorts after every time.
pub(crate) const INVALID_PREFIX: &[u8] = b"~";

/// Appends the sort key of `text`. Returns whether `text` is a time.
#[inline]
pub(crate) fn write_key(text: &[u8], out: &mut Vec<u8>) -> bool {
    let time = UtcTime::parse(text);
    match time {
        Some(time) => out.extend_from_slice(&time.to_sortable_text()),
        None => out.extend(INVALID_PREFIX.iter().chain(text)),
    }
    time.is_some()
}
