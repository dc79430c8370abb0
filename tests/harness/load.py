"""Clients that append without a pause, and record each response."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from random import Random
from typing import Self

from groundhog_sdk import upserted
from groundhog_sdk.transport import Response

from . import checker
from .replay import read_verified_events, submitted
from .server import Json, Server
from .waiting import wait_until

CLIENTS = 4
SOURCE = "load"


class Load:
    """Runs while it is entered. A client resends its batch until it has a receipt for it."""

    def __init__(self, server: Server, payload_bytes: int) -> None:
        self.server = server
        self.payload_bytes = payload_bytes
        self.sent: dict[str, list[Json]] = {}
        self.receipts: dict[str, Json] = {}
        self.rejections: list[Response] = []
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(CLIENTS)

    def __enter__(self) -> Self:
        self._clients = [self._pool.submit(self._append, number) for number in range(CLIENTS)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for client in self._clients:
            client.result()
        self._pool.shutdown()

    def wait_for_receipts(self, count: int) -> None:
        goal = len(self.receipts) + count
        wait_until(f"{count} more receipts", lambda: len(self.receipts) >= goal)

    def wait_for_rejection(self, status: int | None = None) -> Response:
        """The next rejection, or the next one with `status`."""
        seen = len(self.rejections)
        return wait_until(
            f"a rejection ({status})",
            lambda: next((r for r in self.rejections[seen:] if status in (None, r.status)), None),
        )

    def check(self) -> list[Json]:
        """Asserts that every receipt holds and every batch is whole, and returns the log."""
        events = read_verified_events(self.server)
        logged = {batch_id: r for (_, batch_id), r in checker.receipts(events).items()}
        for batch_id, receipt in self.receipts.items():
            assert logged.get(batch_id) == receipt | {"status": "committed"}, batch_id
        sent = [event for batch_id in logged for event in self.sent[batch_id]]
        assert [submitted(event) for event in events] == sent
        assert self.server.run("verify", "--chain")["events_checked"] == len(events)
        return events

    def _append(self, number: int) -> None:
        random = Random(number)
        while not self._stopping.is_set():
            batch_id = random.randbytes(8).hex()
            # Random payloads, so that sealing cannot shrink a log that has to fill a disk.
            self.sent[batch_id] = [
                upserted(f"s{number}", f"k{key}", random.randbytes(self.payload_bytes // 2).hex())
                for key in range(random.randint(1, 8))
            ]
            while not self._attempt(batch_id) and not self._stopping.is_set():
                time.sleep(0.01)

    def _attempt(self, batch_id: str) -> bool:
        batch = {"source": SOURCE, "batch_id": batch_id, "events": self.sent[batch_id]}
        try:
            response = self.server.request("/v1/events", batch)
        except (OSError, HTTPException):
            return False
        if response.status == 200:
            self.receipts[batch_id] = json.loads(response.body)
        else:
            self.rejections.append(response)
        return response.status == 200
