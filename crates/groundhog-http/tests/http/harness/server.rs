//! A server with both listeners.

use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use groundhog_bucket::Objects;
use groundhog_domain::Log;
use groundhog_http::{Limits, Listener, Settings, serve};
use groundhog_test_support::minio;
use groundhog_views::{STATE_DIR, SchemaFile, Views};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::{TcpListener, UnixListener};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::sim_env::SimEnv;
use super::{Client, Response, TIMEOUT, wait_until};

pub(super) const THREAD_NAME: &str = "server";

pub(crate) struct Server {
    _runtime: Runtime,
    pub log: Log,
    pub views: Views,
    pub env: Arc<SimEnv>,
    pub address: SocketAddr,
    stop: CancellationToken,
    serving: JoinHandle<()>,
    dir: TempDir,
}

impl Server {
    pub(crate) fn new() -> Self {
        Self::with(Settings::default())
    }

    pub(crate) fn with_limits(limits: Limits) -> Self {
        Self::with(Settings { limits, ..Settings::default() })
    }

    pub(crate) fn with(settings: Settings) -> Self {
        Self::start(settings, None)
    }

    pub(crate) fn with_schema(schema: &str) -> Self {
        Self::start(Settings::default(), Some(SchemaFile::parse(schema).unwrap()))
    }

    fn start(settings: Settings, schema: Option<SchemaFile>) -> Self {
        let (dir, env) = (TempDir::new().unwrap(), Arc::<SimEnv>::default());
        let log_dir = dir.path().join("log");
        let log = Log::open_or_create(&log_dir, env.options(&log_dir)).unwrap();
        let views = Views::open(log.clone(), log_dir.join(STATE_DIR), schema);
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(2).thread_name(THREAD_NAME).enable_all().build().unwrap();
        let tcp = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let unix =
            runtime.block_on(async { UnixListener::bind(dir.path().join("socket")) }).unwrap();
        let (address, stop) = (tcp.local_addr().unwrap(), CancellationToken::new());
        let listeners = vec![Listener::Unix(unix), Listener::Tcp(tcp)];
        let serving = runtime.spawn(serve(
            views.clone(),
            settings,
            listeners,
            stop.clone().cancelled_owned(),
        ));
        Self { _runtime: runtime, log, views, env, address, stop, serving, dir }
    }

    pub(crate) fn log_dir(&self) -> PathBuf {
        self.dir.path().join("log")
    }

    /// The error of a read under `reads_fail`. A bucket's failure is retryable, and a disk's is
    /// not.
    pub(crate) fn get_read_failure_error(&self) -> (u16, &'static str) {
        minio::objects(&self.log_dir())
            .map_or((500, "internal_error"), |_| (503, "store_unavailable"))
    }

    /// Opens the log again, once it is closed.
    pub(crate) fn reopen_log(&self) -> Log {
        Log::open(self.log_dir(), self.env.options(&self.log_dir())).unwrap()
    }

    /// Overwrites the middle of the only segment, and of its cached copy.
    pub(crate) fn corrupt_segment(&self) {
        let damage = |path: PathBuf, at: u64| {
            let file = fs::File::options().write(true).open(path).unwrap();
            file.write_all_at(b"damage", at).unwrap();
        };
        let Some(objects) = minio::objects(&self.log_dir()) else {
            let mut files = fs::read_dir(self.log_dir()).unwrap().map(|it| it.unwrap().path());
            let path = files.find(|path| path.extension().is_some_and(|it| it == "seg")).unwrap();
            return damage(path.clone(), path.metadata().unwrap().len() / 2);
        };
        let mut keys = objects.list("files/", None).unwrap();
        keys.retain(|key| key.ends_with(".seg"));
        let mut bytes = Vec::from(objects.get(&keys[0], None).unwrap().unwrap());
        let (middle, cache) = (bytes.len() / 2, self.log_dir().join("cache"));
        let cached = fs::read(&cache).unwrap();
        let at = cached.windows(256).position(|window| bytes[middle..].starts_with(window));
        damage(cache, at.unwrap() as u64);
        bytes[middle..][..6].copy_from_slice(b"damage");
        objects.delete(&keys).unwrap();
        assert!(objects.create(&keys[0], bytes.into()).unwrap());
    }

    pub(crate) fn unix(&self) -> Client {
        Client::new(self.unix_stream())
    }

    pub(crate) fn unix_stream(&self) -> UnixStream {
        let stream = UnixStream::connect(self.dir.path().join("socket")).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.set_write_timeout(Some(TIMEOUT)).unwrap();
        stream
    }

    pub(crate) fn tcp(&self) -> Client {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.set_write_timeout(Some(TIMEOUT)).unwrap();
        stream.set_nodelay(true).unwrap();
        Client::new(stream)
    }

    pub(crate) fn get(&self, path: &str) -> Response {
        self.unix().get(path)
    }

    pub(crate) fn post(&self, path: &str, body: impl ToString) -> Response {
        self.unix().post(path, body)
    }

    /// Returns the receipt.
    #[track_caller]
    pub(crate) fn append(&self, batch: impl ToString) -> Value {
        self.post("/v1/events", batch).assert_status(200)
    }

    pub(crate) fn get_event_count(&self) -> u64 {
        self.log.reader().snapshot().head().count
    }

    /// The value of the sample `groundhog_<name>`.
    pub(crate) fn get_metric(&self, name: &str) -> f64 {
        let metrics = self.get("/metrics").text();
        let value =
            metrics.lines().find_map(|line| line.strip_prefix(&format!("groundhog_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse().unwrap()
    }

    pub(crate) fn begin_stop(&self) {
        self.stop.cancel();
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.serving.is_finished()
    }

    pub(crate) fn stop(&self) {
        self.begin_stop();
        wait_until(|| self.has_stopped());
    }
}

impl Drop for Server {
    /// A test that fails while syncs or reads are blocked must still end.
    fn drop(&mut self) {
        self.env.syncs_block.store(false, SeqCst);
        self.env.unblock_reads();
    }
}
