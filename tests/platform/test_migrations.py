import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from remits_platform.server.database import Database, Table
from remits_platform.server.hooks import Migrations, Platform, Settings
from remits_platform.server.store.migrate import migrate
from support.backstage import database

FIRST = """
    op.execute("CREATE TABLE parents (id INTEGER PRIMARY KEY, old TEXT)")
    op.execute("CREATE TABLE children (parent INTEGER REFERENCES parents (id) ON DELETE CASCADE)")
    op.execute("INSERT INTO parents (id) VALUES (1)")
    op.execute("INSERT INTO children VALUES (1)")
"""
REBUILD = """
    with op.batch_alter_table("parents", recreate="always") as batch:
        batch.drop_column("old")
"""


def upgrade(folder, *bodies, **declared):
    for number, body in enumerate(bodies, 1):
        earlier = f"{number - 1:04}" if number > 1 else None
        source = f"from alembic import op\nrevision = '{number:04}'\ndown_revision = {earlier!r}\ndef upgrade():{body}"
        (folder / f"{number:04}_step.py").write_text(source)
    with closing(Database(f"sqlite:///{folder}/store.sqlite")) as store:
        migrate(store.engine, [Migrations("demo", folder, after=(), **declared)])


def rows(file, table):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()


def test_the_migrations_make_exactly_the_tables_that_the_code_declares(platform, tmp_path):
    Platform(tmp_path, Settings()).database.close()  # Loads every server half's tables.
    with database(platform) as db:
        context = MigrationContext.configure(
            db.connection(), opts={"include_name": lambda name, *_: "alembic" not in (name or "")}
        )
        # The full-text index is each database's own kind of thing, which no table class describes.
        differences = compare_metadata(context, Table.metadata)
        assert [
            each
            for each in differences
            if not each[1].name.startswith(("document_words", "trigrams_of_", "recall_words"))
        ] == []


def test_rebuilding_a_table_keeps_its_children_and_a_backup_is_made_first(tmp_path):
    upgrade(tmp_path, FIRST)
    upgrade(tmp_path, FIRST, REBUILD)
    [backup] = tmp_path.glob("store-before-*.sqlite")
    assert rows(tmp_path / "store.sqlite", "children") == [(1,)]
    assert rows(backup, "parents") == [(1, None)]


def test_a_migration_that_orphans_rows_is_undone(tmp_path):
    upgrade(tmp_path, FIRST)
    with pytest.raises(RuntimeError, match="children"):
        upgrade(tmp_path, FIRST, ' op.execute("DELETE FROM parents")')
    assert rows(tmp_path / "store.sqlite", "parents") == [(1, None)]


def test_a_store_from_a_newer_version_is_refused(cli):
    cli.ok("platform", "start")
    cli.ok("platform", "stop")
    with database(cli) as db:
        db.connection().exec_driver_sql("UPDATE alembic_components SET version_num = '9999'")
    assert "STORE_TOO_NEW" in cli("whoami").stderr


def add_child(connection):
    connection.exec_driver_sql("INSERT INTO children SELECT id FROM parents")


def test_a_rebuild_runs_once_after_the_last_revision_for_a_store_older_than_its_own(tmp_path):
    upgrade(tmp_path, FIRST)
    later = FIRST, REBUILD, ' op.execute("INSERT INTO parents VALUES (2)")'
    for _ in range(2):
        upgrade(tmp_path, *later, rebuilds={"0001": pytest.fail, "0002": add_child, "0003": add_child})
        assert rows(tmp_path / "store.sqlite", "children") == [(1,), (1,), (2,)]


def test_a_rebuild_that_fails_takes_its_revisions_back(tmp_path):
    upgrade(tmp_path, FIRST)
    with pytest.raises(Exception, match="the demo tables could not be migrated"):
        upgrade(tmp_path, FIRST, REBUILD, rebuilds={"0002": lambda connection: connection.exec_driver_sql("NONSENSE")})
    assert rows(tmp_path / "store.sqlite", "parents") == [(1, None)]
