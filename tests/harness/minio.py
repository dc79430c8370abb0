"""The MinIO that `cargo xtask ci bucket` starts, and a client that shares no code with ours."""

import hmac
import json
import os
import secrets
import time
from dataclasses import dataclass, field
from hashlib import sha256
from http.client import HTTPConnection
from ipaddress import ip_address
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from .waiting import TIMEOUT_S

MINIO = "GROUNDHOG_TEST_MINIO"
BUCKET = "groundhog"
REGION = "us-east-1"


@dataclass(frozen=True)
class Credentials:
    key_id: str = "groundhog"
    secret: str = "only-on-loopback"
    token: str = ""


def address() -> str:
    assert MINIO in os.environ, f"set {MINIO} to a MinIO's address, or run `cargo xtask ci bucket`"
    assert ip_address(os.environ[MINIO].partition(":")[0]).is_loopback
    return os.environ[MINIO]


def signed(method: str, target: str, body: bytes, service: str = "s3") -> dict[str, str]:
    """The headers of Signature Version 4, with the root's keys."""
    path, _, query = target.partition("?")
    now, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), sha256(body).hexdigest()
    headers = {"host": address(), "x-amz-content-sha256": digest, "x-amz-date": now}
    names, lines = ";".join(headers), "".join(f"{k}:{v}\n" for k, v in headers.items())
    request = "\n".join([method, path, "&".join(sorted(query.split("&"))), lines, names, digest])
    scope = f"{now[:8]}/{REGION}/{service}/aws4_request"
    text = "\n".join(["AWS4-HMAC-SHA256", now, scope, sha256(request.encode()).hexdigest()])
    key = f"AWS4{Credentials.secret}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    proof = f"Credential={Credentials.key_id}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
    return headers | {"authorization": f"AWS4-HMAC-SHA256 {proof}"}


def exchange(
    method: str, target: str, body: bytes, headers: dict[str, str]
) -> tuple[int, list[tuple[str, str]], bytes]:
    connection = HTTPConnection(address(), timeout=TIMEOUT_S)
    try:
        connection.request(method, target, body, headers)
        response = connection.getresponse()
        return response.status, response.getheaders(), response.read()
    finally:
        connection.close()


def call(method: str, target: str, body: bytes = b"") -> bytes:
    status, _, response_body = exchange(method, target, body, signed(method, target, body))
    assert status < 300, response_body
    return response_body


def create_credentials(prefix: str, *actions: str) -> Credentials:
    """Temporary keys that may list the bucket, and do only `actions` to the objects of a log."""
    rights = {BUCKET: ["s3:ListBucket"], f"{BUCKET}/{prefix}/*": list(actions)}
    allowed = [
        {"Effect": "Allow", "Action": action, "Resource": [f"arn:aws:s3:::{resource}"]}
        for resource, action in rights.items()
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": allowed})
    form = urlencode({"Action": "AssumeRole", "Version": "2011-06-15", "Policy": policy}).encode()
    headers = signed("POST", "/", form, "sts")
    headers["content-type"] = "application/x-www-form-urlencoded"
    status, _, response_body = exchange("POST", "/", form, headers)
    assert status == 200, response_body
    names, found = (
        ["AccessKeyId", "SecretAccessKey", "SessionToken"],
        ElementTree.XML(response_body),
    )
    return Credentials(*(found.findtext(f".//{{*}}{name}", "") for name in names))


@dataclass(frozen=True)
class BucketLocation:
    """Where a log is, and how a process reaches it. By default it is under a fresh prefix."""

    prefix: str = field(default_factory=lambda: f"pytest/{secrets.token_hex(6)}")
    bucket: str = BUCKET
    endpoint: str = field(default_factory=lambda: f"http://{address()}")
    keys: Credentials = Credentials()

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}"

    def flags(self) -> list[str]:
        return ["--store", f"s3://{self.bucket}", "--prefix", self.prefix]

    def variables(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.keys.key_id,
            "AWS_SECRET_ACCESS_KEY": self.keys.secret,
            "AWS_SESSION_TOKEN": self.keys.token,
            "NO_PROXY": "127.0.0.1",
        }

    def names(self) -> list[str]:
        query = f"list-type=2&prefix={quote(self.prefix, '')}%2F"
        listing = ElementTree.XML(call("GET", f"/{self.bucket}?{query}"))
        assert listing.findtext("{*}IsTruncated") == "false"
        keys = listing.iterfind("{*}Contents/{*}Key")
        return [(key.text or "").removeprefix(f"{self.prefix}/") for key in keys]

    def put(self, name: str, contents: bytes) -> None:
        call("PUT", self._target(name), contents)

    def objects(self) -> dict[str, bytes]:
        """Those that are listed, less any that are garbage-collected before they are read."""
        found = {}
        for name in self.names():
            target = self._target(name)
            status, _, found[name] = exchange("GET", target, b"", signed("GET", target, b""))
            assert status in (200, 404), found[name]
            if status == 404:
                del found[name]
        return found

    def _target(self, name: str) -> str:
        return quote(f"/{self.bucket}/{self.prefix}/{name}")
