//! Renders ranges of the log in parallel, and writes them in order.

use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use groundhog_domain::store::{Position, Scan, Snapshot};
use indicatif::ProgressBar;

use super::{Error, Sink};

/// Only one writes at a time, so more would only wait.
const MAX_THREADS: usize = 3;

/// Writes the events after `after`. Each thread holds one part, which bounds the memory.
pub(super) fn write_events<S: Sink>(
    log: &Snapshot,
    after: Position,
    sink: &mut S,
    bar: &ProgressBar,
) -> Result<(), Error> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let sequencer = WriteSequencer {
        state: Mutex::new(State { sink, written: after, has_failed: false }),
        advanced: Condvar::new(),
    };
    let work = |thread: usize| {
        let (mut part, mut guard) =
            (S::Part::default(), AbortGuard { sequencer: &sequencer, done: false });
        let starts = (after.0..log.head().count).step_by(S::PART_EVENTS as usize);
        for start in starts.skip(thread).step_by(threads) {
            let end = Position(log.head().count.min(start + S::PART_EVENTS));
            if sequencer.render_range(log, Position(start), end, &mut part)?.is_break() {
                break;
            }
            bar.inc(end.0 - start);
        }
        guard.done = true;
        Ok(())
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|thread| scope.spawn(move || work(thread))).collect();
        let joined = |other: thread::ScopedJoinHandle<'_, _>| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        work(0).and_then(|()| others.into_iter().try_for_each(joined))
    })
}

struct WriteSequencer<'a, S> {
    state: Mutex<State<'a, S>>,
    advanced: Condvar,
}

struct State<'a, S> {
    sink: &'a mut S,
    /// The range that starts after this position is written next.
    written: Position,
    has_failed: bool,
}

impl<'a, S: Sink> WriteSequencer<'a, S> {
    /// Breaks if another thread has failed.
    fn render_range(
        &self,
        log: &Snapshot,
        start: Position,
        end: Position,
        part: &mut S::Part,
    ) -> Result<ControlFlow<()>, Error> {
        let mut flow = Ok(ControlFlow::Continue(()));
        log.scan(&Scan { after: start, through: Some(end), ..Scan::default() }, |event| {
            if S::render(event, part) >= S::PART_BYTES {
                flow = self.write(start, part, start);
            }
            flow.as_ref().map_or(ControlFlow::Break(()), |flow| *flow)
        })?;
        if flow?.is_break() { Ok(ControlFlow::Break(())) } else { self.write(start, part, end) }
    }

    /// Waits until `written` is `start`, writes `part`, and sets `written` to `next`.
    fn write(
        &self,
        start: Position,
        part: &mut S::Part,
        next: Position,
    ) -> Result<ControlFlow<()>, Error> {
        let must_wait = |state: &mut State<'_, S>| state.written != start && !state.has_failed;
        let mut state = self
            .advanced
            .wait_while(self.lock(), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        if state.has_failed {
            return Ok(ControlFlow::Break(()));
        }
        state.sink.write(part)?;
        state.written = next;
        self.advanced.notify_all();
        Ok(ControlFlow::Continue(()))
    }

    fn lock(&self) -> MutexGuard<'_, State<'a, S>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps the others from waiting for a thread that has failed or panicked.
struct AbortGuard<'t, 'a, S: Sink> {
    sequencer: &'t WriteSequencer<'a, S>,
    done: bool,
}

impl<S: Sink> Drop for AbortGuard<'_, '_, S> {
    fn drop(&mut self) {
        self.sequencer.lock().has_failed |= !self.done;
        self.sequencer.advanced.notify_all();
    }
}
