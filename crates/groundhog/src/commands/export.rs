//! `groundhog export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use groundhog_domain::store::Reader;

use crate::config::Config;
use crate::error::CliError;
use crate::export::{Format, FormatFlag, PartialFile, write_log};
use crate::output::{self, events, print_message};
use crate::saved_head;

/// Write every event to FILE, and the log's head to FILE.head.json. Safe beside a running server
#[derive(Args)]
#[command(after_help = "Example:\n  groundhog export --format parquet --output events.parquet")]
pub(crate) struct Export {
    /// `import` reads only ndjson [default: parquet if FILE ends in .parquet, and otherwise ndjson]
    #[arg(long, value_enum)]
    format: Option<FormatFlag>,
    /// The file to write, gzipped if it ends in .gz. An earlier one is replaced, once the new one
    /// is whole
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

impl Export {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let format = Format::select(self.format, &self.output)?;
        let open = || Ok(Reader::open(config.location.log_dir(), config.options())?.snapshot());
        let log = open()?;
        let file = create(&self.output, config)?;
        let head_file = create(&saved_head::beside(&self.output), config)?;

        let head = file.write(|out| write_log(log, &open, format, out))?;
        head_file.write(|mut out| {
            serde_json::to_writer(&mut out, &head).map_err(io::Error::from)?;
            Ok(out.write_all(b"\n")?)
        })?;
        // Between the two, the file has an earlier export's head, against which it fails to import.
        file.commit()?;
        head_file.commit()?;

        output::print_json(&serde_json::json!({ "head": head }))?;
        print_message(format_args!("exported {} to {}", events(head.count), self.output.display()));
        Ok(())
    }
}

fn create(path: &Path, config: &Config) -> Result<PartialFile, CliError> {
    let target = PartialFile::target(path)?;
    if target.starts_with(config.location.resolved()) {
        return Err(CliError::input("--output must lead outside the log that is being exported"));
    }
    PartialFile::create(target)
}
