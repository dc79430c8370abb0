//! Runs plans.

mod accumulator;
mod collect;
mod expansion;
mod extreme;
mod findings;
mod fragment;
mod group;
mod id_check;
mod join;
mod local_sink;
mod partial;
mod paths;
mod pipeline_executor;
mod read_set;
mod sum;
mod table;
mod validator;
mod view;
mod warning;
mod write;

use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use self::findings::Findings;
pub use self::read_set::ReadSet;
use self::read_set::ReadTracker;
use self::table::Table;
pub use self::validator::ReadValidator;
use self::view::View;
use self::write::Batch;
use crate::budget::Budget;
use crate::error::Result;
use crate::plan::{self, Output, Plan};
use crate::suggest::{nearest, quoted};
use crate::value::{Arena, text};
use crate::{
    Access, Answer, AnswerKind, Error, Outcome, Params, PlanSummary, Query, Schemas, Target,
    Tenant, result,
};

/// Rows, and their bytes, that a query may still return or write.
#[derive(Clone, Copy)]
struct RemainingQuota {
    rows: usize,
    bytes: usize,
}

/// One pipeline, running.
struct Run<'r> {
    statement_index: usize,
    plan: &'r Plan<'r>,
    view: &'r View<'r>,
    budget: &'r Budget,
    result_quota: RemainingQuota,
    /// The kinds of value that each watched expression has given, on any thread.
    observed: Vec<AtomicU8>,
    /// How many rows the pipeline's own source gave.
    scanned: AtomicUsize,
    reads: Mutex<ReadTracker<'r>>,
    findings: Mutex<Findings>,
}

/// The statements of one query, which share their limits and see each other's writes.
struct Session<'s> {
    query: &'s Query,
    /// Whether any statement can write.
    can_write: bool,
    schemas: &'s Schemas,
    params: &'s Params,
    view: View<'s>,
    budget: &'s Budget,
    result_quota: RemainingQuota,
}

pub(crate) fn run(
    query: &Query,
    tenant: &dyn Tenant,
    schemas: &Schemas,
    params: &Params,
    budget: &Budget,
) -> Result<Outcome> {
    let limits = &budget.limits;
    let result_quota = RemainingQuota { rows: limits.result_rows, bytes: limits.result_bytes };
    let (view, can_write) = (View::new(tenant, limits), query.writes());
    let mut session = Session { query, can_write, schemas, params, view, budget, result_quota };
    let (mut answers, mut reads) = (Vec::new(), ReadTracker::new(budget));
    for index in 0..query.program.pipelines.len() {
        budget.check_time()?;
        session.view.show_writes();
        let mut batch = Batch { quota: session.view.quota, writes: Vec::new() };
        let answer = session.statement(index, &mut batch, &mut reads)?;
        if answer.kind == AnswerKind::Selected {
            session.result_quota.rows -= answer.rows.len();
            let bytes = answer.rows.iter().map(String::len).sum();
            session.result_quota.bytes = session.result_quota.bytes.saturating_sub(bytes);
        }
        session.view.record(batch);
        answers.push(answer);
    }
    let answer = match query.program.atomic {
        true => Answer::atomic(answers),
        false => answers.swap_remove(0),
    };
    Ok(Outcome { answer, writes: session.view.into_writes(), reads: reads.finish() })
}

impl Session<'_> {
    fn statement(
        &self,
        statement_index: usize,
        batch: &mut Batch,
        reads: &mut ReadTracker<'_>,
    ) -> Result<Answer> {
        let (text, arena) = (&*self.query.text, Arena::new(self.budget));
        let pipeline = &self.query.program.pipelines[statement_index];
        let mut plan = plan::bind(pipeline, self.schemas, self.params, &arena, self.can_write)?;
        if let Output::Insert(rows, span) = &plan.output {
            self.view.insert(batch, &plan.sources[0], rows).map_err(|error| error.at(*span))?;
            return Ok(Answer::written(AnswerKind::Inserted, batch.ids(), summary(&plan)));
        }
        self.check_collections(&plan)?;
        plan::narrow(&mut plan, self.view.tenant);

        let run = Run {
            statement_index,
            plan: &plan,
            view: &self.view,
            budget: self.budget,
            result_quota: self.result_quota,
            observed: (0..plan.watches).map(|_| AtomicU8::new(0)).collect(),
            scanned: AtomicUsize::new(0),
            reads: Mutex::new(ReadTracker::new(self.budget)),
            findings: Mutex::default(),
        };
        let table = run.run_fragments();
        let is_read = matches!(plan.output, Output::Select { .. });
        // A misspelled field or a mismatch is the likeliest reason for a failed `expect`.
        if self.can_write && table.as_ref().err().is_none_or(|error| error.kind().is_data_error()) {
            run.check_write_paths(text)?;
            run.check_write_mismatches(text)?;
        }
        let (table, warnings) = (table?, run.warnings(text)?);
        if !is_read && table.len() > 0 {
            run.check_write_types(text)?;
        }
        if self.can_write {
            reads.add_statement(statement_index, &plan);
            reads.merge(run.reads.into_inner().unwrap_or_else(PoisonError::into_inner))?;
        }
        Ok(Answer { warnings, ..self.finish(&plan, &table, batch)? })
    }

    fn finish(&self, plan: &Plan<'_>, table: &Table<'_>, batch: &mut Batch) -> Result<Answer> {
        let (source, mut arena) = (&plan.sources[0], Arena::new(self.budget));
        let outputs = plan.fragments.last().map_or(&[][..], |last| &last.outputs);
        let mut rows = Vec::new();
        for index in 0..table.len() {
            arena.reset();
            let frame = arena.nulls(plan.slots);
            table.fill(index, outputs, frame, &arena)?;
            match plan.output {
                Output::Select { row, .. } => rows.push(text(frame[row].bytes()).into_owned()),
                Output::Update { changes, occurred_at, span, .. } => {
                    self.view
                        .update(batch, source, frame, frame[changes], frame[occurred_at])
                        .map_err(|error| error.at(span))?;
                }
                _ => self.view.delete(batch, source, frame)?,
            }
        }
        Ok(match &plan.output {
            Output::Select { columns, .. } => {
                let columns = result::columns(columns, &rows, self.budget)?;
                Answer::new(AnswerKind::Selected, columns, rows, summary(plan))
            }
            Output::Update { .. } => {
                Answer::written(AnswerKind::Updated, batch.ids(), summary(plan))
            }
            _ => Answer::written(AnswerKind::Deleted, batch.ids(), summary(plan)),
        })
    }

    fn check_collections(&self, plan: &Plan<'_>) -> Result<()> {
        for source in plan.sources.iter().filter(|source| source.schema.is_none()) {
            if let Some(name) = source.collection
                && !self.view.has_collection(name)?
                && !self.query.program.pipelines.iter().any(|pipeline| pipeline.inserts_into(name))
            {
                let known = self.view.tenant.collections()?;
                let hint = match nearest(name, known.iter().map(String::as_str)) {
                    Some(other) => format!("did you mean {}?", quoted(other)),
                    None => {
                        "rows come from `upserted` events, and `log()` reads events of every kind"
                            .into()
                    }
                };
                let (tenant, shown) = (quoted(self.view.tenant.name()), quoted(name));
                let message = format!("the tenant {tenant} has no collection {shown}; {hint}");
                return Err(Error::unknown_collection(name, message).at(source.span));
            }
        }
        Ok(())
    }
}

fn summary(plan: &Plan<'_>) -> PlanSummary {
    let source = &plan.sources[0];
    let field = match &source.target {
        Target::Collection { access: Access::All, .. } => None,
        Target::Collection { access: Access::Index { field, .. }, .. } => Some(&**field),
        Target::Collection { .. } => Some("id"),
        Target::Log(filter) => [
            ("record_key", filter.record_key.is_some()),
            ("stream", filter.stream.is_some()),
            ("kind", filter.kind.is_some()),
            ("_lsn", filter.lsn != (1..=u64::MAX)),
        ]
        .into_iter()
        .find_map(|(field, narrows)| narrows.then_some(field)),
    };
    PlanSummary {
        collection: source.collection.unwrap_or("log()").into(),
        field: field.map(Into::into),
    }
}
