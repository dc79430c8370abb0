//! Reading the parts of a request, strictly and within bounds.

mod body;
mod body_deadline;
mod drain;
mod event_errors;
mod headers;
mod object;
mod path;
mod query;

pub(crate) use body::RequestBody;
pub(crate) use body_deadline::BodyDeadline;
pub(crate) use drain::{UnreadBody, drain_and_reject, reject_and_close};
pub(crate) use event_errors::EventErrors;
pub(crate) use headers::{
    check_encoding, check_media_type, get_single_header, json_required_error,
};
pub(crate) use object::{Object, ObjectSchema};
pub(crate) use path::extract_path_parameter;
pub(crate) use query::{Parameter, Query, get_parameter_values, parse_decimal};
