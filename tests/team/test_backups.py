import json
import os
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from remits_fixtures.driver import Cli
from remits_platform.server.database import Database, Table
from remits_platform.server.host.plugins import ServerPlugins
from support.backstage import eventually
from support.durable import PROD, settled, start, waiting
from support.operating import configured
from support.people import newcomer
from support.reviewing import handed_in, standing
from support.sources import import_scan, returning, with_answer
from support.teams import administrator
from support.tickets import open_ticket, read
from support.tools import post, url_of, use
from support.wheels import REQUIREMENTS, add_wheel


def every_row(url):
    ServerPlugins()  # Their tables join the metadata.
    with closing(Database(url)) as store, store.read() as db:
        return {
            table.name: [tuple(row) for row in db.execute(select(table).order_by(*table.primary_key))]
            for table in Table.metadata.sorted_tables
            if table.name != "nodes"
        }


def same_rows(first, second):
    """The databases order text differently."""
    assert first.keys() == second.keys()
    for name in first:
        assert sorted(map(repr, first[name])) == sorted(map(repr, second[name])), name


@pytest.mark.slow
def test_a_laptops_platform_moves_to_postgresql_and_back_with_every_row(cli, team, tmp_path):
    cli.ok("init", "acme")
    repo = cli.at("acme")
    assert repo.ok("test", "run")["passed"]
    ticket = open_ticket(repo, subject="Größe 'x' \\ 🧾")
    import_scan(repo, b"".join(bytes([each]) * 10_000 for each in range(256)))
    store = f"sqlite:///{cli.state}/platform/platform.sqlite"
    eventually(lambda: every_row(store)["schedule_scans"])  # From then on it writes nothing by itself.
    saved = cli.ok("platform", "backup", "laptop.backup")
    cli.ok("platform", "stop")
    assert (cli.cwd / "laptop.backup").stat().st_mode & 0o777 == 0o600
    original = every_row(store)
    assert {name: len(rows) for name, rows in original.items()} == saved["tables"]
    assert saved["tables"]["blobs"]
    assert saved["tables"]["file_chunks"] >= 3

    restored = team.operator("platform", "restore", saved["file"])
    assert restored.result["tables"] == saved["tables"]
    assert str(repo.account_id) in restored.envelope.warnings[0]
    same_rows(original, every_row(team.database_url))

    team.operator.ok("platform", "backup", tmp_path / "team.backup")
    (tmp_path / "other").mkdir()
    other = Cli.in_new_home(tmp_path / "other")
    other.ok("platform", "restore", tmp_path / "team.backup")
    same_rows(original, every_row(f"sqlite:///{other.state}/platform/platform.sqlite"))

    team.worker()
    admin = administrator(team, team.replica()).at(repo.cwd)
    assert read(admin, ticket)["subject"] == "Größe 'x' \\ 🧾"
    assert open_ticket(admin) > ticket
    found = use(repo, "mcp_index_search", query="posted")["total"]
    try:
        assert [use(each, "mcp_index_search", query="posted")["total"] for each in (admin, other.at(repo.cwd))] == [
            found
        ] * 2
    finally:
        other.ok("platform", "stop")
    assert found
    assert admin.ok("test", "run")["failed"] == 0
    assert team.operator("platform", "restore", saved["file"]).outcome == (3, "STORE_IN_USE")


@pytest.mark.slow
def test_a_run_that_was_queued_in_a_backup_is_carried_out_after_the_restore(team, postgresql_server, tmp_path):
    admin = administrator(team, replica := team.replica())
    admin.ok("init", "acme", "--empty")
    repo = admin.at("acme")
    repo.write("components/tests/new_One.py", "from remits import case\n@case('one')\ndef one(ctx): pass\n")
    task_id = repo.ok("test", "run", "--wait", "false")["taskId"]
    team.operator.ok("platform", "backup", "team.backup")
    replica.stop()

    team.operator = team.operator.with_env(REMITS_DATABASE_URL=postgresql_server.new_database())
    team.operator.ok("platform", "restore", "team.backup")
    team.worker()
    moved = repo.with_env(REMITS_BASE_URL=team.replica().url)
    eventually(lambda: moved("test", "status", "--task-id", task_id).result["status"] == "passed")


@pytest.mark.slow
def test_neither_command_replaces_anything(cli):
    assert cli("platform", "backup", "none.backup").code == "NO_STORE"
    account = cli.ok("init", "acme", "--empty")["accountId"]
    cli.ok("platform", "backup", "one.backup")
    assert cli("platform", "backup", "one.backup").code == "FILE_NOT_WRITTEN"
    assert cli("platform", "restore", "one.backup").code == "STORE_IN_USE"
    elsewhere = cli.with_env(REMITS_HOME=cli.cwd / "elsewhere")
    assert elsewhere.ok("platform", "restore", cli.state / "platform/platform.sqlite")["tables"]["accounts"] == 1
    cli.ok("platform", "stop")
    assert cli("platform", "restore", "one.backup").code == "STORE_IN_USE"
    assert [each["accountId"] for each in cli.ok("accounts", "list")["accounts"]] == [account]


@pytest.mark.slow
def test_a_file_that_is_no_whole_backup_of_this_version_restores_nothing(cli, team):
    cli.ok("init", "acme")
    whole = (cli.cwd / cli.ok("platform", "backup", "whole")["file"]).read_bytes()

    def altered(name, script):
        with closing(sqlite3.connect(cli.write(name, whole))) as store:
            store.executescript(script)
        return name

    files = {
        "absent": "BAD_BACKUP",
        cli.write("empty", b"").name: "BAD_BACKUP",
        cli.write("text", json.dumps([1] * 5000)).name: "BAD_BACKUP",
        cli.write("cut", whole[: len(whole) // 2]).name: "BAD_BACKUP",
        altered("nul", "UPDATE accounts SET name = 'a' || char(0) || 'b'"): "BAD_BACKUP",
        altered("newer", "UPDATE alembic_platform SET version_num = '9999'"): "STORE_TOO_NEW",
        altered("more", "CREATE TABLE alembic_polls AS SELECT '0001' AS version_num"): "HALF_MISSING",
    }
    assert {name: team.operator("platform", "restore", cli.cwd / name).code for name in files} == files
    assert team.operator.ok("platform", "restore", cli.cwd / "whole")["tables"]["accounts"] == 4


KEEPING = """
def run(ctx):
    return ctx.documents("scans").add({"file": ctx.files.keep(ctx.input["files"][0])})
"""
STEPPING = """
import greeter

def run(ctx):
    note = ctx.step("note", lambda step: ctx.documents("notes").add({})["id"])
    ctx.wait_for("go", "go")
    return [note, greeter.VERSION]
"""


@pytest.mark.slow
def test_files_steps_changes_and_package_locks_go_from_a_laptop_to_a_team_and_on_to_another(cli, team, tmp_path):
    (index := tmp_path / "wheels").mkdir()
    add_wheel(index, "greeter", "1.0")
    repo, content = configured(cli, packageIndex=str(index)), os.urandom(5 << 20)
    repo.write(REQUIREMENTS, "greeter")
    repo.write("components/actions/new_Stepping.py", STEPPING)
    repo.write("components/readers/new_Door.py", KEEPING)
    repo.ok("components", "lock")
    with_answer(repo, "before")
    add_wheel(index, "greeter", "2.0")
    run = start(repo, "Stepping", *PROD)
    waiting(repo, run, *PROD)
    [note] = repo.ok("data", "query", "notes", *PROD)["documents"]
    post(url_of(repo, "Door", "--live", *PROD), files={"scan": ("scan.bin", content)}).raise_for_status()
    ticket = handed_in(repo, {repo.file("actions/*_Answer.py").relative_to(repo.cwd): returning("after")})
    cli.ok("platform", "backup", "laptop.backup")
    cli.ok("platform", "stop")

    def goes_on(user):
        user.ok("signal", "go", *PROD)
        assert settled(user, run, *PROD)["result"] == [note["id"], "1.0"]
        assert user.ok("data", "query", "notes", *PROD)["total"] == 1
        [scan] = user.ok("data", "query", "scans", *PROD)["documents"]
        user.ok("data", "file", scan["file"]["id"], "--output", saved := user.state.parent / "scan.bin", *PROD)
        assert saved.read_bytes() == content
        assert "after" in user("ticket", "diff", "--ticket", ticket).stdout

    team.settings["packageIndex"] = str(index)
    team.operator.ok("platform", "restore", cli.cwd / "laptop.backup")
    team.operator.ok("platform", "backup", tmp_path / "team.backup")
    other = newcomer(tmp_path, "other")
    other.write(str(other.state / "platform/settings.json"), json.dumps({"packageIndex": str(index)}))
    other.ok("platform", "restore", tmp_path / "team.backup")
    try:
        goes_on(other.at(repo.cwd))
    finally:
        other.ok("platform", "stop")
    team.worker()
    goes_on(admin := administrator(team, team.replica()).at(repo.cwd))
    admin.ok("ticket", "review", "--ticket", ticket, "--approve")
    admin.ok("ticket", "land", "--ticket", ticket)
    assert standing(admin, ticket) == ("resolved", "landed")
