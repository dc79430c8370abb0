//! The flags that stand for settings.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::layers::Override;
use super::store;

/// Which log a command works on.
#[derive(Args)]
#[command(next_help_heading = "Which log", next_display_order = 100, about = None)]
pub(crate) struct LogFlags {
    /// The configuration file [default: ./groundhog.toml, if there is one]
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The data directory [default: ./data]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The log's name within the data directory or the bucket [default: log]
    #[arg(long, global = true, value_name = "NAME")]
    pub prefix: Option<String>,
    /// Keep the log in s3://BUCKET[/PREFIX], with keys from the AWS_* variables
    #[arg(long, global = true, value_name = "URL")]
    pub store: Option<String>,
    /// Write to a log in a bucket even if it has a writer elsewhere, which is then stopped for good
    #[arg(long, global = true)]
    pub take_over: bool,
}

/// Where a server listens, and what it deploys.
#[derive(Args, Default, PartialEq)]
#[command(about = None)]
pub(crate) struct ServingFlags {
    /// Serve TCP too, as in 127.0.0.1:3000. Any address but loopback needs a token
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// The Unix socket [default: ground.sock in the data directory]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// The file of schemas for queries [default: the last schemas that the log recorded]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Follow a log in a bucket as a replica, and leave its writer alone
    #[arg(long)]
    pub read_only: bool,
}

impl ServingFlags {
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            listen: self.listen.or(other.listen),
            socket: self.socket.or(other.socket),
            schema: self.schema.or(other.schema),
            read_only: self.read_only || other.read_only,
        }
    }
}

pub(super) fn get_overrides(log: &LogFlags, serving: &ServingFlags) -> Vec<Override> {
    fn flag(name: &str, key: &str, value: Option<impl Into<OsString>>) -> Option<Override> {
        value.map(|value| (name.into(), key.into(), value.into()))
    }
    // Messages and `backup` name a log in a bucket by one URL, so the flag takes that too.
    let (store, prefix_in_store) = match log.store.as_deref().and_then(store::split_url) {
        Some((bucket, prefix)) if !prefix.is_empty() && log.prefix.is_none() => {
            (Some(store::url(bucket)), Some(prefix))
        }
        _ => (log.store.clone(), None),
    };
    let flags = [
        flag("--data-dir", "data.dir", log.data_dir.as_ref()),
        flag("--prefix", "data.prefix", log.prefix.as_ref()),
        flag("--store", "data.store", store),
        flag("--store's prefix", "data.prefix", prefix_in_store),
        flag("--listen", "server.listen", serving.listen.as_ref()),
        flag("--socket", "server.socket", serving.socket.as_ref()),
        flag("--schema", "views.schema", serving.schema.as_ref()),
    ];
    flags.into_iter().flatten().collect()
}
