"""Real GitHub webhooks as rows, queried by the command and checked against plain Python."""

import json
from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import Path

import pytest
from groundhog_sdk import upserted

from harness import checker
from harness.reference_reader import read_log
from harness.replay import read_verified_events
from harness.server import Server


def at(value, path):
    """What a dotted path reads as: null wherever it leads nowhere."""
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


@pytest.fixture
def rows(webhooks):
    """Each collection's ids and payloads, in id order. `all` has every webhook."""
    rows = defaultdict(list)
    for event in sorted(webhooks, key=lambda event: event["record_key"]):
        for collection in event["stream"], "all":
            rows[collection].append((event["record_key"], event["payload"]))
    return rows


@pytest.fixture(params=["served", "stopped"])
def check(request, server, webhooks):
    """Asserts that a query gives exactly these rows, and no warning but one with `warning`."""
    server.start()
    upserts = [event | {"kind": "upserted"} for event in webhooks]
    server.client().send("github", upserts, "by-name")
    server.client().send("github", [event | {"stream": "all"} for event in upserts], "all")
    server.client().send("github", webhooks, "as-delivered")
    if request.param == "stopped":
        server.stop()

    def check(text, expected, warning=None, **params):
        flags = [f"--param={name}={json.dumps(value)}" for name, value in params.items()]
        result = server.run("query", "--tenant", "github", *flags, text)
        assert len(expected) > 1, "too few rows to show anything"
        if warning:
            (actual_warning,) = result["warnings"]
            assert warning in actual_warning
        else:
            assert "warnings" not in result
        assert result["rows"] == expected
        # Python's own `==` takes `true` for `1`.
        assert checker.hash_of(result["rows"]) == checker.hash_of(expected)

    return check


def test_every_payload_comes_back_whole(check, rows):
    expected = [{"id": i, "_payload": p} for i, p in rows["all"]]
    # Some webhooks have an `id` of their own.
    check("all |> select { id, _payload }", expected, warning="_payload.id")


def test_filters_on_nested_paths(check, rows):
    check(
        """pull_request
           |> filter pull_request.head.repo.owner.login == $who and pull_request.state == "open"
           |> select { id, action, pull_request.head.ref, label: pull_request.labels[0].name }""",
        [
            {
                "id": id,
                "action": p["action"],
                "ref": pull["head"]["ref"],
                "label": pull["labels"][0]["name"] if pull["labels"] else None,
            }
            for id, p in rows["pull_request"]
            for pull in [p["pull_request"]]
            if at(pull, "head.repo.owner.login") == "Codertocat" and pull["state"] == "open"
        ],
        who="Codertocat",
    )

    matches = [
        {"id": id, "full_name": repo["full_name"], "size": repo["size"]}
        for id, p in rows["all"]
        for repo in [p.get("repository") or {}]
        if "octo" in repo.get("full_name", "").lower() and repo.get("size", 0) > 0
    ]
    check(
        """all |> filter lower(repository.full_name) contains "octo" and repository.size > 0
               |> sort repository.size desc |> take 20
               |> select { id, repository.full_name, repository.size }""",
        sorted(matches, key=lambda row: -row["size"])[:20],
    )


def test_groups_by_nested_paths(check, rows):
    groups = defaultdict(list)
    for _, payload in rows["all"]:
        groups[at(payload, "repository.owner.login")].append(payload)

    def summary(login):
        def present(path):
            return [at(p, path) for p in groups[login] if at(p, path) is not None]

        issues = present("repository.open_issues_count")
        return {
            "login": login,
            "n": len(groups[login]),
            "senders": len(set(present("sender.id"))),
            "issues": sum(issues) if issues else None,
            "last": max(present("repository.name"), default=None),
        }

    check(
        """all |> group repository.owner.login {
             n: count(), senders: count_distinct(sender.id),
             issues: sum(repository.open_issues_count), last: max(repository.name)
           }""",
        [summary(login) for login in [None, *sorted(groups.keys() - {None})]],
    )

    steps = Counter(
        step["name"] for _, p in rows["workflow_job"] for step in p["workflow_job"]["steps"]
    )
    check(
        "workflow_job |> unnest workflow_job.steps as step |> group step.name { n: count() }",
        [{"name": name, "n": n} for name, n in sorted(steps.items())],
    )


def test_joins_on_nested_paths(check, rows):
    def pairs(payload):
        comments = rows["issue_comment"]
        return [(id, c) for id, c in comments if c["issue"]["id"] == payload["issue"]["id"]]

    matched = [bool(pairs(payload)) for _, payload in rows["issues"]]
    assert any(matched)
    assert not all(matched)
    join = """join issue_comment as c on issue.id == c.issue.id
              |> select { id, issue.title, comment: c.id, c.comment.user.login }"""
    for word, unmatched in ("", []), ("left", [(None, None)]):
        check(
            f"issues |> {word} {join}",
            [
                {
                    "id": id,
                    "title": payload["issue"]["title"],
                    "comment": comment_id,
                    "login": at(comment, "comment.user.login"),
                }
                for id, payload in rows["issues"]
                for comment_id, comment in pairs(payload) or unmatched
            ],
        )


def test_the_log_has_the_kinds_that_make_no_rows(check, webhooks):
    kinds = Counter(e["kind"] for e in webhooks if at(e, "payload.sender.type") == "User")
    check(
        """log() |> filter kind starts_with "webhook." and payload.sender.type == "User"
                 |> group kind { n: count() }""",
        [{"kind": kind, "n": n} for kind, n in sorted(kinds.items())],
    )


def test_a_write_with_a_batch_id_is_a_duplicate_after_export_and_import(server):
    server.start()
    call = upserted("calls", "a", {"cost": 5}, occurred_at="2026-05-01T09:00:00Z")
    server.request_json("/v1/events", {"source": "shop", "batch_id": "t1", "events": [call]})
    update = ("query", "--tenant", "shop", "--batch-id", "t1", "calls |> update { cost: cost + 1 }")
    first = server.run(*update)

    _, row, receipt = read_verified_events(server)
    assert (row["occurred_at"], row["payload"]) == (call["occurred_at"], {"cost": 6})
    assert receipt["batch_id"] == "groundhog/receipts/1/" + sha256(b"shop/t1").hexdigest()
    server.run("export", "--output", "all.ndjson")
    server.stop()

    copy = Server(server.binary, server.home, data_dir=Path("copy"))
    copy.run("import", "all.ndjson")
    assert copy.run(*update) == first | {"plan": None, "duplicate": True}
    assert copy.run("verify", "--chain")["ok"]
    events, chain = read_log(copy.home / copy.data_dir / "log")
    assert (len(events), chain.hex()) == (3, server.run("head")["chain_head"])
