"""Recomputes every hash of a log from its replayed events, sharing no code with the server."""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import groupby, pairwise
from typing import Any

import rfc8785

Json = dict[str, Any]

DIGESTED = ("content_hash", "kind", "occurred_at", "record_key", "stream")
HASHED = (*DIGESTED, "batch_id", "event_id", "observed_at", "source")


def hash_of(value: Any) -> str:
    # RFC 8785 knows only doubles, and the library refuses a Python integer past 2^53.
    return sha256(rfc8785.dumps(json.loads(json.dumps(value), parse_int=float))).hexdigest()


def members(event: Json, names: Iterable[str]) -> Json:
    return {name: event[name] for name in names if name in event}


def check_log(events: Sequence[Json], head: Json) -> None:
    """Asserts that `events` are in order, hash as they claim, and are all that `head` covers."""
    for earlier, later in pairwise(events):
        assert earlier["event_id"] < later["event_id"], "IDs do not rise"
        assert earlier["observed_at"] <= later["observed_at"], "observed_at falls"
    chain = sha256(b"groundhog/genesis/v1")
    for event in events:
        if event.get("erased"):
            assert event["payload"] is None, "an erased event has a payload"
        else:
            assert event["content_hash"] == hash_of(event["payload"]), "wrong content_hash"
        assert event["event_hash"] == hash_of(members(event, HASHED)), "wrong event_hash"
        chain = sha256(chain.digest() + bytes.fromhex(event["event_hash"]))
    assert head == {
        "frontier_event_id": events[-1]["event_id"] if events else None,
        "frontier_event_count": len(events),
        "chain_head": chain.hexdigest(),
    }, "wrong head"


def receipts(events: Sequence[Json]) -> dict[tuple[str, str], Json]:
    """The first receipt that each batch must have had, by source and batch ID."""
    found: dict[tuple[str, str], Json] = {}
    for (source, batch_id), run in groupby(events, lambda e: (e["source"], e["batch_id"])):
        assert (source, batch_id) not in found, "a batch is split or repeated"
        batch = list(run)
        digested = [members(event, DIGESTED) for event in batch]
        found[source, batch_id] = {
            "status": "committed",
            "batch_digest": hash_of({"v": 1, "source": source, "events": digested}),
            "events": len(batch),
            "first_event_id": batch[0]["event_id"],
            "last_event_id": batch[-1]["event_id"],
        }
    return found
