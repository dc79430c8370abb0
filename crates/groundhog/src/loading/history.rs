//! Reads the history of the stream that is being loaded.

use std::ops::ControlFlow::{self, Break, Continue};

use groundhog_domain::TENANT_STREAM;
use groundhog_domain::store::EventId;
use groundhog_domain::store::reserved::{ERASURES_STREAM, LIFECYCLE_STREAM, SYSTEM_SOURCE};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::flags::LoadFlags;
use crate::client::invalid_response;
use crate::config::Config;
use crate::error::CliError;
use crate::replay::{self, Event, Order, Selection};

/// It takes no lock.
pub(super) struct History<'a> {
    pub flags: &'a LoadFlags,
    pub config: &'a Config,
}

/// The source as a tenant, whose rows are those of its events since it was last deleted.
#[derive(Default)]
pub(super) struct Tenancy {
    pub deleted_at: Option<EventId>,
    /// A fork also has rows that none of its events wrote.
    pub is_fork: bool,
}

#[derive(Deserialize)]
struct Erasure {
    source: String,
    stream: Option<String>,
    event_ids: Option<IgnoredAny>,
}

impl History<'_> {
    pub(super) fn for_each_event(
        &self,
        order: Order,
        visit: impl FnMut(&Event<'_>) -> Result<ControlFlow<()>, CliError>,
    ) -> Result<(), CliError> {
        let (source, stream) = (Some(self.flags.source.clone()), Some(self.flags.stream.clone()));
        let selection = Selection { source, stream, order, ..Selection::default() };
        replay::for_each_event(self.config, selection, visit)
    }

    pub(super) fn tenancy(&self) -> Result<Tenancy, CliError> {
        let record_key = self.flags.source.parse().ok();
        let mut tenancy = Tenancy::default();
        replay::for_each_event(
            self.config,
            Selection { record_key, ..select_system_stream(TENANT_STREAM) },
            |event| {
                match &*event.kind {
                    "tenant_deleted" => {
                        tenancy = Tenancy { deleted_at: Some(event.event_id), is_fork: false }
                    }
                    "tenant_forked" => tenancy.is_fork = true,
                    _ => {}
                }
                Ok(Continue(()))
            },
        )?;
        Ok(tenancy)
    }

    /// For a dry run, since only an append is rejected by the log itself.
    pub(super) fn check_is_not_retired(&self) -> Result<(), CliError> {
        let source = &self.flags.source;
        let retirement =
            Selection { record_key: source.parse().ok(), ..select_system_stream(LIFECYCLE_STREAM) };
        replay::for_each_event(self.config, retirement, |_| {
            Err(CliError::operational(format!(
                "source {source} was retired, and takes no new events"
            )))
        })
    }

    /// How the stream differs from what the load of `first` to `last` left, if it does.
    pub(super) fn change_since(
        &self,
        first: EventId,
        last: EventId,
    ) -> Result<Option<&'static str>, CliError> {
        let (mut has_erasures, mut is_erased, mut is_changed) = (false, false, false);
        let LoadFlags { source, stream, .. } = self.flags;
        let later = Selection { after: Some(last), ..select_system_stream(ERASURES_STREAM) };
        replay::for_each_event(self.config, later, |event| {
            let erasure: Erasure =
                serde_json::from_str(event.payload.get()).map_err(invalid_response)?;
            has_erasures = true;
            is_erased |= erasure.source == **source
                && erasure.stream.map_or(erasure.event_ids.is_none(), |name| name == **stream);
            Ok(Continue(()))
        })?;
        // An erasure by ID, or in a source that this one was forked from, shows only in the events.
        self.for_each_event(Order::Desc, |event| {
            is_changed |= event.event_id > last;
            is_erased |= event.erased && has_erasures && event.event_id >= first;
            let is_settled = is_changed || is_erased || !has_erasures || event.event_id <= first;
            Ok(if is_settled { Break(()) } else { Continue(()) })
        })?;
        Ok(match () {
            () if is_erased => Some("been erased, in whole or in part,"),
            () if is_changed => Some("changed"),
            () => {
                (self.tenancy()?.deleted_at > Some(last)).then_some("lost its rows with its tenant")
            }
        })
    }
}

fn select_system_stream(stream: &str) -> Selection {
    Selection {
        source: SYSTEM_SOURCE.parse().ok(),
        stream: stream.parse().ok(),
        ..Selection::default()
    }
}
