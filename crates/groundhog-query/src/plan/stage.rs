//! Turns the stages of a pipeline into fragments.

use super::binder::{Binder, Binding, Bound, TypeInfo};
use super::{FEW_ROWS, Fragment, Output, Plan, RowLimit, Sink, Step, id_check, liveness, tracking};
use crate::error::{Result, Span};
use crate::syntax::ast::{self, Action, Name, Pipeline, Stage};
use crate::value::{Arena, Kind, Value, exact_integer};
use crate::{Error, Params, Schemas, Type, suggest};

/// Checks a pipeline against the schemas and parameters. It needs no rows.
pub(crate) fn bind<'p>(
    pipeline: &'p Pipeline,
    schemas: &'p Schemas,
    params: &'p Params,
    arena: &'p Arena<'p>,
    tracks_reads: bool,
) -> Result<Plan<'p>> {
    let mut binder = Binder {
        schemas,
        params,
        arena,
        sources: Vec::new(),
        projection: Vec::new(),
        load: (0, 0),
        fragments: Vec::new(),
        steps: Vec::new(),
        names: Vec::new(),
        shaped_by: None,
        sorted: Vec::new(),
        identity: Vec::new(),
        slots: 0,
        watches: 0,
        deferred_warnings: Vec::new(),
    };
    binder.add_source(pipeline.collection.as_deref(), pipeline.source_span)?;
    let source = &binder.sources[0];
    binder.identity.push(if source.collection.is_some() { source.id } else { source.lsn });
    binder.start_load();

    let mut output = None;
    for stage in &pipeline.stages {
        output = binder.stage(stage).map_err(|error| error.at(stage.span))?;
    }
    let output = output.map_or_else(|| binder.answer(), Ok)?;
    binder.finish_load();
    binder.finish_joins();

    let Binder { sources, fragments, slots, watches, deferred_warnings, .. } = binder;
    let mut plan = Plan {
        sources,
        fragments,
        output,
        slots,
        watches: watches as usize,
        deferred_warnings,
        tracks_reads,
    };
    plan.fragments.iter_mut().for_each(|fragment| id_check::add_steps(fragment, &plan.sources));
    if tracks_reads {
        tracking::add_steps(&mut plan);
    }
    liveness::trim(&mut plan);
    Ok(plan)
}

impl<'p> Binder<'p> {
    /// A stage that writes gives the pipeline its output.
    fn stage(&mut self, stage: &'p Stage) -> Result<Option<Output<'p>>> {
        match &stage.action {
            Action::Filter(condition) => self.filter(condition)?,
            Action::Select(columns) => self.select(columns)?,
            Action::Sort(keys) => self.sort(keys)?,
            Action::Skip(count) => {
                let skip = self.count(count)?;
                self.collect(RowLimit::Page { skip, take: None });
            }
            Action::Take(count) => self.take(count)?,
            Action::Expect(count, code) => self.expect(count, code.as_deref(), stage.span)?,
            Action::Count => self.count_rows(stage.span)?,
            Action::Group { keys, aggregates } => self.group(keys, aggregates)?,
            Action::Distinct => {
                let row = self.distinct_row()?;
                self.end_fragment(Sink::Distinct { row, order: self.order() }, Vec::new());
            }
            Action::Unnest(array, name) => self.unnest(array, name)?,
            Action::Join { left, collection, alias, sides } => {
                self.join(*left, collection, alias, sides)?;
            }
            Action::Insert(rows) => return self.insert(rows).map(Some),
            Action::Update(changes) => return self.update(changes, stage.span).map(Some),
            Action::Delete => return Ok(Some(self.delete())),
        }
        Ok(None)
    }

    fn filter(&mut self, condition: &'p ast::Expr) -> Result<()> {
        let condition = self.condition(condition)?;
        self.steps.push(Step::Filter(condition));
        // Past a table of many rows, a new load would make that table carry whole payloads.
        if self.load.0 == self.fragments.len() {
            self.start_load();
        }
        Ok(())
    }

    fn select(&mut self, columns: &'p [(Name, ast::Expr)]) -> Result<()> {
        let mut names = Vec::new();
        for (name, value) in columns {
            let Bound { expr, type_info } = self.expression(value)?;
            // Each column has a slot, even one that repeats another, so that slots bound them.
            let slot = self.slot()?;
            self.steps.push(Step::Set(slot, expr));
            names.push((&*name.text, Binding::Value(slot, type_info)));
        }
        (self.names, self.shaped_by) = (names, Some("select"));
        Ok(())
    }

    fn sort(&mut self, keys: &'p [(ast::Expr, bool)]) -> Result<()> {
        self.sorted.clear();
        for (key, descending) in keys {
            let key = self.expression(key)?;
            let key = self.to_sort_key(key)?.expr;
            if key.constant().is_some() {
                let message =
                    "this is the same for every row; name a field, in backticks if need be";
                return Err(Error::invalid(message).at(key.span));
            }
            let slot = self.set(key)?;
            if self.sorted.iter().all(|earlier| earlier.0 != slot) {
                self.sorted.push((slot, *descending));
            }
        }
        Ok(())
    }

    fn count(&mut self, count: &'p ast::Expr) -> Result<usize> {
        let known = self.expression(count)?.expr.constant();
        let whole = match known {
            Some(Value::Number(number)) => exact_integer(number),
            _ => None,
        };
        whole.and_then(|whole| usize::try_from(whole).ok()).ok_or_else(|| {
            let found = known.map_or("a field".into(), Value::describe);
            Error::invalid(format!("expected a number of rows, found {found}")).at(count.span)
        })
    }

    pub(super) fn collect(&mut self, row_limit: RowLimit<'p>) {
        self.end_fragment(Sink::Collect { order: self.order(), row_limit }, Vec::new());
    }

    fn take(&mut self, count: &'p ast::Expr) -> Result<()> {
        let (rows, now) = (self.count(count)?, self.order());
        let kept = match self.fragments.last_mut() {
            Some(Fragment {
                sink: Sink::Collect { order, row_limit: RowLimit::Page { skip, take: take @ None } },
                ..
            }) if self.steps.is_empty() && *order == now => *skip + *take.insert(rows),
            _ => {
                self.collect(RowLimit::Page { skip: 0, take: Some(rows) });
                rows
            }
        };
        self.load_late(kept);
        Ok(())
    }

    fn expect(&mut self, count: &'p ast::Expr, code: Option<&'p str>, span: Span) -> Result<()> {
        let rows = self.count(count)?;
        self.end_fragment(
            Sink::Collect { order: Vec::new(), row_limit: RowLimit::Exactly(rows, span, code) },
            Vec::new(),
        );
        self.load_late(rows);
        Ok(())
    }

    /// After a table of few rows, carrying their payloads beats reading the fields of all rows.
    fn load_late(&mut self, rows: usize) {
        if rows <= FEW_ROWS && self.load.0 + 1 == self.fragments.len() {
            self.start_load();
        }
    }

    fn unnest(&mut self, array: &'p ast::Expr, name: &'p Name) -> Result<()> {
        let array = self.expression(array)?;
        array.check_kind(Kind::Array.bit(), "`unnest`")?;
        let array = array.require_kind(Kind::Array, "`unnest`");
        let ty = array.type_info.has_time_elements.then_some(Type::Time);
        let (element, index) = (self.slot()?, self.slot()?);
        let type_info =
            TypeInfo { path: array.type_info.path.map(|path| path.then(None)), ..TypeInfo::of(ty) };
        self.steps.push(Step::Unnest { array: array.expr, element, index });
        self.identity.push(index);
        self.add_name(name, Binding::Value(element, type_info))
    }

    /// Adds a field to the row, in place of any that had the name.
    pub(super) fn add_name(&mut self, name: &'p Name, binding: Binding<'p>) -> Result<()> {
        if self.shaped_by.is_none() && super::is_built_in(&name.text) {
            let shown = suggest::quoted(&name.text);
            let message = format!("every row has {shown} already; pick another name");
            return Err(Error::invalid(message).at(name.span));
        }
        match self.names.iter_mut().find(|known| known.0 == &*name.text) {
            Some(known) => known.1 = binding,
            None => self.names.push((&name.text, binding)),
        }
        Ok(())
    }
}
