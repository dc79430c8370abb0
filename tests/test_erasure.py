"""After an erasure no file has the payloads, raw or decompressed, and no answer does."""

import json
import os
import re
from pathlib import Path

from harness.reference_reader import File, Input, read_log, segment_events
from test_docs import ROOT, blocks, environment, run, shell

SECRET = "Zq8-secret-Lw3"
SCHEMA = "schema users { email: Text indexed }"


def places(log: Path) -> set[str]:
    """Where the secret is. Every segment is decompressed, whether the manifest names it or not."""
    found, secret = set(), SECRET.encode()
    for path in filter(Path.is_file, log.rglob("*")):
        if secret in path.read_bytes():
            found.add("views" if "views" in path.relative_to(log).parts else path.suffix)
        if path.suffix == ".seg":
            first, file_id = path.stem.split("-")
            numbers = int(first), int(file_id, 16), path.stat().st_size
            file = File(log, "seg", Input(b"".join(n.to_bytes(8, "little") for n in numbers)))
            if secret in file.block(file.root().extent()).data:
                found.add("dictionary")
            if any(secret in event.payload for event in segment_events(file)):
                found.add("record")
    return found


def user(key, email):
    return {"stream": "users", "record_key": key, "kind": "upserted", "payload": {"email": email}}


def append(server, source, batch_id, events):
    return server.request_json(
        "/v1/events", {"source": source, "batch_id": batch_id, "events": events}
    )


def tear(log):
    """Leaves the secret in a write that a crash cut short."""
    (tail,) = log.glob("*.tail")
    with tail.open("r+b") as file:
        file.seek(len(file.read().rstrip(b"\0")) + 64)
        file.write(SECRET.encode())


def answers(server):
    """By name: each answer that has the secret, or Ada's row, until she is erased."""
    texts = {door: server.request(door).body for door in ["/v1/events", "/events", "/v1/previews"]}
    queries = ["users", "users |> select { _payload }", f'users |> filter email == "{SECRET}"']
    for tenant, pin in [("shop", ""), ("shop", "?snapshot=early"), ("trial", ""), ("deep", "")]:
        for query in queries if tenant == "deep" else [*queries, "log()"]:
            result = server.request_json(f"/api/v1/t/{tenant}/query{pin}", {"query": query})
            texts[f"{tenant}{pin}: {query}"] = json.dumps(result["rows"]).encode()
    found = {name: SECRET.encode() in text for name, text in texts.items()}

    head = server.request_json("/v1/head")["frontier_event_count"]
    diff = server.request_json(f"/api/v1/t/shop/diff?collection=users&from=@1&to=@{head}")
    found["diff"] = "ada" in diff["added"] + diff["changed"] + diff["removed"]
    for tenant in ["shop", "deep"]:
        changes = server.request_json(f"/api/v1/t/{tenant}/tail")["events"]
        found[f"{tenant}: tail"] = any(c["id"] == "ada" and c["op"] != "erase" for c in changes)
    return found


def test_a_search_finds_the_payloads_everywhere_before_and_nowhere_after(server):
    log = server.home / server.data_dir / "log"
    (server.home / "schema.eel").write_text(SCHEMA)
    server.variables["GROUNDHOG_VIEWS__SCHEMA"] = "schema.eel"
    server.start()
    events = [user("bo", "bo@example.com"), *[user("ada", SECRET)] * 40]
    receipt = append(server, "shop", "first", events)
    server.request_json("/api/v1/t/shop/ops", {"op": "snapshot", "target": "early"})
    server.request_json("/api/v1/t/shop/ops", {"op": "fork", "target": "trial"})
    server.request_json("/api/v1/t/trial/query", {"query": "users |> update { email: email }"})
    server.request_json("/api/v1/t/trial/ops", {"op": "fork", "target": "deep"})
    server.request_json("/v1/seal", {})
    append(server, "shop", "second", [user("cy", "cy@example.com")])
    server.kill()
    tear(log)
    server.start()
    assert all(answers(server).values()), answers(server)
    server.request_json("/api/v1/t/shop/ops", {"op": "compact"})
    append(server, "shop", "third", [user("ada", SECRET)])
    (server.home / "head.json").write_text(json.dumps(server.request_json("/v1/head")))
    assert places(log) == {".seg", "dictionary", "record", ".tail", ".torn", "views"}

    request = {"source": "shop", "stream": "users", "record_key": "ada"}
    assert server.request_json("/v1/erasures", request)["erased_events"] == 42
    assert places(log) == set()
    assert not any(answers(server).values()), answers(server)
    assert append(server, "shop", "first", events) == receipt | {"status": "duplicate"}
    rows = server.request_json("/api/v1/t/deep/query", {"query": "users |> select { id }"})["rows"]
    assert rows == [{"id": "bo"}]
    server.stop()

    assert places(log) == set()
    assert server.run("verify", "--against", "head.json")["ok"]
    stored, chain = read_log(log)
    assert sum(not event.payload for event in stored) == 42
    assert server.run("head")["chain_head"] == chain.hex()


def test_the_guide_does_what_it_says(server):
    home = server.home / "site"
    env = environment(PATH=f"{server.binary.parent}{os.pathsep}{os.environ['PATH']}")
    order = json.dumps({"id": "ord_7", "customer": "cus_42", "street": SECRET})
    customers = json.dumps([{"id": "cus_42", "name": SECRET}, {"id": "cus_43", "name": "Bo"}])
    run([server.binary, "init", home], server.home)
    setup = f"""
        echo '{customers}' | groundhog append --source shop --stream customers --key id
        echo '{order}' | groundhog append --source shop --stream orders --key id
        groundhog backup ../backup
        groundhog export --output events.ndjson
    """
    run(shell(setup), home, env)
    logs = [home / "data/log", server.home / "backup/log"]
    assert all(map(places, logs))

    steps = blocks((ROOT / "docs/guides/erase.md").read_text())
    found, counted, erased, shown, _ = [run(shell(text), home, env).stdout for _, text in steps]
    assert SECRET in found
    assert '{"stream":"orders","record_key":"ord_7"}' in found
    assert json.loads(counted) == {"v": 1, "erased_events": 1, "erasure_event_id": None}
    assert '"payload":null,"erased":true' in shown
    ids = re.findall(r'"erasure_event_id":"(.*?)"', erased)
    assert len(ids) == 2
    assert all(f'"event_id":"{id_}"' in shown for id_ in ids)
    assert not any(map(places, logs))
    export = (home / "events.ndjson").read_text()
    assert (SECRET in export, '"name":"Bo"' in export) == (False, True)
