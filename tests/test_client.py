"""The rest of the log API as the published Python client meets it.

The client has no call for preconditions, retirement or following, so those are plain requests.
"""

import json
from dataclasses import asdict
from pathlib import Path
from urllib.request import urlopen

import pytest
from groundhog_sdk import (
    ConnectionError,
    Ground,
    GroundError,
    IdempotencyConflict,
    QueryError,
    ValidationError,
    deleted,
    native,
    upserted,
)

from harness import checker
from harness.replay import read_verified_events, submitted
from harness.tls_proxy import run_tls_proxy
from harness.waiting import TIMEOUT_S

ORDER = upserted("orders", "ord_1", {"total": 19.9})
RELATION_QUERY = {"relation": "groundhog.events", "select": ["event_id"], "limit": 1}
SUPPORTED_CALLS = ["send", "events", "streams"]
# Each with its arguments.
UNSUPPORTED_CALLS = {
    "query": [RELATION_QUERY],
    "query_many": [[{"name": "first", "query": RELATION_QUERY}]],
    "catalog": [],
    "catalog_relation": ["groundhog.events"],
    "projection_status": ["events"],
}


@pytest.fixture
def client(server):
    server.start()
    return server.client()


@pytest.fixture(params=["unix", "https"])
def listener_client(request, server, monkeypatch):
    """A client on each endpoint that the README lists, for a server with a token."""
    server.token = "right-token-for-this-test"
    server.start()
    if request.param == "unix":
        yield server.client()
        return
    with run_tls_proxy(server.url, server.home) as (url, certificate):
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        yield Ground(url, server.token, timeout=TIMEOUT_S, max_retries=0)


def assert_raises(error_type, call, *arguments, **options):
    with pytest.raises(GroundError) as caught:
        call(*arguments, **options)
    assert type(caught.value) is error_type
    return caught.value


def test_readme_lists_every_public_call():
    public_calls = {name for name, member in vars(Ground).items() if callable(member)}
    public_calls = {name for name in public_calls if not name.startswith("_")}
    assert public_calls == {*SUPPORTED_CALLS, *UNSUPPORTED_CALLS}
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    for calls, result in [(SUPPORTED_CALLS, "Work"), (list(UNSUPPORTED_CALLS), "Raise")]:
        assert f"| `{'`, `'.join(calls)}` | {result}" in readme


def test_send_events_and_streams_work_on_each_listener(listener_client):
    sent = [ORDER, deleted("orders", "ord_1", None), native("visits", "v1", "page.viewed", 1)]
    receipt = listener_client.send("shop", sent, "b1")
    assert (receipt.status, receipt.events) == ("committed", 3)
    assert listener_client.send("shop", sent, "b1").status == "duplicate"

    page = listener_client.events(source="shop", limit=2)
    rest = listener_client.events(page.next_after, stream="visits", kind="page.viewed")
    assert [submitted(event) for event in page.events + rest.events] == sent

    first = listener_client.streams(source="shop", limit=1)
    second = listener_client.streams(
        source="shop", after=first.next_after, through=first.snapshot_through_event_id
    )
    counts = [(stream.stream, stream.event_count) for stream in first.streams + second.streams]
    assert counts == [("orders", 2), ("visits", 1)]


def test_query_api_calls_raise_not_found_on_each_listener(listener_client):
    listener_client.send("shop", [ORDER], "b1")
    for name, arguments in UNSUPPORTED_CALLS.items():
        error = assert_raises(QueryError, getattr(listener_client, name), *arguments)
        assert (error.status, error.code) == (404, "not_found"), name


def test_default_endpoint_is_the_socket_in_the_data_directory(server, client, monkeypatch):
    (server.home / "data").mkdir(exist_ok=True)
    (server.home / "data/ground.sock").symlink_to(server.socket)
    monkeypatch.chdir(server.home)
    monkeypatch.delenv("GROUND_URL", raising=False)
    assert Ground().send("shop", [ORDER], "b1").status == "committed"


def test_tcp_listener_without_a_tls_proxy_is_unusable(server):
    server.start()
    with pytest.raises(ValueError, match="unix: or https:"):
        Ground(server.url)
    direct = Ground(server.url.replace("http:", "https:"), timeout=TIMEOUT_S, max_retries=0)
    assert_raises(ConnectionError, direct.events)


def test_an_empty_log(server, client):
    page, streams = client.events(), client.streams()
    assert (page.events, page.next_after, page.snapshot_through_event_id) == ([], None, None)
    assert (streams.streams, streams.next_after) == ([], None)
    assert read_verified_events(server) == []


def test_awkward_values_hash_as_the_checker_expects(server, client):
    numbers = [-0.0, 1e21, 1e-7, 5e-324, 2**53, 10**20, 0.1 + 0.2]
    sent = [
        upserted("a", "Zoë\t😀", {"\ufb33": 1, "😀": 2, "\0": "\x1f\x7f\u2028", "": numbers}),
        deleted("a", 'c\\"1', None, occurred_at="2024-02-29T00:00:00.120000000Z"),
        native("b", "k" * 1024, "a b+c&é", json.loads("[" * 128 + "]" * 128)),
    ]
    receipt = client.send("shop.eu", sent, 'sync "7"/é')
    events = read_verified_events(server)
    assert [submitted(event) for event in events] == sent
    assert checker.receipts(events) == {("shop.eu", 'sync "7"/é'): asdict(receipt)}
    assert client.events(kind="a b+c&é").events == events[2:]


def test_rejections_raise_the_right_errors_and_write_nothing(server, client):
    client.send("shop", [ORDER], "b1")
    before = read_verified_events(server)

    error = assert_raises(IdempotencyConflict, client.send, "shop", [ORDER, ORDER], "b1")
    assert (error.status, error.code) == (409, "batch_id_conflict")

    bad = [ORDER | {"stream": "Orders"}, ORDER, ORDER | {"occurred_at": "yesterday"}]
    error = assert_raises(ValidationError, client.send, "shop", bad, "b2")
    assert (error.code, [fault["index"] for fault in error.errors]) == ("invalid_events", [0, 2])

    error = assert_raises(
        ValidationError, client.send, "shop", [ORDER | {"payload": 2**53 + 1}], "b2"
    )
    assert error.code == "invalid_request"
    assert "send it as a string" in error.message

    assert assert_raises(ValidationError, client.events, "latest").code == "invalid_replay_request"
    assert (
        assert_raises(ValidationError, client.events, limit=10**6).code == "invalid_replay_request"
    )
    assert (
        assert_raises(ValidationError, client.streams, after="a/b").code
        == "invalid_streams_request"
    )
    unknown = "019b7f00-1000-7000-8000-000000000001"
    error = assert_raises(ValidationError, client.streams, through=unknown)
    assert error.code == "stream_anchor_unavailable"

    assert read_verified_events(server) == before
    assert client.send("shop", [ORDER], "b2").status == "committed"


def test_a_token(server):
    server.token = "right-token-for-this-test"
    server.start()
    for token in (None, "wrong-token-for-this-test"):
        unauthorized_client = Ground(f"unix:{server.socket}", token)
        error = assert_raises(GroundError, unauthorized_client.send, "shop", [ORDER], "b1")
        assert (error.status, error.code) == (401, "unauthorized")
    assert server.client().send("shop", [ORDER], "b1").status == "committed"


def test_a_precondition_stays_out_of_the_digest(server, client):
    first = client.send("shop", [ORDER], "b1")

    def guarded(frontier):
        precondition = {"stream": "orders", "expected_frontier": frontier}
        batch = {"source": "shop", "batch_id": "b2", "events": [ORDER]}
        return batch | {"stream_precondition": precondition}

    conflict = server.request_json("/v1/events", guarded(None), status=409)
    assert conflict["error"] == "stream_frontier_conflict"
    assert conflict["actual_frontier"] == first.last_event_id
    receipt = server.request_json("/v1/events", guarded(first.last_event_id))
    assert asdict(client.send("shop", [ORDER], "b2")) == receipt | {"status": "duplicate"}


def test_a_retired_source_is_closed_and_can_be_succeeded(server, client):
    frontier = client.send("shop", [ORDER], "b1").last_event_id
    assert (
        server.request_json("/v1/sources/retire", {"source": "shop"})["final_frontier"] == frontier
    )
    assert assert_raises(GroundError, client.send, "shop", [ORDER], "b2").code == "source_retired"
    assert client.send("shop", [ORDER], "b1").status == "duplicate"

    lineage = {"v": 1, "predecessor_source": "shop", "predecessor_final_frontier": frontier}
    marker = native("groundhog.source_lineage", "shop", "source_succeeded", lineage)
    client.send("shop2", [marker, ORDER], "b1")
    assert [(event["source"], event["kind"]) for event in read_verified_events(server)] == [
        ("shop", "upserted"),
        ("system", "source_retired"),
        ("shop2", "source_succeeded"),
        ("shop2", "upserted"),
    ]


def test_a_follower_gets_what_replay_gives_and_is_told_of_a_shutdown(server, client):
    client.send("shop", [ORDER], "b1")
    with urlopen(f"{server.url}/v1/events?follow=true", timeout=TIMEOUT_S) as response:
        records = map(json.loads, response)
        snapshot, caught_up = next(records), next(records)
        assert (snapshot["phase"], caught_up["type"]) == ("snapshot", "caught_up")
        checker.check_log(snapshot["events"], caught_up["snapshot"])

        last_event_id = client.send("shop", [ORDER], "b2").last_event_id
        live = next(record for record in records if record["events"])
        assert live["phase"] == "live"
        assert snapshot["events"] + live["events"] == read_verified_events(server)

        server.stop()
        *_, end = records
        assert (end["reason"], end["last_event_id"]) == ("shutdown", last_event_id)


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (lambda events: events[0].update(payload={"total": 1.99}), "wrong content_hash"),
        (lambda events: events[0].update(record_key="ord_2"), "wrong event_hash"),
        (lambda events: events.reverse(), "IDs do not rise"),
        (lambda events: events[2].update(observed_at="2000"), "observed_at falls"),
        (lambda events: events.pop(1), "wrong head"),
    ],
)
def test_the_checker_notices_tampering(server, client, tamper, complaint):
    client.send("shop", [ORDER] * 3, "b1")
    events = read_verified_events(server)
    tamper(events)
    with pytest.raises(AssertionError, match=complaint):
        checker.check_log(events, server.request_json("/v1/head"))
