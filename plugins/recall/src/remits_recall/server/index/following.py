"""Finds what a scope lacks, and catches up. No write of a source does anything for the index, so none is slowed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select, update

from remits_cli import RemitsError
from remits_components.server.api import trunk_commit
from remits_platform.server.calls import Receipt
from remits_platform.server.database import Transaction, batches, now
from remits_platform.server.hooks import Platform, SearchSource
from remits_recall.server.index.sources import listing_of, sources_of
from remits_recall.server.index.writing import IndexWriter
from remits_recall.server.masks import TextMasks
from remits_recall.server.repository_docs import landed_tree, take_markdown
from remits_recall.server.tables import IndexedEntry, IndexScope, Passage

log = logging.getLogger(__name__)

LATE_COMMITS = timedelta(seconds=30)
"""A row may be committed this long after the time that it bears. A sweep finds one that took longer."""
SWEEPS = timedelta(hours=1)
LONGEST_ERASURE = timedelta(hours=1)
STORED_AT_ONCE = 50

_LAST_ERASURE = select(func.max(Receipt.created_at)).filter_by(kind="erase")
_KNOWN = select(IndexedEntry.key, IndexedEntry.changed_at).filter_by(
    scope_id=bindparam("scope"), category=bindparam("category")
)
_KNOWN_RECENT = _KNOWN.where(IndexedEntry.changed_at > bindparam("since"))


class Follower:
    def __init__(self, platform: Platform, scope: IndexScope, masks: TextMasks) -> None:
        self._platform, self._database, self._scope, self._masks = platform, platform.database, scope, masks
        self._writer = IndexWriter(platform.database, scope, masks)
        self.failures: list[str] = []
        """The categories whose sources could not be read."""

    @property
    def is_due_for_sweep(self) -> bool:
        return not self._scope.swept_at or self._scope.swept_at < now() - SWEEPS

    def is_behind(self) -> bool:
        """It only reads, and only what has changed lately."""
        scope = self._scope
        with self._database.read() as db:
            if not scope.swept_at or (scope.masks, scope.erased_at) != (self._fingerprint, db.scalar(_LAST_ERASURE)):
                return True
            if self._has_new_commit(db) and landed_tree(self._platform, db, scope.account_id):
                return True
            for source in sources_of(self._platform).values():
                with self._sparing_others(source, db):
                    if self._differences(db, source, scope.checked_at)[0]:
                        return True
        return False

    def rebuild(self, *which: ColumnElement[bool]) -> None:
        with self._alone():
            self._note(swept_at=None)
            self._writer.remove(*which)
            self._catch_up(sweep=True)

    def catch_up(self, *, sweep: bool = False) -> None:
        """A sweep compares every key, and so also finds what a source has deleted."""
        with self._alone():
            self._catch_up(sweep=sweep)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._database.alone(f"recall:{self._scope.id}"):
            with self._database.read() as db:
                self._scope = db.get_one(IndexScope, self._scope.id)
            yield

    def _catch_up(self, *, sweep: bool) -> None:
        began, self.failures = now(), []
        self._outdate_entries(sweep=sweep)
        self._follow_repository()
        sweep = sweep or not self._scope.swept_at
        for source in sources_of(self._platform).values():
            with self._sparing_others(source):
                self._follow(source, None if sweep else self._scope.checked_at)
        if sweep:
            self._writer.remove(IndexedEntry.category.not_in(sources_of(self._platform)))
            with self._database.read() as db:
                self._note(swept_at=began, size=db.count(Passage.scope_id == self._scope.id))
        if not self.failures:
            self._note(checked_at=began)

    def _follow(self, source: SearchSource, since: datetime | None) -> None:
        with self._database.read() as db:
            changed, gone = self._differences(db, source, since)
        for batch in batches(sorted(changed, key=changed.__getitem__), STORED_AT_ONCE):
            self._writer.store(source, {key: changed[key] for key in batch})
        for keys in batches(gone):
            self._writer.remove(IndexedEntry.category == source.category, IndexedEntry.key.in_(keys))

    def _differences(
        self, db: Transaction, source: SearchSource, since: datetime | None
    ) -> tuple[dict[Any, datetime], set[str]]:
        """The keys to read, with their times; and, when all are compared, those to remove."""
        since = since and since - LATE_COMMITS
        listed = listing_of(source, self._scope.account_id, self._scope.data_mode).changed(db, since)
        if since and not listed:
            return {}, set()
        asked = {"scope": self._scope.id, "category": source.category, "since": since}
        known = dict(db.connection().execute(_KNOWN_RECENT if since else _KNOWN, asked).all())
        changed = {key: at for key, at in listed.items() if known.get(str(key)) != at}
        return changed, set() if since else known.keys() - map(str, listed)

    def _follow_repository(self) -> None:
        with self._database.read() as db:
            tree = self._has_new_commit(db) and landed_tree(self._platform, db, self._scope.account_id)
        try:
            if tree:
                take_markdown(self._platform, self._scope.account_id, tree)
                self._note(commit=tree.commit)
        except RemitsError as error:
            log.warning("Could not read the Markdown of account %s: %s", self._scope.account_id, error.message)
            self.failures.append("doc")

    def _has_new_commit(self, db: Transaction) -> bool:
        return trunk_commit(db, self._scope.account_id) != self._scope.commit

    def _outdate_entries(self, *, sweep: bool) -> None:
        """Those whose text must change although their source's time has not."""
        scope = self._scope
        with self._database.read() as db:
            erased_at = db.scalar(_LAST_ERASURE)
            ids = set(self._touched_by_erasure(db, erased_at) if erased_at and erased_at != scope.erased_at else ())
            if scope.masks != self._fingerprint:
                ids.update(self._unmasked(db))
            elif sweep:  # The fingerprint is not of the other accounts' secrets.
                ids.update(self._unmasked(db, IndexedEntry.account_id != scope.account_id))
        if ids:
            self._note(swept_at=None)
        for batch in batches(ids):
            with self._database.write(flush=False) as db:
                db.execute(update(IndexedEntry).where(IndexedEntry.id.in_(batch)).values(changed_at=None))
        if (scope.masks, scope.erased_at) != (self._fingerprint, erased_at):
            self._note(masks=self._fingerprint, erased_at=erased_at)

    def _touched_by_erasure(self, db: Transaction, erased_at: datetime) -> Iterator[int]:
        """Those that lost a passage to it, and those that may have been read just before it and stored just after."""
        left = select(func.count()).where(Passage.entry_id == IndexedEntry.id).scalar_subquery()
        touched = (IndexedEntry.size != left) | (IndexedEntry.indexed_at > erased_at - LONGEST_ERASURE)
        yield from db.scalars(select(IndexedEntry.id).filter_by(scope_id=self._scope.id).where(touched))

    def _unmasked(self, db: Transaction, *which: ColumnElement[bool]) -> Iterator[int]:
        stored = select(IndexedEntry.id, IndexedEntry.account_id, Passage.title, Passage.text).join(Passage)
        stored = stored.where(IndexedEntry.scope_id == self._scope.id, *which).execution_options(yield_per=500)
        for entry_id, owner_id, *texts in db.execute(stored):
            if any(self._masks.text(each, owner_id, self._scope.account_id) != each for each in texts):
                yield entry_id

    @property
    def _fingerprint(self) -> int:
        return self._masks.sanitizer(self._scope.account_id).fingerprint

    def _note(self, **values: object) -> None:
        with self._database.write(flush=False) as db:
            db.execute(update(IndexScope).filter_by(id=self._scope.id).values(values))
        for name, value in values.items():
            setattr(self._scope, name, value)

    @contextmanager
    def _sparing_others(self, source: SearchSource, db: Transaction | None = None) -> Iterator[None]:
        try:
            yield
        except Exception:
            log.exception("Could not index the source %s", source.category)
            self.failures.append(source.category)
            if db:
                db.rollback()
