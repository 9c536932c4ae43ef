"""Gives each run a process that has run nothing, and has the next one ready meanwhile."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from remits_platform.server.hooks import Alarm
from remits_runtime.server.hookspecs import Runner
from remits_runtime.server.workers.confinement import can_confine
from remits_runtime.server.workers.launcher import WorkerProcess
from remits_runtime.server.workers.processes import ForkParent, OwnProgram

MOST_SOURCES = 16
IDLE_SECONDS = 600
BUSY_SECONDS = 0.03
"""A run that comes alone has the processors to itself for a moment, before the next fork is made."""

starter = ThreadPoolExecutor(1)
"""A confined process dies with the thread that started it, so this one outlives the runs."""


class WorkerSource:
    """Of one runner's workers: forks where those can be isolated, and otherwise programs of their own."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._guard = runner, threading.Lock()
        self._may_fork = bool(runner.parent) and can_confine()
        self._parent: ForkParent | None = None
        self._spare: Future[WorkerProcess] | None = None
        self._is_closed = False
        self.used_at = time.monotonic()

    def take(self) -> WorkerProcess:
        is_busy, self.used_at = time.monotonic() - self.used_at < BUSY_SECONDS, time.monotonic()
        with self._guard:
            spare, self._spare = self._spare or self._next(), None
        if is_busy or not self._parent:
            self._refill()
        else:
            Alarm(BUSY_SECONDS / 2, self._refill)
        if spare.exception() is None:
            if spare.result().alive:
                return spare.result()
            spare.result().close()
        with self._guard:
            return self._next().result()

    def close(self) -> None:
        with self._guard:
            spare, parent, self._spare, self._parent = self._spare, self._parent, None, None
            self._is_closed, self._may_fork = True, False
        if spare and spare.exception() is None:
            spare.result().close()
        if parent:
            parent.close()

    def _refill(self) -> None:
        with self._guard:
            if not (self._spare or self._is_closed):
                self._spare = self._next()

    def _next(self) -> Future[WorkerProcess]:
        for _ in range(2):  # A parent that has died is replaced.
            if parent := self._ready_parent():
                with suppress(OSError):
                    forked = Future[WorkerProcess]()
                    forked.set_result(WorkerProcess(parent.fork))
                    return forked
                parent.close()
                self._parent = None
        return starter.submit(WorkerProcess, partial(OwnProgram, self._runner))

    def _ready_parent(self) -> ForkParent | None:
        if self._may_fork and not self._parent:
            parent = starter.submit(ForkParent, self._runner).result()
            if parent.can_fork():
                self._parent = parent
            else:
                parent.close()
                self._may_fork = False
        return self._parent


_sources: dict[tuple[str, ...], WorkerSource] = {}
_guard = threading.Lock()


def fresh(runner: Runner) -> WorkerProcess:
    key = *runner.argv, *(runner.parent or ()), *runner.reads, runner.packages or ""
    with _guard:
        if not (source := _sources.pop(key, None)):
            source = WorkerSource(runner)
            threading.Thread(target=_close_when_idle, args=[key, source], daemon=True).start()
        _sources[key] = source
        surplus = [_sources.pop(each) for each in list(_sources)[:-MOST_SOURCES]]
    for each in surplus:
        each.close()
    return source.take()


def _close_when_idle(key: tuple[str, ...], source: WorkerSource) -> None:
    while (left := source.used_at + IDLE_SECONDS - time.monotonic()) > 0:
        time.sleep(left)
    with _guard:
        if _sources.get(key) is source:
            del _sources[key]
    source.close()
