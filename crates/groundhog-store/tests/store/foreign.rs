//! Logs as another program might write them, to import.

use fastrand::Rng;
use groundhog_canon::Envelope;
use groundhog_store::{CanonicalJson, CopyError, Digest, EventId, Import, ImportEvent, Timestamp};

use crate::workload::{TestBatch, TestEvent, Workload};

/// An event of a log that another program wrote.
#[derive(Clone)]
pub(crate) struct ForeignEvent {
    pub id: EventId,
    pub time: Timestamp,
    pub batch: (String, String),
    pub input: TestEvent,
    pub erased: bool,
}

/// Batches of up to `events` events. Some have consecutive IDs and one time, and others do not.
/// They are all later than the simulated clock.
pub(crate) fn foreign_log(
    seed: u64,
    batches: usize,
    events: usize,
) -> (Vec<TestBatch>, Vec<ForeignEvent>) {
    let (mut rng, mut workload) = (Rng::with_seed(seed), Workload::new(seed));
    let drafts: Vec<_> = (0..batches).map(|_| workload.draft(rng.usize(1..=events), 40)).collect();
    let (mut number, mut millis, mut log) = (0, 1_900_000_000_000, Vec::new());
    for draft in &drafts {
        let (id_steps, time_steps) = (*rng.choice(&[1, 3, 1000]).unwrap(), rng.i64(0..3));
        for input in &draft.events {
            (number, millis) = (number + rng.u64(1..=id_steps), millis + rng.i64(0..=time_steps));
            let (batch, input) = ((draft.source.clone(), draft.batch_id.clone()), input.clone());
            let time = Timestamp::from_millis(millis);
            log.push(ForeignEvent { id: id_of(number), time, batch, input, erased: false });
        }
    }
    (drafts, log)
}

pub(crate) fn id_of(number: u64) -> EventId {
    format!("02000000-0000-7000-8000-{number:012x}").parse().unwrap()
}

impl ForeignEvent {
    pub(crate) fn push_to(&self, import: &mut Import) -> Result<(), CopyError> {
        let TestEvent { stream, record_key, kind, occurred_at, payload } = &self.input;
        let ((source, batch_id), occurred_at) = (&self.batch, occurred_at.as_deref());
        let (content_hash, payload) = (Digest::of(payload.as_bytes()), payload.parse().unwrap());
        let payload: Option<&CanonicalJson> = (!self.erased).then_some(&payload);
        let (event_id, observed_at) = (&self.id.to_string(), &self.time.to_string());
        #[rustfmt::skip]
        let event_hash = Envelope {
            batch_id, content_hash: &content_hash, event_id, kind, observed_at, occurred_at,
            record_key, source, stream,
        }.event_hash(&mut Vec::new());
        #[rustfmt::skip]
        let event = ImportEvent {
            event_id: self.id, source, stream, record_key, kind, occurred_at,
            observed_at: self.time, payload, content_hash, batch_id, event_hash,
        };
        import.push(&event)
    }
}
