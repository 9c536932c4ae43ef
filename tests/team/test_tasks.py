"""Tasks and events across replicas and workers."""

from datetime import timedelta

import pytest
from sqlalchemy import select, text

from remits_platform.server.database import now
from remits_platform.server.tasks import Node, Pause, Task
from support.backstage import eventually
from support.teams import administrator, new_account, store

SUITES = """
import time
from remits import case

@case("quick")
def quick(ctx):
    assert ctx.documents("notes").add({"n": 1})

@case("brief")
def brief(ctx):
    time.sleep(2)

@case("endless")
def endless(ctx):
    time.sleep(50)
"""


def start(team, *flags):
    repo = new_account(administrator(team, team.replica(*flags)))
    repo.write("components/tests/new_Suite.py", SUITES)
    return repo


def launch(repo, name):
    return repo.ok("test", "run", "--names", name, "--wait", "false")["taskId"]


def task(team, task_id):
    with store(team) as db:
        return db.get_one(Task, task_id)


def reaches(team, task_id, status):
    return eventually(lambda: (found := task(team, task_id)).status == status and found, 60)


def test_any_replica_answers_for_work_that_another_took_and_a_worker_does(team):
    second, worker = team.replica(), team.worker()
    repo = start(team)
    elsewhere = repo.with_env(REMITS_BASE_URL=second.url)

    assert repo.ok("test", "run", "--names", "quick")["passed"] == 1
    task_id = launch(repo, "brief")
    assert elsewhere.ok("test", "status", "--task-id", task_id, "--wait")["passed"] == 1
    assert task(team, task_id).node_id == worker.id

    reaches(team, endless := launch(repo, "endless"), "running")
    assert elsewhere.ok("test", "cancel", "--task-id", endless)["status"] == "cancelled"


def test_a_killed_workers_task_is_interrupted_and_a_stopped_one_finishes_its_own(team):
    first = team.worker()
    repo = start(team)
    reaches(team, cut_off := launch(repo, "endless"), "running")
    first.kill()
    waiting, second = launch(repo, "brief"), team.worker()

    reaches(team, waiting, "running")
    assert second.stop() == 0
    assert task(team, waiting).status == "completed"
    reaches(team, cut_off, "interrupted")
    assert repo("test", "status", "--task-id", cut_off).code == "RUN_INCOMPLETE"
    with store(team) as db:
        assert db.get(Node, second.id) is None


@pytest.mark.slow
def test_tasks_wait_for_their_pause_and_for_room_and_outlive_the_queue(team):
    team.settings["runsPerAccount"] = 1
    repo = start(team)
    with store(team) as db:
        db.add(Pause(account_id=repo.account_id, data_mode="test", family="test_run", until=now() + timedelta(hours=1)))
    team.worker()
    launched = [launch(repo, "quick") for _ in range(4)]

    def delivered():
        with store(team) as db:
            return not db.scalar(text("SELECT count(*) FROM procrastinate_jobs"))

    eventually(delivered)
    assert {task(team, each).status for each in launched} == {"queued"}
    with store(team) as db:
        db.scalar(select(Pause)).until = now()

    done = sorted((reaches(team, each, "completed") for each in launched), key=lambda each: each.started_at)
    assert all(done[place].finished_at <= done[place + 1].started_at for place in range(3))


@pytest.mark.slow
def test_every_process_outlives_a_crash_of_postgresql(team, postgresql_server):
    team.worker()
    repo = start(team)
    reaches(team, running := launch(repo, "brief"), "running")
    postgresql_server.crash()
    try:
        assert repo("whoami").outcome == (5, "TRANSIENT")
    finally:
        postgresql_server.start()

    assert eventually(lambda: task(team, running).finished_at, 60)
    assert repo.ok("test", "run", "--names", "quick")["passed"] == 1
