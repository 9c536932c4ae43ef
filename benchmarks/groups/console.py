"""Each page of the console with 50,000 tickets and 1,000,000 runs, against a tenth of that. The runs are spread
evenly over three weeks, so the last day has ten times as many too. One in a hundred has failed."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial

import httpx

from benchmarks.groups.operations import FILLS, ROWS
from benchmarks.harness import TENFOLD, Row, against, medians, new_user
from benchmarks.questions.asking import indexed
from remits_fixtures.driver import Cli

MACHINE_PAGES = "/", "/service", "/repositories", "/files"
PAGES = (
    "",
    "tickets",
    "tickets/list",
    "tickets/list?page=20",
    "tickets/list?search=4381",
    "tickets/1",
    "tickets/new",
    "search?q=4381",
    "reviews",
    "workloads",
    "mail",
    "runs",
    "runs?status=failed",
    "runs?page=20",
    "runs?action=invoice",
    "runs?hours=168",
    "runs/000000777",
    "data",
    "tests",
    "verifications",
    "corpora",
    "components",
    "components/lanes",
    "components/variants",
    "components/history",
)

# Of 100 tickets, 80 are resolved, 16 open, 2 in progress, and one each waits for an answer and a review.
_TICKETS = """
    INSERT INTO tickets (id, account_id, implementation_account_id, delegated, data_mode, subject, description, type,
        urgency, status, resolved, tags, fields, participants, assigned, routable, runs, failed_runs, read_up_to,
        created_at, updated_at)
    SELECT n + 1, :account, :account, 0, 'prod', 'Ticket ' || n, printf('%.200c', 'x'), 'task', n / 7 % 4,
        CASE WHEN n % 100 < 80 THEN 'resolved' WHEN n % 100 < 96 THEN 'open' WHEN n % 100 < 98 THEN 'in_progress'
            WHEN n % 100 = 98 THEN 'awaiting_response' ELSE 'pending_review' END,
        n % 100 < 80, '', '{}', '{}', 0, 1, 0, 0, 0, at, at FROM rows
"""


def stocked(user: Cli, tickets: int, runs: int) -> Cli:
    """Written past the commands, while the platform is stopped. It is prod data, which What needs me reads most of."""
    user.ok("init", "acme")
    (repo := user.at("acme")).ok("send", "Post Invoice", "--data", '{"amount": 5}')
    repo.ok("platform", "stop")
    evenly = ROWS.replace("7200 + ", "")
    with closing(sqlite3.connect(repo.state / "platform/platform.sqlite")) as store, store:
        store.execute("PRAGMA cache_size = -200000")
        for fill, size in (*((each, runs) for each in FILLS[1:]), (_TICKETS, tickets)):
            fill = fill.replace("'test'", "'prod'").replace("id, '{}', '{}'", """id, '{"email": "a@b.c"}', '{}'""")
            store.execute(evenly + fill, {"size": size, "recent": 0, "account": repo.account_id})
        # Those that a page can show get the payload of a real Event.
        real = "SELECT payload FROM tasks WHERE id >= 'task' AND family = 'event'"
        shown = "id = '000000777' OR id BETWEEN printf('%09d', ?) AND '9'"
        store.execute(f"UPDATE tasks SET payload = ({real}) WHERE {shown}", [runs - 5000])  # noqa: S608
    indexed(repo.with_env(REMITS_DATA_MODE="prod"))
    return repo


def _get(client: httpx.Client, path: str) -> None:
    page = client.get(path).raise_for_status()
    assert 'data-outage=""' in page.text, path
    assert "4381" not in path or "Ticket 4381" in re.sub("<.*?>", "", page.text), path


def measure(user: Cli) -> Iterator[Row]:
    with new_user() as other, ExitStack() as stack:
        clients = []
        for repo in (stocked(user, 50_000, 1_000_000), stocked(other, 5_000, 100_000)):
            url = repo.ok("console", "--port", 0)["url"]
            stack.callback(repo, "console", "stop")
            clients.append(stack.enter_context(httpx.Client(base_url=url.partition("/?")[0], trust_env=False)))
            clients[-1].get(url)
        for page in (*MACHINE_PAGES, *PAGES):
            path = page if page in MACHINE_PAGES else f"/embedded/{repo.account_id}/prod/{page}"
            names = f"`{page or 'overview'}`", "at a tenth"
            work = {name: partial(_get, client, path) for name, client in zip(names, clients, strict=True)}
            yield from against(medians(work, rounds=21, settle=0), names[1], target=TENFOLD)
