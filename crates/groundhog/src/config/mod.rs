//! The settings of one run: defaults, then the file, then variables, then flags.

mod expansion;
mod file;
mod flags;
mod layers;
mod location;
mod sections;
mod store;
mod template;
mod tokens;
mod value;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use groundhog_bucket::{Address, Bucket, S3};
use groundhog_domain::store::Options;
use groundhog_http::Settings;
use groundhog_views::SchemaFile;
use rustix::fs::Mode;

pub(crate) use self::expansion::reject_unexpanded_path;
use self::file::ConfigFile;
pub(crate) use self::flags::{LogFlags, ServingFlags};
pub(crate) use self::location::Location;
use self::sections::{Data, Replay, Sections};
pub(crate) use self::template::template;
use self::tokens::Tokens;
use self::value::ConfigPath;
use crate::error::CliError;
use crate::output::print_message;
use crate::printable::printable;
use crate::source::Source;
use crate::text_file;

pub(crate) const FILE_NAME: &str = "groundhog.toml";

pub(crate) struct Config {
    /// Whether there was a configuration file, which promises that the log exists.
    pub from_file: bool,
    pub location: Location,
    pub take_over: bool,
    pub read_only: bool,
    pub listen: Option<SocketAddr>,
    pub socket: PathBuf,
    pub socket_mode: Mode,
    pub tokens: Tokens,
    data: Data,
    replay: Replay,
    schema: Option<PathBuf>,
}

impl Config {
    pub(crate) fn load(log: &LogFlags, serving: &ServingFlags) -> Result<Self, CliError> {
        // A dangling link is an unreadable file, not an absent one.
        let has_file = log.config.is_some() || Path::new(FILE_NAME).symlink_metadata().is_ok();
        let path = log.config.as_deref().unwrap_or(Path::new(FILE_NAME));
        let text = if has_file { text_file::read(path)? } else { String::new() };
        let file = ConfigFile { path, text: &text };
        let file_dir = path.parent().unwrap_or(Path::new(""));
        let figment = file.to_figment()?;
        let file_sections = layers::extract(&figment, |path| file.describe_key(path))?;
        let overrides = [layers::read_variables(), flags::get_overrides(log, serving)].concat();
        let Sections { data, server, replay, views, .. } = layers::merge(figment, overrides)?;

        let location = Location::new(&data, file_dir);
        // Clients expect the file's log on the file's socket, so no other log may use it.
        let is_file_log =
            Location::new(&file_sections.data, file_dir).resolved() == location.resolved();
        let socket =
            server.socket.filter(|socket| is_file_log || matches!(socket, ConfigPath::Override(_)));
        let config = Self {
            from_file: has_file,
            socket: socket.map_or(location.default_socket(), |socket| socket.resolve(file_dir)),
            location,
            take_over: log.take_over,
            read_only: serving.read_only,
            listen: server.listen,
            socket_mode: server.socket_mode.unwrap_or(Mode::RUSR | Mode::WUSR),
            tokens: Tokens { master: server.token, named: server.tokens },
            schema: views.schema.map(|schema| schema.resolve(file_dir)),
            data,
            replay,
        };
        if log.take_over && serving.read_only {
            return Err(CliError::input("give --take-over or --read-only, not both"));
        }
        config.location.check_is_not_inside_a_log()?;
        if let Some((index, reason)) = config.tokens.find_invalid_entry() {
            let key = file.describe_key(&["server".into(), "tokens".into(), index.to_string()]);
            return Err(CliError::input(format!("{key} has an entry with {reason}")));
        }
        let Settings { default_limit, max_limit, .. } = config.http_settings();
        if default_limit > max_limit {
            return Err(CliError::input("replay.default_limit must not exceed replay.max_limit"));
        }
        Ok(config)
    }

    /// An empty log that came up next to the one that was meant would look like the loss of it all.
    /// With no file, an explicit prefix requests a new log.
    pub(crate) fn check_is_not_beside_the_log(&self) -> Result<(), CliError> {
        let may_be_mistaken = self.from_file || self.data.prefix.is_none();
        let Some(other) = may_be_mistaken.then(|| self.location.find_nearby_log()).flatten() else {
            return Ok(());
        };
        let message = format!("there is no log in {}, but there is one in {other}", self.location);
        let hint =
            format!("pick it with `{}`, or create another with `groundhog init`", other.flags());
        Err(CliError::operational(printable(&message)).hint(printable(&hint)))
    }

    /// How to open the log.
    pub(crate) fn options(&self) -> Options {
        self.options_at(&self.location)
    }

    /// How to open a copy of it.
    pub(crate) fn options_at(&self, Location { bucket, prefix, .. }: &Location) -> Options {
        let (data, defaults) = (&self.data, Options::default());
        Options {
            storage: bucket.as_ref().map(|bucket| {
                let mut address = Address::from_env(bucket, prefix);
                address.instance_credentials = data.instance_credentials;
                let mut settings = groundhog_bucket::Settings::default();
                settings.cache_bytes = data.cache_bytes.map_or(settings.cache_bytes, |n| n.0);
                settings.take_over = self.take_over;
                Arc::new(Bucket::new(S3::new(address), settings)) as _
            }),
            segment_bytes: data.segment_bytes.map_or(defaults.segment_bytes, |n| n.0),
            min_free_bytes: data.min_free_bytes.map(|n| n.0),
            cache_bytes: data.memory_bytes.map_or(defaults.cache_bytes, |n| n.0),
            commit_interval: Duration::from_millis(data.commit_interval_ms.map_or(0, |n| n.0)),
            ..defaults
        }
    }

    /// Reads the schema file, if one is set.
    pub(crate) fn schema(&self) -> Result<Option<SchemaFile>, CliError> {
        let Some(path) = &self.schema else { return Ok(None) };
        let source = Source::read(path)?;
        let file = source.schema()?;
        if file.schemas().iter().next().is_none() {
            let warning = source.prefix_message("it has no schema, so none is in force");
            print_message(format_args!("warning: {warning}"));
        }
        Ok(Some(file))
    }

    pub(crate) fn http_settings(&self) -> Settings {
        let defaults = Settings::default();
        let max_limit = self.replay.max_limit.map_or(defaults.max_limit, |n| n.0 as usize);
        let default_limit = self.replay.default_limit.map(|n| n.0 as usize);
        Settings {
            access: self.tokens.access(),
            default_limit: default_limit.unwrap_or(defaults.default_limit.min(max_limit)),
            max_limit,
            db_dir: self.location.to_string(),
            ..defaults
        }
    }
}
