"""Brings every plugin's tables up to date, all or nothing."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from graphlib import TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, column, inspect, select, table

from remits_platform.codes import PlatformCode
from remits_platform.server.hooks import Migrations

if TYPE_CHECKING:
    from alembic.config import Config


def migrate(engine: Engine, declared: Iterable[Migrations]) -> None:
    by_name = {each.plugin: each for each in declared}
    order = TopologicalSorter({name: each.after for name, each in by_name.items()}).static_order()
    with engine.connect() as connection:
        pending = [by_name[name] for name in order if _is_behind(connection, by_name[name])]
        has_data = bool(inspect(connection).get_table_names())
    if not pending:
        return
    from alembic.command import upgrade

    sqlite = engine.dialect.name == "sqlite"
    if sqlite and has_data:
        _back_up(Path(str(engine.url.database)))
    with engine.connect() as connection:
        connection.detach()
        # With foreign keys on, rebuilding a table silently deletes the rows that cascade from it.
        if sqlite:
            connection.connection.execute("PRAGMA foreign_keys=OFF")
        with connection.begin():
            for migrations in pending:
                upgrade(alembic_config(connection, migrations), "head")
            if sqlite and (orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
                raise RuntimeError(f"A migration left a row of {orphan[0]} without its {orphan[2]}.")


def alembic_config(connection: Connection, migrations: Migrations) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": _version_table(migrations)})
    config.set_main_option("path_separator", "newline")
    for option, path in {
        "script_location": Path(__file__).with_name("alembic_env"),
        "version_locations": migrations.folder,
    }.items():
        config.set_main_option(option, str(path).replace("%", "%%"))
    return config


def _version_table(migrations: Migrations) -> str:
    return f"alembic_{migrations.plugin}"


def _is_behind(connection: Connection, migrations: Migrations) -> bool:
    """Judged by file names, so that a start with nothing to migrate does not import Alembic."""
    revisions = sorted(path.name.partition("_")[0] for path in migrations.folder.glob("[0-9]*.py"))
    if not inspect(connection).has_table(_version_table(migrations)):
        return True
    stored = connection.scalar(select(column("version_num")).select_from(table(_version_table(migrations))))
    if stored not in (None, *revisions):
        raise PlatformCode.STORE_TOO_NEW(
            f"The {migrations.plugin} tables are at revision {stored}, which is newer than this remits-cli."
        )
    return bool(stored != max(revisions, default=None))


def _back_up(file: Path) -> None:
    copy = file.with_name(f"{file.stem}-before-{time.strftime('%Y%m%d-%H%M%S')}{file.suffix}")
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
