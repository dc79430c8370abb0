"""The real binary, serving one log on its socket and on a loopback port."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from groundhog_sdk import Ground
from groundhog_sdk.transport import Response, UnixTransport

from .minio import BucketLocation
from .waiting import TIMEOUT_S, wait_until

Json = dict[str, Any]


@dataclass
class Server:
    """Set the fields, then `start`. Each start serves the same log."""

    binary: Path
    home: Path
    data_dir: Path = Path("data")
    token: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    # A command that replaces itself with the binary, such as `nsenter`.
    wrapper: Sequence[str] = ()
    # Where the log is, unless it is in the data directory.
    location: BucketLocation | None = None
    url: str = field(init=False, default="")
    process: subprocess.Popen[bytes] | None = field(init=False, default=None)

    @property
    def socket(self) -> Path:
        return self.home / "ground.sock"

    @property
    def output(self) -> Path:
        return self.home / "output.txt"

    def start(self, *arguments: str, command: str = "serve") -> None:
        flags = ["--socket", str(self.socket), "--listen", "127.0.0.1:0", *arguments]
        with self.output.open("wb") as output:
            process = self.process = self.spawn([command, *flags], stdout=output, stderr=output)

        def find_address() -> re.Match[str] | None:
            assert process.poll() is None, self.output.read_text()
            return re.search(r"on (http://\S+)\n", self.output.read_text())

        self.url = wait_until("the server to start", find_address)[1]

    def stop(self) -> None:
        """Sends SIGTERM and expects a clean exit."""
        assert self.process
        self.process.terminate()
        assert self.process.wait(TIMEOUT_S) == 0, self.output.read_text()

    def kill(self) -> None:
        """Sends SIGKILL, if the server is running."""
        if self.process:
            self.process.kill()
            self.process.wait(TIMEOUT_S)

    def run(self, *arguments: str) -> Json:
        """Runs another command on this log, expects it to succeed, and returns its result."""
        return json.loads(self.run_for_output(*arguments)[0])

    def run_for_output(self, *arguments: str, code: int = 0, stdin: str = "") -> tuple[str, str]:
        """The output and the messages of a command that is expected to exit with `code`."""
        pipe = subprocess.PIPE
        process = self.spawn(arguments, stdin=pipe, stdout=pipe, stderr=pipe)
        try:
            result, messages = process.communicate(stdin.encode(), TIMEOUT_S)
        finally:
            process.kill()
        assert process.returncode == code, (result + messages).decode()
        return result.decode(), messages.decode()

    def read_stored_bytes(self) -> list[bytes]:
        """The contents of the log's files, or of its objects."""
        if self.location:
            return list(self.location.objects().values())
        return [p.read_bytes() for p in (self.home / self.data_dir).rglob("*") if p.is_file()]

    def client(self) -> Ground:
        """The published client. It does not retry here, which would hide a rejection."""
        return Ground(f"unix:{self.socket}", self.token or None, timeout=TIMEOUT_S, max_retries=0)

    def request(self, target: str, body: Any = None) -> Response:
        """A GET, or with a body a POST, for what the published client has no call for."""
        transport = UnixTransport(str(self.socket), TIMEOUT_S)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is None:
            return transport.request("GET", target, None, headers)
        headers["Content-Type"] = "application/json"
        return transport.request("POST", target, json.dumps(body).encode(), headers)

    def request_json(self, target: str, body: Any = None, status: int = 200) -> Json:
        response = self.request(target, body)
        assert response.status == status, response.body
        return json.loads(response.body)

    def spawn(self, arguments: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
        """Starts a command on this log."""
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("GROUNDHOG_", "AWS_"))
        }
        if self.location:
            inherited |= self.location.variables()
            arguments = [*self.location.flags(), *arguments]
        token = {"GROUNDHOG_SERVER__TOKEN": self.token} if self.token else {}
        variables = inherited | self.variables | token
        data_dir = self.home / self.data_dir
        command = [*self.wrapper, str(self.binary), "--data-dir", str(data_dir), *arguments]
        return subprocess.Popen(command, cwd=self.home, env=variables, **streams)
