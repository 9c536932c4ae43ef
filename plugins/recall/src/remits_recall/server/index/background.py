"""Work that a request waits for only briefly, and that goes on without it."""

import threading
import time
from collections.abc import Callable, Hashable

from remits_platform.server.hooks import surviving

PATIENCE_SECONDS = 5


class BackgroundWork:
    """At most one thread for each key."""

    def __init__(self, deed: str) -> None:
        self._deed, self._guard = deed, threading.Lock()
        self._running: dict[Hashable, tuple[threading.Thread, float]] = {}

    def start(self, key: Hashable, work: Callable[[], object]) -> bool:
        """False if it is running already."""

        def run() -> None:
            with surviving(self._deed):
                work()
            with self._guard:
                del self._running[key]

        with self._guard:
            if key in self._running:
                return False
            thread = threading.Thread(target=run, daemon=True)
            thread.start()
            self._running[key] = thread, time.monotonic()
        return True

    def wait(self, key: Hashable, since: float) -> bool:
        """Whether it has ended. Patience counts from its start or the caller's, so a long job holds up nobody twice."""
        with self._guard:
            thread, began = self._running.get(key, (None, 0))
        if thread:
            thread.join(min(began, since) + PATIENCE_SECONDS - time.monotonic())
        return not (thread and thread.is_alive())
