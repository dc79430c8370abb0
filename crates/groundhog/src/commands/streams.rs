//! `groundhog streams`.

use std::io::{self, IsTerminal};

use clap::Args;
use groundhog_domain::store::{EventId, SourceName};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::{ApiRequest, Client, invalid_response, url_encode};
use crate::config::Config;
use crate::error::CliError;
use crate::output;
use crate::table::{Column, Row, table};

/// List every stream, with its number of events and its last event
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog streams --source shop")]
pub(crate) struct Streams {
    /// Only this source
    #[arg(long)]
    source: Option<SourceName>,
    /// As they stood after this event
    #[arg(long, value_name = "EVENT_ID")]
    through: Option<EventId>,
}

#[derive(Serialize, Deserialize)]
struct Page {
    v: u8,
    streams: Vec<Box<RawValue>>,
    next_after: Option<String>,
    snapshot_through_event_id: Option<EventId>,
}

impl Streams {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let mut client = Client::connect_to_read(config)?;
        let mut all: Page =
            client.read(&self.build_request(self.through, None))?.parse_success()?;
        while let Some(after) = all.next_after.take() {
            let next = self.build_request(all.snapshot_through_event_id, Some(&after));
            let page: Page = client.read(&next)?.parse_success()?;
            all.streams.extend(page.streams);
            all.next_after = page.next_after;
        }
        if io::stdout().is_terminal() {
            print_table(&all.streams)
        } else {
            output::print_json(&all)
        }
    }

    fn build_request(&self, through: Option<EventId>, after: Option<&str>) -> ApiRequest {
        let mut path = String::from("/v1/streams?limit=1000");
        path.extend(self.source.as_ref().map(|source| format!("&source={source}")));
        path.extend(through.map(|id| format!("&through={id}")));
        path.extend(after.map(|after| format!("&after={}", url_encode(after))));
        ApiRequest::get(path)
    }
}

fn print_table(streams: &[Box<RawValue>]) -> Result<(), CliError> {
    let columns = [
        ("source", "Text"),
        ("stream", "Text"),
        ("event_count", "Int"),
        ("frontier_event_id", "Text"),
    ];
    let columns = columns.map(|(name, r#type)| Column { name: name.into(), r#type: r#type.into() });
    let rows = streams.iter().map(|stream| serde_json::from_str::<Row<'_>>(stream.get()));
    let rows: Vec<_> = rows.collect::<Result<_, _>>().map_err(invalid_response)?;
    let plural = if rows.len() == 1 { "" } else { "s" };
    output::print_text(&format!("{}({} stream{plural})\n", table(&columns, &rows), rows.len()))
}
