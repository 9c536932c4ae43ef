"""Work on test data expires, unless something still rests on it. Prod data never does."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import DateTime, delete, func, select, update

from remits_components.server.tables import LaneSnapshot
from remits_platform.server.database import Table, UtcDateTime, now
from remits_platform.server.hooks import Platform, Settings
from support.backstage import database, eventually
from support.contention import actions, run, stored
from support.sources import suite
from support.tools import post, url_of

CHORES = "remove old files", "expire old rows", "expire lane snapshots"
BUSY = """
from remits import case

@case("case", rows=list(range(ROWS)))
def busy(ctx, n):
    ctx.ai_mock("fine")
    ctx.documents("notes").add({"n": n, "said": ctx.ai("How?")["text"], "file": ctx.files.add("n.txt", str(n))})
    ctx.alert("Look")
    ctx.log("so far")
    assert n % 3
"""


def days_pass(repo, days):
    """Make all of the account's rows so much older, and do the chores. Its tokens stay as they are."""
    folder = repo.state / "platform"
    platform = Platform(folder, Settings.read(folder / "settings.json"))
    with database(repo) as db:
        for table in Table.metadata.sorted_tables:
            times = [each for each in table.c if isinstance(each.type, UtcDateTime | DateTime)]
            times = [each for each in times if each.name not in ("expires_at", "due_at")]
            if times and table.name not in ("tokens", "nodes") and ("account_id" in table.c or table.name == "replies"):
                ours = [table.c.account_id == repo.account_id] if "account_id" in table.c else []
                earlier = {each: _minus(db, each, days) for each in times}
                db.execute(update(table).where(*ours).values(earlier))
    chores = {each.name: each for each in platform.gather("remits_chores", platform=platform)}
    for name in CHORES:
        chores[name].run(platform)
    platform.database.close()


def _minus(db, column, days):
    if db.get_bind().dialect.name == "postgresql":
        return column.op("-")(func.make_interval(0, 0, 0, days))
    return func.date(column, f"-{days} days").concat(func.substr(column, 11))


def rows(repo, *names):
    with database(repo) as db:
        tables = (Table.metadata.tables[name] for name in names)
        return [db.count(table.c.account_id == repo.account_id) for table in tables]


def test_a_suites_data_goes_first_and_its_run_later_and_prod_stays(account):
    actions(account, Fill='things.set("a", {"file": ctx.files.add("a", "a")}); ctx.alert("Look")')
    account.land()
    for mode in ("test", "prod"):
        run(account, "Fill", "--data-mode", mode)
    account.write("components/tests/new_Busy.py", BUSY.replace("ROWS", "3"))
    ran = account("test", "run").result
    kept = "documents", "document_files", "file_chunks", "records", "ai_turns", "lane_snapshots"
    days_pass(account, 6)
    assert rows(account, *kept) == [5, 5, 5, 5, 3, 1]
    days_pass(account, 2)
    assert rows(account, *kept) == [2, 2, 2, 2, 0, 0]
    assert account("test", "status", "--task-id", ran["taskId"]).result["cases"] == ran["cases"]
    days_pass(account, 23)
    gone = account("test", "status", "--task-id", ran["taskId"])
    assert (gone.code, "expires 30 days after" in gone.stderr) == ("RUN_NOT_FOUND", True)
    assert rows(account, "test_runs", "tasks", "task_handles", *kept) == [0, 2, 2, 2, 2, 2, 2, 0, 0]
    assert list(stored(account, "things", "--data-mode", "prod")) == list(stored(account)) == ["a"]
    account.write("components/tests/new_Busy.py", BUSY.replace("ROWS", "3").replace("n % 3", "n < 3"))
    assert account.ok("test", "run", "--failed")["passed"] == 1


def test_what_a_token_a_queued_event_or_a_verification_rests_on_stays(account):
    def edit(value):
        actions(account, Answer=f"return {value}", Later='ctx.event("Answer", delay_seconds=given["wait"])')

    account.write("components/readers/new_Ask.py", "def run(ctx): return ctx.action('Answer')")
    edit(1)
    url = url_of(account, "reader/Ask")
    edit(2)
    run(account, "Later", wait=3600)
    edit(3)
    run(account, "Answer")
    edit(4)
    account.write("components/tests/new_Checks.py", suite(holds="assert ctx.action('Answer') == 4"))
    account.ok("verify", "start", "--summary", "It answers")
    ran = account.ok("test", "run")
    run(account, "Later", wait=0)
    eventually(lambda: account.ok("runs", "--family", "event", "--status", "completed")["total"])
    before = account.ok("verify", "show")
    assert rows(account, "lane_snapshots") == [4]
    days_pass(account, 40)
    assert rows(account, "lane_snapshots") == [3]
    assert post(url).json() == 1
    assert account.ok("test", "status", "--task-id", ran["taskId"])["passed"] == 1
    undated = [re.sub(r'"\d{4}-[^"]*"', "", json.dumps(each)) for each in (before, account.ok("verify", "show"))]
    assert undated[0] == undated[1]
    [queued] = account.ok("runs", "--status", "queued")["runs"]
    tasks = Table.metadata.tables["tasks"]
    with database(account) as db:
        db.execute(update(tasks).where(tasks.c.id == queued["runId"]).values(due_at=now()))
    run(account, "Later", wait=0)  # It wakes the queue.
    eventually(lambda: account("run", queued["runId"]).result["outcome"] == "passed")


def test_a_token_whose_staged_source_has_gone_serves_nothing_else(account):
    account.write("components/readers/new_Ask.py", "def run(ctx): return ctx.action('Answer')")
    actions(account, Answer="return 'staged'")
    url = url_of(account, "reader/Ask")
    blobs = Table.metadata.tables["blobs"]
    with database(account) as db:
        theirs = select(LaneSnapshot.digest).filter_by(account_id=account.account_id)
        db.execute(delete(blobs).filter_by(account_id=account.account_id).where(blobs.c.digest.in_(theirs)))
    assert post(url).status_code == 500
    assert account.ok("runs", "--status", "failed")["runs"][0]["error"].startswith("SNAPSHOT_EXPIRED")


@pytest.mark.slow
def test_repeated_runs_of_92_cases_do_not_grow_the_store_without_end(cli):
    cli.ok("init", "acme", "--empty")
    repo, sizes = cli.at("acme"), []
    repo.write("components/tests/new_Busy.py", BUSY.replace("ROWS", "92"))

    def size(but=""):
        with closing(sqlite3.connect(repo.state / "platform/platform.sqlite")) as db:
            return db.execute("SELECT sum(payload) FROM dbstat WHERE name != ?", [but]).fetchone()[0]

    for _ in range(3):
        for _ in range(5):
            assert repo("test", "run").result["total"] == 92
        fresh = size()
        days_pass(repo, 31)
        # The full-text index drops what was deleted when it next merges, so its size goes up and down.
        sizes.append(size(but="document_words_data"))
    print(f"Bytes a run: {(fresh - sizes[1]) // 5} at first, {(sizes[2] - sizes[0]) // 10} once it has expired")
    assert (sizes[2] - sizes[0]) // 10 < 200
    assert size() < (fresh - sizes[1]) // 5
