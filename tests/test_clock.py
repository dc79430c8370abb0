"""The binary under load while libfaketime steps its clock back."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness.load import CLIENTS, Load


@pytest.fixture
def set_clock(server):
    """Sets how many days ahead of the real time the server's clock is, at once."""
    libraries = sorted(Path("/usr").glob("lib*/**/faketime/libfaketimeMT.so.1"))
    assert libraries, "install the system package libfaketime"
    offset = server.home / "faketime"
    server.variables |= {
        "LD_PRELOAD": str(libraries[0]),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }

    def set_clock(days):
        offset.with_suffix(".new").write_text(f"{days:+}d\n")
        offset.with_suffix(".new").replace(offset)

    return set_clock


def newest_time(server, load):
    """`observed_at` of an event that was sent after this call began."""
    load.wait_for_receipts(CLIENTS + 100)
    (event,) = server.request_json("/v1/events?order=desc&limit=1")["events"]
    return datetime.fromisoformat(event["observed_at"])


def days_ahead(time):
    return round((time - datetime.now(UTC)) / timedelta(days=1))


def test_ids_rise_and_time_stands_still_until_the_clock_catches_up(server, set_clock):
    server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = str(64 << 10)
    set_clock(days=+1)
    server.start()
    with Load(server, payload_bytes=100) as load:
        assert days_ahead(newest_time(server, load)) == 1

        set_clock(days=-1)
        stopped_at = newest_time(server, load)
        assert days_ahead(stopped_at) == 1
        assert newest_time(server, load) == stopped_at

        for end in (server.kill, server.stop):
            end()
            server.start()
            assert newest_time(server, load) == stopped_at

        set_clock(days=+2)
        assert days_ahead(newest_time(server, load)) == 2
    load.check()


def test_a_sealed_log_remembers_the_time(server, set_clock):
    set_clock(days=+1)
    server.start()
    with Load(server, payload_bytes=100) as load:
        load.wait_for_receipts(1)
    *_, last = load.check()
    server.run("seal")
    server.kill()

    set_clock(days=-1)
    server.start()
    batch = [{"stream": "s", "record_key": "k", "kind": "noted", "payload": None}]
    server.client().send("late", batch, "b1")
    (event,) = server.client().events(last["event_id"]).events
    assert (event["source"], event["observed_at"]) == ("late", last["observed_at"])
