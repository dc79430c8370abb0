//! Proves, outside the timed part, that a server returns exactly what it acknowledged.

use anyhow::{Result, ensure};

use crate::client::{Clients, Request, Stored};
use crate::sample::Sample;

/// Every event that was acknowledged must be seen once, unchanged and with its stream and key.
pub(crate) struct Audit<'a> {
    sample: &'a Sample<'a>,
    seen: Vec<bool>,
}

impl<'a> Audit<'a> {
    pub(crate) fn new(sample: &'a Sample, acknowledged: u64) -> Self {
        Self { sample, seen: vec![false; acknowledged as usize] }
    }

    /// Returns the event's number.
    pub(crate) fn record(&mut self, event: &Stored) -> Result<u64> {
        let number = self.sample.payloads.identify(event.payload)?;
        let event_key = self.sample.event_key(number);
        ensure!(
            event.stream.is_none_or(|stream| stream == event_key.stream)
                && event.key.is_none_or(|key| key == event_key.key),
            "event {number} came back with another stream or key"
        );
        ensure!((number as usize) < self.seen.len(), "event {number} was never acknowledged");
        let seen_before = std::mem::replace(&mut self.seen[number as usize], true);
        ensure!(!seen_before, "event {number} came back twice");
        Ok(number)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let missing = self.seen.iter().filter(|&&seen| !seen).count();
        ensure!(missing == 0, "{missing} acknowledged events did not come back");
        Ok(())
    }

    /// Pages through the whole log, showing each event and its number to `visit`.
    pub(crate) fn verify_log(
        mut self,
        client: &mut Clients,
        mut visit: impl FnMut(u64, &Stored) -> Result<()>,
    ) -> Result<()> {
        for page in pages(self.sample, self.seen.len() as u64) {
            for event in client.fetch(page)? {
                visit(self.record(&event)?, &event)?;
            }
        }
        self.finish()
    }
}

/// The requests that read a log of `events` from start to end.
pub(crate) fn pages(
    sample: &Sample,
    events: u64,
) -> impl Iterator<Item = Request<'static>> + Clone + use<> {
    let size = page_events(sample);
    let starts = (0..events).step_by(size as usize);
    starts.map(move |start| Request::Page { first: start == 0, events: size.min(events - start) })
}

/// 1,000, or as many large payloads as come to 16 MB, well short of where a reply is cut off.
pub(crate) fn page_events(sample: &Sample) -> u64 {
    (16_000_000 / sample.payloads.mean_bytes() as u64).clamp(1, 1_000)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Payloads;

    fn audit(numbers: &[u64], stream: Option<&[u8]>) -> Result<()> {
        let payloads = Payloads::from_ndjson("true")?;
        let sample = Sample::distinct_keys(&payloads);
        let mut audit = Audit::new(&sample, 3);
        for &number in numbers {
            let mut payload = Vec::new();
            payloads.write(number, &mut payload);
            audit.record(&Stored { payload: &payload, stream, ..Stored::default() })?;
        }
        audit.finish()
    }

    #[test]
    fn a_lost_repeated_invented_or_misplaced_event_fails() {
        let failure = |numbers, stream| audit(numbers, stream).unwrap_err().to_string();
        audit(&[2, 0, 1], None).unwrap();
        assert_eq!(failure(&[0, 2], None), "1 acknowledged events did not come back");
        assert_eq!(failure(&[0, 1, 1, 2], None), "event 1 came back twice");
        assert_eq!(failure(&[0, 1, 2, 3], None), "event 3 was never acknowledged");
        assert_eq!(failure(&[0], Some(b"other")), "event 0 came back with another stream or key");
    }
}
