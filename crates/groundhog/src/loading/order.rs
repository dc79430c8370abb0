//! Checks that no record is older than an earlier record with the same key, which it would replace.

use groundhog_canon::UtcTime;

use super::check::Origin;
use super::flags::LoadFlags;
use super::keys::Keys;
use super::spool::SpooledEvent;
use super::temp_file;
use crate::error::CliError;

const HINT: &str = "a key's last record becomes its row, so sort the input oldest first, \
    or pass --allow-out-of-order to load it in this order";

/// Replaces `key_entry` with the record's origin and time. A key's entries sort in the input's order.
pub(super) fn encode_entry(event: SpooledEvent<'_>, origin: Origin, key_entry: &mut Vec<u8>) {
    key_entry.clear();
    key_entry.extend_from_slice(&origin.encode());
    key_entry.extend_from_slice(event.occurred_at.as_bytes());
}

/// Returns the number of records whose key an earlier record has, or an error for the first record
/// in the input that is out of order. A record with no time is never out of order.
pub(super) fn check_order(keys: Keys, flags: &LoadFlags) -> Result<u64, CliError> {
    let mut previous: Option<(Origin, UtcTime)> = None;
    let mut first_violation: Option<(u64, CliError)> = None;
    let repeat_count = keys.drain_counting_repeats(|key, key_entry, is_repeat| {
        let (origin, time) = Origin::decode(key_entry).ok_or_else(temp_file::report_corruption)?;
        previous = previous.filter(|_| is_repeat);
        let Some(time) = UtcTime::parse(time) else { return Ok(()) };
        if let Some((previous_origin, previous_time)) = previous.replace((origin, time))
            && time < previous_time
            && first_violation.as_ref().is_none_or(|(number, _)| origin.number < *number)
        {
            let message = format!(
                "this record of the key {} occurred at {time}, before the one in {} ({previous_time})",
                String::from_utf8_lossy(key),
                previous_origin.describe_location(flags),
            );
            first_violation = Some((origin.number, origin.reject(flags, message).hint(HINT)));
        }
        Ok(())
    })?;
    first_violation.map_or(Ok(repeat_count), |(_, error)| Err(error))
}
