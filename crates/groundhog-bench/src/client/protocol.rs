//! The requests that every server supports, and the trait that each wire protocol implements.

use std::ops::Range;

use anyhow::Result;

use crate::sample::{EVENTS_PER_KEY, EVENTS_PER_STREAM, EventKey, Sample};

#[derive(Debug, Clone)]
pub(crate) enum Request<'a> {
    /// Appends the sample's events with these numbers, as one atomic batch.
    Append(Range<u64>),
    /// Reads the log's first page, or the one after this connection's last.
    Page { first: bool, events: u64 },
    /// Reads all of a stream.
    Stream(EventKey),
    /// Reads the history of a key.
    Key(EventKey),
    /// Finds the row that the sample's event with this number made.
    Row(By, u64),
    /// Sends JSON to one of Groundhog's routes.
    Post { path: &'a str, body: &'a str },
    /// Says something in the server's own language (a method and path, a Redis command or SQL),
    /// with the number of events that it should return, if it returns events.
    Native(&'a str, Option<u64>),
}

/// What a row is found by.
#[derive(Debug, Clone, Copy)]
pub(crate) enum By {
    Id,
    /// The indexed field that holds its event's number.
    Seq,
}

impl Request<'_> {
    /// How many events the reply must acknowledge or hold.
    pub(super) fn events(&self) -> Option<u64> {
        match self {
            Self::Append(numbers) => Some(numbers.end - numbers.start),
            Self::Page { events, .. } => Some(*events),
            Self::Stream(_) => Some(EVENTS_PER_STREAM),
            Self::Key(_) => Some(EVENTS_PER_KEY),
            Self::Row(..) => Some(1),
            Self::Post { .. } => None,
            Self::Native(_, events) => *events,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ScanResult {
    /// The number of events acknowledged or returned.
    Events(u64),
    /// The server is overloaded, and wrote nothing.
    Rejected,
}

/// An event as a server returned it. A part is `None` where the reply does not hold it.
#[derive(Default)]
pub(crate) struct Stored<'a> {
    pub(crate) payload: &'a [u8],
    pub(crate) stream: Option<&'a [u8]>,
    pub(crate) key: Option<&'a [u8]>,
    pub(crate) id: Option<&'a str>,
    pub(crate) observed_at: Option<&'a str>,
}

/// One connection's side of a wire protocol, with one request outstanding at a time.
pub(crate) trait Protocol: Send {
    /// What must be sent and acknowledged before the first request.
    fn greeting(&mut self) -> Option<Vec<u8>> {
        None
    }

    /// Renders `request` into the empty buffer `out`.
    fn render(&mut self, request: &Request, sample: &Sample, out: &mut Vec<u8>);

    /// Looks at all that has come since the request, resuming where the last call stopped, and
    /// counts the events once the reply is whole. It is timed, so it does no more than that.
    fn scan(&mut self, received: &mut [u8]) -> Result<Option<ScanResult>>;

    /// Decodes the events in the reply that [`Self::scan`] last found whole.
    fn decode<'a>(&self, received: &'a [u8]) -> Result<Vec<Stored<'a>>>;

    /// That reply without its framing, if it is one document.
    fn body<'a>(&self, received: &'a [u8]) -> &'a [u8] {
        received
    }

    /// What a follower sends to be told of the next event, given the reply to the last append if
    /// there was one. `None` if the server cannot be followed.
    fn follow(&self, _last_receipt: Option<&[u8]>) -> Option<Vec<u8>> {
        None
    }

    /// Whether a follower is sent the ID of each changed row, in place of its payload.
    fn tails_ids(&self) -> bool {
        false
    }
}

/// Appends each of `parts`.
#[inline(always)]
pub(super) fn put(out: &mut Vec<u8>, parts: &[&[u8]]) {
    for part in parts {
        out.extend_from_slice(part);
    }
}

/// Reads the decimal digits at the start of `bytes`, and says how many there were.
pub(super) fn decimal(bytes: &[u8]) -> (usize, usize) {
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, count), digit| (value * 10 + usize::from(digit - b'0'), count + 1))
}
