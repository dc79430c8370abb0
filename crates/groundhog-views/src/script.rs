//! Running a script, statement by statement.

use std::time::Instant;

use crate::query::{self, Command, Schema, Schemas, Statement, parse_script};
use crate::{Error, Request, Response, Result, Views, WriteOptions};

/// A script's timeout as a multiple of a query's, which bounds how long it holds its permit.
const SCRIPT_TIMEOUT_FACTOR: u32 = 10;

/// The result of one statement of a script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// A query's result.
    Answered(Response),
    /// What a `tenant` statement did.
    Applied(String),
}

impl Views {
    /// Runs a script, and stops at the first statement that fails. Those before it stay done.
    ///
    /// Nothing runs until the whole script has been parsed and checked against the request's rights
    /// and its own schemas. Those hold for the statements after them, and are not deployed. `load`
    /// gives the text for `use schema`.
    ///
    /// No statement starts once the script has run for ten times a query's time limit.
    pub fn run(
        &self,
        request: &Request<'_>,
        script: &str,
        load: &mut dyn FnMut(&str) -> Result<String, String>,
        report: &mut dyn FnMut(Step),
    ) -> Result<()> {
        let (started_at, time) =
            (Instant::now(), request.options.limits.time.saturating_mul(SCRIPT_TIMEOUT_FACTOR));
        let check_deadline = |line| {
            let reason = if request.options.cancel.is_cancelled() {
                "was cancelled".into()
            } else if started_at.elapsed() >= time {
                format!("ran for more than {} s; run the rest as another", time.as_secs_f64())
            } else {
                return Ok(());
            };
            Err(Error::Script(format!("line {line}: the script {reason}")))
        };

        let statements = parse_script(script)?;
        let (mut schemas, mut files) = (Schemas::default(), Vec::new());
        for Statement { line, command } in &statements {
            check_deadline(*line)?;
            match command {
                Command::Query(query) => {
                    self.authorize(request, query)?;
                    query.check(&schemas, request.options)?;
                }
                Command::Schema(schema) => schemas
                    .add(schema.clone())
                    .map_err(|error| Error::Script(format!("line {line}: {error}")))?,
                Command::UseSchema(path) => {
                    let failure = |cause| Error::Script(format!("line {line}: {path:?}: {cause}"));
                    let used = Schemas::parse(&load(path).map_err(failure)?);
                    let added = used.and_then(|used| add_new(&mut schemas, &used));
                    files.push(added.map_err(|error| failure(error.to_string()))?);
                }
                Command::Tenant(_) if !request.rights.admin => {
                    return Err(Error::Forbidden { right: "admin" });
                }
                Command::Tenant(_) if request.pin.is_some() => {
                    let message = format!("line {line}: a pinned script cannot change a tenant");
                    return Err(Error::InvalidPin(message));
                }
                Command::Tenant(_) => {}
            }
        }

        let (mut own, mut files) = (Schemas::default(), files.into_iter());
        for Statement { line, command } in &statements {
            check_deadline(*line)?;
            match command {
                Command::Query(query) => {
                    let options = WriteOptions::default();
                    report(Step::Answered(self.execute_statement(request, query, &own, options)?));
                }
                Command::Tenant(op) => report(Step::Applied(self.apply(op)?)),
                Command::Schema(schema) => own.add(schema.clone())?,
                Command::UseSchema(_) => {
                    files.next().into_iter().flatten().try_for_each(|schema| own.add(schema))?;
                }
            }
        }
        Ok(())
    }
}

/// Adds the schemas of a file, and returns those that were not there yet.
fn add_new(schemas: &mut Schemas, file: &Schemas) -> Result<Vec<Schema>, query::Error> {
    let new = file.iter().filter(|schema| schemas.get(&schema.name) != Some(*schema));
    let new: Vec<_> = new.cloned().collect();
    new.iter().try_for_each(|schema| schemas.add(schema.clone()))?;
    Ok(new)
}
