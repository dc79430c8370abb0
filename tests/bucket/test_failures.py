"""Nothing acknowledged is lost, and nothing false is served."""

import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from harness import checker
from harness.cluster import catch_up, get_error, get_metric, pause, users
from harness.load import Load
from harness.replay import read_verified_events
from harness.waiting import TIMEOUT_S, wait_until

POISONED = (503, "writer_poisoned")
SMALL_SEGMENTS = {"GROUNDHOG_DATA__SEGMENT_BYTES": str(1 << 20)}
OUTAGE_S = 60


def test_a_writer_under_load_is_killed_and_its_directory_deleted(cluster):
    writer = cluster.machine()
    writer.variables |= SMALL_SEGMENTS
    writer.start()
    replica = cluster.replica()
    heads = []
    with Load(writer, payload_bytes=4000) as load:
        for _ in range(4):
            load.wait_for_receipts(80)
            writer.kill()
            heads.append(replica.request_json("/v1/head"))
            shutil.rmtree(writer.home / writer.data_dir)
            writer.start()
        load.wait_for_receipts(20)
    events = load.check()
    assert {response.status for response in load.rejections} <= {429}
    wait_until("a seal", lambda: any(name.endswith(".seg") for name in cluster.location.names()))

    for head in heads:
        checker.check_log(events[: head["frontier_event_count"]], head)
    catch_up(replica, writer)
    assert read_verified_events(replica) == events
    batch_id, receipt = next(iter(load.receipts.items()))
    again = {"source": "load", "batch_id": batch_id, "events": load.sent[batch_id]}
    assert writer.request_json("/v1/events", again) == receipt | {"status": "duplicate"}


def test_a_busy_writer_is_paused_through_a_takeover_and_a_seal(cluster):
    old = cluster.writer()
    with Load(old, payload_bytes=100) as load:
        load.wait_for_receipts(40)
        pause(old)
        new = cluster.writer()
        new.request_json("/v1/seal", {})
        old.process.send_signal(signal.SIGCONT)
        assert b"writer_poisoned" in load.wait_for_rejection(503).body
        for target in ["/v1/events", "/v1/head", "/v1/streams", "/events", "/healthz"]:
            assert get_error(old, target) == POISONED
        assert old.request("/api/v1/t/load/query", {"query": "s0 |> count"}).status == 503
        # The clients send the batches whose outcome they do not know to the new writer.
        load.server = new
        load.wait_for_receipts(40)
    load.check()
    assert {response.status for response in load.rejections} == {503}


def test_an_idle_writer_finds_out_by_itself(cluster):
    old = cluster.writer()
    old.request_json("/v1/events", users("a", ada="ada@example.com"))
    pause(old)
    new = cluster.writer()
    new.request_json("/v1/events", users("b", bo="bo@example.com"))
    new.request_json("/v1/seal", {})
    old.process.send_signal(signal.SIGCONT)
    wait_until("the old writer to stop reading", lambda: get_error(old, "/v1/events") == POISONED)
    assert get_error(old, "/v1/events", users("c", cy="cy@example.com")) == POISONED

    # Nor does its exit pass for the new writer's clean close.
    old.process.terminate()
    old.process.wait(TIMEOUT_S)
    assert "--take-over" in cluster.machine().run_for_output("seal", code=1)[1]
    new.request_json("/v1/events", users("d", di="di@example.com"))
    assert [event["record_key"] for event in read_verified_events(new)] == ["ada", "bo", "di"]


def test_the_store_is_down_for_a_minute(cluster):
    """In each of the ways that it can be, all in the same minute."""
    modes = ["disconnect", "hang", "status_404"]
    with ThreadPoolExecutor(len(modes)) as pool:
        outages = [Outage(cluster, mode) for mode in modes]
        list(pool.map(Outage.go_through, outages))


class Outage:
    def __init__(self, cluster, mode):
        self.mode, self.proxy = mode, cluster.proxy()
        busy, idle = (
            {"endpoint": self.proxy.endpoint, "prefix": f"{cluster.location.prefix}/{mode[-2:]}{n}"}
            for n in range(2)
        )
        self.busy, self.idle = cluster.writer(**busy), cluster.writer(**idle)
        for writer in self.busy, self.idle:
            writer.request_json("/v1/events", users("a", ada="ada@example.com"))
            writer.request_json("/v1/seal", {})
            writer.request_json("/v1/events", users("b", bo="bo@example.com"))
        self.replica, self.cold = cluster.replica(**idle), cluster.replica(**idle)
        self.successor = cluster.machine(**busy)

    def go_through(self):
        busy, idle, replica = self.busy, self.idle, self.replica
        before = {server.home: read_verified_events(server) for server in (busy, idle, replica)}
        self.proxy.mode, began = self.mode, time.monotonic()

        in_flight = users("c", cy="cy@example.com")
        assert get_error(busy, "/v1/events", in_flight) == POISONED
        assert time.monotonic() - began >= 30
        assert get_error(busy, "/healthz") == POISONED
        wait_until(
            "a stale replica", lambda: get_error(replica, "/healthz") == (503, "replica_stale")
        )
        assert get_metric(replica, "replica_staleness_seconds") > 30
        # It has not downloaded the segment.
        assert get_error(self.cold, "/v1/events") == (503, "store_unavailable")
        time.sleep(max(0, began + OUTAGE_S - time.monotonic()))
        assert {
            server.home: read_verified_events(server) for server in (busy, idle, replica)
        } == before
        idle.request_json("/healthz")

        self.proxy.mode = "forward"
        idle.request_json("/v1/events", in_flight)
        catch_up(replica, idle)
        wait_until("a healthy replica", lambda: replica.request("/healthz").status == 200)
        assert get_metric(replica, "replica_staleness_seconds") < 30
        catch_up(self.cold, idle)
        assert read_verified_events(self.cold) == read_verified_events(idle)
        assert get_error(busy, "/v1/events", in_flight) == POISONED
        self.successor.start()
        assert self.successor.request_json("/v1/events", in_flight)["status"] == "committed"
        assert read_verified_events(self.successor)[:-1] == before[busy.home]


def test_a_commit_interval_groups_commits(cluster):
    proxy, interval_s = cluster.proxy(), 0.5
    writer = cluster.machine(endpoint=proxy.endpoint)
    writer.variables["GROUNDHOG_DATA__COMMIT_INTERVAL_MS"] = str(int(interval_s * 1000))
    writer.start()
    proxy.requests.clear()
    began = time.monotonic()
    with Load(writer, payload_bytes=100) as load:
        load.wait_for_receipts(20)
    commits = {target for target in proxy.writes() if "/commits/" in target}
    # A slow machine only makes this easier to meet.
    assert 0 < len(commits) <= (time.monotonic() - began) / interval_s + 1
    assert len(commits) < len(load.receipts)
    load.check()
