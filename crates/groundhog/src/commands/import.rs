//! `groundhog import`.

use std::path::{Path, PathBuf};

use clap::Args;
use groundhog_canon::CanonicalJson;
use groundhog_domain::store::{CopyError, Error, Head, Position, Store};

use crate::config::Config;
use crate::error::CliError;
use crate::export::is_named_parquet;
use crate::import::{ImportError, Lines, for_each_event};
use crate::output::{self, events, print_message};
use crate::records::{Input, Records};
use crate::{owner, progress, saved_head};

/// A page of replay has up to 64 MiB, and then one more event.
const MAX_VALUE_BYTES: usize = 128 << 20;

/// Fill an empty log from an export or from another Groundhog's replay, keeping every ID, time,
/// batch and hash. All or nothing
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog import events.ndjson")]
pub(crate) struct Import {
    /// Events, or saved pages of GET /v1/events, oldest first, gzipped or not. `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The head that the events must lead to [default: the last FILE.head.json, if there is one]
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

impl Import {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        // Each is closed again, since there may be more pages than a process can have open.
        let sizes = self.files.iter().map(|path| size(path)).collect::<Result<Vec<_>, _>>()?;
        let beside = self.files.last().map(|path| saved_head::beside(path));
        let head_path = self.against.or(beside.filter(|path| path.symlink_metadata().is_ok()));
        let expected = head_path.as_deref().map(saved_head::read).transpose()?;

        owner::check(&config.location.log_dir())?;
        let mut lines = Lines::default();
        let total_bytes = sizes.into_iter().sum();
        let imported = import(&self.files, total_bytes, expected, config, &mut lines);
        let head = imported.map_err(|stop| match stop {
            ImportError::Unreadable(error)
                if self.files.iter().any(|path| is_named_parquet(path)) =>
            {
                error.hint("`import` cannot read Parquet, so export with --format ndjson")
            }
            ImportError::Unreadable(error) => error,
            ImportError::Rejected(error) => {
                map_rejection(error, &lines, head_path.as_deref(), expected)
            }
        })?;

        output::print_json(
            &serde_json::json!({ "head": head, "head_checked": expected.is_some() }),
        )?;
        print_message(format_args!("imported {} into {}", events(head.count), config.location));
        match head_path {
            Some(path) => {
                print_message(format_args!("they lead to the head in {}", path.display()))
            }
            None => print_message(
                "warning: with no FILE.head.json and no --against, a cut-off file or a missing page cannot be detected",
            ),
        }
        Ok(())
    }
}

/// A pipe is not opened, because its writer would take the closing for the end.
fn size(path: &Path) -> Result<Option<u64>, CliError> {
    if path.metadata().is_ok_and(|about| !about.is_file()) {
        return Ok(None);
    }
    Input::open(path).map(|input| input.bytes)
}

fn import(
    files: &[PathBuf],
    total_bytes: Option<u64>,
    expected: Option<Head>,
    config: &Config,
    lines: &mut Lines,
) -> Result<Head, ImportError> {
    let (dir, options) = (config.location.log_dir(), config.options());
    // As for `serve`, a configuration file promises that the log exists.
    if !config.from_file {
        Store::open_or_create(&dir, options.clone())
            .map_err(|e| ImportError::Rejected(e.into()))?;
    }
    let mut import =
        groundhog_domain::Import::start(&dir, options).map_err(ImportError::Rejected)?;
    let (bar, mut payload) = (progress::bytes("importing", total_bytes), CanonicalJson::default());
    for path in files {
        let input = Input::open(path).map_err(ImportError::Unreadable)?;
        lines.start_file(input.name.clone());
        let mut records =
            Records::new(input, &[], MAX_VALUE_BYTES).map_err(ImportError::Unreadable)?;
        let bytes_before = bar.position();
        while let Some(record) = records.next().map_err(ImportError::Unreadable)? {
            for_each_event(&record, &mut payload, &mut |event, line| {
                lines.push(line);
                import.push(event)
            })?;
            bar.set_position(bytes_before + record.bytes_read);
        }
    }
    drop(bar);
    if expected.is_none() && lines.find(Position(1)).is_none() {
        return Err(ImportError::Unreadable(CliError::input("the input has no events")));
    }
    import.finish(expected, &mut progress::bar("reading back")).map_err(ImportError::Rejected)
}

fn map_rejection(
    error: CopyError,
    lines: &Lines,
    head_path: Option<&Path>,
    expected: Option<Head>,
) -> CliError {
    match error {
        CopyError::Store(error @ Error::Locked { .. }) => CliError::from(error)
            .hint("an import needs the log to itself, so stop the server first"),
        CopyError::Store(error) => error.into(),
        CopyError::BadEvent { position, .. } => match lines.find(position) {
            Some((file, location)) => location.error_at(file, error),
            None => CliError::input(error),
        }
        .hint("nothing was imported. The files must hold a whole log, unchanged and oldest first"),
        CopyError::WrongHead { expected, found } => {
            let path = head_path.map_or("the head".into(), |path| path.display().to_string());
            let [found_events, expected_events] = [found.count, expected.count].map(events);
            CliError::input(match found.count == expected.count {
                true => format!("the {found_events} are another history than the one in {path}"),
                false => format!(
                    "the input has {found_events}, and {path} has the head after {expected_events}"
                ),
            })
            .hint(
                "nothing was imported. A file is cut off or missing, or that is another log's head",
            )
        }
        CopyError::OtherHistory { dir, head } => {
            let has =
                format!("the log in {} is not empty: it has {}", dir.display(), events(head.count));
            CliError::input(has).hint(match expected == Some(*head) {
                true => "it already has the head that these files lead to",
                false => "import into a new log, with --data-dir or --prefix",
            })
        }
    }
}
