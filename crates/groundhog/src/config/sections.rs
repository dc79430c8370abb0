//! The sections and keys of the configuration, each with the parser of its value.

use std::net::SocketAddr;

use figment::value::Value;
use groundhog_domain::store::Options;
use rustix::fs::Mode;
use serde::Deserialize;

use super::tokens::{TokenEntry, parse_master_token};
use super::value::{
    ConfigPath, Integer, parse_address, parse_bucket, parse_mode, parse_path, parse_prefix,
};

const MIN_SEGMENT_BYTES: u64 = *Options::SEGMENT_BYTES.start();
const MAX_SEGMENT_BYTES: u64 = *Options::SEGMENT_BYTES.end();
/// The cache holds whole mebibytes.
const MIN_CACHE_BYTES: u64 = 1 << 20;
const MAX_BYTES: u64 = 1 << 50;
const MAX_REPLAY_LIMIT: u64 = 1_000_000_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Sections {
    pub data: Data,
    pub server: Server,
    pub replay: Replay,
    pub views: Views,
    pub security: Security,
    pub integrity: Integrity,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Data {
    #[serde(deserialize_with = "parse_path")]
    pub dir: Option<ConfigPath>,
    #[serde(deserialize_with = "parse_prefix")]
    pub prefix: Option<String>,
    pub segment_bytes: Option<Integer<MIN_SEGMENT_BYTES, MAX_SEGMENT_BYTES>>,
    pub min_free_bytes: Option<Integer<0, MAX_BYTES>>,
    pub memory_bytes: Option<Integer<0, MAX_BYTES>>,
    #[serde(deserialize_with = "parse_bucket")]
    pub store: Option<String>,
    pub cache_bytes: Option<Integer<MIN_CACHE_BYTES, MAX_BYTES>>,
    pub commit_interval_ms: Option<Integer<0, 10_000>>,
    pub instance_credentials: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Server {
    #[serde(deserialize_with = "parse_path")]
    pub socket: Option<ConfigPath>,
    #[serde(deserialize_with = "parse_mode")]
    pub socket_mode: Option<Mode>,
    #[serde(deserialize_with = "parse_address")]
    pub listen: Option<SocketAddr>,
    #[serde(deserialize_with = "parse_master_token")]
    pub token: Option<String>,
    pub tokens: Vec<TokenEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Replay {
    pub default_limit: Option<Integer<1, MAX_REPLAY_LIMIT>>,
    pub max_limit: Option<Integer<1, MAX_REPLAY_LIMIT>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Views {
    #[serde(deserialize_with = "parse_path")]
    pub schema: Option<ConfigPath>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Security {
    pub mode: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Integrity {
    pub anchor: Option<Value>,
}
