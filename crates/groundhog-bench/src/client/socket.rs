//! A non-blocking socket with its buffers, which makes no system call that it can do without.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use mio::unix::SourceFd;
use mio::{Interest, Registry, Token};

const MIN_READ_BYTES: usize = 16 << 10;

pub(crate) enum Address {
    Unix(PathBuf),
    Tcp(SocketAddr),
}

pub(super) struct Socket {
    file: File,
    token: Token,
    pub(super) outgoing: Vec<u8>,
    sent: usize,
    /// Registered only when a write falls short: otherwise every read by the server would wake us.
    wants_writable: bool,
    incoming: Vec<u8>,
    received: usize,
}

impl Socket {
    pub(super) fn connect(
        address: &Address,
        registry: &Registry,
        token: Token,
    ) -> io::Result<Self> {
        let descriptor: OwnedFd = match address {
            Address::Unix(path) => UnixStream::connect(path)?.into(),
            Address::Tcp(address) => {
                let stream = TcpStream::connect(address)?;
                stream.set_nodelay(true)?;
                stream.into()
            }
        };
        rustix::io::ioctl_fionbio(&descriptor, true)?;
        registry.register(&mut SourceFd(&descriptor.as_raw_fd()), token, Interest::READABLE)?;
        Ok(Self {
            file: descriptor.into(),
            token,
            outgoing: Vec::new(),
            sent: 0,
            wants_writable: false,
            incoming: Vec::new(),
            received: 0,
        })
    }

    /// Forgets what was received, and starts to send all of `outgoing`.
    pub(super) fn send(&mut self, registry: &Registry) -> io::Result<()> {
        (self.sent, self.received) = (0, 0);
        self.send_rest(registry)
    }

    /// Sends and receives all that the socket is ready for.
    pub(super) fn pump(&mut self, registry: &Registry) -> io::Result<()> {
        self.send_rest(registry)?;
        loop {
            if self.incoming.len() - self.received < MIN_READ_BYTES {
                self.incoming.resize(2 * (self.received + MIN_READ_BYTES), 0);
            }
            match self.file.read(&mut self.incoming[self.received..]) {
                Ok(0) => return Err(io::Error::other("the server closed the connection")),
                Ok(bytes) => self.received += bytes,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(error),
            }
            // A short read has emptied the socket, and whatever comes next raises a new event.
            if self.received < self.incoming.len() {
                return Ok(());
            }
        }
    }

    pub(super) fn received(&self) -> &[u8] {
        &self.incoming[..self.received]
    }

    pub(super) fn received_mut(&mut self) -> &mut [u8] {
        &mut self.incoming[..self.received]
    }

    fn send_rest(&mut self, registry: &Registry) -> io::Result<()> {
        while self.sent < self.outgoing.len() {
            match self.file.write(&self.outgoing[self.sent..]) {
                Ok(bytes) => self.sent += bytes,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        let unsent = self.sent < self.outgoing.len();
        if unsent != self.wants_writable {
            self.wants_writable = unsent;
            let interest =
                if unsent { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
            registry.reregister(&mut SourceFd(&self.file.as_raw_fd()), self.token, interest)?;
        }
        Ok(())
    }
}
