//! The words of a helpful message.

const SHOWN_CHARACTERS: usize = 80;

/// The user's text, cut to a length that suits a message.
pub(crate) fn truncate_text(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", truncate_text(name))
}

/// The edit distance between two names, if it is small enough for a typo.
pub(crate) fn measure_edit_distance(typed: &str, candidate: &str) -> Option<usize> {
    let (typed, candidate) =
        (truncate_text(typed).to_lowercase(), truncate_text(candidate).to_lowercase());
    let distance = strsim::osa_distance(&typed, &candidate);
    (distance <= (typed.chars().count() + 1) / 3).then_some(distance)
}

pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let scored =
        names.into_iter().filter_map(|name| Some((measure_edit_distance(typed, name)?, name)));
    scored.min().map(|(_, name)| name)
}

/// The nearest name as a question, or else the first few names after `introduction`.
pub(crate) fn suggest_choices(typed: &str, names: &[&str], introduction: &str) -> String {
    const LISTED: usize = 16;
    if let Some(name) = nearest(typed, names.iter().copied()) {
        return format!("did you mean {}?", quoted(name));
    }
    let mut listed: Vec<_> = names.iter().take(LISTED).map(|name| quoted(name)).collect();
    match names.len() {
        0 => listed.push("none".into()),
        1..=LISTED => {}
        _ => listed.push("…".into()),
    }
    format!("{introduction} {}", listed.join(", "))
}

pub(crate) fn rows(count: usize) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn size(bytes: usize) -> String {
    match bytes % (1 << 20) {
        0 => format!("{} MiB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}
