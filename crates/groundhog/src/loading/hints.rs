//! Errors for a `--key` or `--occurred-at` field that is missing or unusable, with likely causes.

use std::fmt::Display;

use super::field::{Field, array_of_records, escape_name, members};
use super::flags::LoadFlags;
use crate::error::CliError;
use crate::printable::printable;
use crate::records::{DOTTED_NAME_HINT, Record};

const SUGGESTED_LEVELS: usize = 3;
const LISTED_MEMBERS: usize = 20;
const EXCERPT_CHARACTERS: usize = 40;

/// The error for a `payload` that lacks the `field` that `flag` names.
pub(super) fn reject_missing_field(
    record: &Record<'_>,
    payload: &str,
    (flag, field): (&str, &Field),
    flags: &LoadFlags,
) -> CliError {
    if !payload.starts_with('{') {
        return record.error_at(format!("a record must be an object, not {}", shorten(payload)));
    }
    let names =
        Vec::from_iter(members(payload).take(LISTED_MEMBERS).map(|(name, _)| shorten(name)));
    let names = if names.is_empty() { "no members".into() } else { names.join(", ") };
    let error = record.error_at(format!("this record has no {field} for {flag}; it has {names}"));
    let suggest_dotted_path = || {
        let path = find_dotted_path(payload, &field.names)?;
        Some(format!("{DOTTED_NAME_HINT}: `{flag} '{path}'`"))
    };
    let suggest_no_break_space = || {
        let siblings = members(field.find_deepest_parent(payload)).map(|(name, _)| name);
        field.names.iter().map(String::as_str).chain(siblings).find_map(describe_no_break_space)
    };
    let suggest_records_path = || {
        let path = array_of_records(payload, SUGGESTED_LEVELS)
            .or_else(|| find_object_of_records(payload, field))
            .filter(|_| flags.records.is_none())?;
        Some(format!("if this is a saved response, pick its records with `--records {path}`"))
    };
    let hints = [suggest_dotted_path(), suggest_no_break_space(), suggest_records_path()];
    hints.iter().flatten().map(|hint| printable(hint)).fold(error, CliError::hint)
}

/// The error for a `field` whose canonical `value` cannot be used. `reason` follows the value.
pub(super) fn reject_value(
    record: &Record<'_>,
    value: &str,
    (flag, field): (&str, &Field),
    reason: impl Display,
) -> CliError {
    let error = record.error_at(format!("{field} is {}{reason}", shorten(value)));
    let hint = match find_first_scalar(value) {
        // The single quotes keep a shell from expanding a name such as `$oid`.
        Some(path) => Some(format!("name a member of it, such as `{flag} '{field}.{path}'`")),
        None => describe_no_break_space(value),
    };
    hint.iter().map(|hint| printable(hint)).fold(error, CliError::hint)
}

/// The path that exists in `value` if some of the dots between `names` are within a member's name.
fn find_dotted_path(value: &str, names: &[String]) -> Option<String> {
    members(value).find_map(|(quoted_name, value)| {
        let name = &quoted_name[1..quoted_name.len() - 1];
        let (matched, rest) = names.split_at_checked(name.split('.').count())?;
        match (matched.join(".") == name, rest) {
            (false, _) => None,
            (true, []) => Some(escape_name(quoted_name)),
            (true, _) => {
                Some(format!("{}.{}", escape_name(quoted_name), find_dotted_path(value, rest)?))
            }
        }
    })
}

/// The name of a member of `payload` whose own members all have `field`.
fn find_object_of_records(payload: &str, field: &Field) -> Option<String> {
    let is_match = |object: &str| {
        object.starts_with("{\"") && members(object).all(|(_, value)| field.find(value).is_some())
    };
    members(payload).find(|(_, value)| is_match(value)).map(|(name, _)| escape_name(name))
}

/// The path of the first string, number or Boolean within the object `value`.
fn find_first_scalar(value: &str) -> Option<String> {
    members(value).find_map(|(name, value)| match value.as_bytes()[0] {
        b'n' | b'[' => None,
        b'{' => Some(format!("{}.{}", escape_name(name), find_first_scalar(value)?)),
        _ => Some(escape_name(name)),
    })
}

fn describe_no_break_space(text: &str) -> Option<String> {
    let start = text.find(groundhog_canon::NO_BREAK_SPACES)?;
    Some(format!("{} contains {}", shorten(text), groundhog_canon::describe_token(&text[start..])?))
}

fn shorten(value: &str) -> String {
    match value.char_indices().nth(EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}...", &value[..end]),
        None => value.into(),
    }
}
