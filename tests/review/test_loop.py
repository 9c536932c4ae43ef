"""The whole loop with a stand-in agent, and what keeps its work when something goes wrong."""

import json
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from support.fleet import ACCEPT, COMPLETE, PAUSE, VERIFY, equipped, paused, scripted, traces, turns
from support.loop import Edit, run_the_loop
from support.reviewing import standing
from support.sources import returning, with_answer
from support.tickets import do, kinds, read


@pytest.fixture
def repo(platform):
    with equipped(platform) as user:
        user.ok("init", "acme", "--empty")
        yield user.at("acme")


def serve(repo, *flags):
    return repo("agent", "serve", "--until-idle", *flags)


def stand_in(repo):
    def line(step):
        if not isinstance(step, Edit):
            return step
        program = (
            "import pathlib, sys; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace(*sys.argv[2:]))"
        )
        return shlex.join(["python", "-S", "-c", program, *step])

    def play(ticket, steps):
        folder = traces(repo, ticket)
        lines = [f'{line(step)} > "$F/said{number}" 2>&1 || true' for number, step in enumerate(steps)]
        repo.write(str(folder / "script.json"), json.dumps([lines]))
        assert serve(repo, "--data-mode", "prod").result["started"] == 1
        return [(folder / f"said{number}").read_text() for number in range(len(steps))]

    return play


@pytest.mark.parametrize("protected", [False, True], ids=["open", "protected"])
def test_a_failure_in_prod_ends_as_a_reviewed_fix_that_is_live_and_replayed(repo, protected):
    repo.ok("accounts", "set", repo.account_id, "--failure-tickets")
    ticket, *_ = run_the_loop(repo.with_env(REMITS_WARM=0), stand_in(repo.with_env(REMITS_WARM=1)), protected=protected)
    assert ticket["usage"]["seconds"] > 0


@pytest.mark.slow
def test_work_outlives_a_killed_monitor_and_a_lost_clone(repo):
    first = [ACCEPT, "echo one > one.txt; git add -A; git commit -qm One; echo two > two.txt", PAUSE]
    ticket = scripted(
        repo,
        first,
        [ACCEPT, "remits-cli ticket ask --ticket $T --question So?"],
        [ACCEPT, "cat one.txt two.txt", COMPLETE, "remits-cli ticket review --ticket $T --approve"],
    )
    with repo.spawn("agent", "serve", "--until-idle") as server:
        paused(repo, ticket)
        os.kill(turns(repo, ticket)[0]["keeper"], signal.SIGKILL)
        server.communicate(timeout=60)
    assert kinds(repo, ticket)[:5] == ["create", "routed", "accept", "submit", "run_ended"]
    shutil.rmtree(Path(turns(repo, ticket)[0]["cwd"]).parent)
    do(repo, "answer", ticket, "--message", "Go on")
    serve(repo)
    change = read(repo, ticket)["change"]
    assert (standing(repo, ticket), change["number"], change["commits"]) == (
        ("pending_review", "pending"),
        1,
        ["One", "Uncommitted work"],
    )


def test_work_left_on_another_branch_goes_to_review_and_an_investigation_cannot_withdraw_it(repo):
    aside = "git switch -qc mine; echo one > one.txt; git add -A; git commit -qm One; git switch -q -"
    withdrawing = 'git branch -D mine; remits-cli ticket submit --ticket $T --allow-empty 2> "$F/said" || true'
    ticket = scripted(repo, [ACCEPT, aside, COMPLETE], [ACCEPT, withdrawing, COMPLETE])
    serve(repo)
    assert (standing(repo, ticket), read(repo, ticket)["change"]["commits"]) == (("pending_review", "pending"), ["One"])
    do(repo, "answer", ticket, "--message", "Look again")
    serve(repo, "--mode", "investigate")
    assert "FORBIDDEN" in (traces(repo, ticket) / "said").read_text()
    assert standing(repo, ticket) == ("pending_review", "pending")


@pytest.mark.slow
def test_only_a_verified_change_to_chosen_paths_lands_with_no_person(repo):
    with_answer(repo).ok("accounts", "set", repo.account_id, "--auto-land", "components/actions")
    editing = f"printf %s {shlex.quote(returning('auto'))} > components/actions/{repo.file('actions/*').name}"
    unproven = scripted(repo, [ACCEPT, *VERIFY, editing, COMPLETE])
    elsewhere = scripted(repo, [ACCEPT, "echo x > notes.txt", *VERIFY, COMPLETE])
    chosen = scripted(repo, [ACCEPT, editing, *VERIFY, COMPLETE])
    serve(repo.with_env(REMITS_WARM=1))
    assert [standing(repo, each) for each in (unproven, elsewhere, chosen)] == [
        *[("pending_review", "pending")] * 2,
        ("resolved", "landed"),
    ]


def test_a_worker_that_cannot_start_says_why_and_uses_up_no_try(repo):
    ticket = scripted(repo, ["echo Not logged in, with $SOME_API_KEY; exit 1"])
    for _ in range(3):
        ran = serve(repo.with_env(SOME_API_KEY="made-up-key"))
        assert (ran.outcome, "Not logged in" in ran.stderr) == ((1, "AGENT_CANNOT_START"), True)
    found = read(repo, ticket)
    assert (found["status"], found["history"][-1]["data"]["details"].splitlines()[-1]) == (
        "open",
        "Not logged in, with [REDACTED]",
    )


def test_a_workers_clone_has_the_repositorys_identity_and_submodules_and_starts_in_its_folder(platform):
    with equipped(platform) as user:
        for name in ("library", "origin"):
            user.git("init", "--quiet", "--bare", f"{name}.git")
            user.git("clone", "--quiet", f"{name}.git", name)
            user.at(name).write("readme.txt", name)
            user.at(name).push()
        mono = user.at("origin")
        for name, value in {"user.name": "Of This Repository", "protocol.file.allow": "always"}.items():
            mono.git("config", name, value)
        mono.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", user.cwd / "library.git", "library")
        mono.ok("init", "services/billing", "--empty")
        repo = with_answer(mono.at("services/billing"))
        steps = [
            "test -e ../../library/readme.txt",
            "echo x > components/actions/notes.txt",
            "git add -A",
            "git commit -qm Notes",
        ]
        ticket = scripted(repo, [ACCEPT, *steps, COMPLETE])
        serve(repo)
        repo.ok("ticket", "review", "--ticket", ticket, "--approve")
        assert (
            repo.ok("ticket", "land", "--ticket", ticket)["change"]["files"][0]["path"]
            == "services/billing/components/actions/notes.txt"
        )
        assert repo.git("log", "-1", "--format=%an", "origin/main") == "Of This Repository"
