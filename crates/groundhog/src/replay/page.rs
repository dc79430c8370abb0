//! A page of replay or an `events` record of a follow, split into events.
//!
//! Members may come in any order. The server's own order allows a split with one substring search,
//! and a page that fails that search's checks is parsed in full.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use groundhog_domain::store::EventId;
use memchr::{memchr, memmem, memrchr};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::client::invalid_response;
use crate::error::CliError;

/// The name of an event's last member, in the server's order.
const LAST_MEMBER: &[u8] = br#""event_hash""#;
const HASH_BYTES: usize = 64;
const ID_BYTES: usize = 36;

pub(crate) struct Page {
    pub cursors: Cursors,
    text: Vec<u8>,
    /// Where the first event starts.
    start: usize,
    /// Where the comma or bracket after each event is.
    ends: Vec<usize>,
}

#[derive(Deserialize)]
struct EventList<'a> {
    #[serde(borrow)]
    events: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
pub(crate) struct Cursors {
    pub next_after: Option<EventId>,
    pub next_before: Option<EventId>,
    pub snapshot_through_event_id: Option<EventId>,
}

/// The fields that commands look at.
#[derive(Deserialize)]
pub(crate) struct Event<'a> {
    pub event_id: EventId,
    #[serde(borrow)]
    pub record_key: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub batch_id: Cow<'a, str>,
    pub payload: &'a RawValue,
    pub content_hash: &'a str,
    #[serde(default)]
    pub erased: bool,
}

impl Page {
    /// Returns `None`, and leaves `text` unchanged, if it is an object with no `events`.
    pub(super) fn parse(text: &mut Vec<u8>) -> Result<Option<Self>, CliError> {
        match Self::split_in_server_order(text) {
            Some(page) => Ok(Some(page)),
            None => Self::parse_in_any_order(text).map_err(invalid_response),
        }
    }

    /// Every event has a `LAST_MEMBER`, so if each occurrence ends an event, no event is missed.
    fn split_in_server_order(text: &mut Vec<u8>) -> Option<Self> {
        let (open, close) = (memchr(b'[', text)?, memrchr(b']', text)?);
        let start = open + 1;
        let events = text.get(start..close)?;
        let mut ends = Vec::new();
        for offset in memmem::find_iter(events, LAST_MEMBER) {
            let hash = events[offset + LAST_MEMBER.len()..].strip_prefix(br#":""#)?;
            let rest = hash.get(HASH_BYTES..)?.strip_prefix(br#""}"#)?;
            (rest.is_empty() || starts_next_event(rest)).then(|| ends.push(close - rest.len()))?;
        }
        let envelope = [&text[..start], &text[close..]].concat();
        serde_json::from_slice::<EventList<'_>>(&envelope).ok()?.events?;
        let cursors = serde_json::from_slice(&envelope).ok()?;
        let is_complete = ends.last().unwrap_or(&start) == &close;
        is_complete.then(|| Self { cursors, text: mem::take(text), start, ends })
    }

    fn parse_in_any_order(json: &[u8]) -> serde_json::Result<Option<Self>> {
        let EventList { events: Some(events) } = serde_json::from_slice(json)? else {
            return Ok(None);
        };
        let (mut text, mut ends) = (Vec::with_capacity(json.len()), Vec::new());
        for event in events {
            // A line break in JSON is only white space, and would split a line of NDJSON.
            event.get().lines().for_each(|line| text.extend_from_slice(line.as_bytes()));
            ends.push(text.len());
            text.push(b',');
        }
        Ok(Some(Self { cursors: serde_json::from_slice(json)?, text, start: 0, ends }))
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub(super) fn events(&self) -> impl Iterator<Item = Result<Event<'_>, CliError>> {
        self.ranges()
            .map(|range| serde_json::from_slice(&self.text[range]).map_err(invalid_response))
    }

    /// The first `count` events, each with a line feed after it.
    pub(super) fn lines(&mut self, count: usize) -> &[u8] {
        let ends = &self.ends[..count];
        ends.iter().for_each(|&end| self.text[end] = b'\n');
        &self.text[self.start..ends.last().map_or(self.start, |end| end + 1)]
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = [self.start].into_iter().chain(self.ends.iter().map(|end| end + 1));
        starts.zip(&self.ends).map(|(start, &end)| start..end)
    }
}

/// Whether `text` starts with a comma and an event, and not with a similar object in a payload.
///
/// An event has `stream` just before `record_key`. A payload never has: it is canonical, so its
/// members are sorted, and a quote inside one of its strings has a backslash before it.
fn starts_next_event(text: &[u8]) -> bool {
    fn after_name<'t>(text: &'t [u8], member: &[u8]) -> Option<&'t [u8]> {
        let name = text.strip_prefix(member)?;
        name.get(name.iter().position(|&byte| byte == b'"')?..)
    }
    text.strip_prefix(br#",{"event_id":""#)
        .and_then(|rest| rest.get(ID_BYTES..))
        .and_then(|rest| after_name(rest, br#"","source":""#))
        .and_then(|rest| after_name(rest, br#"","stream":""#))
        .is_some_and(|rest| rest.starts_with(br#"","record_key":"#))
}

#[cfg(test)]
mod tests {
    use groundhog_domain::Log;
    use groundhog_domain::store::{Batch, Events, NewEvent, Options, Scan};

    use super::*;

    /// The full parse would hide a change of the server's order from every other test.
    #[test]
    fn events_as_the_store_renders_them_are_split_without_parsing() {
        let dir = tempfile::tempdir().unwrap();
        let log = Log::open_or_create(&dir, Options::default()).unwrap();
        let mut events = Events::new();
        for payload in ["1", r#"[{"a":"]"},{"event_id":"x"}]"#, r#""\"event_hash\"""#] {
            events.push(NewEvent::new("s", "k", "k", &payload.parse().unwrap())).unwrap();
        }
        let batch = Batch::new("shop".parse().unwrap(), "b".parse().unwrap(), events).unwrap();
        log.append(batch).wait().unwrap();
        let mut expected = Vec::new();
        let scan_result = log.reader().snapshot().scan(&Scan::default(), |event| {
            expected.push(Vec::new());
            event.write_json(expected.last_mut().unwrap());
            std::ops::ControlFlow::Continue(())
        });
        scan_result.unwrap();

        let mut text = [br#"{"events":["#, &expected.join(&b',')[..], b"]}"].concat();
        let mut page = Page::split_in_server_order(&mut text).unwrap();
        assert_eq!(page.lines(3), [expected.join(&b'\n'), vec![b'\n']].concat());
    }
}
