//! Users' text, made safe for a terminal.

/// Escapes what a terminal would obey, and what would break the line or reverse what follows it.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_terminal_control(character) {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

/// The same for JSON, which keeps its meaning and its lines.
pub(crate) fn printable_json(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_terminal_control(character) && character != '\n' {
            true => shown += &format!("\\u{:04x}", character as u32),
            false => shown.push(character),
        }
    }
    shown
}

fn is_terminal_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
