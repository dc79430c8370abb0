//! `groundhog head`.

use clap::Args;
use groundhog_domain::store::{self, Reader};

use crate::client::{self, ApiRequest};
use crate::config::Config;
use crate::error::CliError;
use crate::output;

/// Print the last event's ID, the number of events, and the hash chain over them
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog head > head.json")]
pub(crate) struct Head;

impl Head {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let head = read(config)?;
        let rows = [
            ("frontier_event_id", head.frontier.map_or("none".into(), |id| id.to_string())),
            ("frontier_event_count", head.count.to_string()),
            ("chain_head", head.chain.to_string()),
        ];
        output::print_table_or_json(&rows, &head)
    }
}

fn read(config: &Config) -> Result<store::Head, CliError> {
    if let Some(response) = client::send_to_server(&ApiRequest::get("/v1/head"), config)? {
        return response.parse_success();
    }
    Ok(Reader::open(config.location.log_dir(), config.options())?.snapshot().head())
}
