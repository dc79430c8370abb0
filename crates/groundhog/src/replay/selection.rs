//! Replay's filters, as flags and as a request.

use clap::{Args, ValueEnum};
use groundhog_canon::UtcTime;
use groundhog_domain::store::{EventId, Kind, RecordKey, SourceName, StreamName};

use super::Page;
use crate::client::{ApiRequest, url_encode};
use crate::utc;

#[derive(Args, Clone, Default)]
pub(crate) struct Selection {
    /// Only this source
    #[arg(long)]
    pub source: Option<SourceName>,
    /// Only this stream
    #[arg(long)]
    pub stream: Option<StreamName>,
    /// Only this record
    #[arg(long, value_name = "KEY", allow_negative_numbers = true)]
    pub record_key: Option<RecordKey>,
    /// Only this kind
    #[arg(long)]
    pub kind: Option<Kind>,
    /// Only events with a later ID
    #[arg(long, value_name = "EVENT_ID")]
    pub after: Option<EventId>,
    /// Only events with an earlier ID; needs --order desc
    #[arg(long, value_name = "EVENT_ID")]
    pub before: Option<EventId>,
    /// Only events observed at or after this time, which is in UTC if it has no offset
    #[arg(long, value_name = "TIME", value_parser = utc::parse_time_flag)]
    pub since: Option<UtcTime>,
    /// Only events observed before this time, which is in UTC if it has no offset
    #[arg(long, value_name = "TIME", value_parser = utc::parse_time_flag)]
    pub until: Option<UtcTime>,
    /// Oldest first, or newest first
    #[arg(long, value_enum, default_value_t)]
    pub order: Order,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Order {
    #[default]
    Asc,
    Desc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestKind {
    /// With no `limit`, since only the server knows the largest that it allows.
    Page,
    OneEvent,
    Follow,
}

impl Selection {
    /// Leaves out `page` and all that came before it.
    pub(super) fn advance_past(&mut self, page: &Page) {
        match self.order {
            Order::Asc => self.after = self.after.max(page.cursors.next_after),
            Order::Desc => self.before = page.cursors.next_before,
        }
    }

    pub(super) fn build_request(&self, kind: RequestKind) -> ApiRequest {
        let [after, before] = [self.after, self.before].map(|id| id.map(|id| id.to_string()));
        let [since, until] = [self.since, self.until].map(|time| time.map(|time| time.to_string()));
        let parameters = [
            ("source", self.source.as_deref()),
            ("stream", self.stream.as_deref()),
            ("record_key", self.record_key.as_deref()),
            ("kind", self.kind.as_deref()),
            ("after", after.as_deref()),
            ("before", before.as_deref()),
            ("since", since.as_deref()),
            ("until", until.as_deref()),
            ("order", (self.order == Order::Desc).then_some("desc")),
            ("follow", (kind == RequestKind::Follow).then_some("true")),
            ("limit", (kind == RequestKind::OneEvent).then_some("1")),
        ];
        let given =
            parameters.iter().filter_map(|(name, value)| Some((name, url_encode((*value)?))));
        let pairs = Vec::from_iter(given.map(|(name, value)| format!("{name}={value}")));
        ApiRequest::get(format!("/v1/events?{}", pairs.join("&")))
    }
}
