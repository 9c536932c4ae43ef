"""Release 0.1.0 is installed and used, and then this version takes over from it."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from remits_fixtures.team import NodeProcess
from support.durable import PROD, settled
from support.people import newcomer
from support.tickets import do, read

pytestmark = pytest.mark.install

ROOT, RELEASE = Path(__file__).resolve().parents[2], "c1fe628"


def run(*argv, **options):
    return subprocess.run(list(map(str, argv)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its program."""
    folder = tmp_path_factory.mktemp("release")
    run("git", "clone", "--quiet", ROOT, folder)
    run("git", "checkout", "--quiet", RELEASE, cwd=folder)
    run(sys.executable, "-m", "uv", "venv", "--quiet", "--python", sys.executable, cwd=folder)
    run(sys.executable, "-m", "uv", "pip", "install", "-qp", ".venv", "-c", "constraints.txt", ".", cwd=folder)
    return folder / ".venv/bin/remits-cli"


def using(release, user):
    def ok(*argv, **options):
        return json.loads(run(release, *argv, "--json", cwd=user.cwd, env=user.env, **options))["result"]

    return ok


def leave_work(old):
    """A failed Event, one that a pause holds, one due in a while and one in a week, and three open tickets."""
    old("send", "Post Invoice", "--data", '{"amount": -5}')
    old("secrets", "set", "PARTNER", input="fine-value")
    old("queue", "pause", "event", *PROD)
    delays = (), ("--delay", "30s"), ("--delay", "7d")
    runs = [old("send", "Post Invoice", "--data", '{"amount": 5}', *each, *PROD)["run"]["runId"] for each in delays]
    for subject in ("Open", "Taken", "Asked"):
        old("ticket", "create", "--subject", subject, "--type", "task")
    old("ticket", "accept", "--ticket", 2)
    old("ticket", "ask", "--ticket", 3, "--question", "Up or down?")
    return runs


def work_goes_on(repo, runs):
    assert [repo.ok("run", each, *PROD)["status"] for each in runs] == ["queued"] * 3
    assert [each["name"] for each in repo.ok("runs", "--status", "failed")["runs"]] == ["Post Invoice"]
    repo.ok("queue", "resume", "event", *PROD)
    assert [settled(repo, each, *PROD)["status"] for each in runs[:2]] == ["completed"] * 2
    assert repo.ok("run", runs[2], *PROD)["status"] == "queued"
    assert repo.ok("data", "query", "invoices", *PROD)["total"] == 2
    assert [read(repo, each)["status"] for each in (1, 2, 3)] == ["open", "accepted", "awaiting_response"]
    assert do(repo, "answer", 3, "--message", "Up").envelope.ok
    assert do(repo, "complete", 2, "--resolution", "Done").envelope.ok
    assert repo.ok("secrets", "lease", "PARTNER")["secret"] == "fine-value"
    repo.write("components/prompts/new_Later.md", "Written by a later version.")
    assert repo.ok("test", "run")["failed"] == 0
    assert repo.ok("components", "commit", "--yes")["phase"] == "complete"
    assert repo.ok("doctor")["healthy"]


def test_two_laptops_that_share_a_repository_go_on_with_their_events_and_tickets(release, cli, tmp_path):
    repo, colleague = cli.at("acme"), newcomer(tmp_path, "colleague")
    try:
        using(release, cli)("init", "acme")
        runs = leave_work(using(release, repo))
        colleague.git("clone", "--quiet", repo.git("remote", "get-url", "origin"), "acme")
        using(release, theirs := colleague.at("acme"))("init")
        for each in (cli, colleague):
            each.ok("platform", "stop")

        work_goes_on(repo, runs)
        theirs.git("pull", "--quiet")
        assert "accountUid" in (theirs.cwd / "account-info.json").read_text()
        theirs.ok("components", "sync")
    finally:
        colleague("platform", "stop")


def test_a_team_goes_on_with_its_events_tickets_and_tokens(release, team, tmp_path):
    @contextmanager
    def started(*argv):
        with (log := tmp_path / f"{argv[0]}.log").open("w") as stream:
            process = subprocess.Popen([release, "platform", *argv], env=server.env, stdout=stream, stderr=stream)
        try:
            yield NodeProcess(process, log)
        finally:
            process.terminate()
            process.wait()

    team.operator = team.operator.with_env(REMITS_SECRETS_KEY=run("openssl", "rand", "-base64", "32"))
    server = team.operator.with_env(REMITS_SETTINGS=team.operator.write("old.json", json.dumps(team.settings)))
    with ExitStack() as stack:
        replica, worker = stack.enter_context(started("serve", "--port", "0")), stack.enter_context(started("worker"))
        token = using(release, server)("platform", "admin", "ada@example.com", "--token")["token"]
        ada = newcomer(tmp_path, "ada").with_env(REMITS_BASE_URL=replica.url, REMITS_TOKEN=token)
        using(release, ada)("init", "acme")
        runs = leave_work(old := using(release, ada.at("acme")))
        assert worker.id
        worker.stop()
        undelivered = old("test", "run", "--wait", "false")["taskId"]

    team.operator.ok("platform", "backup", "before.backup")
    team.worker()
    repo = ada.at("acme").with_env(REMITS_BASE_URL=team.replica().url)
    work_goes_on(repo, runs)
    assert repo.ok("test", "status", "--task-id", undelivered)["status"] == "passed"
    refused = subprocess.run([release, "platform", "worker"], env=server.env, capture_output=True, timeout=60)
    assert b"STORE_TOO_NEW" in refused.stderr


def test_uv_installs_the_plugins_that_a_pull_has_changed(tmp_path):
    install = sys.executable, "-m", "uv", "pip", "install", "-qp", ".venv", "-c", "constraints.txt", "."
    run("git", "clone", "--quiet", ROOT, tmp_path)
    run(sys.executable, "-m", "uv", "venv", "--quiet", "--python", sys.executable, cwd=tmp_path)
    run(*install, cwd=tmp_path)
    changed = "core/src/remits_cli/text.py", "plugins/ui/src/remits_ui/templates/style.css"
    for path in changed:
        (tmp_path / path).write_text((tmp_path / path).read_text() + "\n")
    (gone := tmp_path / "plugins/starter/src/remits_starter/sample/components/prompts/new_HouseStyle.md").unlink()
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qam", "Pulled", cwd=tmp_path)
    run(*install, cwd=tmp_path)
    [site] = tmp_path.glob(".venv/lib/*/site-packages")
    for path in changed:
        assert (site / path.partition("src/")[2]).read_text() == (tmp_path / path).read_text()
    assert not any(site.rglob(gone.name))
