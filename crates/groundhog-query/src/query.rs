//! One pipeline or `atomic` block: the unit that runs.

use std::sync::Arc;

use crate::budget::Budget;
use crate::error::{Result, Span};
use crate::syntax::ast::{Program, Statement};
use crate::value::Arena;
use crate::{
    Error, Limits, Options, Outcome, ReadSet, ReadValidator, Schemas, Tenant, exec, plan, syntax,
};

/// A parsed pipeline or `atomic` block. It can run any number of times, on any tenant.
#[derive(Debug, Clone)]
pub struct Query {
    /// The text that it was parsed from, which may be a whole script.
    pub(crate) text: Arc<str>,
    pub(crate) program: Program,
}

impl Query {
    /// Parses a text that holds exactly one pipeline or block.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let program = only_program(text).map_err(|error| error.located(text))?;
        Ok(Self { text: text.into(), program })
    }

    /// Whether it has an `insert`, `update` or `delete`, even if that would touch no row.
    pub fn writes(&self) -> bool {
        let mut stages = self.program.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        stages.any(|stage| stage.action.writes())
    }

    /// Whether it is an `atomic` block.
    pub fn is_atomic(&self) -> bool {
        self.program.atomic
    }

    /// Finds the errors that need no rows to be found. [`run`](Self::run) does so too.
    pub fn check(&self, schemas: &Schemas, options: &Options) -> Result<(), Error> {
        let budget = Budget::new(&options.limits, &options.cancel);
        let check = |pipeline| {
            let arena = Arena::new(&budget);
            plan::bind(pipeline, schemas, &options.params, &arena, false).map(drop)
        };
        self.program.pipelines.iter().try_for_each(check).map_err(|error| error.located(&self.text))
    }

    /// Works out the answer and the writes. It changes nothing: committing is up to the caller.
    pub fn run(
        &self,
        tenant: &dyn Tenant,
        schemas: &Schemas,
        options: &Options,
    ) -> Result<Outcome, Error> {
        self.run_within(&options.limits, tenant, schemas, options)
    }

    /// The same, with other limits than those of `options`.
    pub fn run_within(
        &self,
        limits: &Limits,
        tenant: &dyn Tenant,
        schemas: &Schemas,
        options: &Options,
    ) -> Result<Outcome, Error> {
        exec::run(self, tenant, schemas, &options.params, &Budget::new(limits, &options.cancel))
            .map_err(|error| error.located(&self.text))
    }

    /// Calls `validate` with a validator for `reads`, which must come from a run of this query with
    /// the same `schemas` and parameters.
    pub fn with_validator<T>(
        &self,
        reads: &ReadSet,
        schemas: &Schemas,
        options: &Options,
        validate: impl FnOnce(&mut ReadValidator<'_>) -> T,
    ) -> Result<T, Error> {
        let budget = Budget::new(&options.limits, &options.cancel);
        let arena = Arena::new(&budget);
        let bind = |index: usize| {
            let pipeline = &self.program.pipelines[index];
            Ok((index, plan::bind(pipeline, schemas, &options.params, &arena, true)?))
        };
        let plans: Result<Vec<_>> = reads.statement_indexes().map(bind).collect();
        let plans = plans.map_err(|error| error.located(&self.text))?;
        Ok(validate(&mut ReadValidator::new(reads, &plans, &budget)))
    }
}

fn only_program(text: &str) -> Result<Program> {
    const EXACTLY_ONE: &str = "/query expects exactly one pipeline or atomic block";
    let statements = syntax::parse(text)?;
    if let Some((_, span)) = statements.iter().find(|(it, _)| !matches!(it, Statement::Run(_))) {
        // Clients of the `/api/v1` protocol know this error by its exact words.
        let message =
            "studio /query accepts a single pipeline or atomic block (no schema/tenant ops)";
        return Err(Error::syntax(*span, message));
    }
    let mut statements = statements.into_iter();
    match (statements.next(), statements.next()) {
        (Some((Statement::Run(only), _)), None) => Ok(only),
        (_, Some((_, second))) => Err(Error::syntax(
            second,
            format!("{EXACTLY_ONE}; continue a line with `|>`, or put several in `atomic {{ … }}`"),
        )),
        _ => Err(Error::syntax(Span::default(), format!("{EXACTLY_ONE}, and the text has none"))),
    }
}
