//! Seeded batches, from few enough names that every filter has hits and misses.

use fastrand::Rng;
use groundhog_store::{Batch, Event, Events, NewEvent};

/// Some are prefixes of others, and sort differently once a separator is put after them.
pub(crate) const SOURCES: [&str; 4] = ["shop", "shop.eu", "shop-2", "crm"];
pub(crate) const STREAMS: [&str; 5] = ["orders", "orders.v2", "o", "shop", "_users"];
pub(crate) const KINDS: [&str; 3] = ["upserted", "deleted", "k1"];

/// An input event, with a canonical payload.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TestEvent {
    pub stream: String,
    pub record_key: String,
    pub kind: String,
    pub occurred_at: Option<String>,
    pub payload: String,
}

impl TestEvent {
    pub(crate) fn is(&self, event: &Event<'_>) -> bool {
        self.stream == event.stream
            && self.record_key == event.record_key
            && self.kind == event.kind
            && self.occurred_at.as_deref() == event.occurred_at
            && self.payload.as_bytes() == event.payload
    }
}

/// A batch in a form that can be kept and sent again.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TestBatch {
    pub source: String,
    pub batch_id: String,
    pub events: Vec<TestEvent>,
}

impl TestBatch {
    pub(crate) fn batch(&self) -> Batch {
        let mut events = Events::new();
        for TestEvent { stream, record_key, kind, occurred_at, payload } in &self.events {
            let (occurred_at, payload) = (occurred_at.as_deref(), &payload.parse().unwrap());
            events.push(NewEvent { stream, record_key, kind, occurred_at, payload }).unwrap();
        }
        Batch::new(self.source.parse().unwrap(), self.batch_id.parse().unwrap(), events).unwrap()
    }
}

pub(crate) struct Workload {
    rng: Rng,
    /// Makes its batch IDs distinct from those of other workloads.
    seed: u64,
    batches: u64,
    /// How many record keys there are, and how many streams besides [`STREAMS`].
    pub keys: u32,
    pub more_streams: u32,
}

impl Workload {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed ^ 0x5eed), seed, batches: 0, keys: 6, more_streams: 0 }
    }

    /// A batch of one to three small events.
    pub(crate) fn small(&mut self) -> TestBatch {
        let events = self.rng.usize(1..=3);
        self.draft(events, 120)
    }

    pub(crate) fn draft(&mut self, events: usize, max_payload_bytes: usize) -> TestBatch {
        self.batches += 1;
        TestBatch {
            source: self.rng.choice(SOURCES).unwrap().into(),
            batch_id: format!("<batch {}/{}>", self.seed, self.batches),
            events: (0..events).map(|_| self.event(max_payload_bytes)).collect(),
        }
    }

    fn event(&mut self, max_payload_bytes: usize) -> TestEvent {
        let rng = &mut self.rng;
        let stream = match self.more_streams > 0 && rng.bool() {
            true => format!("s{}", rng.u32(..self.more_streams)),
            false => rng.choice(STREAMS).unwrap().into(),
        };
        let record_key = match rng.u8(..40) {
            0 => "\"clé\"\n\0".into(),
            _ => format!("k{}", rng.u32(..self.keys)),
        };
        let payload = match rng.u8(..8) {
            0 => "null".into(),
            _ => {
                let word = format!("{:016x}", rng.u64(..));
                let text = word.repeat(rng.usize(..=max_payload_bytes / word.len()));
                format!(r#"{{"n":{},"text":"{text}"}}"#, rng.u32(..))
            }
        };
        let occurred_at = rng.bool().then(|| format!("2026-07-14T16:30:{}.50Z", rng.u8(10..60)));
        TestEvent {
            stream,
            record_key,
            kind: rng.choice(KINDS).unwrap().into(),
            occurred_at,
            payload,
        }
    }
}
