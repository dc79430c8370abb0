//! `groundhog run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use groundhog_views::query::{Command, parse_script};
use serde_json::json;

use crate::config::Config;
use crate::error::CliError;
use crate::output::print_message;
use crate::query_client::{Outcome, QueryArgs, QueryRequest, print_steps};
use crate::records::Input;
use crate::source::Source;

/// Run a script of queries and tenant statements in order, up to the first that fails
#[derive(Args)]
#[command(after_help = "Example:
  groundhog run report.eel --tenant shop --snapshot monday
  echo 'tenant fork shop trial' | groundhog run -")]
pub(crate) struct Run {
    /// The script, or - for standard input. Paths in its `use schema` are relative to it
    file: PathBuf,
    #[command(flatten)]
    flags: QueryArgs,
}

/// What a script will do.
#[derive(Default)]
struct ScriptSummary {
    /// The line of each statement that gives a step.
    step_lines: Vec<usize>,
    writes_rows: bool,
    changes_tenants: bool,
    /// A server reads no file for a client, so those in `use schema` go with the script.
    files: BTreeMap<String, String>,
}

impl Run {
    pub(crate) fn run(self, config: &Config) -> Result<(), CliError> {
        let source = &match self.file == Path::new(Input::STANDARD) {
            true => Source::standard_input()?,
            false => Source::read(&self.file)?,
        };
        let ScriptSummary { step_lines, writes_rows, changes_tenants, files } =
            analyze_script(source, self.file.parent().unwrap_or(Path::new("")))?;
        if step_lines.is_empty() {
            print_message(format_args!(
                "warning: {}",
                source.prefix_message("there is nothing to run")
            ));
        }
        let members = json!({"script": source.text, "files": files});
        let request = QueryRequest {
            route: "run",
            members,
            source,
            writes_rows,
            changes_tenants,
            is_idempotent: false,
        };
        let Outcome { response, status } = request.send(&self.flags, config)?;
        let done = print_steps(&response, source)?;
        status.map_err(|error| match step_lines.get(done).filter(|_| done > 0) {
            Some(line) => {
                error.hint(format!("it stopped on line {line}; what came before is done"))
            }
            None => error,
        })
    }
}

fn analyze_script(script: &Source, dir: &Path) -> Result<ScriptSummary, CliError> {
    let mut summary = ScriptSummary::default();
    for statement in parse_script(&script.text).map_err(|error| script.parse_error(&error))? {
        match statement.command {
            Command::Query(query) => {
                summary.writes_rows |= query.writes();
                summary.step_lines.push(statement.line);
            }
            Command::Tenant(_) => {
                summary.changes_tenants = true;
                summary.step_lines.push(statement.line);
            }
            Command::UseSchema(path) if !summary.files.contains_key(&path) => {
                let used = Source::read(&dir.join(&path))?;
                used.schema()?;
                summary.files.insert(path, used.text);
            }
            Command::UseSchema(_) | Command::Schema(_) => {}
        }
    }
    Ok(summary)
}
