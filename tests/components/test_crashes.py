"""The platform is killed during a sync."""

import os
import random
import signal
import time

import pytest

from support.landing import writes
from support.sources import answer, returning, set_answer, with_answer

# Stands before git on the platform's PATH. Its parent is the platform that this test started.
SABOTEUR = """
    #!/bin/sh
    case "$GIT_DIR" in */mirrors/*) ;; *) exec {git} "$@" ;; esac
    echo "$1" >> {folder}/calls
    {git} "$@"
    status=$?
    if [ "$(wc -l < {folder}/calls)" -eq "$(cat {folder}/fatal)" ]; then kill -9 $PPID; fi
    exit $status
"""
GIT_CALLS = [
    "ls-remote",
    "fetch",
    "show-ref",
    "ls-tree",
    "cat-file",
    "log",
    "hash-object",
    "read-tree",
    "update-index",
    "write-tree",
    "commit-tree",
    "push",
    "rev-list",
    "log",
]


@pytest.fixture
def doomed(cli, program):
    cli.write("bin/git", SABOTEUR.format(git=program("git"), folder=cli.cwd)).chmod(0o755)
    cli.write("fatal", "0")
    owner = cli.with_env(PATH=f"{cli.cwd}/bin:{cli.env['PATH']}")
    owner.ok("init", "acme", "--empty")
    return with_answer(owner.at("acme"))


def push_a_change(repo, name):
    set_answer(repo, name)
    repo.write(f"components/actions/new_{name}.py", returning(1))
    repo.push()


def assert_landed_whole_and_once(repo, name, revision):
    repo.git("pull", "--ff-only")
    history = repo.ok("components", "history")
    assert history["total"] == revision
    assert history["revisions"][0]["changes"] == [f"added action:{revision} {name}", "updated action:1 Answer"]
    assert repo.file(f"actions/*_{name}.py").name == f"{revision}_{name}.py"
    assert (answer(repo, "--no-stage"), writes(repo.ok("components", "sync", "--dry-run"))) == (name, {})


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [
        pytest.param(step, id=f"{step}-{call}", marks=[] if call in ("commit-tree", "push") else pytest.mark.slow)
        for step, call in enumerate(GIT_CALLS[1:], 2)  # The first two run side by side.
    ],
)
def test_a_sync_cut_off_after_any_git_step_is_finished_with_the_same_ids(doomed, step):
    push_a_change(doomed, "Second")
    before = doomed.ok("platform", "status")["pid"]
    doomed.write("../calls", "")
    doomed.write("../fatal", str(step))
    assert doomed.ok("components", "sync")["synced"]
    assert doomed.ok("platform", "status")["pid"] != before
    assert sorted((doomed.cwd / "../calls").read_text().split()[:step]) == sorted(GIT_CALLS[:step])
    assert_landed_whole_and_once(doomed, "Second", revision=2)


@pytest.mark.slow
def test_killing_both_sides_at_random_moments_never_half_applies(doomed):
    rng = random.Random(7)
    for revision in range(2, 32):
        name, previous = f"Round{revision}", answer(doomed, "--no-stage")
        push_a_change(doomed, name)
        pid = doomed.ok("platform", "status")["pid"]
        calls = doomed.write("../calls", "")
        with doomed.spawn("components", "sync") as client:
            while not calls.read_text():
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.15))
            client.kill()
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.2)
        applied = doomed.ok("components", "history")["total"] == revision
        assert answer(doomed, "--no-stage") == (name if applied else previous)
        assert doomed("components", "explain", name).envelope.ok is applied
        doomed.ok("components", "sync")
        assert_landed_whole_and_once(doomed, name, revision)


def test_what_a_killed_git_left_in_the_mirror_stops_no_later_sync(account):
    mirror = account.state / f"platform/mirrors/{account.account_id}.git"
    account.write("components/actions/new_First.py", "def run(ctx): return 1")
    account.land()
    (mirror / "refs/heads/main.lock").touch()
    account.write("components/actions/new_Second.py", "def run(ctx): return 2")
    account.land()
    for file in mirror.glob("objects/??/*"):
        file.unlink()
        file.touch()
    account.write("components/actions/new_Third.py", "def run(ctx): return 3")
    account.land()
    assert account.ok("send", "Third", "--follow", "--no-stage")["run"]["result"] == 3
