"""The server's answers against `/openapi.json`, to requests that schemathesis makes up from it."""

import json
import subprocess
import sys
from urllib.request import urlopen

import jsonschema_rs
import pytest

from harness.load import Load
from harness.replay import read_verified_events
from harness.waiting import TIMEOUT_S

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
]

CONFIGURATION = """
# A follow response never ends, so it has a test of its own.
[parameters]
"query.follow" = "false"

# The default leaves out 413, which is the answer to too many events.
[checks.negative_data_rejection]
expected-statuses = ["4xx"]

# Batch IDs and sources taken from earlier answers would turn every append into a conflict.
[phases.fuzzing.extra-data-sources]
responses = false

# Retiring the sources that generated appends use would do the same.
[[operations]]
include-operation-id = "retire"
parameters = { "body.source" = "load" }

# A made-up tenant gets only 404. The ops keep theirs, or they would delete this one.
[[operations]]
include-path-regex = "^/api/v1/t/.*/(collections|schema|snapshots|diff|tail|query|run)$"
parameters = { "path.tenant" = "load" }
"""


@pytest.mark.parametrize(("seed", "token"), [(1, None), (2, "token-for-this-test")])
def test_every_answer_is_documented_and_none_is_a_500(server, seed, token):
    server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = str(16 << 10)
    server.start()
    with Load(server, payload_bytes=20) as load:
        load.wait_for_receipts(50)
    seeded = len(load.check())

    checks, options = CHECKS, ["--seed", str(seed), "--max-examples", "60"]
    if token:
        server.stop()
        server.token = token
        server.start()
        options += ["--header", f"Authorization: Bearer {token}"]
        # With no token, a POST that is not JSON gets 415 before any route is looked up.
        checks = [*CHECKS, "unsupported_method", "allow_header_conformance"]
    options += ["--checks", ",".join(checks), "--generation-database", "none"]
    options += ["--suppress-health-check", "too_slow"]
    (server.home / "schemathesis.toml").write_text(CONFIGURATION)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    subprocess.run([*command, *options], cwd=server.home, check=True, timeout=900)

    generated = [e for e in read_verified_events(server)[seeded:] if e["source"] != "system"]
    by_simple_api = {event["batch_id"].startswith("groundhog/simple/") for event in generated}
    assert by_simple_api == {True, False}, "one of the two APIs accepted no generated append"
    assert server.run("verify", "--chain")["ok"]


def test_every_record_of_a_follow_response_is_documented(server):
    server.start()
    document = server.request_json("/openapi.json")
    content = document["paths"]["/v1/events"]["get"]["responses"]["200"]["content"]
    schema = content["application/x-ndjson"]["schema"] | {"components": document["components"]}

    with urlopen(f"{server.url}/v1/events?follow=true", timeout=TIMEOUT_S) as response:
        lines = [response.readline(), response.readline()]
        server.request_json("/events", {"source": "shop", "payload": 1}, status=201)
        lines.append(response.readline())
        server.stop()
        records = [json.loads(line) for line in [*lines, *response]]
    kinds = {record.get("phase", record["type"]) for record in records}
    assert kinds == {"snapshot", "caught_up", "live", "end"}
    for record in records:
        jsonschema_rs.validate(schema, record)
