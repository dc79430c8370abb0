"""A replica serves every read with keys that cannot write, and forgets what is erased."""

import json
import signal
import socket
from contextlib import suppress
from urllib.request import urlopen

import pytest

from harness.cluster import catch_up, get_error, pause, users
from harness.replay import read_verified_events
from harness.waiting import TIMEOUT_S, wait_until
from test_erasure import SCHEMA, SECRET, answers, places

SHOP = "/api/v1/t/shop"


def with_schema(server, *flags):
    (server.home / "schema.eel").write_text(SCHEMA)
    server.start("--schema", "schema.eel", *flags)
    return server


@pytest.fixture
def writer(cluster):
    """Ada's secret is in a segment and in a commit after it, under a snapshot and two forks."""
    writer = with_schema(cluster.machine())
    writer.request_json("/v1/events", users("a", bo="bo@example.com", ada=SECRET))
    writer.request_json(f"{SHOP}/ops", {"op": "snapshot", "target": "early"})
    writer.request_json(f"{SHOP}/ops", {"op": "fork", "target": "trial"})
    writer.request_json("/api/v1/t/trial/query", {"query": "users |> update { email: email }"})
    writer.request_json("/api/v1/t/trial/ops", {"op": "fork", "target": "deep"})
    writer.request_json("/v1/seal", {})
    writer.request_json("/v1/events", users("c", ada=SECRET))
    # A tenant's first read logs its migration to the schema.
    for tenant in ["shop", "deep"]:
        writer.request_json(f"/api/v1/t/{tenant}/query", {"query": "users |> count"})
    return writer


def test_it_answers_every_read_as_the_writer_does(cluster, writer):
    proxy = cluster.proxy()
    replica = with_schema(cluster.reader(endpoint=proxy.endpoint), "--read-only")
    writer.request_json("/events", {"source": "app", "payload": 1}, status=201)
    catch_up(replica, writer)
    events = read_verified_events(writer)
    assert read_verified_events(replica) == events
    gets = [
        *["/v1/events?record_key=ada", "/v1/events?order=desc&limit=3", "/v1/streams"],
        *[f"/v1/events/{events[0]['event_id']}", "/v1/previews", "/events", "/events/1"],
        *["/api/v1/tenants", f"{SHOP}/collections", f"{SHOP}/snapshots", f"{SHOP}/schema"],
        *[f"{SHOP}/diff?collection=users&from=@1&to=@5", f"{SHOP}/tail", "/healthz"],
    ]
    for target in gets:
        assert replica.request_json(target) == writer.request_json(target), target
    for target in ["/v1/volume", "/api/v1/schema.eel", "/api/v1/health", "/api/v1/stats"]:
        assert replica.request(target).status == 200, target

    by_email = f'users |> filter email == "{SECRET}"'
    for target in [f"{SHOP}/query", f"{SHOP}/query?snapshot=early", "/api/v1/t/deep/query"]:
        result = replica.request_json(target, {"query": by_email})
        assert result["rows"] == writer.request_json(target, {"query": by_email})["rows"]
        assert [row["id"] for row in result["rows"]] == ["ada"]
    assert replica.request_json(f"{SHOP}/query", {"query": by_email})["plan"]["access"] == "index"
    replica.request_json(f"{SHOP}/run", {"script": "users |> count; users |> take 1"})
    preview = {"source": "shop", "stream": "users", "record_key": "ada", "dry_run": True}
    assert replica.request_json("/v1/erasures", preview)["erased_events"] == 3
    replica.stop()
    assert proxy.writes() == []
    assert "warning" not in replica.output.read_text()


def test_with_no_schema_file_it_takes_on_each_schema_that_the_writer_logs(cluster, writer):
    replica, bo = cluster.replica(), {"query": 'users |> filter id == "bo" |> select { plan }'}
    for plan in ["free", "paid"]:
        replica.request_json(f"{SHOP}/query", {"query": "users"})
        writer.stop()
        (writer.home / "schema.eel").write_text(f'schema users {{ plan: Text = "{plan}" }}')
        writer.start("--schema", "schema.eel")
        assert writer.request_json(f"{SHOP}/query", bo)["rows"] == [{"plan": plan}]
        catch_up(replica, writer)
        for _ in range(2):
            assert replica.request_json(f"{SHOP}/query", bo)["rows"] == [{"plan": plan}]
        assert replica.request_json(f"{SHOP}/schema") == writer.request_json(f"{SHOP}/schema")


def test_it_is_followed_through_a_seal_and_a_takeover(cluster, writer):
    replica = cluster.replica()
    cursor = replica.request_json(f"{SHOP}/tail")["cursor"]
    with urlopen(f"{replica.url}/v1/events?follow=true", timeout=TIMEOUT_S) as records:
        writer.request_json("/v1/events", users("d", di="di@example.com"))
        writer.request_json("/v1/seal", {})
        successor = cluster.writer()
        successor.request_json("/v1/events", users("e", ed="ed@example.com"))
        events, followed = read_verified_events(successor), []
        while len(followed) < len(events):
            followed += json.loads(next(records)).get("events", [])
    assert followed == events
    changes = replica.request_json(f"{SHOP}/tail?after={cursor}")["events"]
    assert [change["id"] for change in changes][-2:] == ["di", "ed"]


def test_its_websocket_tail_brings_the_writers_changes(cluster, writer):
    replica, received = cluster.replica(), b""
    with socket.socket(socket.AF_UNIX) as tail:
        tail.settimeout(TIMEOUT_S)
        tail.connect(str(replica.socket))
        tail.sendall(
            f"GET {SHOP}/tail HTTP/1.1\r\nHost: ground\r\nConnection: Upgrade\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        # A server's frames are not masked, so their text can be looked for as it is.
        for awaited in [b'"hello"', b'"id":"di"']:
            while awaited not in received:
                piece = tail.recv(4096)
                assert piece, received
                received += piece
            writer.request_json("/v1/events", users("d", di="di@example.com"))
    assert received.startswith(b"HTTP/1.1 101")


def test_it_refuses_every_mutation(cluster, writer):
    replica, head = cluster.replica(), writer.request_json("/v1/head")
    for target, body in [
        ("/v1/events", users("d", di="di@example.com")),
        ("/v1/events", users("c", ada=SECRET)),
        ("/v1/sources/retire", {"source": "shop"}),
        ("/v1/erasures", {"source": "shop"}),
        ("/v1/erasures", {"source": "none"}),
        ("/v1/seal", {}),
        ("/events", {"source": "app", "payload": 1}),
    ]:
        assert get_error(replica, target, body) == (403, "read_only"), target
    writes = ["insert {}", "delete", 'update { email: "" }', "filter false |> delete"]
    for route, body in [
        ("ops", {"op": "create", "name": "other"}),
        *(("ops", {"op": op, "target": "other"}) for op in ["fork", "snapshot"]),
        *(("ops", {"op": op}) for op in ["suspend", "resume", "delete", "compact"]),
        *(("query", {"query": f"users |> {write}"}) for write in writes),
        ("run", {"script": "users |> delete"}),
        ("run", {"script": "tenant create other"}),
    ]:
        assert get_error(replica, f"{SHOP}/{route}", body) == (403, "read_only"), body
    assert "read-only" in replica.run_for_output("retire", "shop", code=1)[1]
    assert writer.request_json("/v1/head") == replica.request_json("/v1/head") == head


def places_in_bucket(cluster):
    """Sealed files get their local names, so that they are searched decompressed as well."""
    copy = cluster.machine().home
    for name, contents in cluster.location.objects().items():
        folder, _, rest = name.partition("/")
        local = rest.split("-", 2)[2] if folder == "files" else f"{rest}.{folder}"
        (copy / local).write_bytes(contents)
    return places(copy)


def files_with_secret(server):
    found = set()
    for path in (server.home / server.data_dir).rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file() and SECRET.encode() in path.read_bytes():
                found.add("views" if "views" in path.parts else path.name)
    return found


def replica_with_secret(cluster):
    replica = with_schema(cluster.reader(), "--read-only")
    assert all(answers(replica).values())
    # A stop saves the views.
    replica.stop()
    with_schema(replica, "--read-only")
    assert all(answers(replica).values())
    assert files_with_secret(replica) == {"cache", "views"}
    return replica


def test_it_sleeps_through_a_seal_and_an_erasure(cluster, writer):
    paused, stopped = replica_with_secret(cluster), replica_with_secret(cluster)
    assert {".commits", "record"} <= places_in_bucket(cluster)
    pause(paused)
    stopped.stop()

    writer.request_json("/v1/events", users("d", di="di@example.com"))
    writer.request_json("/v1/seal", {})
    request = {"source": "shop", "stream": "users", "record_key": "ada"}
    assert writer.request_json("/v1/erasures", request)["erased_events"] == 3
    assert places_in_bucket(cluster) == files_with_secret(writer) == set()
    writer.request_json("/v1/events", users("e", ed="ed@example.com"))

    paused.process.send_signal(signal.SIGCONT)
    with_schema(stopped, "--read-only")
    for replica in paused, stopped:
        catch_up(replica, writer)
        assert "cache" not in files_with_secret(replica)
        # No read asks it to.
        wait_until("the views to go", lambda replica=replica: not files_with_secret(replica))
        assert not any(answers(replica).values())
        assert read_verified_events(replica) == read_verified_events(writer)
        replica.stop()
        assert files_with_secret(replica) == set()


def test_a_writer_that_is_taken_over_empties_its_cache(cluster, writer):
    """It will hear of no later erasure."""
    assert "cache" in files_with_secret(writer)
    cluster.writer()
    wait_until("an empty cache", lambda: "cache" not in files_with_secret(writer))


def test_beside_its_writer_it_asks_for_a_directory_of_its_own(cluster):
    assert (
        "--data-dir of its own"
        in cluster.writer().run_for_output("serve", "--read-only", code=1)[1]
    )
