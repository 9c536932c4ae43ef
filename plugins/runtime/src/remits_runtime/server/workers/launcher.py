"""A worker as the platform sees it: it carries the messages, under limits of time and output."""

import json
import os
import resource
import select
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack

from remits._worker import Waiter
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.workers.processes import Pipes, Started

OUTPUT_BYTES = 1 << 20
MESSAGE_BYTES = 16 << 20
CHUNK = 1 << 16
_ULIMITS = {"-v": (resource.RLIMIT_AS, 1024), "-d": (resource.RLIMIT_DATA, 1024), "-t": (resource.RLIMIT_CPU, 1)}


def inherited_limits() -> str | None:
    """Those of the shell that started the platform, as `ulimit` is told them. Every worker is under them too."""
    found = {flag: (resource.getrlimit(kind)[0], unit) for flag, (kind, unit) in _ULIMITS.items()}
    words = [f"{flag} {most // unit}" for flag, (most, unit) in found.items() if most != resource.RLIM_INFINITY]
    return f"ulimit {' '.join(words)}" if words else None


class WorkerLost(Exception):  # noqa: N818
    """The worker cannot go on. No component can catch this: it ends the whole call, however nested."""

    def __init__(self, code: RuntimeCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class WorkerProcess:
    def __init__(self, start: Callable[[Pipes], Started]) -> None:
        self.output = bytearray()
        """What it has printed since somebody last cleared this."""
        self.modules: set[str] = set()
        self._received = bytearray()
        (orders, self._orders), (self._answers, answers), (self._printed, printed) = os.pipe(), os.pipe(), os.pipe()
        with ExitStack() as theirs, ExitStack() as ours:
            for descriptor in (orders, answers, printed):
                theirs.callback(os.close, descriptor)
            for descriptor in (self._orders, self._answers, self._printed):
                ours.callback(os.close, descriptor)
            self._process = start(Pipes(orders, answers, printed))
            self._cleanup = ours.pop_all()
        self._waiter = Waiter(self._printed, self._answers)
        os.set_blocking(self._orders, False)

    def exchange(self, message: Mapping[str, object], deadline: float) -> bytes:
        """Send a message, and return the worker's next line. The deadline is in `time.monotonic()`."""
        self._send(json.dumps(message).encode() + b"\n", deadline)
        searched = 0
        while (end := self._received.find(b"\n", searched)) < 0:
            searched = len(self._received)
            if searched > MESSAGE_BYTES:
                raise WorkerLost(RuntimeCode.OUTPUT_LIMIT, f"it passed on more than {MESSAGE_BYTES >> 20} MiB at once")
            self._wait(deadline)
        line = bytes(self._received[:end])
        del self._received[: end + 1]
        return line

    @property
    def alive(self) -> bool:
        return self._process.status(0) is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.close()
        self._cleanup.close()

    def _send(self, data: bytes, deadline: float) -> None:
        unsent = memoryview(data)
        while unsent:
            try:
                unsent = unsent[os.write(self._orders, unsent) :]
            except BlockingIOError:
                self._waiter.watched.register(self._orders, select.POLLOUT)
                self._wait(deadline)
                self._waiter.watched.unregister(self._orders)
            except BrokenPipeError:
                raise self._died() from None

    def _wait(self, deadline: float) -> None:
        if (left := deadline - time.monotonic()) <= 0:
            raise WorkerLost(RuntimeCode.TIME_LIMIT, "it ran past its time limit")
        ready = dict(self._waiter.ready(min(left, 3600)))
        if self._printed in ready:
            self.output += (chunk := os.read(self._printed, CHUNK))
            if not chunk:
                self._waiter.watched.unregister(self._printed)
            if len(self.output) > OUTPUT_BYTES:
                raise WorkerLost(RuntimeCode.OUTPUT_LIMIT, f"it printed more than {OUTPUT_BYTES >> 20} MiB")
        elif self._answers in ready:
            self._received += (chunk := os.read(self._answers, CHUNK))
            if not chunk:
                raise self._died()

    def _died(self) -> WorkerLost:
        message = f"it ended its process, with status {self._process.status(1)}"
        if limits := inherited_limits():
            message += f". The platform was started under `{limits}`; stop it, and start it from a shell without that"
        return WorkerLost(RuntimeCode.WORKER_DIED, message)
