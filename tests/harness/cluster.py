"""Servers that share only a log in a bucket."""

import json
import os
import re
import signal
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from groundhog_sdk import upserted

from .minio import BucketLocation, create_credentials
from .proxy import FaultProxy, ProxyMode
from .server import Json, Server
from .waiting import wait_until


@dataclass
class Cluster:
    binary: Path
    home: Path
    location: BucketLocation = field(default_factory=BucketLocation)
    cleanup: ExitStack = field(default_factory=ExitStack)
    machines: int = 0

    def machine(self, **overrides: Any) -> Server:
        """Creates a server with an empty directory, whose `BucketLocation` has `overrides`."""
        self.machines += 1
        home = self.home / str(self.machines)
        home.mkdir()
        server = Server(self.binary, home, location=replace(self.location, **overrides))
        self.cleanup.callback(server.kill)
        return server

    def writer(self, **overrides: Any) -> Server:
        server = self.machine(**overrides)
        server.start()
        return server

    def reader(self, **overrides: Any) -> Server:
        """A machine whose keys cannot write."""
        prefix = overrides.get("prefix", self.location.prefix)
        return self.machine(keys=create_credentials(prefix, "s3:GetObject"), **overrides)

    def replica(self, **overrides: Any) -> Server:
        server = self.reader(**overrides)
        server.start("--read-only")
        return server

    def proxy(self, mode: ProxyMode = "forward") -> FaultProxy:
        proxy = FaultProxy(mode)
        self.cleanup.callback(proxy.close)
        return proxy


def users(batch_id: str, **emails: str) -> Json:
    """A batch for the source `shop`, with a row for each name."""
    events = [upserted("users", name, {"email": email}) for name, email in emails.items()]
    return {"source": "shop", "batch_id": batch_id, "events": events}


def get_error(server: Server, target: str, body: Any = None) -> tuple[int, str | None]:
    response = server.request(target, body)
    return response.status, json.loads(response.body).get("error")


def get_metric(server: Server, name: str) -> float:
    text = server.request("/metrics").body.decode()
    (value,) = re.findall(rf"^groundhog_{name} (.*)$", text, re.MULTILINE)
    return float(value)


def catch_up(replica: Server, writer: Server) -> None:
    head = writer.request_json("/v1/head")
    wait_until("the replica to catch up", lambda: replica.request_json("/v1/head") == head)


def pause(server: Server) -> None:
    """Returns once the process has stopped. SIGCONT resumes it."""
    assert server.process
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
