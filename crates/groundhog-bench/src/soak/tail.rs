//! A WebSocket tail of the rows, which reconnects as a follower does.

use std::os::unix::net::UnixStream;

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use tungstenite::Message;

use super::context::{Soak, TIMEOUT};
use super::followers::reconnect_repeatedly;
use super::rows::TENANT;
use crate::server::Server;

/// Positions must rise, so no change is seen twice, and then the count shows that none was missed.
#[derive(Default)]
pub(super) struct Tail {
    position: u64,
    changes: u64,
    connection_count: u64,
}

/// A change, or the greeting, which has no position.
#[derive(Deserialize)]
struct Frame {
    lsn: Option<u64>,
}

impl Tail {
    pub(super) fn run(&mut self, soak: &Soak) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(!soak.flags.seed);
        reconnect_repeatedly(soak, &mut rng, |is_over| self.listen(soak.server, |_, _| is_over()))
    }

    /// Catches up with all the `changes` that were made, and returns how many connections it took.
    pub(super) fn finish(&mut self, server: &Server, changes: u64) -> Result<u64> {
        self.listen(server, |seen, is_idle| seen >= changes || is_idle)?;
        ensure!(self.changes == changes, "the tail saw {} of {changes} changes", self.changes);
        Ok(self.connection_count)
    }

    /// Listens until `should_disconnect` returns true, given the changes seen and whether the
    /// server has no more.
    fn listen(
        &mut self,
        server: &Server,
        should_disconnect: impl Fn(u64, bool) -> bool,
    ) -> Result<()> {
        self.connection_count += 1;
        let socket = UnixStream::connect(server.socket())?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        let url = format!("ws://localhost/api/v1/t/{TENANT}/tail?after={}", self.position);
        let (mut frames, _) = tungstenite::client(url, socket).map_err(|e| anyhow!("{e}"))?;
        loop {
            let message = frames.read()?;
            match &message {
                Message::Text(text) => self.record(serde_json::from_str(text)?)?,
                Message::Ping(_) => {}
                other => bail!("the server sent {other:?}"),
            }
            if should_disconnect(self.changes, message.is_ping()) {
                return Ok(());
            }
        }
    }

    fn record(&mut self, frame: Frame) -> Result<()> {
        if let Some(position) = frame.lsn {
            ensure!(position > self.position, "change {position} came after {}", self.position);
            self.position = position;
            self.changes += 1;
        }
        Ok(())
    }
}
