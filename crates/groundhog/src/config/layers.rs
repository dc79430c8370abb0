//! Merges variables and flags over the file, and reports an invalid setting without its value.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use figment::error::{Kind, OneOf};
use figment::value::Dict;
use figment::{Error, Figment};

use super::sections::Sections;
use crate::error::CliError;
use crate::output::print_message;

/// The name of a variable or flag, the `section.key` that it sets, and its value.
pub(super) type Override = (String, String, OsString);

/// Validates each override as it is merged, so that a later one cannot hide an invalid value.
pub(super) fn merge(mut figment: Figment, overrides: Vec<Override>) -> Result<Sections, CliError> {
    let mut sections = extract(&figment, |path| path.join("."))?;
    for (name, key, value) in overrides {
        let invalid = |rule| Err(CliError::input(format!("{name} must {rule}")));
        figment = match (key.as_str(), value.to_str()) {
            ("data.dir" | "server.socket" | "views.schema", _) => figment.merge((key, value)),
            // A script that forwards an unset variable must not disable authentication.
            ("server.token", Some("")) => {
                return invalid("not be empty; to set no token, unset it");
            }
            (_, Some(text)) => figment.merge((key, text)),
            (_, None) => return invalid("be UTF-8 text"),
        };
        sections = extract(&figment, |_| name.clone())?;
    }
    Ok(sections)
}

/// `describe_key` names the key at a path.
pub(super) fn extract(
    figment: &Figment,
    describe_key: impl Fn(&[String]) -> String,
) -> Result<Sections, CliError> {
    // serde would also accept an array in place of a table.
    let result = figment
        .extract::<BTreeMap<String, Dict>>()
        .and_then(|_| figment.extract_inner::<Option<Vec<Dict>>>("server.tokens"))
        .and_then(|_| figment.extract_lossy());
    let sections: Sections = result.map_err(|error| {
        CliError::input(format!("{} {}", describe_key(&error.path), describe_error(&error)))
    })?;
    for (path, value, supported) in [
        (["security", "mode"], &sections.security.mode, "open"),
        (["integrity", "anchor"], &sections.integrity.anchor, "none"),
    ] {
        if value.as_ref().is_some_and(|value| value.as_str() != Some(supported)) {
            let key = describe_key(&path.map(String::from));
            let message = format!("{key} is unsupported: it can only be {supported:?}");
            return Err(CliError::unsupported(message));
        }
    }
    Ok(sections)
}

/// figment's own messages quote the value, which may be a token.
fn describe_error(error: &Error) -> String {
    match &error.kind {
        Kind::Message(rule) => rule.clone(),
        Kind::MissingField(field) => format!("has an entry with no {field}"),
        Kind::UnknownField(_, keys) => format!("is not a setting\nhint: expected {}", OneOf(keys)),
        _ if error.path.len() == 1 => "is not a setting".into(),
        _ if error.path.ends_with(&["tokens".into()]) => "must be [[server.tokens]] tables".into(),
        Kind::InvalidType(_, expected) => format!("must be {expected}"),
        _ => "is invalid".into(),
    }
}

/// Reads the `GROUNDHOG_<SECTION>__<KEY>` variables. figment's `Env` would replace bytes that are
/// not UTF-8, and so change a path. Names such as `GROUNDHOG_URL` are left to other programs.
pub(super) fn read_variables() -> Vec<Override> {
    let overrides = env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        let suffix = name.strip_prefix("GROUNDHOG_")?;
        let Some((section, key)) = suffix.split_once("__") else {
            warn_if_misspelled(suffix);
            return None;
        };
        Some((name.clone(), format!("{section}.{key}").to_lowercase(), value))
    });
    overrides.collect()
}

/// A user who sets `GROUNDHOG_SERVER_TOKEN` assumes that the server requires a token.
fn warn_if_misspelled(suffix: &str) {
    let key = suffix.replacen('_', ".", 1).to_lowercase();
    let probe = Figment::from((key, "")).extract::<Sections>();
    let is_key =
        !probe.is_err_and(|e| e.path.len() < 2 || matches!(e.kind, Kind::UnknownField(..)));
    let expected = format!("GROUNDHOG_{}", suffix.replacen('_', "__", 1));
    if is_key && env::var_os(&expected).is_none() {
        print_message(format!("warning: GROUNDHOG_{suffix} is ignored; the setting is {expected}"));
    }
}
