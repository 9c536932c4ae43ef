"""0.1.0 kept secrets and webhooks in ops, and the agents' table in a server half of its own."""

import sqlite3
import tarfile
from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest
from sqlalchemy import inspect

from remits_platform.server.database import Database
from remits_platform.server.host.plugins import ServerPlugins
from remits_platform.server.store.migrate import migrate
from support.stores import copy_unmigrated

OWNERS = ("ops", "secrets", "notifications")
LATER = "'2999-01-01 00:00:00.000000'"
ROWS = f"""
INSERT INTO secret_leases (id, names, holder, expires_at, account_id, data_mode)
VALUES ('lease_old', '["PARTNER_KEY"]', 'ada', {LATER}, :account, 'test');
INSERT INTO webhook_subscriptions (id, user_id, interest, "after", expires_at, account_id, data_mode)
VALUES ('sub_old', 1, '{{"provider": "platform", "event": "task"}}', 0, {LATER}, :account, 'test');
INSERT INTO github_deliveries VALUES (:account, 'test', 'digest', {LATER});
INSERT INTO agents (id, account_id, data_mode, user_id, label, serves, max_concurrent, supervisor, state, world,
seen_at, expires_at) VALUES ('agent_old', :account, 'test', 1, 'old', '[]', 1, 0, 'idle', '{{}}', {LATER}, {LATER})
"""


@pytest.mark.slow
@pytest.mark.parametrize("postgresql", [False, True], ids=["sqlite", "postgresql"])
def test_they_open_whole_in_place_and_through_a_backup(request, cli, postgresql):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(cli.cwd, filter="data")
    repo, file = cli.at("acme"), cli.state / "platform/platform.sqlite"
    with closing(sqlite3.connect(file)) as store, store:
        for statement in ROWS.split(";"):
            store.execute(statement, {"account": repo.account_id})

    def use_postgresql():
        url = request.getfixturevalue("postgresql_server").new_database()
        cli.write(str(file.with_name("settings.json")), f'{{"databaseUrl": "{url}"}}')
        return url.replace("postgresql://", "postgresql+psycopg://")

    def check():
        assert "lease_old" in [each["leaseId"] for each in repo.ok("secrets", "status")["leases"]]
        assert repo("secrets", "lease", "PARTNER_KEY").stdout.strip() == "an invented value"
        assert "sub_old" in [each["subscriptionId"] for each in repo.ok("webhook", "list")["subscriptions"]]
        assert "agent_old" in [each["agentId"] for each in repo.ok("agent", "list")["agents"]]
        runs = repo.ok("runs", "--hours", 100_000, "--limit", 1000)["runs"]
        assert runs
        assert [each for each in runs if not each["name"] and each["family"] != "ticket_delivery"] == []

    if postgresql:
        copy_unmigrated(f"sqlite:///{file}", use_postgresql())
    repo.ok("platform", "backup", cli.cwd / "before.backup")
    check()
    repo.ok("platform", "backup", cli.cwd / "after.backup")
    for backup in ("before.backup", "after.backup"):
        repo.ok("platform", "stop")
        for each in file.parent.glob(f"{file.name}*"):
            each.unlink()
        if postgresql:
            use_postgresql()
        assert repo.ok("platform", "restore", cli.cwd / backup)["tables"]["github_deliveries"] == 1
        check()


@pytest.mark.parametrize("postgresql", [False, True], ids=["sqlite", "postgresql"])
@pytest.mark.parametrize("order", list(permutations(OWNERS)), ids="-".join)
def test_their_owners_can_be_installed_in_any_order(request, tmp_path, order, postgresql):
    url = f"sqlite:///{tmp_path}/store.sqlite"
    if postgresql:
        url = request.getfixturevalue("postgresql_server").new_database().replace("://", "+psycopg://")
    declared = {each.plugin: each for each in ServerPlugins().gather("remits_migrations")}
    with closing(Database(url)) as store:
        for installed in range(1, len(order) + 1):
            migrate(store.engine, [declared[name] for name in ("platform", *order[:installed])])
        tables = inspect(store.engine)
        assert {"secrets", "secret_leases", "webhook_subscriptions", "schedules"} <= set(tables.get_table_names())
        assert "payload" in [each["name"] for each in tables.get_columns("github_deliveries")]
