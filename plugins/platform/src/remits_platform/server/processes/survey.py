"""A look at a team's database from outside its processes. It migrates nothing."""

from collections import Counter
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import select

from remits_platform.server.host.nodes import node_is_alive
from remits_platform.server.store.engine import Database, reachable
from remits_platform.server.store.migrate import stored_revisions
from remits_platform.server.store.tables import Node


class DatabaseSurvey(NamedTuple):
    most_connections: int
    may_create_tables: bool
    is_new: bool
    running: Counter[str]
    """By role."""


def survey(url: str) -> DatabaseSurvey:
    with reachable(), closing(Database(url)) as store, store.read() as db:
        ask, is_new = db.connection().exec_driver_sql, not stored_revisions(db.connection())
        return DatabaseSurvey(
            int(ask("SHOW max_connections").scalar_one()),
            bool(ask("SELECT has_schema_privilege(current_schema(), 'CREATE')").scalar()),
            is_new,
            Counter(() if is_new else db.scalars(select(Node.role).where(node_is_alive()))),
        )
