"""`/metrics`, read by Prometheus's own parser."""

from itertools import groupby
from urllib.request import urlopen

import pytest
from groundhog_sdk import upserted
from prometheus_client.parser import text_string_to_metric_families

from harness.waiting import TIMEOUT_S


def scrape(server):
    response = server.request("/metrics")
    assert response.status == 200
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    return list(text_string_to_metric_families(response.body.decode()))


def value(families, name, **labels):
    samples = (sample for family in families for sample in family.samples)
    (found,) = (s.value for s in samples if (s.name, s.labels) == (f"groundhog_{name}", labels))
    return found


@pytest.fixture
def families(server):
    """A scrape after two batches, one refusal and a seal, while one follower is connected."""
    server.start()
    for batch_id in ("b1", "b2", "b1"):
        server.client().send("shop", [upserted("orders", "ord_1", {})] * 3, batch_id)
    server.request_json("/v1/events?limit=0", status=400)
    server.run("seal")
    with urlopen(f"{server.url}/v1/events?follow=true", timeout=TIMEOUT_S):
        return scrape(server)


def test_a_new_server_can_be_scraped(server):
    server.start()
    assert value(scrape(server), "events") == 0


def test_every_family_is_typed_described_and_listed_once(families):
    assert len({family.name for family in families}) == len(families)
    for family in families:
        # The parser files a sample that matches no TYPE line under "unknown".
        assert family.type in ("counter", "gauge", "histogram"), family.name
        assert family.documentation, family.name
        assert family.samples, family.name


def test_the_figures_are_what_happened(families):
    assert value(families, "appended_batches_total") == 2
    assert value(families, "appended_events_total") == 6
    assert value(families, "sealed_events") == 6
    assert value(families, "segments") == 1
    assert value(families, "followers") == 1
    assert value(families, "writer_poisoned") == 0
    assert value(families, "responses_total", status="400") == 1
    assert value(families, "request_seconds_count", route="append") == 3
    assert value(families, "flush_seconds_count") >= 2
    assert value(families, "disk_free_bytes") > 0


def test_histograms_are_cumulative_up_to_their_count(families):
    histograms = [family for family in families if family.type == "histogram"]
    assert len(histograms) == 2
    for family in histograms:
        for _, samples in groupby(family.samples, lambda sample: sample.labels.get("route")):
            series = list(samples)
            (count,) = (s.value for s in series if s.name.endswith("_count"))
            buckets = [(float(s.labels["le"]), s.value) for s in series if "le" in s.labels]
            assert buckets == sorted(buckets) == sorted(buckets, key=lambda bucket: bucket[1])
            assert buckets[-1] == (float("inf"), count)
