"""The binary under load on a small file system that fills and is then freed."""

import errno
import json
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest

from harness.load import Load

MIB = 1 << 20


@pytest.fixture
def ballast(server):
    """Puts the log on a 24 MiB tmpfs, and returns a path there at which to use up its space.

    The mount is in namespaces of its own, so it needs no privilege and ends with the test.
    """
    disk = server.home / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=24m,nr_inodes=1000 tmpfs "$0" && echo mounted && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n", "this test needs user namespaces"
        server.wrapper = ["nsenter", f"-t{holder.pid}", "-U", "-m", "-w", "--preserve-credentials"]
        server.data_dir = disk / "data"
        server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = str(MIB)
        yield Path(f"/proc/{holder.pid}/root{disk}/ballast")


def until_the_disk_is_full():
    return pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC)


def test_the_reserve_stops_appends_and_they_resume_by_themselves(server, ballast):
    ballast.write_bytes(bytes(16 * MIB))
    server.start()
    with Load(server, payload_bytes=2000) as load:
        rejection = load.wait_for_rejection(429)
        body = json.loads(rejection.body)
        assert body["error"] == "overloaded"
        assert "disk" in body["message"]
        assert int(rejection.headers["retry-after"]) >= 1

        assert server.request_json("/healthz") == {"status": "ok"}
        assert server.client().events(limit=1).events
        assert server.run("seal")["sealed_events"] > 0

        ballast.unlink()
        load.wait_for_receipts(300)
    assert {rejection.status for rejection in load.rejections} == {429}
    load.check()


def test_with_no_reserve_the_log_fills_the_disk_and_nothing_is_lost(server, ballast):
    server.variables["GROUNDHOG_DATA__MIN_FREE_BYTES"] = "0"
    ballast.write_bytes(bytes(20 * MIB))
    server.start()
    with Load(server, payload_bytes=2000) as load:
        assert load.wait_for_rejection().status in (429, 503)
        server.kill()
        ballast.unlink()
        server.start()
        load.wait_for_receipts(100)
    load.check()


def test_a_disk_out_of_inodes_poisons_the_writer_and_nothing_is_lost(server, ballast):
    """The reserve counts bytes, so it admits the batch that then finds no room for a new tail."""
    server.start()
    with Load(server, payload_bytes=2000) as load:
        load.wait_for_receipts(10)
        ballast.mkdir()
        with until_the_disk_is_full():
            for number in count():
                (ballast / str(number)).touch()
        assert json.loads(load.wait_for_rejection(503).body)["error"] == "writer_poisoned"
        assert server.request("/healthz").status == 503
        assert server.client().events(limit=1).events

        server.kill()
        shutil.rmtree(ballast)
        server.start()
        load.wait_for_receipts(100)
    load.check()


def test_another_program_takes_the_reserve_again_and_again(server, ballast):
    """Small segments, so that the space goes in the middle of seals and merges too."""
    server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = str(32 << 10)
    server.start()
    with Load(server, payload_bytes=500) as load:
        for _ in range(10):
            load.wait_for_receipts(50)
            with until_the_disk_is_full():
                ballast.write_bytes(bytes(24 * MIB))
            assert load.wait_for_rejection().status in (429, 503)
            ballast.unlink()
            server.kill()
            server.start()
        load.wait_for_receipts(50)
    load.check()


def test_a_load_with_no_room_to_count_its_keys_appends_nothing(server, ballast):
    """Its records fit aside, in 18 MB, and their keys need 9 MB more."""
    server.start()
    records = "".join(json.dumps({"id": f"{number:01000}"}) for number in range(9000))
    load = ["append", "--source", "shop", "--stream", "items", "--key", "id"]
    assert "cannot write a temporary file" in server.run_for_output(*load, code=1, stdin=records)[1]
    assert server.request_json("/v1/head")["frontier_event_count"] == 0
