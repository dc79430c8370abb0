//! The paths that payloads have, and the one that a misspelled path is nearest to.

use std::collections::BTreeSet;

use crate::schema::Identifier;
use crate::suggest::{measure_edit_distance, truncate_text};
use crate::value::json;
use crate::value::object::VALUE;

const SAMPLED_PATHS: usize = 5000;

pub(super) fn row_has(payload: &[u8], steps: &[Option<&[u8]>]) -> bool {
    let is_value = !payload.starts_with(b"{") && steps.first() == Some(&Some(VALUE));
    has(payload, &steps[usize::from(is_value)..])
}

fn has(json: &[u8], steps: &[Option<&[u8]>]) -> bool {
    match (steps, json.first()) {
        ([], _) | ([None], Some(b'[')) => true,
        ([Some(name), rest @ ..], Some(b'{')) => {
            json::member(json, name).is_some_and(|raw| has(raw, rest))
        }
        ([None, rest @ ..], Some(b'[')) => json::elements(json).any(|raw| has(raw, rest)),
        _ => false,
    }
}

pub(super) fn extend_path(path: &mut String, step: Option<&[u8]>) {
    let separator = if path.is_empty() { "" } else { "." };
    match step {
        Some(name) => {
            *path += &format!("{separator}{}", Identifier(&truncate_text(&json::name(name))))
        }
        None => *path += "[0]",
    }
}

pub(super) fn collect_paths(
    json: &[u8],
    prefix: &mut String,
    depth: usize,
    paths: &mut BTreeSet<String>,
) {
    let mut descend = |step, raw| {
        if depth > 0 && paths.len() < SAMPLED_PATHS {
            let length = prefix.len();
            extend_path(prefix, step);
            paths.insert(prefix.clone());
            collect_paths(raw, prefix, depth - 1, paths);
            prefix.truncate(length);
        }
    };
    match json.first() {
        Some(b'{') => json::members(json).for_each(|(name, raw)| descend(Some(name), raw)),
        Some(b'[') => json::elements(json).take(1).for_each(|raw| descend(None, raw)),
        _ => {}
    }
}

/// A path in the payload, started as the user started theirs: after a join or an `unnest`, what
/// was `written` and the `typed` path that it stands for differ in their first part.
pub(super) fn rewrite_path_prefix(path: &str, typed: &str, written: &str) -> String {
    let common_suffix = typed.chars().rev().zip(written.chars().rev()).take_while(|(a, b)| a == b);
    let tail_bytes: usize = common_suffix.map(|(character, _)| character.len_utf8()).sum();
    match path.strip_prefix(&typed[..typed.len() - tail_bytes]) {
        Some(tail) => format!("{}{tail}", &written[..written.len() - tail_bytes]),
        None => path.into(),
    }
}

/// Prefers a path that is similar throughout to one with only a similar last name.
pub(super) fn nearest_path<'s>(typed: &str, sample: &'s BTreeSet<String>) -> Option<&'s str> {
    let get_last_name =
        |path: &str| path.trim_end_matches("[0]").rsplit('.').next().unwrap_or(path).to_owned();
    let scored = sample.iter().filter_map(|path| {
        let at_the_end = measure_edit_distance(&get_last_name(typed), &get_last_name(path))?;
        Some((
            measure_edit_distance(typed, path).unwrap_or(usize::MAX),
            at_the_end,
            path.len(),
            path.as_str(),
        ))
    });
    scored.min().map(|best| best.3)
}
