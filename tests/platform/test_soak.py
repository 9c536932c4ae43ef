"""Mixed work on test data, which is kept for two minutes here. Nothing that the platform uses may keep growing."""

import json
import sqlite3
import statistics
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import httpx
import pytest
from benchmarks.groups.footprint import memory_of

MINUTES, KEPT_DAYS, ROUND_SECONDS = 30, 2 / 1440, 2
EXPIRING = "suiteDataDays", "snapshotDays", "testRunDays", "logDays", "eventDays", "recordDays"
PASSING = """
    def run(ctx):
        slips = ctx.documents("slips")
        slip = ctx.step("add", lambda: slips.add({"scan": ctx.files.add("scan", bytes(20_000))}))
        ctx.sleep("rest", 0.2)
        ctx.files.delete(slip["scan"])
        slips.delete(slip["id"])
        assert not ctx.input["fails"]
"""
ALLOWED_GROWTH = {"megabytes": 1.05, "descriptors": 1.1, "threads": 1.1, "processes": 1.1, "stored": 1.1}

pytestmark = [pytest.mark.soak, pytest.mark.timeout(MINUTES * 90)]


def descendants(pid):
    children = (child for file in Path(f"/proc/{pid}").glob("task/*/children") for child in file.read_text().split())
    return sum(1 + descendants(child) for child in children)


def usage(repo, pid):
    with closing(sqlite3.connect(repo.state / "platform/platform.sqlite")) as store:
        pages, free, size = (
            store.execute(f"PRAGMA {each}").fetchone()[0] for each in ("page_count", "freelist_count", "page_size")
        )
    return {
        "megabytes": memory_of(pid),
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "threads": len(list(Path(f"/proc/{pid}/task").iterdir())),
        "processes": descendants(pid),
        "stored": (pages - free) * size / 2**20,
    }


def work(repo, number):
    """One round. It leaves nothing that is kept for good, such as a shared document or a ticket."""
    repo.write("components/actions/new_Edited.py", f"def run(ctx): return {number % 10}")
    repo.ok("test", "run", "--test", ["Invoice Tests", "Workflow Tests", "Refund Tests", "Ledger Tests"][number % 4])
    repo.ok("send", "Passing", "--data", json.dumps({"fails": number % 7 == 0}))
    assert httpx.get(repo.ok("token", "--path", "Invoice Desk", "--minutes", 1)["url"], trust_env=False).is_success
    assert httpx.post(repo.ok("token", "--path", "reader/Echo", "--minutes", 1)["url"], trust_env=False).is_success
    repo.ok("tool", "--name", "mcp_firestore_search", "--input", '{"collection": "invoices"}')
    repo.ok("mail", "reserve", "--paths", "components/lib")
    repo.ok("mail", "release")
    for line in ("runs", "logs", "ticket queue", "recall tax", "activity inspect", "jobs status"):
        repo.ok(*line.split())


def test_the_platform_levels_off(cli):
    cli.write(str(cli.state / "platform/settings.json"), json.dumps(dict.fromkeys(EXPIRING, KEPT_DAYS)))
    cli.ok("init", "acme")
    repo, pid, samples, began = cli.at("acme"), cli.ok("platform", "status")["pid"], [], time.monotonic()
    repo.write("components/actions/new_Passing.py", PASSING)
    repo.write("components/readers/new_Echo.py", "def run(ctx): return ctx.input['method']")
    for number in count():
        work(repo, number)
        time.sleep(max(0.5, began + number * ROUND_SECONDS - time.monotonic()))
        samples.append(usage(repo, pid))
        if time.monotonic() - began > MINUTES * 60:
            break

    third = len(samples) // 3
    thirds = {
        name: [
            statistics.median(each[name] for each in samples[start : start + third]) for start in (0, third, -third - 1)
        ]
        for name in ALLOWED_GROWTH
    }
    print(f"\n{len(samples)} rounds. The median in each third: {thirds}")
    assert cli.ok("platform", "status")["pid"] == pid
    assert [name for name, (_, middle, last) in thirds.items() if last > middle * ALLOWED_GROWTH[name] + 1] == []
