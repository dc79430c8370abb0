//! A log and its views in a temporary directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use groundhog_bucket::Objects;
use groundhog_domain::store::{self, Batch, Clock, Events, NewEvent, Timestamp};
use groundhog_domain::{CollectionLock, Log};
use groundhog_test_support::minio;
use groundhog_views::query::{Answer, Options, Query};
use groundhog_views::{
    Execution, PendingWrite, Progress, Request, Response, Result, Rights, STATE_DIR, SchemaFile,
    Step, Views, WriteOptions,
};
use tempfile::TempDir;

use crate::metered_disk::MeteredDisk;

/// 2026-01-01T00:00:00Z, until a test moves it.
pub(crate) struct ManualClock(pub(crate) AtomicI64);

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(1_767_225_600_000 + self.0.load(Relaxed))
    }
}

pub(crate) struct Fixture {
    pub(crate) views: Views,
    pub(crate) clock: Arc<ManualClock>,
    pub(crate) dir: TempDir,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::open(TempDir::new().unwrap(), None)
    }

    pub(crate) fn with_schema(schema: &str) -> Self {
        Self::open(TempDir::new().unwrap(), Some(schema))
    }

    pub(crate) fn open(dir: TempDir, schema: Option<&str>) -> Self {
        let clock = Arc::new(ManualClock(0.into()));
        // With no threads the files are still between calls, so that a copy is a crash's image.
        let options = store::Options {
            segment_bytes: 1 << 20,
            threads: false,
            clock: clock.clone(),
            ..options(&dir)
        };
        let log = Log::open_or_create(&dir, options).unwrap();
        let schema = schema.map(|text| SchemaFile::parse(text).unwrap());
        Self { views: Views::open(log, dir.path().join(STATE_DIR), schema), clock, dir }
    }

    /// Opens the log in the root of `disk`, which is not `self.dir`.
    pub(crate) fn open_on_disk(disk: &MeteredDisk, options: store::Options) -> Self {
        let clock = Arc::new(ManualClock(0.into()));
        let options = store::Options {
            disk: Arc::new(disk.inner.clone()),
            threads: false,
            clock: clock.clone(),
            ..options
        };
        let log = Log::open_or_create(disk.root(), options).unwrap();
        let views = Views::open(log, disk.root().join(STATE_DIR), None);
        Self { views, clock, dir: TempDir::new().unwrap() }
    }

    pub(crate) fn stop(self) -> TempDir {
        self.dir
    }

    /// What a `kill -9` would leave.
    pub(crate) fn copy(&self) -> TempDir {
        let copy = TempDir::new().unwrap();
        copy_tree(self.dir.path(), copy.path());
        copy
    }

    pub(crate) fn log(&self) -> &Log {
        self.views.log()
    }

    pub(crate) fn head(&self) -> u64 {
        self.log().reader().snapshot().head().count
    }

    /// Appends one event as `/v1` would, and returns its position.
    pub(crate) fn append(&self, source: &str, row: &str, kind: &str, payload: &str) -> u64 {
        let batch = batch(source, [(row.into(), kind, payload.into())]);
        self.log().append(batch).wait().unwrap().appended.first.0
    }

    pub(crate) fn put(&self, source: &str, row: &str, payload: &str) -> u64 {
        self.append(source, row, "upserted", payload)
    }

    /// `at` is a tenant, or `TENANT:PIN`.
    pub(crate) fn query(&self, at: &str, text: &str) -> Result<Answer> {
        let (tenant, pin) = at.split_once(':').map_or((at, None), |(name, pin)| (name, Some(pin)));
        let pin = pin.map(str::parse).transpose()?;
        let options = &Options::default();
        let request = Request { tenant, pin: pin.as_ref(), options, rights: Rights::ALL };
        self.views.query(&request, &Query::parse(text)?)
    }

    pub(crate) fn execute(
        &self,
        tenant: &str,
        text: &str,
        options: WriteOptions,
    ) -> Result<Response> {
        let query = Query::parse(text)?;
        self.views.execute(&build_request(tenant, &Options::default()), &query, options)
    }

    /// Locks one collection, so that a test can act between a write's read and its commit.
    pub(crate) fn lock_collection(&self, tenant: &str, collection: &str) -> CollectionLock<'_> {
        let (source, collection) = (tenant.parse().unwrap(), collection.parse().unwrap());
        self.log().lock_collection(source, collection, Duration::MAX).unwrap().unwrap()
    }

    /// Evaluates a query whose write must be deferred by a collection lock.
    #[track_caller]
    pub(crate) fn defer_write(
        &self,
        tenant: &str,
        query: &Query,
        execution: &mut Execution,
    ) -> PendingWrite {
        match self.views.advance(&build_request(tenant, &Options::default()), query, execution) {
            Ok(Progress::Writing(write)) => write,
            Ok(Progress::Done(response)) => panic!("the write was not deferred: {response:?}"),
            Err(error) => panic!("{error}"),
        }
    }

    /// The rows of a result, on one line.
    #[track_caller]
    pub(crate) fn rows(&self, at: &str, text: &str) -> String {
        self.query(at, text).unwrap().rows.join(" ")
    }

    #[track_caller]
    pub(crate) fn query_error(&self, at: &str, text: &str) -> String {
        self.query(at, text).unwrap_err().to_string()
    }

    /// Runs a script on `default`, and returns each statement's output.
    pub(crate) fn run(&self, script: &str) -> Result<Vec<String>> {
        self.run_as(Rights::ALL, script)
    }

    pub(crate) fn run_as(&self, rights: Rights, script: &str) -> Result<Vec<String>> {
        let request =
            Request { tenant: "default", pin: None, options: &Options::default(), rights };
        let mut load = |path: &str| {
            fs::read_to_string(self.dir.path().join(path)).map_err(|error| error.kind().to_string())
        };
        let mut outputs = Vec::new();
        self.views.run(&request, script, &mut load, &mut |step| {
            outputs.push(match step {
                Step::Answered(response) => response.answer.rows.join(" "),
                Step::Applied(message) => message,
            })
        })?;
        Ok(outputs)
    }
}

pub(crate) fn build_request<'a>(tenant: &'a str, options: &'a Options) -> Request<'a> {
    Request { tenant, pin: None, options, rights: Rights::ALL }
}

/// The default options for the log of `dir`, wherever that is kept.
pub(crate) fn options(dir: impl AsRef<Path>) -> store::Options {
    store::Options {
        storage: minio::objects(dir.as_ref()).map(minio::storage),
        ..Default::default()
    }
}

/// A batch with a new ID. Each event is `COLLECTION/ID`, a kind and a payload.
pub(crate) fn batch<'a>(
    source: &str,
    rows: impl IntoIterator<Item = (String, &'a str, String)>,
) -> Batch {
    static BATCHES: AtomicU64 = AtomicU64::new(0);
    let mut events = Events::new();
    for (row, kind, payload) in rows {
        let (stream, key) = row.split_once('/').unwrap();
        events.push(NewEvent::new(stream, key, kind, &payload.parse().unwrap())).unwrap();
    }
    let id = BATCHES.fetch_add(1, Relaxed).to_string();
    Batch::new(source.parse().unwrap(), id.parse().unwrap(), events).unwrap()
}

pub(crate) fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// A directory's files, and its log if that is in a bucket.
pub(crate) fn copy_tree(from: &Path, to: &Path) {
    if let Some((from, to)) = minio::objects(from).zip(minio::objects(to)) {
        let prefixes = ["commits/", "files/", "manifests/"];
        for key in prefixes.into_iter().flat_map(|prefix| from.list(prefix, None).unwrap()) {
            assert!(to.create(&key, from.get(&key, None).unwrap().unwrap()).unwrap());
        }
    }
    for file in files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}
