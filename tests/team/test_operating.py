"""The operator's commands, on replicas and workers."""

import shlex
from collections import Counter

import pytest
from sqlalchemy import delete, select

from remits_platform.server.accounts import Membership
from remits_platform.server.tasks import Task
from support.backstage import eventually, follow
from support.operating import documents, send, with_work
from support.partner import partner
from support.teams import administrator, new_account, store


@pytest.mark.slow
def test_from_a_pause_a_flood_and_a_killed_worker_the_next_actions_lead_back_to_healthy(team):
    worker = team.worker()
    repo = with_work(new_account(administrator(team, team.replica())))
    for number in range(2):
        send(repo, n=number, hang=True)
    eventually(lambda: len(documents(repo, "hung")) == 2, 90)
    repo.ok("queue", "pause", "event")
    for number in range(2, 30):
        send(repo, n=number)
    worker.kill()

    down = eventually(lambda: (ran := repo("jobs", "status")).code == "JOBS_DOWN" and ran, 60)
    ran, followed = down, []
    while ran.envelope.next_actions:
        followed.append(command := ran.envelope.next_actions[0].command.removeprefix("remits-cli "))
        assert len(followed) < 20, followed
        if shlex.split(command) == ["platform", "worker"]:
            assert team.worker().id
            ran = repo("jobs", "status")
        else:
            ran = follow(repo, ran)

    assert ran.result["overall"] == {"status": "healthy", "reasons": []}
    assert {"platform worker", "queue resume event"} <= set(followed)
    eventually(lambda: repo.ok("runs", "--status", "completed")["total"] == 30, 120)
    assert sorted(each["n"] for each in documents(repo, "done")) == list(range(30))


@pytest.mark.slow
def test_a_schedule_fires_once_per_time_on_two_workers_while_its_user_has_the_role(team):
    workers = team.worker(), team.worker()
    replica = team.replica()
    repo = with_work(new_account(administrator(team, replica)))
    repo.write("components/actions/new_DoWork.meta.yml", "schedule: {cron: '* * * * * *', dataMode: test}")
    repo.land()
    assert all(worker.id for worker in workers)
    eventually(lambda: len(documents(repo, "done")) >= 8, 120)

    colleague = administrator(team, replica, "bob").with_env(REMITS_ACCOUNT_ID=repo.account_id)
    with store(team) as db:
        db.execute(delete(Membership).filter_by(id=db.scalar(select(Membership.id).order_by(Membership.id))))
    degraded = eventually(lambda: (ran := colleague("jobs", "status")).result["overall"]["reasons"] and ran, 60)
    assert "may not write" in follow(colleague, degraded).result["schedules"][0]["problem"]
    with store(team) as db:
        fired = db.execute(select(Task.due_at, Task.status).filter_by(family="cron")).all()
    assert set(Counter(due_at for due_at, _ in fired).values()) == {1}
    assert len(documents(colleague, "done")) == sum(status == "completed" for _, status in fired)


@pytest.mark.slow
def test_a_teams_webhook_obeys_the_rule_for_outside_hosts(team):
    with partner(lambda _: {}) as (allowed, seen), partner(lambda _: {}) as (other, unseen):
        channels = {name: {"adapter": "webhook", "url": url} for name, url in {"a": allowed, "b": other}.items()}
        team.settings |= {"notifications": channels, "allowedHosts": [allowed.removeprefix("http://")]}
        team.worker()
        repo = new_account(administrator(team, team.replica())).with_env(REMITS_DATA_MODE="prod")
        sent, refused = (follow(repo, repo("notify", "send", "hello", "--channel", name)) for name in channels)
    assert (sent.result["status"], len(seen)) == ("sent", 1)
    assert ("allowedHosts" in refused.stderr, unseen) == (True, [])
