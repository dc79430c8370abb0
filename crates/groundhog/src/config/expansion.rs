//! Rejects a path with shell syntax that no shell has expanded.

use std::path::Path;

use crate::error::CliError;

/// Fails if `path` starts with `~` or contains `$NAME`, `${NAME}` or `$(COMMAND)`. Using it would
/// create a directory with that literal name. `setting_name` is the subject of the message.
pub(crate) fn reject_unexpanded_path(setting_name: &str, path: &Path) -> Result<(), CliError> {
    check_expanded(path).map_err(|rule| CliError::input(format!("{setting_name} {rule}")))
}

/// Returns the rule that `path` violates.
pub(super) fn check_expanded(path: &Path) -> Result<(), String> {
    let rule = match find_variable(&path.to_string_lossy()) {
        _ if path.starts_with("~") => "start with ~".into(),
        // The value may be a misplaced token, so only a conventional variable name is printed.
        Some(name) if name.is_empty() || name.contains(char::is_lowercase) => {
            "contain an unexpanded $ expression".into()
        }
        Some(name) => format!("contain the unexpanded variable ${name}"),
        None => return Ok(()),
    };
    Err(format!("must not {rule}, which only a shell expands"))
}

/// The name in the first expansion in `path`, which is empty for `$(COMMAND)`.
fn find_variable(path: &str) -> Option<&str> {
    let starts_expansion = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '{' | '(');
    let expansion = path.split('$').skip(1).find(|text| text.starts_with(starts_expansion))?;
    expansion.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}
