"""Finished work on test data expires: its receipt, its task, and the rows that are part of it."""

from datetime import timedelta

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    ForeignKeyConstraint,
    Table,
    exists,
    false,
    or_,
    select,
    tuple_,
    union,
)

from remits_cli import DataMode
from remits_cli.activity import TaskStatus
from remits_platform.server.admin.holdings import Rows, delete_rows, with_dependents
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.retention import expire
from remits_platform.server.store import engine
from remits_platform.server.store.engine import PART_OF_TASK, Transaction, now
from remits_platform.server.store.reflection import Tables, references_to, reflect
from remits_platform.server.store.tables import Receipt, Task

BATCH = 100
_MAY_RUN = (TaskStatus.QUEUED, TaskStatus.RUNNING, TaskStatus.INTERRUPTED)


def needed_receipts(platform: Platform, db: Transaction) -> CompoundSelect[str]:
    """The ids of the receipts that something rests on, and of those whose task may yet run."""
    unfinished = select(Task.receipt_id).where(Task.status.in_(_MAY_RUN)).correlate(None)
    return union(*_held(platform, db, reflect(db.connection())).selects, unfinished)


def expiry_note(platform: Platform) -> str:
    """A sentence for an error about a task that cannot be found."""
    return f"Work on test data expires {platform.settings.test_run_days:g} days after it ends (`testRunDays`)."


def expire_all(platform: Platform) -> None:
    """Receipts go last, since other rows are known by them to have had their time."""
    expire(platform)
    before = now() - timedelta(days=platform.settings.test_run_days)
    its_task = select(Task.id).where(Task.receipt_id == Receipt.id)
    is_routine = exists(its_task) | Receipt.kind.in_(platform.gather("remits_routine_receipts"))
    is_recent = exists(its_task.where(Task.finished_at.is_(None) | (Task.finished_at >= before)))
    in_test = Receipt.audited == false(), Receipt.created_at < before, Receipt.data_mode == DataMode.TEST.value
    old = select(Receipt.id).where(*in_test, is_routine, ~is_recent).limit(BATCH)
    with platform.database.read() as db:
        if not db.scalar(old):
            return
        tables = reflect(db.connection())
    receipts, parts = tables[Receipt.__tablename__], {name: each for name, each in tables.items() if _is_part(each)}
    parts = {receipts.name: receipts} | parts
    while True:
        with platform.database.read() as db:
            found = db.scalars(old.where(Receipt.id.not_in(_held(platform, db, tables)))).all()
        if not found:
            return
        with platform.database.write() as db:
            still = old.where(Receipt.id.in_(found), Receipt.id.not_in(_held(platform, db, tables)))
            expired: Rows = {receipts: receipts.c.id.in_(db.scalars(still).all())}
            delete_rows(db.connection(), parts, with_dependents(parts, expired))


def _held(platform: Platform, db: Transaction, tables: Tables) -> CompoundSelect[str]:
    receipts = tables[Receipt.__tablename__]
    named = (
        select(Receipt.id).where(each).correlate(None) for each in platform.gather("remits_needed_receipts", db=db)
    )
    return union(select(receipts.c.id).where(_is_held(tables, receipts)).correlate(None), *named)


def _is_held(tables: Tables, table: Table) -> ColumnElement[bool]:
    """Whether a row that is no part of it refers to it, or to one of its parts."""

    def through(key: ForeignKeyConstraint) -> ColumnElement[bool]:
        columns = [each.parent for each in key.elements]
        holders = select(*columns).where(*(each.is_not(None) for each in columns)).correlate(None)
        holders = holders.where(_is_held(tables, key.table)) if _is_part(key.table) else holders
        return tuple_(*(each.column for each in key.elements)).in_(holders)

    return or_(false(), *(through(key) for key in references_to(tables, table) if key.table is not table))


def _is_part(table: Table) -> bool:
    return PART_OF_TASK.items() <= engine.Table.metadata.tables.get(table.name, table).info.items()
