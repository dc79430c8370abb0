//! Timing one event from its writer to every follower. The first client writes; the rest follow.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use memchr::memmem::{self, Finder};

use super::{Clients, Request, ResponseCounts};
use crate::sample::Payloads;

/// Lets the server take in the followers' requests before the clock starts.
const PAUSE: Duration = Duration::from_millis(1);

impl Clients<'_> {
    /// Appends the event `number`, which must be the log's next, and returns how long after that
    /// each follower had its payload, or the ID of its row. Fails if one got anything else first.
    pub(crate) fn broadcast(&mut self, number: u64) -> Result<Vec<Duration>> {
        self.request_next_event(number == 0)?;
        let mut ending = Vec::new();
        let tails_ids = self.connections[0].protocol.tails_ids();
        if tails_ids {
            ending.extend(self.sample.event_key(number).key);
        } else {
            Payloads::write_ending(number, &mut ending);
        }
        let finder = Finder::new(&ending);
        let mut arrivals = vec![None; self.connections.len() - 1];
        let mut missing = self.connections.len();

        let start = Instant::now();
        let append = Request::Append(number..number + 1);
        self.connections[0].start(Some(append), self.sample, &self.poll)?;
        while missing > 0 {
            self.wait()?;
            for event in &self.ready {
                let index = event.token().0;
                let connection = &mut self.connections[index];
                if connection.advance(&self.poll, &mut ResponseCounts::default())? {
                    missing -= 1;
                } else if let Some(arrival @ None) = index.checked_sub(1).map(|i| &mut arrivals[i])
                    && let Some(at) = finder.find(connection.socket.received())
                {
                    *arrival = Some((start.elapsed(), at + ending.len()));
                    missing -= 1;
                }
            }
        }

        let mut delays = Vec::new();
        for (follower, (delay, end)) in
            self.connections[1..].iter().zip(arrivals.into_iter().flatten())
        {
            let received = &follower.socket.received()[..end];
            if tails_ids {
                let changes = memmem::find_iter(received, br#""id":"#).count();
                ensure!(changes == 1, "a follower got {changes} changes for event {number}");
            } else {
                let start =
                    Payloads::find_opening(received).context("a follower got half an event")?;
                let delivered = self.sample.payloads.identify(&received[start..])?;
                ensure!(delivered == number, "a follower got event {delivered} for event {number}");
            }
            delays.push(delay);
        }
        Ok(delays)
    }

    fn request_next_event(&mut self, log_is_empty: bool) -> Result<()> {
        let writer = &self.connections[0];
        let last_receipt = (!log_is_empty).then(|| writer.socket.received());
        let request = writer.protocol.follow(last_receipt).context("it cannot be followed")?;
        for follower in &mut self.connections[1..] {
            follower.socket.outgoing.clone_from(&request);
            follower.socket.send(self.poll.registry())?;
        }
        thread::sleep(PAUSE);
        Ok(())
    }
}
