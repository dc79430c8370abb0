"""Real GitHub webhooks, sent and read by the published Python client."""

import json
from collections import Counter
from dataclasses import asdict

from harness import checker
from harness.replay import read_verified_events, submitted


def send(server, webhooks):
    client = server.client()
    batches = {f"page-{start}": webhooks[start : start + 25] for start in range(0, 329, 25)}
    return {
        ("github", batch_id): asdict(client.send("github", events, batch_id))
        for batch_id, events in batches.items()
    }


def same_json(left, right):
    """Python's own `==` takes `true` for `1`."""
    return checker.hash_of(left) == checker.hash_of(right)


def test_they_are_stored_once_and_survive_a_kill(server, webhooks):
    server.start()
    receipts = send(server, webhooks)
    duplicates = {key: receipt | {"status": "duplicate"} for key, receipt in receipts.items()}
    assert send(server, webhooks) == duplicates

    server.kill()
    server.start()
    events = read_verified_events(server)
    assert [submitted(event) for event in events] == webhooks
    assert same_json([submitted(event) for event in events], webhooks)
    assert checker.receipts(events) == receipts
    assert send(server, webhooks) == duplicates
    assert read_verified_events(server) == events


def test_their_streams_are_listed_as_of_the_first_page(server, webhooks):
    server.start()
    send(server, webhooks)
    client = server.client()
    frontiers = {event["stream"]: event["event_id"] for event in read_verified_events(server)}
    counts = Counter(event["stream"] for event in webhooks)

    page = client.streams(limit=10)
    listed, anchor = page.streams, page.snapshot_through_event_id
    client.send("github", webhooks, "later")
    while page.next_after:
        page = client.streams(after=page.next_after, through=anchor, limit=10)
        listed += page.streams
    assert [(s.source, s.stream, s.frontier_event_id, s.event_count) for s in listed] == [
        ("github", name, frontiers[name], counts[name]) for name in sorted(counts)
    ]


def test_they_seal_to_a_fifth_of_their_size(server, webhooks):
    server.start()
    send(server, webhooks)
    events = read_verified_events(server)
    assert server.run("seal") == {"sealed_events": 329}
    server.stop()

    payloads = (json.dumps(e["payload"], separators=(",", ":"), ensure_ascii=False) for e in events)
    payload_bytes = sum(len(payload.encode()) for payload in payloads)
    # The new tail holds no event, only space that is zeroed ahead of the next ones.
    stored_bytes = sum(len(contents.rstrip(b"\0")) for contents in server.read_stored_bytes())
    print(f"{payload_bytes} bytes of payloads are stored in {stored_bytes}")
    assert stored_bytes * 5 <= payload_bytes

    server.start()
    assert read_verified_events(server) == events
    client = server.client()
    for stream in {event["stream"] for event in events}:
        assert client.events(stream=stream).events == [e for e in events if e["stream"] == stream]
    for kind in {event["kind"] for event in events}:
        assert client.events(kind=kind).events == [e for e in events if e["kind"] == kind]
