//! `groundhog retire`.

use axum::http::Method;
use clap::Args;
use groundhog_domain::store::SourceName;
use groundhog_http::Scope;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::{ApiRequest, Client};
use crate::config::Config;
use crate::error::CliError;
use crate::output;

/// Close a source to new events, for good. Its events stay
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog retire old-shop")]
pub(crate) struct Retire {
    /// The source to close
    source: SourceName,
}

#[derive(Serialize, Deserialize)]
struct Retirement {
    v: u8,
    status: String,
    source: String,
    final_frontier: String,
    retirement_event_id: String,
}

impl Retire {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let mut request = ApiRequest::new(Method::POST, "/v1/sources/retire", Scope::Admin);
        request.body = json!({"source": self.source}).to_string().into();
        let mut client = Client::connect_for(&request, config, || Ok(None))?;
        let retirement: Retirement = client.send(&request)?.parse_success()?;
        client.close()?;
        let rows = [
            ("status", retirement.status.clone()),
            ("source", retirement.source.clone()),
            ("final_frontier", retirement.final_frontier.clone()),
            ("retirement_event_id", retirement.retirement_event_id.clone()),
        ];
        output::print_table_or_json(&rows, &retirement)
    }
}
