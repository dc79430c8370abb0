//! `groundhog query`.

use clap::Args;
use groundhog_domain::store::BatchId;
use groundhog_views::query::{self, parse_script};
use serde::Serialize;

use crate::config::Config;
use crate::error::CliError;
use crate::query_client::{Outcome, QueryArgs, QueryRequest, print_result};
use crate::source::Source;

/// Run one pipeline or atomic block on a tenant's rows
#[derive(Args)]
#[command(after_help = "Example:
  groundhog query --tenant shop --param least=10 'orders |> filter total >= $least |> take 5'")]
pub(crate) struct Query {
    /// The query. Put it in single quotes, or the shell takes its | and $
    text: String,
    #[command(flatten)]
    flags: QueryArgs,
    /// Show what the query would write, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Make the write safe to repeat: the same query with this ID writes only once
    #[arg(long, value_name = "ID")]
    batch_id: Option<BatchId>,
}

#[derive(Serialize)]
struct Members<'a> {
    query: &'a str,
    dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    batch_id: Option<&'a BatchId>,
}

impl Query {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let source = &Source::argument(self.text);
        let request = QueryRequest {
            route: "query",
            members: Members {
                query: &source.text,
                dry_run: self.dry_run,
                batch_id: self.batch_id.as_ref(),
            },
            source,
            writes_rows: parse(source)?.writes(),
            changes_tenants: false,
            is_idempotent: self.dry_run || self.batch_id.is_some(),
        };
        let Outcome { response, status } = request.send(&self.flags, config)?;
        status?;
        print_result(&response, source, self.dry_run)
    }
}

fn parse(source: &Source) -> Result<query::Query, CliError> {
    query::Query::parse(&source.text).map_err(|error| {
        if parse_script(&source.text).is_err() {
            return source.parse_error(&error);
        }
        let location = error.location().map(|location| (location.line, location.column));
        source
            .error_at("`query` takes exactly one pipeline or atomic block", location)
            .hint("`groundhog run FILE` takes several, and `tenant`, `schema` and `query` too")
    })
}
