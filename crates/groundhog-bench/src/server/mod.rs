//! A server of our own: started in a fresh directory, and gone with it when dropped.

mod launch;
pub(crate) mod usage;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

pub(crate) use self::launch::Launcher;
use crate::client::{self, Address, Api, Clients, Layout, Protocol, Request};
use crate::sample::Sample;

const START_TIMEOUT: Duration = Duration::from_secs(120);
const START_POLL: Duration = Duration::from_micros(250);
/// Some ticks of the kernel's CPU clock.
const IDLE_SPAN: Duration = Duration::from_millis(50);
const OUTPUT: &str = "output.txt";

/// A server program, and the way in which its clients use it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    Groundhog(Api),
    Redis(Layout),
    Postgres,
}

impl System {
    pub(crate) const GROUNDHOG: Self = Self::Groundhog(Api::V1);

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Groundhog(_) => "Groundhog",
            Self::Redis(_) => "Redis",
            Self::Postgres => "PostgreSQL",
        }
    }

    pub(crate) fn is_redis(self) -> bool {
        matches!(self, Self::Redis(_))
    }

    fn protocol(self, token: Option<&str>) -> Box<dyn Protocol> {
        match self {
            Self::Groundhog(api) => Box::new(client::Groundhog::new(api, token)),
            Self::Redis(layout) => Box::new(client::Redis::new(layout)),
            Self::Postgres => Box::new(client::Postgres::default()),
        }
    }
}

pub(crate) struct Server<'a> {
    pub(crate) system: System,
    pub(crate) sample: &'a Sample<'a>,
    /// It has acknowledged the sample's events `0..events`, and no others.
    pub(crate) events: u64,
    tcp: bool,
    command: Command,
    child: Child,
    dir: TempDir,
}

impl<'a> Server<'a> {
    /// Starts an empty server, and waits until it responds.
    pub(crate) fn start(launcher: &Launcher, system: System, sample: &'a Sample) -> Result<Self> {
        let (dir, mut command) = launcher.prepare(system)?;
        let child = spawn(&mut command, &dir)?;
        let mut server = Self { system, sample, events: 0, tcp: false, command, child, dir };
        server.wait_until_ready(match system {
            System::Groundhog(_) => Request::Native("GET /healthz", None),
            System::Redis(_) => Request::Native("PING", None),
            System::Postgres => Request::Native(client::SCHEMA, None),
        })?;
        // Its response on the socket shows that the port, too, is its own.
        server.tcp = launcher.tcp;
        Ok(server)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// It holds the socket, and belongs to the user that the server runs as.
    pub(crate) fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.dir.path().join(launch::SOCKET)
    }

    pub(crate) fn data_dir(&self) -> PathBuf {
        self.dir.path().join("data")
    }

    pub(crate) fn connect(&self, clients: usize) -> Result<Clients<'a>> {
        self.connect_as(self.system, self.tcp, clients)
    }

    /// Connects through another of Groundhog's APIs or listeners than it was started for.
    pub(crate) fn connect_as(
        &self,
        system: System,
        tcp: bool,
        clients: usize,
    ) -> Result<Clients<'a>> {
        let (address, token) = match tcp {
            true => {
                let label = if self.system.is_redis() { "port=" } else { "http://127.0.0.1:" };
                let port = self.printed(label).context("it has printed no port")?.parse()?;
                (Address::Tcp(([127, 0, 0, 1], port).into()), self.printed("?token="))
            }
            false => (Address::Unix(self.socket()), None),
        };
        let protocols = (0..clients).map(|_| system.protocol(token.as_deref()));
        Clients::connect(&address, protocols, self.sample)
    }

    /// Batches of the events that come next, until it has `end`. Each must be sent once taken.
    pub(crate) fn batches(
        &mut self,
        size: u64,
        end: u64,
    ) -> impl Iterator<Item = Request<'static>> {
        std::iter::from_fn(move || {
            let numbers = self.events..end.min(self.events + size);
            self.events = self.events.max(numbers.end);
            (!numbers.is_empty()).then_some(Request::Append(numbers))
        })
    }

    /// Appends until it has `events`. One client does it, so that the log has the sample's order.
    pub(crate) fn load(&mut self, events: u64) -> Result<()> {
        self.connect(1)?.run(self.batches(1_000, events))?;
        Ok(())
    }

    /// Readies it for reads: Redis stays as its appends left it, and the others are compacted.
    pub(crate) fn prepare_for_reads(&self) -> Result<()> {
        if self.system.is_redis() { self.wait_until_idle() } else { self.compact() }
    }

    /// Brings the data into its lasting form: Groundhog seals, PostgreSQL vacuums and checkpoints,
    /// and Redis rewrites its log as a compressed snapshot.
    pub(crate) fn compact(&self) -> Result<()> {
        let mut client = self.connect(1)?;
        let mut say = |text| client.call(Request::Native(text, None)).map(<[u8]>::to_vec);
        match self.system {
            System::Groundhog(_) => drop(client.post("/v1/seal", &json!({}))?),
            System::Postgres => drop((say("VACUUM ANALYZE")?, say("CHECKPOINT")?)),
            System::Redis(_) => {
                say("BGREWRITEAOF")?;
                while memmem::find(&say("INFO persistence")?, b"aof_rewrite_in_progress:0")
                    .is_none()
                {
                    thread::sleep(IDLE_SPAN);
                }
            }
        }
        self.wait_until_idle()
    }

    /// Waits until its work in the background is done and on disk, so that it slows no other server.
    pub(crate) fn wait_until_idle(&self) -> Result<()> {
        let start = Instant::now();
        let mut before = None;
        while before.replace(self.cpu_time()?) != before {
            ensure!(start.elapsed() < START_TIMEOUT, "{} never goes idle", self.system.name());
            thread::sleep(IDLE_SPAN);
        }
        Ok(rustix::fs::syncfs(File::open(self.dir.path())?)?)
    }

    /// Stops it cleanly.
    pub(crate) fn stop(&mut self) -> Result<()> {
        kill_process(Pid::from_child(&self.child), Signal::INT)?;
        let status = self.child.wait()?;
        ensure!(
            status.success(),
            "{} stopped with {status}:\n{}",
            self.system.name(),
            self.output()
        );
        Ok(())
    }

    /// Stops it cleanly, and returns the time from starting it again to the first event read.
    pub(crate) fn restart(&mut self) -> Result<Duration> {
        self.stop()?;
        self.resume()
    }

    /// Starts it after a stop, and returns the time to the first event read.
    pub(crate) fn resume(&mut self) -> Result<Duration> {
        let start = Instant::now();
        self.child = spawn(&mut self.command, &self.dir)?;
        self.wait_until_ready(Request::Page { first: true, events: 1 })?;
        Ok(start.elapsed())
    }

    pub(crate) fn cpu_time(&self) -> Result<Duration> {
        usage::cpu_time(self.pid())
    }

    pub(crate) fn peak_memory_bytes(&self) -> Result<u64> {
        usage::peak_memory_bytes(self.pid())
    }

    /// For PostgreSQL, tables and indexes without the write-ahead log, which it recycles.
    pub(crate) fn disk_bytes(&self) -> Result<u64> {
        let part = if self.system == System::Postgres { "base" } else { "" };
        usage::disk_bytes(&self.data_dir().join(part))
    }

    fn wait_until_ready(&mut self, request: Request) -> Result<()> {
        let start = Instant::now();
        loop {
            let response =
                self.connect(1).and_then(|mut client| client.call(request.clone()).map(drop));
            let Err(error) = response else { return Ok(()) };
            if self.child.try_wait()?.is_some() || start.elapsed() > START_TIMEOUT {
                bail!("{} did not start ({error:#}):\n{}", self.system.name(), self.output());
            }
            thread::sleep(START_POLL);
        }
    }

    /// The letters and digits that follow `label` in its output.
    fn printed(&self, label: &str) -> Option<String> {
        let output = self.output();
        let (word, _) = output.split_once(label)?.1.split_once(|c: char| !c.is_alphanumeric())?;
        Some(word.into())
    }

    fn output(&self) -> String {
        fs::read_to_string(self.dir.path().join(OUTPUT)).unwrap_or_default()
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(Some(status)) if !status.success()) {
            eprintln!("{} printed:\n{}", self.system.name(), self.output());
        }
        if let Ok(None) = self.child.try_wait() {
            // PostgreSQL must live long enough to end its children.
            let signal = if self.system == System::Postgres { Signal::QUIT } else { Signal::KILL };
            if kill_process(Pid::from_child(&self.child), signal).is_ok() {
                drop(self.child.wait());
            }
        }
    }
}

fn spawn(command: &mut Command, dir: &TempDir) -> Result<Child> {
    let output = File::create(dir.path().join(OUTPUT))?;
    let child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn();
    child.with_context(|| format!("cannot run {}", command.get_program().display()))
}
