"""Root at work on a log that belongs to a service."""

import os
import shutil

import pytest

SERVICE = 4321
LOAD = ["append", "--source", "shop", "--stream", "items", "--key", "id"]

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def give_away(directory):
    for path in [directory, *directory.rglob("*")]:
        os.chown(path, SERVICE, SERVICE)


def owners(directory):
    return {path.stat().st_uid for path in directory.rglob("*")}


def test_root_reads_a_stopped_log_and_adds_no_file_to_it(server):
    data = server.home / "data"
    server.start()
    server.run_for_output(*LOAD, stdin='{"id": 1} {"id": 2}')
    server.run("erase", "--source", "shop", "--stream", "items", "--record-key", "1", "--yes")
    server.run("export", "--output", "events.ndjson")
    server.stop()
    # After an erasure, any reader of its own log would make this directory again.
    shutil.rmtree(data / "log/views")
    give_away(data)

    for command in [["head"], ["read"], ["streams"], ["verify"], ["backup", "copy"]]:
        assert server.run_for_output(*command)[0]
    server.run_for_output(*LOAD, "--dry-run", stdin='{"id": 3}')
    for command in [
        LOAD,
        ["init"],
        ["serve"],
        ["seal"],
        ["retire", "shop"],
        ["erase", "--source", "shop", "--yes"],
        ["query", "--tenant", "shop", "items"],
        ["import", "events.ndjson"],
    ]:
        assert (
            f"sudo -u '#{SERVICE}'" in server.run_for_output(*command, code=1, stdin='{"id": 3}')[1]
        )
    assert owners(data) == {SERVICE}


def test_root_adds_to_no_backup_of_a_service_and_is_warned_of_a_new_one(server):
    backups = server.home / "backups"
    server.start()
    backups.mkdir()
    give_away(backups)
    assert f"will be closed to user {SERVICE}" in server.run_for_output("backup", "backups/a")[1]
    give_away(backups)
    assert f"belongs to user {SERVICE}" in server.run_for_output("backup", "backups/a", code=1)[1]
