"""Exports as other programs read them, imports of what they wrote, and the guide to backups."""

import fcntl
import json
import os
import random
import uuid
from hashlib import sha256
from pathlib import Path

import duckdb
from groundhog_sdk import native

from harness.checker import HASHED, check_log, hash_of, members, receipts
from harness.reference_reader import read_log
from test_docs import ROOT, blocks, environment, run, running, shell

FIELDS = [
    *("event_id", "source", "stream", "record_key", "kind", "occurred_at", "observed_at"),
    *("payload", "content_hash", "batch_id", "event_hash"),
]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_duckdb_reads_the_parquet_export_and_its_counts_and_hashes_match(server, webhooks):
    server.start()
    server.client().send("github", webhooks, "all")
    # More than one row group.
    for start in range(0, 70_000, 10_000):
        events = [native("items", f"clé {n}", "counted", n) for n in range(start, start + 10_000)]
        server.client().send("shop", events, f"from-{start}")
    dated = {**native("notes", "k", "noted", None), "occurred_at": "2026-07-14T16:30:00.50Z"}
    server.request_json("/v1/events", {"source": "crm", "batch_id": "dated", "events": [dated]})
    server.run("export", "--output", "all.parquet")
    server.run("export", "--output", "all.ndjson")
    head = json.loads((server.home / "all.parquet.head.json").read_text())
    assert head == server.request_json("/v1/head")

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    table = db.read_parquet(str(server.home / "all.parquet"))
    assert table.columns == [*FIELDS, "erased"]
    counts = table.aggregate("source, count(*), count_if(sha256(payload) = content_hash)")
    assert sorted(counts.fetchall()) == [
        ("crm", 1, 1),
        ("github", 329, 329),
        ("shop", 70000, 70000),
    ]

    events = []
    for *values, erased in table.fetchall():
        event = {name: v for name, v in zip(FIELDS, values, strict=True) if v is not None}
        assert not erased
        events.append(event | {"payload": json.loads(event["payload"])})
    assert events == lines(server.home / "all.ndjson")
    check_log(events, head)


def test_duckdb_reads_the_export_of_an_empty_log(server):
    server.start()
    server.run("export", "--output", "none.parquet")
    table = duckdb.read_parquet(str(server.home / "none.parquet"))
    assert (table.columns, table.fetchall()) == ([*FIELDS, "erased"], [])


def foreign_log(webhooks):
    """Events with a random ID and a time each, far ahead of the clock, and their head."""
    rng, events, chain = random.Random(1), [], sha256(b"groundhog/genesis/v1")
    for n, stated in enumerate(webhooks):
        bits = (2**42 + n) << 80 | 7 << 76 | 2 << 62 | rng.getrandbits(62)
        event = {
            **stated,
            "event_id": str(uuid.UUID(int=bits)),
            "source": "github",
            "observed_at": f"2110-01-01T00:00:00.{n // 2:03}Z",
            "content_hash": hash_of(stated["payload"]),
            "batch_id": f"page-{n // 50}",
        }
        event["event_hash"] = hash_of(members(event, HASHED))
        chain = sha256(chain.digest() + bytes.fromhex(event["event_hash"]))
        events.append(event)
    last = {"frontier_event_id": events[-1]["event_id"], "frontier_event_count": len(events)}
    return events, last | {"chain_head": chain.hexdigest()}


def test_another_programs_log_is_imported_with_its_ids_times_and_receipts(server, webhooks):
    events, head = foreign_log(webhooks)
    (server.home / "old.ndjson").write_text("".join(json.dumps(event) + "\n" for event in events))
    (server.home / "old.ndjson.head.json").write_text(json.dumps(head))
    assert server.run("import", "old.ndjson") == {"head": head, "head_checked": True}

    def check_second_reader():
        stored, chain = read_log(server.home / server.data_dir / "log")
        assert [event.id() for event in stored] == [event["event_id"] for event in events]
        assert chain.hex() == head["chain_head"]

    check_second_reader()
    server.run("seal")
    check_second_reader()

    server.start()
    assert server.request_json("/v1/events")["events"] == events
    assert server.request_json(f"/v1/events/{events[77]['event_id']}") == events[77]
    assert (
        server.request_json(f"/v1/events?after={events[77]['event_id']}")["events"] == events[78:]
    )
    since, until = events[60]["observed_at"], events[70]["observed_at"]
    assert server.request_json(f"/v1/events?since={since}&until={until}")["events"] == events[60:70]
    retry = {"source": "github", "batch_id": "page-1", "events": webhooks[50:100]}
    receipt = receipts(events)["github", "page-1"]
    assert server.request_json("/v1/events", retry) == receipt | {"status": "duplicate"}

    server.request_json("/v1/events", retry | {"batch_id": "new"})
    check_log(server.request_json("/v1/events")["events"], server.request_json("/v1/head"))


def test_the_backup_guide_runs_as_it_is_written(server, webhooks):
    site = server.home / "site"
    server.data_dir = Path("site/data")
    server.variables["GROUNDHOG_REPLAY__DEFAULT_LIMIT"] = "100"
    (server.home / "bin").mkdir()
    (server.home / "bin/groundhog").symlink_to(server.binary)
    path = f"{server.home / 'bin'}{os.pathsep}{os.environ['PATH']}"
    env = environment(PATH=path, SOCKET=str(server.socket))
    run([server.binary, "init", site], server.home)
    server.start()
    server.client().send("github", webhooks, "all")
    head = server.request_json("/v1/head")

    for language, text in blocks((ROOT / "docs/guides/backup.md").read_text()):
        assert language == "sh"
        if text.endswith("groundhog serve\n"):
            server.stop()
            with running(shell(text), site, "on unix:", env):
                pass
            # The shell may end before the server that it started has let go of the log.
            with (site / "data/log/lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
            server.start()
        else:
            run(shell(text), site, env)

    assert (site / "data.damaged").is_dir()
    for data_dir in ["site/data", "backup", "moved/data", "adopted/data"]:
        printed = run([server.binary, "head", "--data-dir", data_dir], server.home).stdout
        assert json.loads(printed) == head, data_dir
