"""What is wrong with a store is said once, at the start, and with no secret."""

import socket

import pytest

from harness.cluster import users
from harness.minio import Credentials, address

SECRET = "Zq8-secret-Lw3"


def complaint(machine, code, command="serve"):
    output, stderr_text = machine.run_for_output(*command.split(), code=code)
    (line,) = stderr_text.splitlines()
    assert output == ""
    assert line.startswith(f"error: {machine.location.url} ")
    assert line.isprintable()
    assert not any(secret in line for secret in (SECRET, Credentials.secret, "Signature="))
    return line


@pytest.mark.parametrize("command", ["serve", "serve --read-only", "head", "seal", "verify"])
@pytest.mark.parametrize(
    ("difference", "words"),
    [
        ({"keys": Credentials(secret=SECRET)}, "refused the keys (403 SignatureDoesNotMatch"),
        ({"keys": Credentials("unknown", SECRET)}, "refused the keys (403 InvalidAccessKeyId"),
        (
            {"keys": Credentials(secret=f"{SECRET}\r\nmore")},
            "AWS_SECRET_ACCESS_KEY has a line break",
        ),
        ({"keys": Credentials("", "")}, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ({"keys": Credentials("", SECRET)}, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ({"bucket": "missing"}, "there is no such bucket"),
    ],
)
def test_wrong_keys_no_keys_and_a_missing_bucket(cluster, command, difference, words):
    assert words in complaint(cluster.machine(**difference), 2, command)


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://{}?a=b", f"http://me:{SECRET}@{{}}"])
def test_an_endpoint_that_is_no_plain_url(cluster, form):
    machine = cluster.machine(endpoint=form.format(address()))
    assert "AWS_ENDPOINT_URL must be a URL like" in complaint(machine, 2)
    assert not any(SECRET in str(path) for path in machine.home.rglob("*"))


@pytest.mark.parametrize("form", ["http://{}/", "HTTP://{}", " http://{}\r"])
def test_an_endpoint_as_people_write_it(cluster, form):
    cluster.writer(endpoint=form.format(address())).stop()
    assert cluster.machine().run("head")["frontier_event_count"] == 0


def test_an_endpoint_where_nothing_listens(cluster):
    # A port that is bound and not listening stays ours, and refuses.
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{ours.getsockname()[1]}"
        stderr_text = complaint(cluster.machine(endpoint=endpoint), 1)
    assert f"cannot be reached: {endpoint}: Connection refused" in stderr_text


def test_an_endpoint_that_is_no_object_store(cluster):
    endpoint = cluster.proxy("status_404").endpoint
    assert f"{endpoint} returned 404" in complaint(cluster.machine(endpoint=endpoint), 1)


@pytest.mark.parametrize("mode", ["ignore_conditions", "status_501"])
def test_a_store_without_conditional_writes(cluster, mode):
    machine = cluster.machine(endpoint=cluster.proxy(mode).endpoint)
    assert "without conditional writes" in complaint(machine, 4)
    assert set(cluster.location.names()) <= {"probe"}

    writer = cluster.writer()
    assert "without conditional writes" in complaint(machine, 4)
    writer.request_json("/v1/events", users("a", ada="ada@example.com"))


def test_a_start_that_fails_leaves_the_writer_alone(cluster):
    writer = cluster.writer()
    before = cluster.location.objects()
    assert "refused the keys (403 AccessDenied" in complaint(cluster.reader(), 2)
    for flags in [
        ["--listen", writer.url.removeprefix("http://")],
        ["--socket", str(writer.socket)],
        ["--socket", "no/such/directory/ground.sock"],
    ]:
        assert "cannot listen on" in cluster.machine().run_for_output("serve", *flags, code=1)[1]
    assert cluster.location.objects() == before
    writer.request_json("/v1/events", users("a", ada="ada@example.com"))


def test_only_a_writer_makes_a_log(cluster):
    for command in ["serve --read-only", "head", "read", "seal", "seal --take-over", "verify"]:
        stderr_text = cluster.machine().run_for_output(*command.split(), code=1)[1]
        assert f"no log in {cluster.location.url}" in stderr_text
    assert cluster.location.names() == []
