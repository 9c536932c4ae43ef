"""A passage as a caller is shown it."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from remits_cli import PROGRAM
from remits_components.server.api import last_changes, name_key
from remits_platform.server.database import Transaction
from remits_recall.contract import RecallHit
from remits_recall.server.index.sources import still_listed
from remits_recall.server.index.upkeep import OpenIndex
from remits_recall.server.tables import IndexedEntry, Passage

MOST_CHANGED = 3


def changed_since(db: Transaction, account_id: int, components: Sequence[str], at: datetime) -> list[str]:
    changes = last_changes(db, account_id) if components else {}
    return [each for each in components if changes.get(name_key(each), at) > at]


def vanished(index: OpenIndex, db: Transaction, entries: Iterable[IndexedEntry]) -> set[int]:
    """The ids of those that their source has deleted, or no longer shows here. The index keeps them until a sweep."""
    by_category, scope = defaultdict[str, dict[str, int]](dict), index.scope
    for each in entries:
        by_category[each.category][each.key] = each.id
    return {
        ids[key]
        for category, ids in by_category.items()
        for key in ids.keys() - still_listed(index.platform, db, category, ids, scope.account_id, scope.data_mode)
    }


def hit_of(
    index: OpenIndex, db: Transaction, entry: IndexedEntry, passage: Passage, score: float | None = None
) -> RecallHit:
    """Masked once more, since the index may not have caught up with a new secret."""
    accounts = entry.account_id, index.scope.account_id
    return RecallHit(
        category=entry.category,
        id=entry.key,
        title=index.masks.text(passage.title, *accounts),
        text=index.masks.text(passage.text, *accounts),
        at=passage.at.replace(microsecond=0),
        command=shlex.join([PROGRAM, *entry.command]),
        score=score,
        status=entry.status,
        changed_since=changed_since(db, index.scope.account_id, entry.components, passage.at)[:MOST_CHANGED],
    )
