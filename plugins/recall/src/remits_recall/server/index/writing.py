"""Stores a batch of entries. Masking and cutting come first, so that the transaction is short."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select, update

from remits_cli.text import clip
from remits_platform.server.database import Database, Transaction, batches, now
from remits_platform.server.hooks import SearchEntry, SearchSource
from remits_recall.server.index.cutting import Cut, passages
from remits_recall.server.masks import TextMasks
from remits_recall.server.ranking.words import Vocabulary
from remits_recall.server.tables import IndexedEntry, IndexScope, Passage
from remits_recall.text.terms import terms_in

LONGEST_TITLE = 200
REMOVED_AT_ONCE = 200


class _Prepared(NamedTuple):
    columns: dict[str, Any]
    cuts: list[tuple[Cut, list[str]]]
    """With their terms."""


class IndexWriter:
    """A scope has one at a time."""

    def __init__(self, database: Database, scope: IndexScope, masks: TextMasks) -> None:
        self._database, self._scope, self._masks = database, scope, masks
        self._vocabulary = Vocabulary(scope.id)

    def store(self, source: SearchSource, changes: Mapping[Any, datetime]) -> None:
        """One that its source lists and does not give is stored empty, so that it is not asked for again."""
        with self._database.read() as db:
            given = {each.key: each for each in source.read(db, self._scope.account_id, list(changes))}
        prepared = {
            str(key): self._prepare(given.get(key) or SearchEntry(key, "", [], []), at) for key, at in changes.items()
        }
        place = {"scope_id": self._scope.id, "category": source.category}
        with self._database.write(flush=False) as db:
            stored = db.scalars(select(IndexedEntry).filter_by(**place).where(IndexedEntry.key.in_(prepared)))
            entries = {each.key: each for each in stored}
            growth = -sum(each.size for each in entries.values())
            for key, (columns, cuts) in prepared.items():
                entry = entries.setdefault(key, IndexedEntry(**place, key=key))
                for name, value in (columns | {"size": len(cuts), "indexed_at": now()}).items():
                    setattr(entry, name, value)
                db.add(entry)
            db.flush()
            self._replace_passages(db, [(entries[key], each) for key, each in prepared.items()])
            self._grow(db, growth + sum(each.size for each in entries.values()))
            for same_as in {each.same_as for each in entries.values()} - {None}:
                self._keep_newest(db, IndexedEntry.same_as == same_as, IndexedEntry.category == source.category)

    def remove(self, *conditions: ColumnElement[bool]) -> None:
        with self._database.read() as db:
            gone = db.execute(
                select(IndexedEntry.id, IndexedEntry.size).filter_by(scope_id=self._scope.id).where(*conditions)
            ).all()
        for batch in batches(gone, REMOVED_AT_ONCE):
            with self._database.write(flush=False) as db:
                db.execute(delete(IndexedEntry).where(IndexedEntry.id.in_(each.id for each in batch)))
                self._grow(db, -sum(each.size for each in batch))

    def _prepare(self, entry: SearchEntry, changed_at: datetime) -> _Prepared:
        """Masked whole, since a cut could part a secret from its name."""
        accounts = entry.owner_id or self._scope.account_id, self._scope.account_id
        title = clip(" ".join(self._masks.text(entry.title, *accounts).split()), LONGEST_TITLE)
        cuts = passages(title, [each._replace(text=self._masks.text(each.text, *accounts)) for each in entry.texts])
        columns = {
            "account_id": accounts[0],
            "changed_at": changed_at,
            "command": list(map(str, entry.command)),
            "status": entry.status,
            "components": [self._masks.text(each, *accounts) for each in dict.fromkeys(entry.components)],
            "same_as": entry.same_as and hashlib.sha256(entry.same_as.encode()).hexdigest()[:16],
        }
        return _Prepared(columns, [(each, terms_in(f"{each.title}\n{each.text}")) for each in cuts])

    def _replace_passages(self, db: Transaction, entries: Sequence[tuple[IndexedEntry, _Prepared]]) -> None:
        """One whose text is as it was stays, with its vector."""
        stored = defaultdict[tuple[int, str, str], list[Passage]](list)
        for each in db.scalars(select(Passage).where(Passage.entry_id.in_(entry.id for entry, _ in entries))):
            stored[each.entry_id, each.title, each.text].append(each)
        new = []
        for entry, prepared in entries:
            for position, (cut, terms) in enumerate(prepared.cuts, 1):
                if same := stored[entry.id, cut.title, cut.text]:
                    kept = same.pop()
                    kept.position, kept.at = position, cut.at
                else:
                    words = self._vocabulary.words_of(terms, entry.category, entry.id)
                    new.append(cut._asdict() | {"entry_id": entry.id, "position": position, "words": words})
        for ids in batches(each.id for rest in stored.values() for each in rest):
            db.execute(delete(Passage).where(Passage.id.in_(ids)))
        if new:
            db.connection().execute(insert(Passage).values(scope_id=self._scope.id), new)

    def _keep_newest(self, db: Transaction, *alike: ColumnElement[bool]) -> None:
        found = select(IndexedEntry).filter_by(scope_id=self._scope.id).where(*alike, IndexedEntry.size > 0)
        for older in db.scalars(found.order_by(IndexedEntry.changed_at.desc().nulls_last()).offset(1)).all():
            db.execute(delete(Passage).filter_by(entry_id=older.id))
            self._grow(db, -older.size)
            older.size = 0

    def _grow(self, db: Transaction, passages: int) -> None:
        db.execute(update(IndexScope).filter_by(id=self._scope.id).values(size=IndexScope.size + passages))
