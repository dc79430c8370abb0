//! Spreads the partitions of a fragment's input over threads.

use std::ops::ControlFlow;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::Run;
use super::findings::Findings;
use super::join::JoinHashTable;
use super::local_sink::LocalSinkState;
use super::pipeline_executor::PipelineExecutor;
use super::table::Table;
use crate::error::Result;
use crate::eval::Slot;
use crate::plan::{Fragment, RowLimit, Sink, Source, Step};
use crate::value::{Arena, Value};
use crate::{Access, Error, EventField, Request, Row, Scan, Target};

const TABLE_PARTITION_ROWS: usize = 16_384;

#[derive(Clone, Copy)]
enum Input<'i> {
    /// With the number of rows after which an ordered scan has nothing more to offer.
    Scan(&'i dyn Scan, &'i Source<'i>, Option<usize>),
    Table(&'i Table<'i>, &'i [Slot]),
}

/// The partitions that threads claim, lowest first.
struct Queue {
    partitions: usize,
    next: AtomicUsize,
    failed: AtomicBool,
    rows_read: AtomicUsize,
}

impl<'r> Run<'r> {
    /// The table of the last fragment.
    pub(super) fn run_fragments(&self) -> Result<Table<'r>> {
        let (source, fragments) = (&self.plan.sources[0], &self.plan.fragments);
        let (mut table, scanned) = self.scan(&fragments[0], source, &source.target)?;
        self.scanned.store(scanned, Relaxed);
        for (before, fragment) in fragments.iter().zip(&fragments[1..]) {
            table = self.run_fragment(fragment, Input::Table(&table, &before.outputs))?.0;
        }
        Ok(table)
    }

    /// Runs a fragment over a source. Also gives the number of rows read.
    pub(super) fn scan(
        &self,
        fragment: &'r Fragment<'r>,
        source: &Source<'_>,
        target: &Target,
    ) -> Result<(Table<'r>, usize)> {
        let Source { needs_payload, first, .. } = *source;
        let scan = self.view.scan(&Request { target, needs_payload, first })?;
        let row_goal = first.filter(|_| scan.is_ordered()).map(|first| first.rows);
        self.run_fragment(fragment, Input::Scan(&*scan, source, row_goal))
    }

    fn run_fragment(
        &self,
        fragment: &'r Fragment<'r>,
        input: Input<'_>,
    ) -> Result<(Table<'r>, usize)> {
        let joins = fragment.steps.iter().map(|step| match step {
            Step::Join(join) if !join.looks_up => {
                self.build_join_table(join, Access::All).map(Some)
            }
            _ => Ok(None),
        });
        let joins = joins.collect::<Result<Vec<_>>>()?;
        let partitions = match input {
            Input::Scan(scan, ..) => scan.partitions(),
            Input::Table(table, _) => table.len().div_ceil(TABLE_PARTITION_ROWS),
        };
        let queue = Queue { partitions, next: 0.into(), failed: false.into(), rows_read: 0.into() };
        let work = || {
            let sink_state = self.work(fragment, &joins, input, &queue);
            sink_state.inspect_err(|_| queue.failed.store(true, Relaxed))
        };
        let (sink_state, mut findings) = match partitions.min(self.budget.limits.threads) {
            0 | 1 => work()?,
            threads => thread::scope(|scope| {
                // A thread that cannot be started leaves its partitions to the others.
                let spawn =
                    |_| thread::Builder::new().name("query".into()).spawn_scoped(scope, work).ok();
                let others: Vec<_> = (1..threads).filter_map(spawn).collect();
                others.into_iter().try_fold(work()?, |(all, mut all_findings), other| {
                    let (sink_state, findings) =
                        other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                    all_findings.merge(findings);
                    Ok::<_, Error>((all.merge(sink_state, &fragment.sink)?, all_findings))
                })
            })?,
        };
        let table = sink_state.finish(&fragment.sink);
        if !findings.is_empty() {
            if let (Input::Scan(_, Source { first: Some(_), .. }, _), Ok(table)) = (input, &table)
                && let Sink::Collect { row_limit: RowLimit::Page { take, .. }, .. } = fragment.sink
                && take == Some(table.len())
            {
                findings.truncate((0..table.len()).map(|row| table.key(row)).max());
            }
            findings.take_error()?;
            self.findings.lock().unwrap_or_else(PoisonError::into_inner).merge(findings);
        }
        Ok((table?, queue.rows_read.into_inner()))
    }

    fn work(
        &self,
        fragment: &'r Fragment<'r>,
        joins: &[Option<JoinHashTable<'r>>],
        input: Input<'_>,
        queue: &Queue,
    ) -> Result<(LocalSinkState<'r>, Findings)> {
        let fans_out = |step: &&Step<'_>| matches!(step, Step::Unnest { .. } | Step::Join(_));
        let mut spare: Vec<_> =
            fragment.steps.iter().filter(fans_out).map(|_| Arena::new(self.budget)).collect();
        let source = if let Input::Scan(_, source, _) = input { Some(source) } else { None };
        let (mut executor, mut arena) =
            (PipelineExecutor::new(self, fragment, joins, source), Arena::new(self.budget));
        loop {
            let partition = queue.next.fetch_add(1, Relaxed);
            if partition >= queue.partitions || queue.failed.load(Relaxed) {
                return executor.finish();
            }
            self.budget.check_time()?;
            match input {
                Input::Scan(scan, source, row_goal) => {
                    let (mut pushed, mut rows_read) = (Ok(()), 0);
                    let has_reached_goal = |executor: &PipelineExecutor<'_, '_>| {
                        row_goal.is_some_and(|rows| {
                            executor.get_row_count() >= rows || executor.has_deferred_error()
                        })
                    };
                    scan.read(partition, &mut |row| {
                        arena.reset();
                        rows_read += 1;
                        let frame = arena.nulls(self.plan.slots);
                        let result = fill(source, row, frame, &arena)
                            .and_then(|()| executor.push(0, frame, &arena, &mut spare));
                        if result.is_err() {
                            pushed = result;
                        } else if !has_reached_goal(&executor) && !queue.failed.load(Relaxed) {
                            return ControlFlow::Continue(());
                        }
                        ControlFlow::Break(())
                    })?;
                    pushed?;
                    queue.rows_read.fetch_add(rows_read, Relaxed);
                    // Partitions not yet claimed hold only later rows than this thread has.
                    if has_reached_goal(&executor) {
                        queue.next.fetch_max(queue.partitions, Relaxed);
                    }
                }
                Input::Table(table, slots) => {
                    for index in
                        (partition * TABLE_PARTITION_ROWS..table.len()).take(TABLE_PARTITION_ROWS)
                    {
                        arena.reset();
                        let frame = arena.nulls(self.plan.slots);
                        table.fill(index, slots, frame, &arena)?;
                        executor.push(0, frame, &arena, &mut spare)?;
                    }
                }
            }
        }
    }
}

#[inline]
pub(super) fn fill<'a>(
    source: &Source<'_>,
    row: &Row<'a>,
    frame: &mut [Value<'a>],
    arena: &'a Arena<'_>,
) -> Result<()> {
    frame[source.id] = Value::Text(row.id.as_bytes());
    if row.lsn != 0 {
        frame[source.lsn] = Value::Number(row.lsn as f64);
    }
    if source.needs_payload {
        frame[source.payload] = Value::read(row.payload, arena)?;
    }
    for &(field, slot) in &source.event {
        let text = arena.build(|out| {
            row.event.write(field, out);
            Ok(())
        })?;
        frame[slot] = match (field, text) {
            (_, []) => Value::Null,
            (EventField::Erased, _) => Value::Bool(true),
            _ => Value::Text(text),
        };
    }
    arena.spend(frame.len())
}
