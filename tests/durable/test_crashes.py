"""Accepted work is finished, wherever its process is killed."""

import os
import signal
import threading
from collections import Counter

import pytest

from support.backstage import eventually
from support.contention import actions, stored
from support.durable import PROD, settled, start
from support.partner import partner
from support.teams import administrator, new_account

FLOW = """
    def here(point):
        ctx.rest(given["url"] + "/" + point)

    def write(name):
        here(f"{name}-begun")
        things.add({"run": given["n"], "step": name})
        here(f"{name}-written")

    def post(name):
        write(name)
        ctx.rest(given["url"] + f"/{name}-posted", "POST", body={"run": given["n"]})
        here(f"{name}-answered")

    for name, work, retries in [("a", write, 0), ("b", post, 0), ("c", write, 0), ("d", post, 1), ("e", write, 0)]:
        here(f"{name}-next")
        ctx.step(name, lambda: work(name), retries=retries)
    things.add({"run": given["n"], "step": "end"})
    here("end")
"""
POINTS = [
    *(f"{name}-{point}" for name in "abcde" for point in ("next", "begun", "written")),
    *(f"{name}-{point}" for name in "bd" for point in ("posted", "answered")),
    "end",
]
QUICK = ["a-written", "b-posted", "b-answered", "c-next", "d-posted", "end"]


def exercise(repo, points, crash):
    """One run for each point. When all have come to theirs, `crash` kills the process that has them."""
    actions(repo, Flow=FLOW)
    repo.land()
    runs, arrived, crashed = {}, set(), threading.Event()

    def answer(_):
        path = next(each["path"] for each in reversed(seen) if each["thread"] is threading.current_thread())
        n, point = path.strip("/").split("/")
        if points[int(n)] == point and not crashed.is_set():
            arrived.add(point)
            crashed.wait(120)

    with partner(answer) as (url, seen):
        for n, point in enumerate(points):
            runs[point] = start(repo, "Flow", *PROD, n=n, url=f"{url}/{n}")
        eventually(lambda: len(arrived) == len(points), 90)
        crash()
        crashed.set()
        ended = {point: settled(repo, run_id, *PROD) for point, run_id in runs.items()}
        posts = Counter(each["path"] for each in seen if each["method"] == "POST")

        waits = {point: run for point, run in ended.items() if run["status"] != "completed"}
        assert waits.keys() == {"b-posted"} & set(points)
        assert {path for path, times in posts.items() if times > 1} == {
            f"/{n}/d-posted" for n, point in enumerate(points) if point == "d-posted"
        }
        for run in waits.values():
            assert (run["status"], "may have arrived" in run["error"]) == ("interrupted", True)
            assert repo.ok("heal", "run", "--apply", *PROD)["repairs"] == []
            repo.ok("runs", "replay", run["runId"], "--apply", *PROD)
            assert settled(repo, run["runId"], *PROD)["status"] == "completed"
    done = Counter((each["run"], each["step"]) for each in stored(repo, "things", *PROD).values())
    assert done == Counter((n, step) for n in range(len(points)) for step in [*"abcde", "end"])


@pytest.mark.parametrize("points", [QUICK, pytest.param(POINTS, marks=pytest.mark.slow)], ids=["some", "all"])
def test_a_run_finishes_or_waits_for_a_person_after_a_kill_on_a_laptop(cli, points):
    cli.write(str(cli.state / "platform/settings.json"), '{"concurrentTasks": 24}')
    repo = new_account(cli)
    exercise(repo, points, lambda: os.kill(repo.ok("platform", "status")["pid"], signal.SIGKILL))


@pytest.mark.parametrize("points", [QUICK, pytest.param(POINTS, marks=pytest.mark.slow)], ids=["some", "all"])
@pytest.mark.slow
def test_the_same_on_postgresql_when_a_worker_is_killed(team, points):
    team.settings |= {"allowedHosts": ["127.0.0.1"], "stalledSeconds": 3, "runsPerAccount": 100, "concurrentTasks": 24}
    replica, worker = team.replica(), team.worker()
    repo = new_account(administrator(team, replica))
    exercise(repo, points, lambda: (worker.kill(), team.worker()))
