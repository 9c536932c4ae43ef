"""What each release stored opens whole in this one. `scripts/keep_store.py` makes the archives."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from remits_components.server.api import RunFacts, SuiteRunFacts, ToolCallFacts, UrlTokenFacts
from remits_components.server.source.receipts import StageFacts, SyncFacts
from support.durable import PROD, settled
from support.teams import administrator
from support.tickets import read

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
STORE = "platform/platform.sqlite"
# A checkout's id comes from its place on the disk, and so does its lane's. The platform may get another port.
MOVING = {"checkoutId", "laneId", "baseUrl", "expiresAt"}


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def repo(request, cli):
    with tarfile.open(request.param) as archive:
        archive.extractall(cli.cwd, filter="data")
    return cli.with_env(REMITS_ACTOR="ada").at("acme")


def differences(then, now, place=""):
    """What an answer no longer says. It may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - MOVING:
            yield from differences(then[key], now.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif then != now:
        yield f"{place}: {then!r} is now {now!r}"


def test_it_answers_as_it_did_and_work_goes_on(repo):
    kept = json.loads((repo.cwd.parent / "answers.json").read_text())
    for argv, then in kept["answers"]:
        result = repo.ok(*argv)
        now = json.dumps(result["result"] if argv[0] == "tool" else result).replace(
            str(repo.cwd.parent), kept["folder"]
        )
        assert list(differences(then, json.loads(now))) == [], argv
    assert repo("secrets", "lease", "PARTNER_KEY").stdout.strip() == "an invented value"

    for run in repo.ok("runs", "--status", "waiting", *PROD)["runs"]:
        repo.ok("signal", "delivered:p1", *PROD)
        assert settled(repo, run["runId"], *PROD)["status"] == "completed"

    [origin] = repo.state.glob("remotes/*.git")
    repo.git("remote", "set-url", "origin", origin)
    repo.ok("accounts", "link", repo.account_id, "--repository", origin)
    repo.write("components/prompts/new_Later.md", "Written by a later version.")
    assert repo.ok("test", "run")["failed"] == 0
    assert repo.ok("components", "commit", "--yes")["phase"] == "complete"


@pytest.mark.slow
@pytest.mark.parametrize("repo", ARCHIVES[:1], indirect=True, ids=lambda archive: archive.name)
def test_a_lease_becomes_the_reservation_of_everything(repo):
    with closing(sqlite3.connect(repo.state / STORE)) as store, store:
        store.execute("DELETE FROM ticket_leases")
        lease = (
            repo.account_id,
            1,
            "grace@example.com",
            '{"gitBranch": "main"}',
            "Rounding",
            "2999-01-01 00:00:00.000000",
        )
        store.execute("INSERT INTO ticket_leases VALUES (?, ?, ?, ?, ?, ?)", lease)
    shown = repo.ok("ticket", "where", "--ticket", 1)["lease"]
    assert (shown["holder"], shown["reason"], shown["location"]["gitBranch"]) == (lease[2], "Rounding", "main")
    assert repo("mail", "reserve", "--paths", "any.txt").code == "PATH_RESERVED"


def test_its_receipts_fit_the_models_of_today(repo):
    models = {each.kind: each for each in (StageFacts, SyncFacts, SuiteRunFacts, ToolCallFacts, UrlTokenFacts)}
    with closing(sqlite3.connect(repo.state / STORE)) as store:
        rows = store.execute("SELECT kind, provenance FROM receipts").fetchall()
    assert models.keys() <= {kind for kind, _ in rows}
    for kind, text in rows:
        stored = json.loads(text)
        if model := models.get(kind, RunFacts if "pin" in stored else None):
            read_back = model.model_validate(stored).stored()
            assert read_back == {name: stored[name] for name in read_back}, kind


def test_it_restores_into_postgresql(repo, team):
    team.operator.ok("platform", "restore", repo.state / STORE)
    assert read(administrator(team, team.replica()).at(repo.cwd), 1)["subject"] == "Totals are off"


def test_the_store_of_a_newer_version_is_refused_and_untouched(repo):
    with closing(sqlite3.connect(repo.state / STORE)) as store:
        store.executescript("UPDATE alembic_tickets SET version_num = '9999'")
    before = (repo.state / STORE).read_bytes()
    refused = repo("whoami")
    assert (refused.envelope.exit_code != 0, "STORE_TOO_NEW" in refused.stderr) == (True, True)
    assert (repo.state / STORE).read_bytes() == before
