"""Index the text"""

from contextlib import suppress

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_SEARCHED = {"tickets": ("id", ["subject", "description", "tags"]), "ticket_history": ("number", ["text"])}


def upgrade() -> None:
    op.add_column("ticket_history", sa.Column("text", sa.String(), nullable=True))
    implemented = ["implementation_account_id", "data_mode", "delegated", "updated_at"]
    op.create_index("ix_tickets_implemented_recent", "tickets", implemented)
    if op.get_bind().dialect.name == "sqlite":
        for table, (key, columns) in _SEARCHED.items():
            _index_in_sqlite(table, key, columns)
        return
    # Without the extension, or the right to create it, a search gives the same answer by reading every ticket.
    with suppress(sa.exc.DBAPIError), op.get_bind().begin_nested():
        op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        for table, (_, columns) in _SEARCHED.items():
            indexed = ", ".join(f"{each} gin_trgm_ops" for each in columns)
            op.execute(f"CREATE INDEX trigrams_of_{table} ON {table} USING gin ({indexed})")


def _index_in_sqlite(table: str, key: str, columns: list[str]) -> None:
    index, names = f"trigrams_of_{table}", ", ".join(columns)
    new, old = (", ".join(f"{row}.{each}" for each in (key, *columns)) for row in ("new", "old"))
    add = f"INSERT INTO {index} (rowid, {names}) VALUES ({new});"  # noqa: S608
    drop = f"INSERT INTO {index} ({index}, rowid, {names}) VALUES ('delete', {old});"  # noqa: S608
    op.execute(
        f"CREATE VIRTUAL TABLE {index} USING fts5({names}, content={table}, content_rowid={key}, tokenize=trigram)"
    )
    op.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")  # noqa: S608
    for change, steps in {"INSERT": add, "DELETE": drop, f"UPDATE OF {names}": drop + add}.items():
        op.execute(f"CREATE TRIGGER {index}_{change[:6].lower()} AFTER {change} ON {table} BEGIN {steps} END")
