"""A proxy for MinIO that records every request and injects faults."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

from . import minio

ProxyMode = Literal[
    "forward", "disconnect", "hang", "ignore_conditions", "status_501", "status_404"
]


class FaultProxy(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def __init__(self, mode: ProxyMode = "forward") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.mode = mode
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[tuple[str, str]] = []
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def writes(self) -> list[str]:
        return [target for method, target in self.requests if method != "GET"]

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultProxy

    def handle(self) -> None:
        # Clients are killed, or time out.
        with suppress(ConnectionError):
            super().handle()

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers, mode = dict(self.headers.items()), self.server.mode
        self.server.requests.append((self.command, self.path))
        if mode in ("disconnect", "hang"):
            if mode == "hang":
                self.rfile.read()
            self.close_connection = True
            return
        if mode == "status_404":
            return self.send_reply(404, [], b"<html>\x1b[31mno such page</html>")
        if "if-none-match" in self.headers:
            if mode == "status_501":
                return self.send_reply(501, [], b"<Error><Code>NotImplemented</Code></Error>")
            if mode == "ignore_conditions":
                # The client's signature covers the header that is left out.
                headers = minio.signed(self.command, self.path, body)
        self.send_reply(*minio.exchange(self.command, self.path, body, headers))

    do_GET = do_PUT = do_POST = do_DELETE = forward

    def send_reply(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
