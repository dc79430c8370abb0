//! The configuration file as a figment, and the line of each key for error messages.
//!
//! figment's own TOML provider is not used: it has no line numbers, and its errors quote the source.

use std::path::Path;

use figment::Figment;
use figment::providers::Serialized;
use figment::value::Dict;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::error::CliError;
use crate::text_file;

pub(super) struct ConfigFile<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl ConfigFile<'_> {
    pub(super) fn to_figment(&self) -> Result<Figment, CliError> {
        let invalid = |error: &toml::de::Error, reason: &str| {
            let location = self.locate(error.span().unwrap_or_default().start);
            CliError::input(format!("{location}: invalid TOML: {reason}"))
        };
        let document = DeTable::parse(self.text).map_err(|e| invalid(&e, e.message()))?;
        let values = Dict::deserialize(Deserializer::from(document.clone()))
            .map_err(|e| invalid(&e, "a number is out of range"))?;
        let figment = Figment::from(Serialized::defaults(values));
        // As for `chmod`, the digits of a mode are octal with or without `0o`.
        let mode = document.get_ref().get("server").and_then(|s| s.get_ref().get("socket_mode"));
        Ok(match mode.and_then(|mode| mode.get_ref().as_integer()) {
            Some(mode) if matches!(mode.radix(), 8 | 10) => {
                figment.merge(("server.socket_mode", mode.as_str()))
            }
            _ => figment,
        })
    }

    /// Formats `path` as `FILE:LINE: section.key`, without its array indexes.
    pub(super) fn describe_key(&self, path: &[String]) -> String {
        let root = Spanned::new(
            0..0,
            DeValue::Table(DeTable::parse_recoverable(self.text).0.into_inner()),
        );
        let (mut value, mut keys) = (&root, Vec::new());
        for segment in path {
            let element = segment.parse().ok().and_then(|index: usize| value.get_ref().get(index));
            keys.extend(element.is_none().then(|| segment.escape_debug().to_string()));
            value = element.or(value.get_ref().get(segment.as_str())).unwrap_or(value);
        }
        format!("{}: {}", self.locate(value.span().start), keys.join("."))
    }

    fn locate(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), text_file::line_at(self.text.as_bytes(), offset))
    }
}
