"""A TLS-terminating proxy on loopback, for clients that speak only HTTPS over TCP."""

import select
import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

# At least one TLS record, so that no decrypted bytes stay buffered where `select` misses them.
BUFFER_BYTES = 64 << 10


def relay_until_closed(client: socket.socket, upstream: socket.socket) -> None:
    while True:
        for source in select.select([client, upstream], [], [])[0]:
            if not (data := source.recv(BUFFER_BYTES)):
                return
            (upstream if source is client else client).sendall(data)


@contextmanager
def run_tls_proxy(upstream_url: str, directory: Path) -> Iterator[tuple[str, Path]]:
    """Yields the proxy's URL and its self-signed certificate, which it writes to `directory`."""
    certificate, key = directory / "certificate.pem", directory / "key.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=proxy"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    address = urlsplit(upstream_url)

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            with (
                context.wrap_socket(self.request, server_side=True) as client,
                socket.create_connection((address.hostname, address.port or 80)) as upstream,
            ):
                relay_until_closed(client, upstream)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        Thread(target=proxy.serve_forever).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_address[1]}", certificate
        finally:
            proxy.shutdown()
