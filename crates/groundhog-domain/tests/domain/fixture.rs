//! A log in a temporary directory, and short ways to write batches.

use std::fmt::Debug;
use std::ops::{ControlFlow, Deref};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use groundhog_domain::store::reserved::LINEAGE_STREAM;
use groundhog_domain::store::{
    Appended, Batch, Clock, Event, EventId, Events, NewEvent, Options, Scan, Timestamp,
};
use groundhog_domain::{Append, Checks, Log, RecordPrecondition, StreamPrecondition, verify};
use groundhog_test_support::blocking_disk::BlockingDisk;
use tempfile::TempDir;

/// With it, two logs that take the same batches give them the same IDs.
#[derive(Default)]
struct FixedClock(AtomicU64);

impl Clock for FixedClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(1_780_000_000_000)
    }

    fn random(&self) -> u64 {
        self.0.fetch_add(1, Relaxed)
    }
}

pub(crate) struct Fixture {
    log: Log,
    pub blocking_disk: BlockingDisk,
    pub options: Options,
    pub dir: TempDir,
}

impl Deref for Fixture {
    type Target = Log;

    fn deref(&self) -> &Log {
        &self.log
    }
}

impl Fixture {
    /// It has no threads, so all writes until the next wait are one group.
    pub(crate) fn new() -> Self {
        Self::with_threads(false)
    }

    pub(crate) fn with_threads(threads: bool) -> Self {
        let (dir, blocking_disk) = (tempfile::tempdir().unwrap(), BlockingDisk::default());
        let (disk, clock) = (Arc::new(blocking_disk.clone()), Arc::new(FixedClock::default()));
        let options =
            Options { threads, disk, clock, segment_bytes: 16 << 10, ..Options::default() };
        Self {
            log: Log::open_or_create(&dir, options.clone()).unwrap(),
            blocking_disk,
            options,
            dir,
        }
    }

    pub(crate) fn reopen(&mut self) {
        self.log.close().ok();
        self.log = Log::open(&self.dir, self.options.clone()).unwrap();
    }

    /// Appends a batch that must be new.
    #[track_caller]
    pub(crate) fn commit(&self, append: impl Into<Append>) -> Appended {
        let receipt = self.append(append).wait().unwrap();
        assert!(!receipt.duplicate);
        receipt.appended
    }

    pub(crate) fn count(&self) -> u64 {
        self.reader().snapshot().head().count
    }

    pub(crate) fn events<T>(&self, show: impl Fn(&Event<'_>) -> T) -> Vec<T> {
        let mut shown = Vec::new();
        let visit = |event: &Event<'_>| {
            shown.push(show(event));
            ControlFlow::Continue(())
        };
        self.reader().snapshot().scan(&Scan::default(), visit).unwrap();
        shown
    }

    /// What `verify` with the chain finds wrong.
    pub(crate) fn find_verify_failure(&self) -> Option<String> {
        let checks = Checks { chain: true, against: None };
        let report = verify(&self.dir, self.options.clone(), checks, &mut |_, _| {}).unwrap();
        report.failure.map(|damage| damage.reason)
    }
}

pub(crate) fn parse<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TestEvent {
    pub stream: &'static str,
    pub record_key: &'static str,
    pub kind: &'static str,
    pub occurred_at: Option<&'static str>,
    pub payload: String,
}

pub(crate) fn event(stream: &'static str, record_key: &'static str) -> TestEvent {
    TestEvent {
        stream,
        record_key,
        kind: "upserted",
        occurred_at: None,
        payload: r#"{"a":1,"b":2}"#.into(),
    }
}

/// The first event of a source that succeeds another.
pub(crate) fn marker(predecessor: &'static str, final_frontier: EventId) -> TestEvent {
    let payload = format!(
        r#"{{"v":1,"predecessor_source":"{predecessor}","predecessor_final_frontier":"{final_frontier}"}}"#
    );
    TestEvent { kind: "source_succeeded", payload, ..event(LINEAGE_STREAM, predecessor) }
}

pub(crate) fn batch(source: &str, batch_id: &str, test_events: &[TestEvent]) -> Batch {
    let mut events = Events::new();
    for &TestEvent { stream, record_key, kind, occurred_at, ref payload } in test_events {
        events
            .push(NewEvent { stream, record_key, kind, occurred_at, payload: &parse(payload) })
            .unwrap();
    }
    Batch::new(parse(source), parse(batch_id), events).unwrap()
}

/// A batch of one event, about the record `a` of the stream `orders`.
pub(crate) fn build_order_batch(source: &str, batch_id: &str) -> Batch {
    batch(source, batch_id, &[event("orders", "a")])
}

pub(crate) fn if_stream_at(
    batch: Batch,
    stream: &str,
    expected_frontier: Option<EventId>,
) -> Append {
    let stream_precondition = Some(StreamPrecondition { stream: parse(stream), expected_frontier });
    Append { stream_precondition, ..batch.into() }
}

pub(crate) fn record_at(
    stream: &str,
    key: &str,
    expected_event_id: Option<EventId>,
) -> RecordPrecondition {
    RecordPrecondition { stream: parse(stream), record_key: parse(key), expected_event_id }
}

macro_rules! assert_rejected {
    ($pending:expr, $($pattern:tt)+) => {
        match $pending.wait() {
            Err(error) => assert!(matches!(&error, $($pattern)+), "{error:?}"),
            Ok(answer) => panic!("it was accepted: {answer:?}"),
        }
    };
}
pub(crate) use assert_rejected;
