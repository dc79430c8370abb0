//! `groundhog seal`.

use axum::http::Method;
use clap::Args;
use groundhog_http::Scope;
use serde_json::Value;

use crate::client::{ApiRequest, Client};
use crate::config::Config;
use crate::error::CliError;
use crate::output;

/// Compress and index the newest events now, as a server does whenever a segment is full
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog seal --data-dir ./data")]
pub(crate) struct Seal;

impl Seal {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let request = ApiRequest::new(Method::POST, "/v1/seal", Scope::Admin);
        let mut client = Client::connect_for(&request, config, || Ok(None))?;
        let sealed: Value = client.send(&request)?.parse_success()?;
        client.close()?;
        output::print_json(&sealed)
    }
}
