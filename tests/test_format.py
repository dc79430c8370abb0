"""docs/format.md is enough to read a log."""

from harness.reference_reader import read_log


def test_a_second_reader_finds_the_same_history(server, webhooks):
    server.variables["GROUNDHOG_DATA__SEGMENT_BYTES"] = "262144"
    server.start()
    for start in range(0, 329, 7):
        server.client().send("github", webhooks[start : start + 7], f"page-{start}")
    server.request_json("/v1/seal", {})
    server.request_json("/events", {"source": "late", "payload": 1}, status=201)
    server.stop()

    events, chain = read_log(server.home / server.data_dir / "log")
    assert server.run("head") == {
        "frontier_event_id": events[-1].id(),
        "frontier_event_count": 330,
        "chain_head": chain.hex(),
    }
    assert len(events) == 330
