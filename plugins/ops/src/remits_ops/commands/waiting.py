"""Asking the platform again and again, soon at first and then once a second."""

import time
from collections.abc import Iterator

LONGEST_PAUSE = 1.0


def turns(seconds: float) -> Iterator[None]:
    """At least one, and a last one at the deadline."""
    deadline, pause = time.monotonic() + seconds, 0.02
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, LONGEST_PAUSE)
        yield
