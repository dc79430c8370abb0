//! Parsers of single values. Any value may be a misplaced token, so no error quotes one.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use rustix::fs::Mode;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::expansion::check_expanded;
use super::store;

/// The result of a parser for an optional key.
pub(super) type Parsed<'de, D, T> = Result<Option<T>, <D as Deserializer<'de>>::Error>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a string")]
pub(super) enum ConfigPath {
    /// Relative to the configuration file.
    File(PathBuf),
    /// From a variable or a flag: relative to the working directory, and not necessarily UTF-8.
    Override(OsString),
}

impl ConfigPath {
    pub(super) fn resolve(&self, file_dir: &Path) -> PathBuf {
        match self {
            Self::File(path) => file_dir.join(path).components().collect(),
            Self::Override(path) => Path::new(path).components().collect(),
        }
    }
}

pub(super) fn parse_path<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, ConfigPath> {
    let value = ConfigPath::deserialize(input)?;
    let path = value.resolve(Path::new(""));
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.is_empty() || bytes.iter().any(u8::is_ascii_control) {
        return Err(Error::custom("must be a path, not empty and with no control characters"));
    }
    check_expanded(&path).map(|()| Some(value)).map_err(Error::custom)
}

#[derive(Clone, Copy)]
pub(super) struct Integer<const MIN: u64, const MAX: u64>(pub u64);

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Integer<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let number = u64::deserialize(input).ok().filter(|n| (MIN..=MAX).contains(n)).map(Self);
        number.ok_or_else(|| Error::custom(format!("must be an integer from {MIN} to {MAX}")))
    }
}

pub(super) fn parse_mode<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, Mode> {
    let digits = String::deserialize(input).unwrap_or_default();
    match u16::from_str_radix(digits.trim_start_matches("0o"), 8) {
        Ok(bits @ 0o600..=0o777) => Ok(Some(Mode::from_raw_mode(bits.into()))),
        _ => Err(Error::custom("must be an octal mode from \"0600\" to \"0777\"")),
    }
}

/// No name is resolved, so whether an address is loopback never depends on a resolver.
pub(super) fn parse_address<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, SocketAddr> {
    let address = match String::deserialize(input)?.as_str() {
        "" => return Ok(None),
        text => match text.strip_prefix("localhost:") {
            Some(port) => port.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into()),
            None => text.parse().ok(),
        },
    };
    let rule = "must be an IP address and a port, like 127.0.0.1:3000 or [::1]:3000";
    address.map(Some).ok_or_else(|| Error::custom(rule))
}

pub(super) fn parse_prefix<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, String> {
    check_prefix(&String::deserialize(input)?).map(Some).map_err(Error::custom)
}

/// Returns `prefix` without a trailing slash, or the rule that it violates.
pub(super) fn check_prefix(prefix: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '-');
    let is_name =
        |part: &str| part.starts_with(|c| c != '.' && c != '-') && part.chars().all(is_allowed);
    let prefix = prefix.strip_suffix('/').unwrap_or(prefix);
    prefix.split('/').all(is_name).then(|| prefix.into()).ok_or(
        "must be a name like `log` or `eu/orders`: letters, digits, `_`, `.` and `-`, with no `.` or `-` first",
    )
}

pub(super) fn parse_bucket<'de, D: Deserializer<'de>>(input: D) -> Parsed<'de, D, String> {
    let value = String::deserialize(input)?;
    match store::split_url(&value) {
        Some((bucket, "")) => Ok(Some(bucket.into())),
        Some(_) => Err(Error::custom(
            "must name only the bucket; give the prefix once, as --prefix or data.prefix",
        )),
        None if value.is_empty() => Ok(None),
        None => Err(Error::custom("must be like s3://my-bucket")),
    }
}
