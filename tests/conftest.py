"""Fixtures for the suites that need outside programs. `cargo xtask ci` runs them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from groundhog_sdk import native  # noqa: E402

from harness.minio import MINIO, BucketLocation  # noqa: E402
from harness.server import Json, Server  # noqa: E402


def file_named_by(variable: str, what: str) -> Path:
    path = Path(os.environ.get(variable, ""))
    if not path.is_file():
        pytest.fail(f"set {variable} to {what}", pytrace=False)
    return path.resolve()


@pytest.fixture
def binary() -> Path:
    return file_named_by("GROUNDHOG_BIN", "the groundhog binary")


@pytest.fixture
def server(binary: Path, tmp_path: Path) -> Iterator[Server]:
    """A server with no log yet, not started. The log will be in MinIO if a variable names one."""
    server = Server(binary, tmp_path, location=BucketLocation() if MINIO in os.environ else None)
    yield server
    server.kill()


@pytest.fixture(scope="session")
def webhooks() -> list[Json]:
    """GitHub's example webhooks as events, with a stream for each name."""
    path = file_named_by("GROUNDHOG_WEBHOOKS", "webhooks.ndjson from `cargo xtask fixtures`")
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert len(lines) == 329
    events = []
    for number, line in enumerate(lines):
        kind = f"webhook.{line['payload'].get('action', 'sent')}"
        events.append(native(line["name"], f"delivery-{number}", kind, line["payload"]))
    return events
