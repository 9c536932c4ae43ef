"""The operator's queries over the last hour, where the log and the task table hold 100,000 rows, and 1,000,000."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from benchmarks.harness import TENFOLD, Row, against, medians, new_account, new_user
from remits_fixtures.driver import Cli

IN_WINDOW = 2000
COMMANDS = (
    "otel search declined --hours 1",
    "queue stats --hours 1",
    "otel stats --hours 1",
    "logs --hours 1",
    "runs --hours 1",
    "jobs status --hours 1",
    "summary --hours 1",
    "o11y trace trace7",
)

# Row 0 is the newest. The window's rows are of the last 20 minutes, and the others spread over the three weeks before.
ROWS = """
    WITH RECURSIVE numbers(n) AS (SELECT :size - 1 UNION ALL SELECT n - 1 FROM numbers WHERE n > 0),
    ages AS (SELECT n, iif(n < :recent, n * 0.6, 7200 + n * 1.8e6 / :size) AS age FROM numbers),
    rows AS (
        SELECT n, strftime('%Y-%m-%d %H:%M:%f000', 'now', -age || ' seconds') AS at, 'trace' || n AS trace,
            printf('%09d', :size - n) AS id, 'invoice ' || n || iif(n % 100, ' posted', ' declined') AS text
        FROM ages
    )
"""
FILLS = (
    """INSERT INTO system_logs (account_id, data_mode, timestamp, severity, thread, system, component, entry, folded)
    SELECT :account, 'test', at, iif(n % 100, 200, 500), trace, 'bench', 'Action ' || (n % 20),
        json_object('textPayload', text), text FROM rows""",
    """INSERT INTO receipts (id, kind, user_id, account_id, data_mode, world, provenance, outcome, trace_id, audited,
        created_at)
    SELECT id, 'event', 1, :account, 'test', '{}', '{}', iif(n % 100, 'passed', 'failed'), trace, 0, at FROM rows""",
    """INSERT INTO tasks (id, family, account_id, data_mode, receipt_id, principal, payload, status, priority,
        stop_asked, due_at, started_at, finished_at, has_failed)
    SELECT id, 'event', :account, 'test', id, '{}', '{}', 'completed', n % 4, 0, at, at, at, n % 100 = 0
    FROM rows""",
)


def stocked(repo: Cli, size: int) -> Cli:
    """Written past the commands, while the platform is stopped."""
    repo.ok("platform", "stop")
    with closing(sqlite3.connect(repo.state / "platform/platform.sqlite")) as store, store:
        store.execute("PRAGMA cache_size = -200000")
        for fill in FILLS:
            store.execute(ROWS + fill, {"size": size, "recent": IN_WINDOW, "account": repo.account_id})
    assert repo.ok("otel", "search", "declined", "--hours", 1)["total"] == IN_WINDOW // 100
    assert repo.ok("queue", "stats", "--hours", 1)["sampled"] == IN_WINDOW
    return repo


def measure(user: Cli) -> Iterator[Row]:
    with new_user() as other:
        small, large = stocked(new_account(other, "acme"), 100_000), stocked(new_account(user, "acme"), 1_000_000)
        for line in COMMANDS:
            names = f"`{line}`, 1,000,000 rows", "the same, 100,000"
            work = {name: partial(repo.ok, *line.split()) for name, repo in zip(names, (large, small), strict=True)}
            yield from against(medians(work, settle=0), names[1], target=TENFOLD)
