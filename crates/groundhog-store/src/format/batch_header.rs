//! The fields that the events of a batch share.

use super::{Input, Output};
use crate::{Appended, Position};

/// Written instead of the event count when the last event's ID and timestamp precede the count.
const IRREGULAR: u64 = 0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct BatchHeader<'a> {
    pub appended: Appended,
    pub source: &'a str,
    pub batch_id: &'a str,
}

impl<'a> BatchHeader<'a> {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let Appended { first, events, first_event_id, observed_at, digest, .. } = self.appended;
        out.put_varint(first.0);
        if !self.appended.is_regular() {
            out.put_varint(IRREGULAR);
            out.put_id_and_time(self.appended.last_event_id, self.appended.last_observed_at);
        }
        out.put_varint(events);
        out.put_id_and_time(first_event_id, observed_at);
        out.put(&digest.0);
        out.put_sized(self.source.as_bytes());
        out.put_sized(self.batch_id.as_bytes());
    }

    #[inline]
    pub(crate) fn decode(input: &mut Input<'a>) -> Option<Self> {
        let first = Position(input.varint()?);
        let (last, events) = match input.varint()? {
            IRREGULAR => (Some(input.id_and_time()?), input.varint().filter(|&events| events > 0)?),
            events => (None, events),
        };
        let mut appended = Appended::regular(first, events, input.id_and_time()?, input.digest()?);
        if let Some(last) = last {
            (appended.last_event_id, appended.last_observed_at) = last;
        }
        Some(Self { appended, source: input.text()?, batch_id: input.text()? })
    }

    pub(crate) fn contains(&self, position: u64) -> bool {
        (self.appended.first..=self.appended.last()).contains(&Position(position))
    }
}
