"""Every command on a log in a bucket, with and without a server on the same machine."""

import json
import subprocess
from pathlib import Path
from random import Random
from urllib.request import urlopen

import pytest

from harness import checker
from harness.cluster import get_error, users
from harness.server import Server
from harness.waiting import TIMEOUT_S, wait_until

APPEND = ["append", "--source", "shop", "--stream", "users", "--key", "id"]
ERASE = ["erase", "--source", "shop", "--stream", "users", "--record-key", "ada"]
QUERY = ["query", "--tenant", "shop"]
ROWS = '{"id":"ada","email":"ada@example.com"}\n{"id":"bo","email":"bo@example.com"}\n'


def append(machine, rows, *flags):
    return json.loads(machine.run_for_output(*APPEND, *flags, stdin=rows)[0])


def lines(machine, *arguments):
    return [json.loads(line) for line in machine.run_for_output(*arguments)[0].splitlines()]


def checked(machine):
    events = lines(machine, "read")
    checker.check_log(events, machine.run("head"))
    assert machine.run("verify", "--chain")["events_checked"] == len(events)
    return events


@pytest.mark.parametrize("served", [True, False], ids=["served", "stopped"])
def test_a_session(cluster, served):
    here = cluster.machine()
    assert f"created an empty log in {cluster.location.url}" in here.run_for_output("init")[1]
    # From here on the file says where the log is.
    here.variables, here.location = cluster.location.variables(), None
    if served:
        here.start()
    assert f"kept the log in {cluster.location.url}" in here.run_for_output("init")[1]

    assert append(here, ROWS, "--run", "first")["new"] == 2
    assert append(here, ROWS, "--run", "first")["duplicates"] == 2
    assert here.run("seal") == {"sealed_events": 2}
    synced = append(here, ROWS.replace('"bo', '"cy'), "--sync")
    assert (synced["unchanged"], synced["new"], synced["deleted"]) == (1, 1, 1)
    here.run(*QUERY, 'users |> insert { id: "di" }')
    (here.home / "a.eel").write_text("tenant fork shop trial\ntenant snapshot shop s\n")
    here.run_for_output("run", "a.eel")
    assert here.run(*ERASE, "--yes")["erased_events"] == 1
    for flags in [], ["--dry-run"]:
        assert here.run(*ERASE, *flags)["already_erased"] == 1
    assert here.run("query", "--tenant", "trial", "users |> select { id }")["rows"] == [
        {"id": "cy"},
        {"id": "di"},
    ]
    assert here.run("retire", "shop")["status"] == "retired"
    assert "retired" in here.run_for_output(*APPEND, stdin=ROWS, code=1)[1]
    assert '"stream":"users"' in here.run_for_output("streams")[0]

    events = checked(here)
    assert events[0]["erased"]
    assert checked(cluster.reader()) == events
    # Even the command that failed has closed the log.
    cluster.machine().run_for_output("seal", code=1 if served else 0)
    assert not [path for path in here.home.rglob("*") if path.suffix in (".seg", ".tail")]


def test_a_server_needs_no_more_than_the_store_and_the_prefix(cluster):
    here = cluster.machine(prefix=f"eu/{cluster.location.prefix[-6:]}")
    here.data_dir = Path("d")
    here.process = here.spawn(["serve"], stderr=subprocess.PIPE)
    stderr_text = [here.process.stderr.readline().decode() for _ in range(3)]
    assert stderr_text[2].endswith(f"d/{here.location.prefix}.sock\n"), stderr_text
    assert append(here, ROWS)["new"] == 2


def test_commands_that_only_read_write_nothing(cluster):
    writer, proxy = cluster.writer(), cluster.proxy()
    append(writer, ROWS)
    writer.run("seal")
    append(writer, '{"id":"cy"}')
    there = cluster.reader(endpoint=proxy.endpoint)
    (there.home / "a.eel").write_text("users |> count\n")
    for flags in [], ["--take-over"]:
        for command in [
            *(["read"], ["streams"], ["head"], ["verify", "--chain"], [*QUERY, "users"]),
            *(["run", "a.eel", "--tenant", "shop"], ["export", "--output", "a.parquet"]),
            *(["backup", "backup"], ["salvage", f"rescued{len(flags)}"], [*ERASE, "--dry-run"]),
        ]:
            there.run_for_output(*command, *flags)
        assert append(there, ROWS, "--dry-run", *flags)["new"] == 2
        assert append(there, ROWS, "--dry-run", "--sync", *flags)["deleted"] == 1
        assert "nothing was erased" in there.run_for_output(*ERASE, *flags, stdin="no\n", code=1)[1]
    assert proxy.requests
    assert proxy.writes() == []
    assert append(writer, '{"id":"di"}')["new"] == 1


@pytest.mark.parametrize(
    "command",
    [
        APPEND,
        [*APPEND, "--sync"],
        ["retire", "shop"],
        ["seal"],
        [*ERASE, "--yes"],
        [*QUERY, "users |> delete"],
        ["run", "a.eel"],
    ],
    ids=["append", "sync", "retire", "seal", "erase", "query", "run"],
)
def test_commands_that_write_take_over_only_when_told_to(cluster, command):
    writer, proxy = cluster.writer(), cluster.proxy()
    writer.request_json("/v1/events", users("a", ada="old@example.com"))
    there = cluster.machine(endpoint=proxy.endpoint)
    (there.home / "a.eel").write_text("tenant create other\n")
    assert "--take-over" in there.run_for_output(*command, stdin=ROWS, code=1)[1]
    assert all(target.endswith("/probe") for target in proxy.writes())
    writer.request_json("/v1/events", users("b", cy="cy@example.com"))

    there.run_for_output(*command, "--take-over", stdin=ROWS)
    assert get_error(writer, "/v1/events", users("c", di="")) == (503, "writer_poisoned")
    cluster.machine().run("seal")


def test_a_killed_server_is_no_clean_close(cluster):
    here = cluster.writer()
    here.kill()
    assert "--take-over" in here.run_for_output("seal", code=1)[1]
    here.start()
    here.stop()
    here.run("seal")


@pytest.mark.parametrize("server", ["here", "elsewhere", "none"])
def test_read_follows(cluster, server):
    there = cluster.machine()
    there.run_for_output("init")
    if server != "none":
        there.start()
    here = there if server == "here" else cluster.reader()
    append(there, ROWS)
    with (here.home / "read.ndjson").open("w+") as output:
        reading = here.spawn(["read", "--follow"], stdout=output)
    cluster.cleanup.callback(reading.wait)
    cluster.cleanup.callback(reading.kill)

    def printed(count):
        text = (here.home / "read.ndjson").read_text()
        return text.count("\n") >= count and text

    wait_until("the first events", lambda: printed(2))
    there.run("seal")
    append(there, '{"id":"cy"}')
    assert wait_until("the next event", lambda: printed(3)) == there.run_for_output("read")[0]


def test_studio_is_a_replica_unless_it_takes_over(cluster):
    writer, studio = cluster.writer(), cluster.reader()
    studio.start(command="studio")
    with urlopen(studio.url, timeout=TIMEOUT_S) as page:
        assert b"<html" in page.read()
    assert get_error(studio, "/v1/events", users("a", ada="")) == (403, "read_only")
    writer.request_json("/v1/events", users("a", ada=""))
    assert "already served" in writer.run_for_output("studio", code=1)[1]

    studio = cluster.machine()
    studio.start("--take-over", command="studio")
    studio.request_json("/v1/events", users("b", bo=""))
    assert get_error(writer, "/v1/events", users("c", cy="")) == (503, "writer_poisoned")


def elsewhere(cluster, name):
    return cluster.machine(prefix=f"{cluster.location.prefix}-{name}")


def on_disk(machine, data_dir, prefix):
    variables = machine.location.variables() | {"GROUNDHOG_DATA__PREFIX": prefix}
    return Server(machine.binary, machine.home, Path(data_dir), variables=variables)


def test_export_and_import(cluster):
    writer, copy = cluster.writer(), elsewhere(cluster, "copy")
    append(writer, ROWS)
    writer.run(*ERASE, "--yes")
    export = copy.home / "events.ndjson"
    writer.run("export", "--output", str(export))
    (copy.home / "cut.ndjson").write_text(export.read_text().splitlines()[0])
    copy.run_for_output("import", "cut.ndjson", "--against", "events.ndjson.head.json", code=2)
    assert checked(copy) == []
    assert copy.run("import", "events.ndjson")["head_checked"]
    assert checked(copy) == checked(writer)
    assert "is not empty" in copy.run_for_output("import", "events.ndjson", code=2)[1]

    served = elsewhere(cluster, "served")
    served.start()
    assert "stop the server" in served.run_for_output("import", str(export), code=1)[1]
    there = elsewhere(cluster, "served")
    assert "--take-over" in there.run_for_output("import", str(export), code=1)[1]
    there.run("import", str(export), "--take-over")
    assert checked(there) == checked(writer)


def test_a_log_moves_to_a_disk_to_a_bucket_and_between_buckets(cluster):
    writer = cluster.writer()
    disk = on_disk(writer, "backup", cluster.location.prefix)
    from_disk, direct = elsewhere(cluster, "from-disk"), elsewhere(cluster, "direct")
    steps = [
        lambda: append(writer, ROWS),
        lambda: writer.run("seal"),
        lambda: append(writer, '{"id":"cy"}'),
        lambda: writer.run(*ERASE, "--yes"),
    ]
    for step, copied in zip(steps, [2, 0, 1, 1], strict=True):
        step()
        for source, dest in (writer, "backup"), (disk, from_disk), (writer, direct):
            dest = dest if dest == "backup" else dest.location.url
            assert source.run("backup", dest)["events_copied"] == copied
        assert checked(disk) == checked(from_disk) == checked(direct) == checked(writer)
    for copy in disk, from_disk, direct:
        assert not any(b"ada@example.com" in contents for contents in copy.read_stored_bytes())
        assert any(b"bo@example.com" in contents for contents in copy.read_stored_bytes())

    assert "must lead outside" in writer.run_for_output("backup", cluster.location.url, code=2)[1]
    direct.start()
    assert "--take-over" in writer.run_for_output("backup", direct.location.url, code=1)[1]
    append(direct, '{"id":"di"}')
    direct.stop()
    assert (
        "not an earlier backup" in writer.run_for_output("backup", direct.location.url, code=2)[1]
    )


def test_verify_finds_damage_that_the_cache_hides_and_salvage_keeps_the_rest(cluster):
    writer = cluster.writer()
    append(writer, ROWS)
    writer.run("seal")
    intact, earlier = checked(writer), cluster.location.names()
    append(writer, '{"id":"cy"}')
    writer.run("seal")
    writer.stop()
    objects = cluster.location.objects()
    (name,) = (name for name in objects if name.endswith(".seg") and name not in earlier)
    cluster.location.put(name, objects[name].replace(b'"cy"', b'"CY"'))

    assert ".seg" in writer.run_for_output("verify", code=3)[1]
    assert "left behind at least 1 event" in writer.run_for_output("salvage", "rescued")[1]
    assert checked(on_disk(writer, "rescued", cluster.location.prefix)) == intact


def test_a_file_of_several_objects_through_a_small_cache(cluster):
    writer, random = cluster.machine(), Random(1)
    writer.run_for_output("init")
    rows = [{"id": f"k{n}", "noise": random.randbytes(400_000).hex()} for n in range(50)]
    append(writer, json.dumps(rows))
    writer.run("seal")
    assert any(name.endswith(".seg~1") for name in cluster.location.names())

    replica = cluster.reader()
    replica.variables["GROUNDHOG_DATA__CACHE_BYTES"] = str(3 << 20)
    replica.start("--read-only")
    assert [event["payload"] for event in lines(replica, "read")] == rows
    (cache,) = replica.home.rglob("cache")
    assert 0 < cache.stat().st_size <= 3 << 20
