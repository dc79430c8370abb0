//! `groundhog studio`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::Args;
use groundhog_studio::Site;
use serde::Deserialize;

use super::serve;
use crate::client::{self, ApiRequest};
use crate::config::{Config, LogFlags, ServingFlags};
use crate::error::CliError;
use crate::printable::printable;

const ADDRESS: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 8787);

/// Serve the log as `serve` does, with TCP on 127.0.0.1:8787, and print the link to its web page
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog studio --data-dir ./data")]
pub(crate) struct Studio {
    #[command(flatten)]
    flags: ServingFlags,
    /// Serve the build of the page in this directory. Its files need no token
    #[arg(long, value_name = "DIR")]
    ui: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Server {
    studio_url: Option<String>,
}

impl Studio {
    /// `earlier` are the flags that stood before the command.
    pub(crate) fn run(self, log: &LogFlags, earlier: ServingFlags) -> Result<(), CliError> {
        let mut config = Config::load(log, &self.flags.or(earlier))?;
        config.listen.get_or_insert(SocketAddr::from(ADDRESS));
        config.read_only |= config.location.is_in_bucket() && !log.take_over;
        let site = match &self.ui {
            Some(dir) => Site::in_directory(dir).map_err(|e| {
                CliError::input(format!("cannot serve --ui {}: {e}", dir.display()))
            })?,
            None => Site::default(),
        };
        if let Some(response) = client::send_to_server(&ApiRequest::get("/api/v1/server"), &config)?
        {
            let served = format!("{} is already served", config.location);
            return Err(CliError::operational(served)
                .hint(describe_studio_access(response.parse_success().ok())));
        }
        serve::start(&config, Some(site))
    }
}

/// `server` is `None` if it would not tell this command, which may have no token of its own.
fn describe_studio_access(server: Option<Server>) -> String {
    match server.map(|server| server.studio_url) {
        Some(Some(url)) => format!(
            "its Studio is at {}, and takes a configured token or the one in the link that the \
             server printed",
            printable(&url)
        ),
        Some(None) => "that server has no TCP listener: stop it and run `groundhog studio`, or \
                       restart it with --listen 127.0.0.1:8787"
            .into(),
        None => "its Studio is at the address that it was given as --listen, if any".into(),
    }
}
