//! The parameters that choose events, in a replay and in previews.

use groundhog_domain::store::Filter;

use crate::error::ApiError;
use crate::read::Selection;
use crate::request::{Parameter, Query};
use crate::schema::Schema;

pub(super) const SOURCE: Parameter = Parameter::new("source", Schema::Name, "Only this source");
pub(super) const STREAM: Parameter = Parameter::new("stream", Schema::Name, "Only this stream");
pub(super) const RECORD_KEY: Parameter =
    Parameter::new("record_key", Schema::RecordKey, "Only this record");
pub(super) const KIND: Parameter = Parameter::new("kind", Schema::Kind, "Only this kind");
pub(super) const SINCE: Parameter =
    Parameter::new("since", Schema::Time, "Only events observed at or after this time");
pub(super) const UNTIL: Parameter =
    Parameter::new("until", Schema::Time, "Only events observed before this time");

pub(super) fn parse_selection(query: &Query<'_>) -> Result<Selection, ApiError> {
    let filter = Filter {
        source: query.get("source")?,
        stream: query.get("stream")?,
        record_key: query.get("record_key")?,
        kind: query.get("kind")?,
    };
    let (since, until) = query.get_time_range()?;
    Ok(Selection { filter, after: query.get("after")?, before: query.get("before")?, since, until })
}
