"""Runs over time. A period is read once, and again only when a run has entered or left it.

Counting its runs shows whether one has. Once a period is over, runs leave it only by being reopened or by expiring, so
it is counted again only after a reopening, and hourly.
"""

import math
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from sqlalchemy import ColumnElement, bindparam, func, select

from remits_cli import DataMode
from remits_cli.activity import TaskStatus
from remits_ops.contract.runs import OPEN, STATS, RunPeriod, RunStats, StatsQuery
from remits_ops.server.run_views import FAILED
from remits_ops.server.scope import AccountScope
from remits_platform.server.calls import Call
from remits_platform.server.database import Database, now
from remits_platform.server.routing import Routes
from remits_platform.server.tasks import Task, reopenings

PERIOD_SECONDS = (60, 300, 900, 1800, 3600, 4 * 3600, 12 * 3600, 86400, 7 * 86400)
MOST_PERIODS = 60
LONGEST_COMMIT = timedelta(minutes=2)
"""From when a run is said to have ended until it can be seen to, with a clock that is a little behind."""

routes = Routes()


@routes.serve(STATS, slow=True)
def stats(call: Call, query: StatsQuery) -> RunStats:
    """Whole periods, which cover at least the hours that were asked for."""
    scope, seconds, end = AccountScope.of(call), query.hours * 3600, now().timestamp()
    length = next(each for each in PERIOD_SECONDS if seconds / each <= MOST_PERIODS)
    place, periods = (call.platform.database, tuple(scope.accounts), scope.data_mode), []
    history = reopenings(call.db, scope.accounts), end // 3600
    for number in range(int((end - seconds) // length), int(end // length) + 1):
        start = datetime.fromtimestamp(number * length, UTC)
        span = start, start + timedelta(seconds=length)
        count, latest = _tally(*place, *span, history if span[1] + LONGEST_COMMIT < now() else end)
        periods.append(_period(*place, *span, (count, latest)) if count else RunPeriod(start=start))
    total, failed = sum(each.total for each in periods), sum(each.failed for each in periods)
    return RunStats(period_seconds=length, total=total, failed=failed, periods=periods)


def _ended_between(scope: AccountScope) -> list[ColumnElement[bool]]:
    ended = Task.status.in_([each for each in TaskStatus if each not in OPEN])
    return [*scope.covers(Task), ended, Task.finished_at >= bindparam("start"), Task.finished_at < bindparam("end")]


@lru_cache(maxsize=4096)
def _tally(
    database: Database, accounts: tuple[int, ...], data_mode: DataMode, start: datetime, end: datetime, _mark: object
) -> tuple[int, datetime | None]:
    """How many runs ended, and when the last one did."""
    ended = _ended_between(AccountScope(list(accounts), data_mode))
    with database.read() as db:
        counting = select(func.count(), func.max(Task.finished_at)).where(*ended)
        count, latest = db.execute(counting, {"start": start, "end": end}).one()
    return count, latest


@lru_cache(maxsize=4096)
def _period(
    database: Database, accounts: tuple[int, ...], data_mode: DataMode, start: datetime, end: datetime, _mark: object
) -> RunPeriod:
    """A run that is replayed or given up ends anew, which changes the count or the latest end in `_mark`."""
    ended = _ended_between(AccountScope(list(accounts), data_mode))
    with database.read() as db:
        found = select(Task.started_at, Task.finished_at, FAILED).where(*ended)
        rows = db.execute(found, {"start": start, "end": end}).all()
    times = sorted((last - first).total_seconds() * 1000 for first, last, _ in rows if first and last)
    median, p95 = (round(times[math.ceil(share * len(times)) - 1], 1) if times else None for share in (0.5, 0.95))
    failed = sum(bool(has_failed) for _, _, has_failed in rows)
    return RunPeriod(start=start, total=len(rows), failed=failed, median_ms=median, p95_ms=p95)
