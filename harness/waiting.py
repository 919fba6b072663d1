"""Waiting on conditions. Deadlines only turn a hang into a failure, so they are generous."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
TIMEOUT_SECONDS = 180.0


def wait_until(
    condition: Callable[[], T | None], what: str, seconds: float = TIMEOUT_SECONDS, interval: float = 0.1
) -> T:
    """The condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:.0f} s for {what}")
        time.sleep(interval)
    return result
