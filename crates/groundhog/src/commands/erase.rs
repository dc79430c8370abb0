//! `groundhog erase`.

use std::io;

use axum::http::Method;
use clap::Args;
use groundhog_domain::EraseReport;
use groundhog_domain::store::{EventId, RecordKey, SourceName, StreamName};
use groundhog_http::Scope;
use serde::{Deserialize, Serialize};

use crate::client::{ApiRequest, Client};
use crate::config::Config;
use crate::error::CliError;
use crate::output::{self, events, print_message};
use crate::progress;

const AFTER_HELP: &str = "\
It reaches the same records in the forks of the source, and every snapshot. It does not reach exports,
nor a backup until the next `groundhog backup` to it.

Example:
  groundhog erase --source shop --stream customers --record-key cus_42";

/// Remove payloads from every file, for good. Record keys and hashes stay, so the chain still
/// verifies
#[derive(Args, Serialize)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Erase {
    /// The source. With no other flag, all of it is erased
    #[arg(long)]
    source: SourceName,
    /// Only this stream
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<StreamName>,
    /// Only this record of the stream
    #[arg(long, requires = "stream", value_name = "KEY", allow_negative_numbers = true)]
    #[serde(skip_serializing_if = "Option::is_none")]
    record_key: Option<RecordKey>,
    /// Only these events
    #[arg(long = "event-id", value_name = "ID", num_args = 1..)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    event_ids: Vec<EventId>,
    /// Only count what matches
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    #[serde(skip)]
    yes: bool,
}

#[derive(Serialize, Deserialize)]
struct EraseResponse {
    v: u8,
    #[serde(flatten)]
    erased: EraseReport,
}

impl Erase {
    pub(crate) fn run(mut self, config: &Config) -> Result<(), CliError> {
        let needs_confirmation = !self.yes && !self.dry_run;
        self.dry_run |= needs_confirmation;
        // The log is closed between the requests, so that no server waits for the confirmation.
        let mut response = self.send(config, self.dry_run)?;
        if needs_confirmation && has_changes(&response.erased) {
            print_message(format_summary(&response.erased, true));
            confirm()?;
            self.dry_run = false;
            response = self.send(config, false)?;
        } else if needs_confirmation && response.erased.erasure_event_id.is_some() {
            // Only a writer can finish an earlier erasure that was cut short.
            response = self.send(config, false)?;
        }
        let erased = &response.erased;
        if !has_changes(erased) && erased.already_erased == 0 {
            return Err(CliError::operational("no event matches, so nothing was erased")
                .hint("`groundhog streams` lists the sources and their streams"));
        }
        print_message(format_summary(erased, self.dry_run));
        let id = erased.erasure_event_id.map_or("none".into(), |id| id.to_string());
        let rows = [("erased_events", erased.erased_events.to_string()), ("erasure_event_id", id)];
        output::print_table_or_json(&rows, &response)
    }

    fn send(&self, config: &Config, is_read_only: bool) -> Result<EraseResponse, CliError> {
        let mut request = ApiRequest::new(Method::POST, "/v1/erasures", Scope::Admin);
        request.body = serde_json::to_vec(self).map_err(CliError::input)?.into();
        request.is_read_only = is_read_only;
        let _spinner = progress::spinner(if self.dry_run { "counting" } else { "erasing" });
        let mut client = Client::connect_for(&request, config, || Ok(None))?;
        let response = client.send(&request)?;
        client.close()?;
        response.parse_success()
    }
}

fn has_changes(erased: &EraseReport) -> bool {
    erased.erased_events > 0 || erased.hidden_events > 0
}

fn format_summary(erased: &EraseReport, is_preview: bool) -> String {
    let (erase, hide) = if is_preview { ("would erase", "would hide") } else { ("erased", "hid") };
    let mut lines = Vec::new();
    if let count @ 1.. = erased.erased_events {
        lines.push(format!("{erase} the payloads of {}", events(count)));
    }
    if let count @ 1.. = erased.hidden_events {
        lines.push(format!("{hide} the rows of {} that this fork inherited", events(count)));
    }
    if let count @ 1.. = erased.already_erased {
        lines.push(format!("{} had been erased before", events(count)));
    }
    if !erased.still_held_by.is_empty() {
        let holders =
            erased.still_held_by.iter().map(|name| &**name).collect::<Vec<_>>().join(", ");
        lines.push(format!("inherited rows are still held by {holders}: erase them there too"));
    }
    lines.join("\n")
}

fn confirm() -> Result<(), CliError> {
    print_message("This cannot be undone. Go on? [y/N]");
    let mut line = String::new();
    io::stdin()
        .read_line(&mut line)
        .map_err(|error| CliError::operational(format!("cannot read the answer: {error}")))?;
    match line.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(CliError::operational("nothing was erased").hint("--yes erases without asking")),
    }
}
