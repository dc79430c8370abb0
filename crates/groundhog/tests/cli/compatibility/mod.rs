//! Data that the first release stored, in `tests/fixtures/format-1`, must stay usable.

mod directory_objects;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use axum::http::header::CONTENT_TYPE;
use directory_objects::DirectoryObjects;
use groundhog_bucket::Bucket;
use groundhog_domain::store::Options;
use groundhog_domain::{Checks, Log, Report};
use groundhog_views::{STATE_DIR, Views};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tower::ServiceExt;

use crate::harness::{Fixture, batch};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/format-1");
const LOG_DIRECTORY: &str = "data/log";
const SHOP_QUERY: &str = "/api/v1/t/shop/query";

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let target = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// A temporary copy of one of the fixture's logs.
struct ReleasedFixture {
    fixture: Fixture,
    options: Options,
    expected_directory: PathBuf,
}

impl ReleasedFixture {
    /// `name` is `log` or `backup`, which have the same history.
    fn copy_log(name: &str) -> Self {
        let (fixture, root) = (Fixture::new(), Path::new(FIXTURE));
        copy_directory(&root.join(name), &fixture.path(LOG_DIRECTORY));
        Self { fixture, options: Options::default(), expected_directory: root.join("expected/log") }
    }

    fn copy_bucket() -> Self {
        let (fixture, root) = (Fixture::new(), Path::new(FIXTURE));
        copy_directory(&root.join("bucket"), &fixture.path("bucket"));
        let bucket = Bucket::new(DirectoryObjects(fixture.path("bucket")), Default::default());
        let options = Options { storage: Some(Arc::new(bucket)), ..Options::default() };
        Self { fixture, options, expected_directory: root.join("expected/bucket") }
    }

    fn read_expected(&self, file_name: &str) -> String {
        fs::read_to_string(self.expected_directory.join(file_name)).unwrap()
    }

    fn parse_expected(&self, file_name: &str) -> Vec<Value> {
        let text = self.read_expected(file_name);
        let values: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(!values.is_empty(), "{file_name} is empty");
        values
    }

    /// Recomputes every hash, and checks that the log starts with the saved history.
    fn verify_against_saved_head(&self) -> Report {
        let against = Some(serde_json::from_str(&self.read_expected("head.json")).unwrap());
        let (directory, checks) =
            (self.fixture.path(LOG_DIRECTORY), Checks { chain: true, against });
        let report =
            groundhog_domain::verify(directory, self.options.clone(), checks, &mut |_, _| {});
        let report = report.unwrap();
        assert!(report.failure.is_none(), "{:?}", report.failure);
        report
    }

    /// Opens the log as its writer, with no schema file, so that the logged schema applies.
    fn open_api(&self) -> Api {
        let directory = self.fixture.path(LOG_DIRECTORY);
        let log = Log::open(&directory, self.options.clone()).unwrap();
        let views = Views::open(log, directory.join(STATE_DIR), None);
        let router = groundhog_http::router(views.clone(), Default::default());
        Api { views, router, runtime: Runtime::new().unwrap() }
    }

    fn assert_results_match(&self) {
        let api = self.open_api();
        let head = &self.parse_expected("head.json")[0];
        assert_eq!(api.request_ok("/v1/head", None), *head);
        let replay = api.request_ok("/v1/events", None);
        assert_eq!(replay["events"], json!(self.parse_expected("replay.ndjson")));
        for expected in self.parse_expected("responses.ndjson") {
            let (path, body) = (expected["path"].as_str().unwrap(), expected.get("body"));
            let (status, response) = api.request(path, body);
            assert_eq!(status, expected["status"], "{path} {body:?}: {response}");
            // A response may gain members.
            for (name, value) in expected["response"].as_object().unwrap() {
                assert_eq!(response[name], *value, "`{name}` of {path} {body:?}");
            }
        }
        assert_eq!(api.request_ok("/v1/head", None), *head, "a read or a duplicate wrote an event");
    }

    fn assert_accepts_writes(&self) {
        let saved_count = self.parse_expected("replay.ndjson").len() as u64;
        let api = self.open_api();
        let receipt = api.request_ok("/v1/events", Some(&batch("shop", "new", 2)));
        assert_eq!(receipt["status"], "committed");
        let insert = r#"visits |> insert { id: "new", at: "2025-06-10T08:30:00-01:00" }"#;
        api.request_ok(SHOP_QUERY, Some(&json!({"query": insert})));
        api.request_ok("/v1/seal", Some(&json!({})));
        drop(api);
        assert_eq!(self.verify_against_saved_head().events_checked, saved_count + 3);

        let api = self.open_api();
        let lookup = r#"visits |> filter at < "2025-06-10T10:30:00Z" |> sort at |> select { id }"#;
        let find_visits = || api.request_ok(SHOP_QUERY, Some(&json!({"query": lookup})));
        assert_eq!(
            find_visits()["rows"],
            json!([{"id": "tokyo"}, {"id": "new"}, {"id": "seconds"}])
        );
        // The erasure rewrites a segment that the release wrote.
        let erasure = json!({"source": "shop", "stream": "visits", "record_key": "tokyo"});
        assert_eq!(api.request_ok("/v1/erasures", Some(&erasure))["erased_events"], 1);
        assert_eq!(find_visits()["rows"], json!([{"id": "new"}, {"id": "seconds"}]));
        drop(api);
        assert_eq!(self.verify_against_saved_head().events_checked, saved_count + 4);
    }
}

/// The server's routes in this process. Dropping it closes the log.
struct Api {
    views: Views,
    router: axum::Router,
    runtime: Runtime,
}

impl Api {
    /// Sends a POST if there is a `body`, and otherwise a GET. Returns the status and the body.
    fn request(&self, path: &str, body: Option<&Value>) -> (u16, Value) {
        let request = match body {
            Some(body) => Request::post(path)
                .header(CONTENT_TYPE, "application/json")
                .body(Body::from(body.to_string())),
            None => Request::get(path).body(Body::empty()),
        };
        self.runtime.block_on(async {
            let Ok(response) = self.router.clone().oneshot(request.unwrap()).await;
            let status = response.status().as_u16();
            let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
            (status, serde_json::from_slice(&body).unwrap())
        })
    }

    #[track_caller]
    fn request_ok(&self, path: &str, body: Option<&Value>) -> Value {
        let (status, response) = self.request(path, body);
        assert_eq!(status, 200, "{path}: {response}");
        response
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.views.log().close().unwrap();
    }
}

#[test]
fn released_log_verifies_returns_the_saved_results_and_accepts_writes() {
    let released = ReleasedFixture::copy_log("log");
    let report = released.verify_against_saved_head();
    assert_eq!((report.pending_checked, report.remnants.len()), (2, 1));
    assert!(released.fixture.log_files(".idx").len() < released.fixture.log_files(".seg").len());
    released.assert_results_match();
    released.assert_accepts_writes();
}

#[test]
fn released_backup_verifies_returns_the_saved_results_and_accepts_writes() {
    let released = ReleasedFixture::copy_log("backup");
    assert_eq!(released.verify_against_saved_head().events_checked, 53);
    released.assert_results_match();
    released.assert_accepts_writes();
}

#[test]
fn released_bucket_verifies_returns_the_saved_results_and_accepts_writes() {
    let released = ReleasedFixture::copy_bucket();
    assert_eq!(released.verify_against_saved_head().pending_checked, 2);
    released.assert_results_match();
    released.assert_accepts_writes();
}

#[test]
fn commands_print_the_saved_output_for_the_released_log_and_backup() {
    for name in ["log", "backup"] {
        let released = ReleasedFixture::copy_log(name);
        let (fixture, head) = (&released.fixture, released.read_expected("head.json"));
        fixture.write("head.json", &head);
        fixture.run("verify --chain --against head.json").assert_success();
        assert_eq!(fixture.run("head").assert_success().stdout, head);
        assert_eq!(
            fixture.run("read").assert_success().stdout,
            released.read_expected("replay.ndjson")
        );
        let result = fixture.query("--tenant shop", "visits |> count").assert_success();
        assert_eq!(result.json()["rows"], json!([{"count": 7}]));
    }
}

#[test]
fn backup_of_the_released_log_extends_the_released_backup() {
    let released = ReleasedFixture::copy_log("log");
    let fixture = &released.fixture;
    copy_directory(&Path::new(FIXTURE).join("backup"), &fixture.path("backup/log"));
    fixture.query("--tenant shop", "orders |> delete").assert_success();
    fixture.run("backup backup").assert_success();
    fixture.write("head.json", fixture.run("head").assert_success().stdout);
    fixture.run("verify --data-dir backup --against head.json").assert_success();
}
