//! What can be chosen about a load.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use groundhog_domain::UPSERTED;
use groundhog_domain::store::{Kind, SourceName, StreamName};
use jiff::tz::TimeZone;

use super::field::Field;
use crate::records::Input;
use crate::utc::parse_time_zone;

#[derive(Args)]
#[command(group(ArgGroup::new("keying").required(true).args(["keys", "generate_keys"])))]
pub(crate) struct LoadFlags {
    /// Who produced the records
    #[arg(long)]
    pub(super) source: SourceName,
    /// The stream to append to
    #[arg(long)]
    pub(super) stream: StreamName,
    /// The dotted path of each record's key. Several make one key, a JSON array of their values
    #[arg(long = "key", value_name = "FIELD")]
    pub(super) keys: Vec<Field>,
    /// Give each record a key of its own, for records that have none
    #[arg(long, conflicts_with = "sync")]
    pub(super) generate_keys: bool,
    /// The dotted path of the array or object of records in a saved response, such as `data`
    #[arg(long, value_name = "PATH")]
    pub(super) records: Option<Field>,
    /// The dotted path of the time when each record happened. See --time-zone and --time-unit
    #[arg(long, value_name = "FIELD")]
    pub(super) occurred_at: Option<Field>,
    /// Read a number in --occurred-at as Unix time in this unit
    #[arg(long, value_name = "UNIT", requires = "occurred_at")]
    pub(super) time_unit: Option<TimeUnit>,
    /// The zone of times in --occurred-at that have no offset: UTC, Europe/Oslo or -05:00
    #[arg(long, value_name = "ZONE", requires = "occurred_at", allow_hyphen_values = true, value_parser = parse_time_zone)]
    pub(super) time_zone: Option<TimeZone>,
    /// Accept a record that is older than an earlier record with the same key, and replaces it
    #[arg(long, requires = "occurred_at")]
    pub(super) allow_out_of_order: bool,
    /// The kind of every event
    #[arg(long, default_value = UPSERTED)]
    pub(super) kind: Kind,
    /// Turn integers beyond ±(2^53 - 1), which JSON readers would round, into strings
    #[arg(long)]
    pub(super) big_ints_as_strings: bool,
    /// Convert a number that would be read back as another value, instead of rejecting it
    #[arg(long, value_name = "CONVERSION")]
    pub(super) inexact_numbers: Option<InexactNumbers>,
    /// Replace each lone surrogate escape, such as \ud83c in a truncated string, with U+FFFD
    #[arg(long)]
    pub(super) replace_invalid_unicode: bool,
    /// Name this run, to load the same input again or to make standard input safe to rerun
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(super) run: Option<String>,
    /// Make the stream's rows equal to the input: append what is new or changed, and delete the rest
    #[arg(long)]
    pub(crate) sync: bool,
    /// Let --sync delete more than half of a stream that has over 10 rows
    #[arg(long, requires = "sync")]
    pub(super) allow_mass_delete: bool,
    /// Check and count, and append nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// JSON objects, arrays or NDJSON, gzipped or not; - is standard input
    #[arg(value_name = "FILE", default_value = Input::STANDARD)]
    pub(super) files: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum TimeUnit {
    S,
    Ms,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum InexactNumbers {
    // The nearest double.
    Round,
    // The literal, as a string.
    String,
}

impl LoadFlags {
    pub(super) fn reads_standard_input(&self) -> bool {
        self.files.iter().any(|file| file.as_os_str() == Input::STANDARD)
    }

    /// The stream, as messages name it.
    pub(super) fn target(&self) -> String {
        format!("{}/{}", self.source, self.stream)
    }
}
