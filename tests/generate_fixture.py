"""Writes a compatibility fixture: a log, its backup, a bucket's objects and the expected results.

Usage: generate_fixture.py GROUNDHOG_BINARY OUTPUT_DIRECTORY, with `minio` on the PATH. Linux only.
"""

import json
import os
import resource
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from groundhog_sdk import deleted, native, upserted

from harness import checker, minio
from harness.replay import read_verified_events
from harness.server import Json, Server
from harness.waiting import wait_until

FIRST_SCHEMA = "schema users { email: Text indexed, age: Int? }"
# A new schema cannot have this default, which reads back as 1. A logged one must stay readable.
LAST_SCHEMA = """schema users { email: Text indexed, age: Int?, active: Bool = true }
schema visits { at: Time indexed, weight: Float = 1.000000000000000001 }
"""
# In order of instant, which is not the order of the text.
VISIT_TIMES = {
    "tokyo": "2025-06-10T18:00:00+09:00",
    "seconds": "2025-06-10T10:00:00Z",
    "millis": "2025-06-10T16:30:00.250+05:30",
    "micros": "2025-06-10T05:00:00.000100-07:00",
    "nanos": "2025-06-10T13:00:00.123456789Z",
    "honolulu": "2025-06-10T04:00:00.5-10:00",
}
VISITS_BATCH = {
    "source": "shop",
    "batch_id": "visits-1",
    "events": [
        upserted("visits", key, {"at": at}, occurred_at="2025-06-10T15:00:00.120000000Z")
        for key, at in VISIT_TIMES.items()
    ],
}
QUERIES = [
    ("shop", "users"),
    ("shop", 'users |> filter email == "bo@example.com" |> select { id, age }'),
    ("shop", "visits |> select { id, weight, _occurred_at, _lsn }"),
    ("shop", 'visits |> filter at < "2025-06-10T11:30:00Z" |> sort at |> select { id }'),
    ("shop", 'visits |> filter at >= "2025-06-10T21:00:00+09:00" |> sort at |> select { id }'),
    ("shop", 'visits |> filter at == "2025-06-10T09:00:00.000Z" |> select { id }'),
    ("shop", 'visits |> filter at == "2025-06-10T12:00:00.0001Z" |> select { id }'),
    ("shop", 'visits |> filter at == "2025-06-10T14:00:00.123456789+01:00" |> select { id }'),
    ("shop", "log() |> group kind { event_count: count() } |> sort kind"),
    ("trial", "users"),
    ("trial", 'visits |> filter at > "2025-06-10T12:30:00Z" |> sort at |> select { id }'),
    ("nested", "users"),
    ("legacy", "items"),
    ("crm", "notes |> select { id }"),
    ("crm", "log() |> select { stream, record_key, payload }"),
    ("crm2", "notes"),
    ("temporary", "log() |> count"),
]


def import_irregular_batch(server: Server) -> None:
    """Imports a batch whose IDs are not consecutive and whose times differ."""
    lines = []
    for index in range(3):
        event = upserted("items", f"item-{index}", {"index": index}) | {
            "source": "legacy",
            "batch_id": "imported",
            "event_id": f"01941f29-7c0{index}-7000-8000-00000000{index}000",
            "observed_at": f"2025-01-01T00:00:00.00{index}Z",
            "content_hash": checker.hash_of({"index": index}),
        }
        event_hash = checker.hash_of(checker.members(event, checker.HASHED))
        lines.append(json.dumps(event | {"event_hash": event_hash}))
    (server.home / "import.ndjson").write_text("\n".join(lines))
    server.run("import", "import.ndjson")


def start_with_schema(server: Server, schema: str) -> None:
    (server.home / "schema.eel").write_text(schema)
    server.start("--schema", "schema.eel")


def run_query(server: Server, tenant: str, query: str) -> None:
    server.request_json(f"/api/v1/t/{tenant}/query", {"query": query})


def apply_op(server: Server, tenant: str, op: str, target: str | None = None) -> None:
    server.request_json(f"/api/v1/t/{tenant}/ops", {"op": op, "target": target})


def write_tenants(server: Server) -> None:
    apply_op(server, "shop", "create")
    users = [{"id": name, "email": f"{name}@example.com"} for name in ["ada", "bo", "cy", "dee"]]
    run_query(server, "shop", f"users |> insert {json.dumps(users)}")
    server.request_json("/v1/events", VISITS_BATCH)
    apply_op(server, "shop", "snapshot", "before")
    server.request_json("/v1/seal", {})
    apply_op(server, "shop", "fork", "trial")
    run_query(server, "trial", 'users |> filter id == "ada" |> update { email: "ada@example.org" }')
    apply_op(server, "trial", "fork", "nested")
    block = 'users |> filter id == "bo" |> update { age: 17 }; users |> filter id == "cy" |> delete'
    run_query(server, "shop", f"atomic {{ {block} }}")
    server.request_json("/v1/seal", {})
    for op in ["suspend", "resume"]:
        apply_op(server, "trial", op)
    for tenant, op in [("paused", "suspend"), ("removed", "delete")]:
        apply_op(server, tenant, "create")
        apply_op(server, tenant, op)


def write_sources(server: Server) -> None:
    client = server.client()
    entry = {"source": "agent", "payload": {"text": "Zoë\t😀", "numbers": [1e21, 0.1, -5e-324]}}
    server.request_json("/events", entry, status=201)
    client.send("temporary", [upserted("notes", "a", "erased with its source")], "first")
    server.request_json("/v1/seal", {})
    notes = [upserted("notes", key, {"text": key}) for key in "abcd"]
    others = [deleted("notes", "d", None), native("calls", "a", "call.ended", {"seconds": 4})]
    frontier = client.send("crm", notes + others, "first").last_event_id
    server.request_json("/v1/sources/retire", {"source": "crm"})
    lineage = {"v": 1, "predecessor_source": "crm", "predecessor_final_frontier": frontier}
    marker = native("groundhog.source_lineage", "crm", "source_succeeded", lineage)
    client.send("crm2", [marker, upserted("notes", "e", {"text": "e"})], "first")


def erase_payloads(server: Server) -> None:
    event_ids = [event["event_id"] for event in server.client().events(source="crm").events[:2]]
    erasures: list[Json] = [
        {"source": "temporary"},
        {"source": "crm", "stream": "calls"},
        {"source": "crm", "event_ids": event_ids},
        {"source": "shop", "stream": "users", "record_key": "dee"},
        # This one hides an inherited row, and leaves its payload to the parent.
        {"source": "trial", "stream": "users", "record_key": "bo"},
    ]
    for erasure in erasures:
        server.request_json("/v1/erasures", erasure)


def crash_during_write(server: Server) -> None:
    """Lowers RLIMIT_FSIZE so that the kernel cuts the next write to the tail short."""
    assert server.process
    (tail,) = (server.home / "data/log").glob("*.tail")
    limit = len(tail.read_bytes().rstrip(b"\0")) + 200
    resource.prlimit(server.process.pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
    batch = {"source": "shop", "batch_id": "torn", "events": [upserted("torn", "a", "x" * 400)]}
    with suppress(OSError):
        server.request_json("/v1/events", batch, status=503)


def write_history(server: Server) -> None:
    """Leaves the server running. On a disk, it also leaves a backup from before the erasures."""
    # A clean stop seals a tail that is over an eighth of this size.
    server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = "16384"
    import_irregular_batch(server)
    start_with_schema(server, FIRST_SCHEMA)
    write_tenants(server)
    write_sources(server)
    if not server.location:
        server.run("backup", "backup")
    erase_payloads(server)
    server.client().send("shop", [upserted("orders", "before-crash", {"total": 19.9})], "orders-1")
    if not server.location:
        crash_during_write(server)
    # In a bucket, the takeover after this leaves a fence.
    server.kill()
    start_with_schema(server, LAST_SCHEMA)
    # A tenant's first query logs its migration, so after this no read changes the log.
    record_responses(server)
    server.request_json("/v1/seal", {})
    run_query(server, "shop", 'visits |> insert { id: "last", at: "2025-06-11T00:00:00+02:00" }')
    order = upserted("orders", "unsealed", {"total": 5}, occurred_at="2025-06-11T08:00:00Z")
    server.client().send("shop", [order], "orders-2")


def record_responses(server: Server) -> list[Json]:
    """Requests, each with the members of its response that every later version must repeat."""
    last_visit = server.client().events(source="shop", stream="visits").events[5]
    pins = ["before", "@7", f"@{last_visit['observed_at']}"]
    queries = [(f"/api/v1/t/{tenant}/query", query) for tenant, query in QUERIES]
    queries += [(f"/api/v1/t/shop/query?snapshot={pin}", "users") for pin in pins]
    queries += [(f"/api/v1/t/{tenant}/query", "users") for tenant in ["paused", "removed"]]
    requests: list[Json] = [{"path": path, "body": {"query": query}} for path, query in queries]
    retired_batch = VISITS_BATCH | {"source": "crm"}
    requests += [{"path": "/v1/events", "body": body} for body in [VISITS_BATCH, retired_batch]]
    routes = ["collections", "snapshots", "schema", "tail", "diff?from=before&to=@40"]
    paths = ["/api/v1/tenants", "/v1/streams", "/events/28", "/v1/events?record_key=bo"]
    requests += [{"path": path} for path in [*(f"/api/v1/t/shop/{r}" for r in routes), *paths]]
    for request in requests:
        response = server.request(request["path"], request.get("body"))
        members = json.loads(response.body) if response.status == 200 else {}
        members = {name: members[name] for name in members if name not in ("columns", "warnings")}
        request |= {"status": response.status, "response": members}
    return requests


def save_expected_results(server: Server, directory: Path) -> None:
    responses = record_responses(server)
    read_verified_events(server)
    directory.mkdir(parents=True)
    lines = [json.dumps(entry, ensure_ascii=False, separators=(",", ":")) for entry in responses]
    (directory / "responses.ndjson").write_text("\n".join([*lines, ""]), encoding="utf-8")
    (directory / "replay.ndjson").write_text(server.run_for_output("read")[0], encoding="utf-8")
    (directory / "head.json").write_text(server.run_for_output("head")[0])


def generate_directory_log(server: Server, output_directory: Path) -> None:
    write_history(server)
    log = server.home / "data/log"
    wait_until("a merge", lambda: len([*log.glob("*.idx")]) < len([*log.glob("*.seg")]) - 1)
    save_expected_results(server, output_directory / "expected/log")
    server.stop()
    server.run("backup", "backup")
    # The lock file holds the socket's path, and no data.
    ignore = shutil.ignore_patterns("lock")
    shutil.copytree(log, output_directory / "log", ignore=ignore)
    shutil.copytree(server.home / "backup/log", output_directory / "backup", ignore=ignore)


def generate_bucket_log(server: Server, output_directory: Path) -> None:
    server.location = minio.BucketLocation("fixture")
    write_history(server)
    save_expected_results(server, output_directory / "expected/bucket")
    server.stop()
    for key, contents in server.location.objects().items():
        path = output_directory / "bucket" / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)


def try_create_bucket() -> bool:
    target = f"/{minio.BUCKET}"
    with suppress(ConnectionError):
        return minio.exchange("PUT", target, b"", minio.signed("PUT", target, b""))[0] == 200
    return False


@contextmanager
def run_minio() -> Iterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = os.environ[minio.MINIO] = f"127.0.0.1:{listener.getsockname()[1]}"
    command = ["minio", "server", "--quiet", "--certs-dir", "certs", "--address", address, "data"]
    environment = os.environ | {
        "MINIO_ROOT_USER": minio.Credentials.key_id,
        "MINIO_ROOT_PASSWORD": minio.Credentials.secret,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    with (
        TemporaryDirectory() as home,
        subprocess.Popen(command, cwd=home, env=environment) as child,
    ):
        try:
            wait_until("MinIO to start", try_create_bucket)
            yield
        finally:
            child.kill()


def main() -> None:
    binary, output_directory = (Path(argument).resolve() for argument in sys.argv[1:])
    with run_minio():
        for generate in [generate_directory_log, generate_bucket_log]:
            with TemporaryDirectory() as home:
                server = Server(binary, Path(home))
                try:
                    generate(server, output_directory)
                finally:
                    server.kill()


if __name__ == "__main__":
    main()
