//! Health and stats, and the errors of the views API after a disk failure or a panic.

use std::sync::atomic::Ordering::SeqCst;

use groundhog_http::Settings;
use serde_json::json;

use super::populate_shop;
use crate::failures::sealed;
use crate::harness::{Server, batch, column, text};

const DETAIL: &str = "/api/v1/health/detail";

#[test]
fn stats_track_appends_and_seals() {
    let server = Server::with(Settings { db_dir: "./data/log".into(), ..Settings::default() });
    server.append(batch("shop", "a", 2000));
    server.append(batch("shop", "b", 1000));
    let detail = server.get(DETAIL).assert_status(200);
    let (wal, fsync) = (&detail["wal"], &detail["fsync"]);
    assert_eq!((&detail["ok"], &wal["current_lsn"]), (&json!(true), &json!(3000)));
    let counts: Vec<u64> = serde_json::from_value(column(&fsync["buckets"], "count")).unwrap();
    assert_eq!((counts.iter().sum(), &fsync["count"]), (2_u64, &json!(2)));
    assert_eq!(fsync["buckets"][counts.len() - 1]["le_micros"], json!(null));
    let [max, total] = ["max_micros", "total_micros"].map(|name| fsync[name].as_u64().unwrap());
    assert!(0 < max && max <= total && total <= 2 * max + 2);

    let bytes = server.get_metric("tail_bytes") as u64;
    let expected = json!({
        "page_count": bytes.div_ceil(4096),
        "wal_bytes": bytes,
        "checkpoint_lsn": 0,
        "corruption_count": 0,
        "db_dir": "./data/log",
    });
    assert_eq!(server.get("/api/v1/stats").assert_status(200), expected);
    server.apply_op("default", "compact", "").assert_status(200);
    let stats = server.get("/api/v1/stats").assert_status(200);
    assert_eq!((&stats["wal_bytes"], &stats["checkpoint_lsn"]), (&json!(0), &json!(3000)));

    server.append(batch("shop", "c", 1));
    server.log.close().unwrap();
    assert_eq!(server.reopen_log().recovery().unwrap().replayed_groups, 1);
    assert!(detail["recovery"]["open_micros"].as_u64().unwrap() > 0);
}

#[test]
fn each_read_of_corrupt_data_increments_the_corruption_count() {
    let server = sealed();
    server.corrupt_segment();

    let mut earlier = 0;
    for seconds in [1, 2] {
        server.env.millis.store(seconds * 1000, SeqCst);
        server.unix().run_query("log() |> filter payload == -1").assert_views_error(500, "damaged");
        let detail = server.get(DETAIL).assert_status(200);
        let [report] = &detail["corruption"]["reports"].as_array().unwrap()[..] else { panic!() };
        assert!(detail["ok"] == false && text(&report["identity"]).contains(".seg"));
        assert_eq!(report["last_seen_unix_secs"], 1_767_225_600 + seconds);
        assert_eq!(
            report["count"],
            server.get("/api/v1/stats").assert_status(200)["corruption_count"]
        );
        let count = report["count"].as_u64().unwrap();
        assert!(std::mem::replace(&mut earlier, count) < count);
    }
}

#[test]
fn full_disk_or_poisoned_writer_rejects_writes_and_serves_reads() {
    let server = Server::new();
    server.env.full.store(true, SeqCst);
    let response = server.post("/api/v1/t/default/query", "users |> insert {}");
    assert_eq!(
        (response.assert_views_error(429, "disk"), response.header("retry-after")),
        (json!({"code": "overloaded"}), Some("1"))
    );

    let server = populate_shop(Server::new());
    let mut tail = server.tail(3, "");
    server.env.syncs_fail.store(true, SeqCst);
    server.unix().run_query("users |> delete").assert_views_error(503, "restart");
    server.apply_op("shop", "snapshot", "x").assert_views_error(503, "restart");
    server.get("/api/v1/health").assert_views_error(503, "restart");
    assert_eq!(server.get(DETAIL).assert_status(200)["ok"], false);
    assert_eq!(tail.read_close_frame(), (1011, "storage failure".into()));
    assert_eq!(server.query_rows("users |> count"), json!([{"count": 2}]));
}

#[test]
fn handler_panic_returns_500_and_later_requests_succeed() {
    let server = sealed();
    let mut client = server.unix();
    server.env.reads_panic.store(true, SeqCst);
    // More requests than the pool has permits, so a permit leaked by a panic would block.
    for _ in 0..3 {
        assert_eq!(
            client.run_query("items |> count").assert_views_error(500, "bug"),
            json!({"code": "internal_error"})
        );
    }
    server.env.reads_panic.store(false, SeqCst);
    assert_eq!(
        client.run_query("items |> count").assert_status(200)["rows"],
        json!([{"count": 10_000}])
    );
}

#[test]
fn unknown_path_or_method_returns_a_views_format_error() {
    let server = Server::new();
    let mut client = server.unix();
    for path in ["/api/", "/api/v2/health", "/api/v1/t/default", "/api/v1/t/default/none"] {
        assert_eq!(client.get(path).assert_status(404), json!({"error": "not found"}));
    }
    let response = client.get("/api/v1/t/default/query");
    assert_eq!(
        (response.assert_views_error(405, "Allow"), response.header("allow")),
        (json!({"code": "method_not_allowed"}), Some("POST"))
    );
}
