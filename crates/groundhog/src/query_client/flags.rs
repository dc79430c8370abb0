//! The tenant, snapshot and parameter flags of a query.

use std::collections::BTreeMap;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use groundhog_canon::ErrorKind;
use groundhog_domain::store::{CanonicalJson, SourceName};
use groundhog_views::DEFAULT_TENANT;
use serde_json::value::RawValue;

use super::url_encode;
use crate::error::CliError;

pub(super) type Params<'a> = BTreeMap<&'a str, &'a RawValue>;

#[derive(Args)]
#[command(about = None)]
pub(crate) struct QueryArgs {
    /// Whose rows: a source, or a tenant that was created or forked
    #[arg(long, value_name = "NAME", default_value = DEFAULT_TENANT)]
    pub(super) tenant: SourceName,
    /// Read the past: a snapshot's name, @POSITION, or @TIME
    // The route takes an empty pin for none, so an unset shell variable would read the present.
    #[arg(long, value_name = "PIN", value_parser = NonEmptyStringValueParser::new())]
    snapshot: Option<String>,
    /// The value of $NAME, as in --param age=18 or --param 'city="Oslo"'. May be repeated
    #[arg(long = "param", value_name = "NAME=JSON", value_parser = parse_param)]
    params: Vec<(String, Box<RawValue>)>,
}

impl QueryArgs {
    pub(super) fn path(&self, route: &str) -> String {
        let pin = self.snapshot.as_ref().map(|pin| format!("?snapshot={}", url_encode(pin)));
        format!("/api/v1/t/{}/{route}{}", self.tenant, pin.unwrap_or_default())
    }

    pub(super) fn params(&self) -> Result<Params<'_>, CliError> {
        let mut params = Params::new();
        for (name, value) in &self.params {
            if params.insert(name, value).is_some() {
                return Err(CliError::input(format!("--param gives {name:?} twice")));
            }
        }
        Ok(params)
    }
}

fn parse_param(text: &str) -> Result<(String, Box<RawValue>), String> {
    let Some((name, json)) = text.split_once('=').filter(|(name, _)| !name.is_empty()) else {
        return Err("it must be a name, `=`, and a JSON value".into());
    };
    let json = CanonicalJson::parse_exact(json.as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::Number => error.to_string(),
        _ => format!("{error}; the value is JSON, so text needs quotes: --param 'city=\"Oslo\"'"),
    })?;
    let value = RawValue::from_string(json.to_string()).map_err(|error| error.to_string())?;
    Ok((name.trim_start_matches('$').into(), value))
}
