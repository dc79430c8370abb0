//! One thread's executor for a fragment: it passes a row through the steps and into its own sink.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use super::Run;
use super::accumulator::Accumulator;
use super::collect::{encode_order, encode_values};
use super::findings::{Findings, Mismatch};
use super::join::JoinHashTable;
use super::local_sink::LocalSinkState;
use super::partial::PartialRow;
use super::read_set::{ReadTracker, hash_join_key};
use crate::Error;
use crate::error::Result;
use crate::eval::{Context, Expr, Observations, Slot};
use crate::plan::{Fragment, Join, ProjectedField, Sink, Source, Step};
use crate::value::object::VALUE;
use crate::value::{Arena, Kind, USUAL_ROW_BYTES, Value, json, key};

pub(super) struct PipelineExecutor<'f, 'r> {
    run: &'f Run<'r>,
    fragment: &'r Fragment<'r>,
    /// By step; `None` but for joins that read their whole collection.
    joins: &'f [Option<JoinHashTable<'r>>],
    observed: Observations,
    reads: ReadTracker<'r>,
    findings: Findings,
    /// For each join step and kind of key that has probed it, whether that is a mismatch.
    probed_kinds: Vec<((usize, Kind), bool)>,
    /// The slot of the id that names a row in a message.
    id_slot: Slot,
    /// The source's own order, if the fragment takes a page from the start of it.
    page_order: &'r [(Slot, bool)],
    record: Vec<u8>,
    sink_state: LocalSinkState<'r>,
}

impl<'f, 'r> PipelineExecutor<'f, 'r> {
    /// `source` is the one that the fragment scans, if its input is no table.
    pub(super) fn new(
        run: &'f Run<'r>,
        fragment: &'r Fragment<'r>,
        joins: &'f [Option<JoinHashTable<'r>>],
        source: Option<&Source<'_>>,
    ) -> Self {
        let page_order = match (&fragment.sink, source) {
            (Sink::Collect { order, .. }, Some(Source { first: Some(_), .. })) => &order[..1],
            _ => &[],
        };
        let sink_state = LocalSinkState::new(run, &fragment.sink);
        let observed = Observations::new(run.observed.len());
        let reads = ReadTracker::new(run.budget);
        Self {
            run,
            fragment,
            joins,
            observed,
            reads,
            findings: Findings::default(),
            probed_kinds: Vec::new(),
            id_slot: source.unwrap_or(&run.plan.sources[0]).id,
            page_order,
            record: Vec::with_capacity(USUAL_ROW_BYTES),
            sink_state,
        }
    }

    /// How many rows have reached a sink that keeps rows.
    pub(super) fn get_row_count(&self) -> usize {
        if let LocalSinkState::Rows(rows) = &self.sink_state { rows.get_row_count() } else { 0 }
    }

    /// Whether a row has failed, in a fragment that takes a page.
    pub(super) fn has_deferred_error(&self) -> bool {
        self.findings.has_error()
    }

    pub(super) fn finish(self) -> Result<(LocalSinkState<'r>, Findings)> {
        for (shared, own) in self.run.observed.iter().zip(self.observed.into_kinds()) {
            shared.fetch_or(own, Ordering::Relaxed);
        }
        if self.run.plan.tracks_reads {
            self.run.reads.lock().unwrap_or_else(PoisonError::into_inner).merge(self.reads)?;
        }
        Ok((self.sink_state, self.findings))
    }

    #[inline]
    fn eval<'a>(
        &self,
        expr: &Expr<'a>,
        frame: &[Value<'a>],
        arena: &'a Arena<'a>,
    ) -> Result<Value<'a>> {
        expr.eval(&Context { frame, arena, observed: &self.observed })
    }

    /// Takes a row from step `from` on. A step that makes many rows of one gives them the next of
    /// the `spare` arenas, and resets it for each, so that memory does not grow with their number.
    #[inline]
    pub(super) fn push<'a>(
        &mut self,
        from: usize,
        frame: &mut [Value<'a>],
        arena: &'a Arena<'a>,
        spare: &mut [Arena<'r>],
    ) -> Result<()>
    where
        'r: 'a,
    {
        let first_mismatch = self.observed.mismatch_count();
        match self.run_steps(from, frame, arena, spare) {
            Ok(()) if self.observed.mismatch_count() == first_mismatch => Ok(()),
            Err(error) if !error.kind().is_data_error() => Err(error),
            result => self.report_row(from, first_mismatch, result.err(), frame, arena),
        }
    }

    /// Reports the error or the mismatches of a row, unless a filter from step `from` on rejects it
    /// anyway. An index would not have given such a row, and the outcome must be the same without.
    #[cold]
    fn report_row<'a>(
        &mut self,
        from: usize,
        first_mismatch: usize,
        mut error: Option<Error>,
        frame: &mut [Value<'a>],
        arena: &'a Arena<'a>,
    ) -> Result<()>
    where
        'r: 'a,
    {
        let mut mismatches = self.observed.take_mismatches(first_mismatch);
        let steps = &self.fragment.steps[from..];
        let mut row = PartialRow::from_pending_steps(steps, frame, arena);
        if row.is_rejected_by(steps)? {
            return Ok(());
        }
        error = error.filter(|_| row.rejecting_mismatches.is_empty());
        mismatches.append(&mut row.rejecting_mismatches);

        let (row_id, mut order_key) = (frame[self.id_slot].to_text(), Vec::new());
        encode_order(self.page_order, frame, &mut order_key)?;
        for (watch, left_kind) in mismatches {
            let (order_key, row_id) = (order_key.clone(), row_id.clone());
            self.findings.add_mismatch(watch, Mismatch { order_key, row_id, left_kind });
        }
        match error.map(|error| error.in_row(row_id)) {
            Some(error) if self.page_order.is_empty() || from > 0 => return Err(error),
            Some(error) => self.findings.add_error(order_key, error),
            None => {}
        }
        Ok(())
    }

    fn run_steps<'a>(
        &mut self,
        from: usize,
        frame: &mut [Value<'a>],
        arena: &'a Arena<'a>,
        spare: &mut [Arena<'r>],
    ) -> Result<()>
    where
        'r: 'a,
    {
        let fragment = self.fragment;
        for (at, step) in fragment.steps.iter().enumerate().skip(from) {
            match step {
                Step::Load { payload, projection } => {
                    load(frame[*payload], projection, frame, arena)?
                }
                Step::Filter(condition) if self.eval(condition, frame, arena)?.is_true() => {}
                Step::Filter(_) => return Ok(()),
                Step::Set(slot, value) => frame[*slot] = self.eval(value, frame, arena)?,
                Step::Unnest { array, element, index } => {
                    let Value::Array(array) = self.eval(array, frame, arena)? else {
                        return Ok(());
                    };
                    let (inner, spare) = spare.split_first_mut().expect("an arena for each step");
                    for (number, raw) in json::elements(array).enumerate() {
                        inner.reset();
                        inner.spend(raw.len() + frame.len())?;
                        let frame = inner.copy(frame);
                        frame[*element] = Value::read(raw, inner)?;
                        frame[*index] = Value::Number(number as f64);
                        self.push(at + 1, frame, inner, spare)?;
                    }
                    return Ok(());
                }
                Step::Join(join) => return self.join(at, join, frame, arena, spare),
                Step::TrackRead(source) => {
                    self.reads.add_row(&self.run.plan.sources[*source], frame)?;
                }
            }
        }
        self.sink(frame, arena)
    }

    fn join<'a>(
        &mut self,
        at: usize,
        join: &'r Join<'r>,
        frame: &mut [Value<'a>],
        arena: &'a Arena<'a>,
        spare: &mut [Arena<'r>],
    ) -> Result<()>
    where
        'r: 'a,
    {
        let (outer, joins) = (self.eval(&join.outer, frame, arena)?, self.joins);
        if outer == Value::Null {
            let keeps_row = join.keeps_unmatched;
            return if keeps_row { self.push(at + 1, frame, arena, spare) } else { Ok(()) };
        }
        let looked_up;
        let joined = match &joins[at] {
            Some(whole) => whole,
            None => {
                self.run.budget.check_time()?;
                looked_up = self.run.look_up_joined(join, outer)?;
                &looked_up
            }
        };
        if self.is_join_mismatch(at, join, outer.kind())? {
            self.observed.add_mismatch(join.mismatch_watch, outer.kind());
        }
        self.record.clear();
        key::encode(outer, &mut self.record);
        if self.run.plan.tracks_reads {
            let hash = hash_join_key(self.run.statement_index, join.source, &self.record);
            self.reads.add_join_key(hash)?;
        }
        let (inner, spare) = spare.split_first_mut().expect("an arena for each step");
        let mut matched = false;
        for row in joined.matches(&self.record) {
            matched = true;
            inner.reset();
            let frame = inner.copy(frame);
            joined.table.fill(row, &join.build.outputs, frame, inner)?;
            self.push(at + 1, frame, inner, spare)?;
        }
        // The joined row's slots were never set in this frame, so they are null.
        if join.keeps_unmatched && !matched {
            self.push(at + 1, frame, arena, spare)
        } else {
            Ok(())
        }
    }

    /// Whether the join at `step_index` has keys of the counterpart of `kind`.
    fn is_join_mismatch(
        &mut self,
        step_index: usize,
        join: &'r Join<'r>,
        kind: Kind,
    ) -> Result<bool> {
        let Some(counterpart) = kind.counterpart() else { return Ok(false) };
        if let Some((_, known)) = self.probed_kinds.iter().find(|it| it.0 == (step_index, kind)) {
            return Ok(*known);
        }
        let is_mismatch = match &self.joins[step_index] {
            Some(whole) => kind.mismatches(whole.key_kinds),
            None => self.run.has_join_key_kind(join, counterpart)?,
        };
        self.probed_kinds.push(((step_index, kind), is_mismatch));
        if self.run.plan.tracks_reads {
            let hash = hash_join_key(self.run.statement_index, join.source, &[kind as u8]);
            self.reads.add_join_key(hash)?;
        }
        Ok(is_mismatch)
    }

    #[inline]
    fn sink<'a>(&mut self, frame: &[Value<'a>], arena: &'a Arena<'a>) -> Result<()>
    where
        'r: 'a,
    {
        let (cx, record) = (Context { frame, arena, observed: &self.observed }, &mut self.record);
        record.clear();
        match (&mut self.sink_state, &self.fragment.sink) {
            (LocalSinkState::Rows(rows), Sink::Collect { order, .. }) => {
                rows.add(order, &self.fragment.outputs, frame, record)?;
                arena.spend(record.len())
            }
            (LocalSinkState::Groups(groups), Sink::Group { keys, aggregates }) => {
                for key in keys {
                    key::encode(key.eval(&cx)?, record);
                    Arena::check_size(record)?;
                }
                let values = arena.nulls(aggregates.len());
                for (value, (_, arg)) in values.iter_mut().zip(aggregates) {
                    *value = arg.eval(&cx)?;
                }
                let first = groups
                    .group(record, aggregates.iter().map(|(how, _)| Accumulator::new(*how)))?;
                for (index, value) in values.iter().enumerate() {
                    let grown = groups.get_accumulator(first + index).add(
                        *value,
                        frame[self.id_slot],
                        record,
                        self.run.budget,
                    );
                    groups.add_held_bytes(
                        grown.map_err(|error| error.at(aggregates[index].1.span))?,
                    )?;
                }
                Ok(())
            }
            (LocalSinkState::Groups(groups), Sink::Distinct { row, order }) => {
                let fresh = std::iter::once(Accumulator::First(Vec::new(), 0));
                let first = groups.group(row.eval(&cx)?.bytes(), fresh)?;
                encode_order(order, frame, record)?;
                let key_bytes = record.len();
                encode_values(&self.fragment.outputs, frame, record)?;
                let grown = groups.get_accumulator(first).offer(record, key_bytes);
                groups.add_held_bytes(grown)
            }
            _ => unreachable!("`new` makes what the sink needs"),
        }
    }
}

/// Reads no further into the payload than the last projected field.
#[inline]
pub(super) fn load<'a>(
    payload: Value<'a>,
    projection: &[ProjectedField<'a>],
    frame: &mut [Value<'a>],
    arena: &'a Arena<'_>,
) -> Result<()> {
    let is_object = matches!(payload, Value::Object(_));
    for field in projection {
        frame[field.slot] =
            if !is_object && field.escaped_name == VALUE { payload } else { field.default };
    }
    let Value::Object(object) = payload else { return Ok(()) };
    let mut missing = projection.len();
    for (name, raw) in json::members(object) {
        let is_named = |field: &&ProjectedField<'_>| {
            field.escaped_name.len() == name.len()
                && field.escaped_name.iter().zip(name).all(|(a, b)| a == b)
        };
        if let Some(field) = projection.iter().find(is_named) {
            frame[field.slot] = Value::read(raw, arena)?;
            missing -= 1;
            if missing == 0 {
                break;
            }
        }
    }
    arena.spend(object.len() * projection.len().div_ceil(8))
}
