"""Waiting for a condition, so that no test depends on how fast the machine is."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Detects only hangs.
TIMEOUT_S = 60


def wait_until(description: str, attempt: Callable[[], T | None]) -> T:
    """The first true result of `attempt`."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := attempt()):
        assert time.monotonic() < deadline, (
            f"timed out after {TIMEOUT_S} s waiting for {description}"
        )
        time.sleep(0.01)
    return result
