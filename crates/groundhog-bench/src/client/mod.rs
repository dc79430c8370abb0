//! The load generator: any number of clients on one thread, each waiting for its reply before it
//! sends again. It shares the cores with the server, so it does as little as it can, in the same
//! way for every protocol.

mod follow;
mod groundhog;
mod http;
mod postgres;
mod protocol;
mod redis;
mod socket;
mod views;

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mio::{Events, Poll, Token};

pub(crate) use self::groundhog::{Api, Groundhog};
pub(crate) use self::postgres::{Postgres, SCHEMA};
use self::protocol::ScanResult;
pub(crate) use self::protocol::{By, Protocol, Request, Stored};
pub(crate) use self::redis::{Layout, Redis};
pub(crate) use self::socket::Address;
use self::socket::Socket;
use crate::sample::Sample;

/// How long a server may be unresponsive, or reject requests, before the run fails.
const TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Clients<'a> {
    sample: &'a Sample<'a>,
    poll: Poll,
    ready: Events,
    connections: Vec<Connection>,
}

struct Connection {
    socket: Socket,
    protocol: Box<dyn Protocol>,
    awaits_response: bool,
    expected_events: Option<u64>,
    rejected_since: Option<Instant>,
}

/// The counts of a server's responses.
#[derive(Default)]
pub(crate) struct ResponseCounts {
    pub(crate) requests: u64,
    pub(crate) events: u64,
    /// Each was followed at once by the same request, and counts in neither of the others.
    pub(crate) rejections: u64,
}

impl<'a> Clients<'a> {
    pub(crate) fn connect(
        address: &Address,
        protocols: impl Iterator<Item = Box<dyn Protocol>>,
        sample: &'a Sample<'a>,
    ) -> Result<Self> {
        let (poll, ready) = (Poll::new()?, Events::with_capacity(256));
        let mut clients = Self { sample, poll, ready, connections: Vec::new() };
        for (index, mut protocol) in protocols.enumerate() {
            let mut socket = Socket::connect(address, clients.poll.registry(), Token(index))?;
            let greeting = protocol.greeting();
            let awaits_response = greeting.is_some();
            socket.outgoing = greeting.unwrap_or_default();
            socket.send(clients.poll.registry())?;
            let (expected_events, rejected_since) = (None, None);
            let connection =
                Connection { socket, protocol, awaits_response, expected_events, rejected_since };
            clients.connections.push(connection);
        }
        clients.run(std::iter::empty())?;
        Ok(clients)
    }

    /// Hands each request to the next free client, and returns when all have a response. Fails if a
    /// reply has the wrong number of events.
    pub(crate) fn run<'r>(
        &mut self,
        requests: impl Iterator<Item = Request<'r>>,
    ) -> Result<ResponseCounts> {
        let mut requests = requests.fuse();
        let mut counts = ResponseCounts::default();
        for connection in self.connections.iter_mut().filter(|c| !c.awaits_response) {
            connection.start(requests.next(), self.sample, &self.poll)?;
        }
        let mut waiting = self.connections.iter().filter(|c| c.awaits_response).count();
        while waiting > 0 {
            self.wait()?;
            for event in &self.ready {
                let connection = &mut self.connections[event.token().0];
                if connection.advance(&self.poll, &mut counts)? {
                    connection.start(requests.next(), self.sample, &self.poll)?;
                    waiting -= usize::from(!connection.awaits_response);
                }
            }
        }
        Ok(counts)
    }

    /// Sends a request on the first connection, and returns the reply as it came.
    pub(crate) fn call(&mut self, request: Request) -> Result<&[u8]> {
        self.run(std::iter::once(request))?;
        Ok(self.connections[0].socket.received())
    }

    /// Sends a request on the first connection, and decodes the reply.
    pub(crate) fn fetch(&mut self, request: Request) -> Result<Vec<Stored<'_>>> {
        self.call(request)?;
        let connection = &self.connections[0];
        connection.protocol.decode(connection.socket.received())
    }

    fn wait(&mut self) -> Result<()> {
        match self.poll.poll(&mut self.ready, Some(TIMEOUT)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        }
        ensure!(!self.ready.is_empty(), "the server has been silent for {TIMEOUT:?}");
        Ok(())
    }
}

impl Connection {
    fn start(&mut self, request: Option<Request>, sample: &Sample, poll: &Poll) -> Result<()> {
        let Some(request) = request else { return Ok(()) };
        self.socket.outgoing.clear();
        self.protocol.render(&request, sample, &mut self.socket.outgoing);
        (self.awaits_response, self.expected_events) = (true, request.events());
        self.rejected_since = None;
        Ok(self.socket.send(poll.registry())?)
    }

    /// Does what the socket is ready for, and says whether that completed the request.
    fn advance(&mut self, poll: &Poll, counts: &mut ResponseCounts) -> Result<bool> {
        self.socket.pump(poll.registry())?;
        if !self.awaits_response {
            return Ok(false);
        }
        match self.protocol.scan(self.socket.received_mut())? {
            None => Ok(false),
            Some(ScanResult::Rejected) => {
                ensure!(
                    self.rejected_since.get_or_insert_with(Instant::now).elapsed() < TIMEOUT,
                    "the server keeps rejecting the request: {}",
                    String::from_utf8_lossy(self.socket.received()),
                );
                counts.rejections += 1;
                self.socket.send(poll.registry())?;
                Ok(false)
            }
            Some(ScanResult::Events(events)) => {
                let expected = self.expected_events.unwrap_or(events);
                ensure!(events == expected, "a reply counts {events} events, not {expected}");
                counts.requests += 1;
                counts.events += events;
                self.awaits_response = false;
                Ok(true)
            }
        }
    }
}
