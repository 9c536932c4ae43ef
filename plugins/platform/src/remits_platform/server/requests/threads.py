"""Threads for one kind of slow request, so that however many of those come, every other request is answered."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from remits_platform.codes import PlatformCode
from remits_platform.server.host.platform import Platform

T = TypeVar("T")

SPARE_THREADS = 8
"""Beyond those that one account of a team may take."""
MOST_WAITING = 200
QUICK_THREADS = 16
"""They share one interpreter, so more would only queue for it, each with connections to the database."""

_quick: RunVar[CapacityLimiter] = RunVar("quick")


async def run_quick(work: Callable[[], T]) -> T:
    """For a request that waits for nothing but the database."""
    if (limiter := _quick.get(None)) is None:
        _quick.set(limiter := CapacityLimiter(QUICK_THREADS))
    return await to_thread.run_sync(work, limiter=limiter)


class RequestThreads:
    """Threads for one kind of slow request, so that those hold up no other."""

    def __init__(self) -> None:
        self._limiter: CapacityLimiter | None = None
        self._inside = 0

    async def run(self, platform: Platform, work: Callable[[], T]) -> T:
        """A request that finds every thread busy waits its turn, unless too many are waiting."""
        self._limiter = self._limiter or CapacityLimiter(platform.settings.runs_per_account + SPARE_THREADS)
        if self._inside >= self._limiter.total_tokens + MOST_WAITING:
            raise PlatformCode.RATE_LIMITED(
                f"{MOST_WAITING} requests of this kind are waiting already.", fix="Wait a little, then try again."
            )
        self._inside += 1  # The limiter would count it only after others of a burst had passed that check.
        try:
            return await to_thread.run_sync(work, limiter=self._limiter)
        finally:
            self._inside -= 1
