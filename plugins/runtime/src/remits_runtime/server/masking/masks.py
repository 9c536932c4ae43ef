"""Masks what was stored at the moment that it is shown, by the Schemas and the secrets of today."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from sqlalchemy import ColumnElement, false, or_, select

from remits_cli import DataMode, World
from remits_components.server.api import Family, Pin, pin_of, staged_texts
from remits_platform.server.calls import Call
from remits_platform.server.database import Database
from remits_platform.server.hooks import Platform
from remits_platform.server.tasks import Task
from remits_runtime.server.documents.schemas import sensitive_names
from remits_runtime.server.http.payloads import bodies_of
from remits_runtime.server.masking.sanitizing import Sanitizer
from remits_runtime.server.records.system_log import digest_of_marks
from remits_runtime.server.runs.pin_summary import sanitizer_for, summary_of_pin
from remits_runtime.server.tables import LogEntry, Record

MOST_NEIGHBOURS = 200
_WRITTEN_BY_USERS = {"textPayload", "jsonPayload"}


def live_sanitizer(platform: Platform, account_id: int, data_mode: DataMode) -> Sanitizer:
    """By an account's secrets and landed Schemas, for work that has no caller."""
    return sanitizer_for(platform, _marks_of(platform.database, account_id), account_id, data_mode)


class Masks:
    """For one call. A field is marked if the owner's Schemas mark it, or the caller's, staged ones included."""

    def __init__(self, call: Call, pin: Pin | None = None) -> None:
        self._call, self._pin, self._database = call, pin, call.platform.database
        self._marked, self._sanitizer = cache(self._marked_for), cache(self._sanitizer_for)
        self._knowing_chain = lru_cache(maxsize=64)(self._learn_chain)

    def of(self, account_id: int) -> Sanitizer:
        """For one thing of this account's. What it learns there changes how no other thing is shown."""
        return self._sanitizer(account_id).copy()

    def marked(self, account_ids: Iterable[int]) -> frozenset[str]:
        """The name keys of the fields that are marked for any of these accounts."""
        return frozenset().union(*map(self._marked, account_ids))

    def of_record(self, record: Record) -> Sanitizer:
        return _knowing(self.of(record.account_id), record.content)

    def log_entry(self, row: LogEntry) -> dict[str, Any]:
        """A line from before a field was marked may have its value as text, which the rest of its chain gives away."""
        marked = self._marked(row.account_id)
        mask = self._sanitizer(row.account_id)
        if marked and row.marks != digest_of_marks(marked):
            mask = self._knowing_chain(row.account_id, row.thread, row.entry.get("taskId"))
            mask.notice_text(row.entry["textPayload"])
            mask.notice(row.entry)
        return row.entry | {name: mask.masked(row.entry[name]) for name in _WRITTEN_BY_USERS & row.entry.keys()}

    def outdated_lines(self, account_ids: Iterable[int]) -> ColumnElement[bool]:
        """The log lines that may be stored with more than is shown of them now."""
        digests = {each: digest_of_marks(marked) for each in account_ids if (marked := self._marked(each))}
        whose = {digest: [each for each in digests if digests[each] == digest] for digest in set(digests.values())}
        conditions = (LogEntry.account_id.in_(ids) & LogEntry.marks.is_distinct_from(now) for now, ids in whose.items())
        return or_(false(), *conditions)

    def _sanitizer_for(self, account_id: int) -> Sanitizer:
        return sanitizer_for(self._call.platform, self._marked(account_id), account_id, self._call.world.data_mode)

    def _marked_for(self, account_id: int) -> frozenset[str]:
        with self._database.at_one_moment():
            return _marks_of(self._database, account_id) | self._callers

    @cached_property
    def _callers(self) -> frozenset[str]:
        claim = self._call.claim
        if self._pin:
            return summary_of_pin(self._database, self._pin).sensitive
        if not claim.repo_account_id:
            return frozenset()
        with self._database.read() as db:
            schemas = staged_texts(db, self._call, Family.SCHEMA, "schema")
        return _committed_marks(self._database, claim).union(*map(sensitive_names, schemas))

    def _learn_chain(self, account_id: int, thread: str, task_id: str | None) -> Sanitizer:
        chain = {"account_id": account_id, "data_mode": self._call.world.data_mode.value, "thread": thread}
        with self._database.read() as db:
            known = [
                db.scalars(select(column).filter_by(**chain).limit(MOST_NEIGHBOURS)).all()
                for column in (Record.content, LogEntry.entry)
            ]
            task = db.get(Task, task_id) if task_id else None
        return _knowing(self.of(account_id), [*known, task.payload.get("input") if task else None])


def _marks_of(database: Database, account_id: int) -> frozenset[str]:
    return _committed_marks(database, World(repo_account_id=account_id, execution_account_id=account_id))


def _committed_marks(database: Database, world: World) -> frozenset[str]:
    with database.read() as db:
        pin = pin_of(db, world, None)
    return summary_of_pin(database, pin).sensitive


def _knowing(mask: Sanitizer, stored: object) -> Sanitizer:
    mask.notice(stored)
    for body in bodies_of(stored):
        mask.notice_text(body)
    return mask
