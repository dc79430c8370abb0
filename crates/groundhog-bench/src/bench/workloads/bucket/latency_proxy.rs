//! A proxy that adds latency to each request to an object store on loopback, and counts the PUTs.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

pub(super) const DELAY: Duration = Duration::from_millis(30);

pub(super) struct LatencyProxy {
    pub(super) address: SocketAddr,
    puts: Arc<AtomicU64>,
}

impl LatencyProxy {
    /// Its threads last as long as the process.
    pub(super) fn start(store: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let proxy = Self { address: listener.local_addr()?, puts: Arc::default() };
        let puts = proxy.puts.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let puts = puts.clone();
                thread::spawn(move || {
                    proxy_connection(&client, &TcpStream::connect(store)?, &puts)
                });
            }
        });
        Ok(proxy)
    }

    pub(super) fn put_count(&self) -> u64 {
        self.puts.load(SeqCst)
    }
}

/// No client here pipelines, so a request starts with the first bytes after a response.
fn proxy_connection(client: &TcpStream, store: &TcpStream, puts: &AtomicU64) -> io::Result<()> {
    let has_response = AtomicBool::new(true);
    let delay = |bytes: &[u8]| {
        if has_response.swap(false, SeqCst) {
            puts.fetch_add(bytes.starts_with(b"PUT ").into(), SeqCst);
            thread::sleep(DELAY);
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| forward(store, client, |_| has_response.store(true, SeqCst)));
        forward(client, store, delay)
    })
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, before: impl Fn(&[u8])) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = vec![0; 256 << 10];
    while let Ok(bytes @ 1..) = from.read(&mut buffer) {
        before(&buffer[..bytes]);
        to.write_all(&buffer[..bytes])?;
    }
    to.shutdown(Shutdown::Both)
}
