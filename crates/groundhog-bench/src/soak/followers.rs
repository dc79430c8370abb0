//! Followers that disconnect at random times and resume from their cursor.

use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::context::{Soak, TIMEOUT};
use crate::sample::SOURCE;
use crate::server::Server;

/// The length and the order-dependent hash of a sequence of events.
#[derive(Default)]
pub(super) struct SequenceDigest {
    events: u64,
    numbers: DefaultHasher,
}

pub(super) struct Follower {
    rng: Rng,
    after: Option<String>,
    digest: SequenceDigest,
    connection_count: u64,
}

#[derive(Deserialize)]
struct Record<'a> {
    r#type: &'a str,
    #[serde(borrow, default)]
    events: Vec<Event<'a>>,
    next_after: Option<String>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    payload: &'a RawValue,
}

impl SequenceDigest {
    pub(super) fn push(&mut self, number: u64) {
        self.events += 1;
        self.numbers.write_u64(number);
    }

    pub(super) fn events(&self) -> u64 {
        self.events
    }

    fn check_against(&self, log: &Self) -> Result<()> {
        let (seen, logged) = (self.events, log.events);
        ensure!(seen == logged, "a follower saw {seen} events, and the log has {logged}");
        ensure!(self.numbers.finish() == log.numbers.finish(), "a follower saw another sequence");
        Ok(())
    }
}

/// Calls `connect` repeatedly, with a random pause between calls. Its argument returns true when it
/// should disconnect.
pub(super) fn reconnect_repeatedly(
    soak: &Soak,
    rng: &mut Rng,
    mut connect: impl FnMut(&dyn Fn() -> bool) -> Result<()>,
) -> Result<()> {
    // Up to a minute in an hour's run. An absence is then often long enough for a seal.
    let mut soon = || Instant::now() + (soak.flags.length / 60).mul_f64(rng.f64());
    while soak.stop_reads.wait(soon()) {
        let end = soon();
        connect(&|| soak.stop_reads.is_set() || Instant::now() > end)?;
    }
    Ok(())
}

impl Follower {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            after: None,
            digest: SequenceDigest::default(),
            connection_count: 0,
        }
    }

    pub(super) fn run(&mut self, soak: &Soak) -> Result<()> {
        reconnect_repeatedly(soak, &mut self.rng.fork(), |is_over| {
            self.follow(soak.server, |_| is_over())
        })
    }

    /// Catches up, checks all that it ever saw, and returns how many connections that took.
    pub(super) fn finish(&mut self, server: &Server, log: &SequenceDigest) -> Result<u64> {
        self.follow(server, |kind| kind == "caught_up")?;
        self.digest.check_against(log)?;
        Ok(self.connection_count)
    }

    /// Follows until `should_disconnect` returns true after a record of some type.
    fn follow(&mut self, server: &Server, should_disconnect: impl Fn(&str) -> bool) -> Result<()> {
        self.connection_count += 1;
        let after = self.after.as_ref().map_or_else(String::new, |id| format!("&after={id}"));
        let mut body = open(server, &format!("/v1/events?follow=true&source={SOURCE}{after}"))?;
        let mut pending = Vec::new();
        loop {
            read_chunk(&mut body, &mut pending)?;
            while let Some(end) = memchr::memchr(b'\n', &pending) {
                let record: Record = serde_json::from_slice(&pending[..end])?;
                ensure!(record.r#type != "end", "{}", String::from_utf8_lossy(&pending[..end]));
                for event in record.events {
                    let payload = event.payload.get().as_bytes();
                    self.digest.push(server.sample.payloads.identify(payload)?);
                }
                self.after = record.next_after;
                if should_disconnect(record.r#type) {
                    return Ok(());
                }
                pending.drain(..=end);
            }
        }
    }
}

/// Sends a GET for `path`, and reads the response head.
fn open(server: &Server, path: &str) -> Result<impl BufRead + use<>> {
    let mut socket = UnixStream::connect(server.socket())?;
    socket.set_read_timeout(Some(TIMEOUT))?;
    socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
    let mut response = BufReader::new(socket);
    let status = read_line(&mut response)?;
    ensure!(status.starts_with("HTTP/1.1 200"), "Groundhog returned {status}");
    while !read_line(&mut response)?.is_empty() {}
    Ok(response)
}

fn read_chunk(body: &mut impl BufRead, out: &mut Vec<u8>) -> Result<()> {
    let bytes = u64::from_str_radix(&read_line(body)?, 16).context("a chunk has no size")?;
    ensure!(bytes > 0, "the response ended");
    body.take(bytes).read_to_end(out)?;
    read_line(body).map(drop)
}

fn read_line(response: &mut impl BufRead) -> Result<String> {
    Ok(response.lines().next().context("the server closed the connection")??)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_repeated_or_swapped_event_fails() {
        let digest = |numbers: &[u64]| {
            let mut digest = SequenceDigest::default();
            numbers.iter().for_each(|&number| digest.push(number));
            digest
        };
        let log = digest(&[0, 2, 1]);
        digest(&[0, 2, 1]).check_against(&log).unwrap();
        for wrong in [&[0, 1][..], &[0, 2, 2, 1], &[0, 2, 2], &[0, 1, 2]] {
            assert!(digest(wrong).check_against(&log).is_err(), "{wrong:?} passed");
        }
    }
}
