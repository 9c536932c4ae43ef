from collections import Counter
from datetime import timedelta

from sqlalchemy import func, select

from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_recall import contract
from remits_recall.contract import (
    IndexStatus,
    Recalled,
    RecallQuery,
    RecentLane,
    RecentQuery,
    RecentWork,
    Reindexing,
    SourceKeys,
)
from remits_recall.server.docs import DOC, find_doc
from remits_recall.server.index.sources import readable_categories, still_listed
from remits_recall.server.index.upkeep import OpenIndex
from remits_recall.server.ranking.hits import hit_of, vanished
from remits_recall.server.ranking.meaning import meaning_of
from remits_recall.server.ranking.search import Search
from remits_recall.server.tables import DocRecord, IndexedEntry, Passage, PassageVector

NOT_WORK = "guide", "component"
"""Guides come with the platform, and landings tell of components."""

routes = Routes()


def current_index(call: Call, account_id: int | None = None) -> OpenIndex:
    index = OpenIndex(call.platform, account_id or call.account_id, call.world.data_mode.value)
    index.catch_up()
    call.warnings += index.warnings
    return index


@routes.serve(contract.SEARCH, slow=True)
def search(call: Call, asked: RecallQuery) -> Recalled:
    """The best passage of each of the entries that match best, whole."""
    return Search(current_index(call), call.principal, asked, call.warnings).entries()


@routes.serve(contract.REVIEW, slow=True)
def review(call: Call, asked: RecentQuery) -> RecentWork:
    """What has changed lately, by category. Each entry is shown by its last passage."""
    index, db, since, lanes = current_index(call), call.db, now() - timedelta(seconds=asked.seconds), []
    for category in sorted(set(_readable(call)).difference(NOT_WORK), key=lambda each: (each != "ticket", each)):
        recent = select(IndexedEntry).filter_by(scope_id=index.scope.id, category=category)
        recent = recent.where(IndexedEntry.changed_at > since, IndexedEntry.size > 0)
        statuses = dict(
            db.execute(recent.with_only_columns(IndexedEntry.status, func.count()).group_by(IndexedEntry.status)).all()
        )
        shown = Passage.position == (1 if category == DOC else IndexedEntry.size)
        newest = recent.add_columns(Passage).join(Passage).where(shown).order_by(IndexedEntry.changed_at.desc())
        rows = db.execute(newest.limit(asked.limit)).all()
        gone = vanished(index, db, (entry for entry, _ in rows))
        if hits := [hit_of(index, db, entry, passage) for entry, passage in rows if entry.id not in gone]:
            named = Counter({status: number for status, number in statuses.items() if status}).most_common()
            lanes.append(RecentLane(category=category, total=sum(statuses.values()), statuses=dict(named), newest=hits))
    return RecentWork(since=since, lanes=lanes)


@routes.serve(contract.READABLE)
def readable(call: Call, asked: SourceKeys) -> SourceKeys:
    """Those of some keys that the caller would find here."""
    keys = asked.keys if asked.category in _readable(call) else []
    found = still_listed(call.platform, call.db, asked.category, keys, **call.row_scope)
    return SourceKeys(category=asked.category, keys=sorted(found))


@routes.serve(contract.STATUS, slow=True)
def status(call: Call, _: None) -> IndexStatus:
    """What the index holds, once it has had a few seconds to catch up."""
    index, meaning = current_index(call), meaning_of(call.platform)
    is_embedded = meaning is None or meaning.has_caught_up(index.scope, index.began)
    if meaning and meaning.problem:
        call.warnings.append(f"The model {meaning.model} gave no embedding: {meaning.problem}.")
    sizes = select(IndexedEntry.category, func.count(), func.sum(IndexedEntry.size)).group_by(IndexedEntry.category)
    unreadable = (
        select(DocRecord.path, DocRecord.problem).filter_by(account_id=call.account_id).order_by(DocRecord.path)
    )
    with call.platform.database.read() as db:
        ours = (
            IndexedEntry.scope_id == index.scope.id,
            IndexedEntry.category.in_(_readable(call)),
            IndexedEntry.size > 0,
        )
        counted = sorted(db.execute(sizes.where(*ours)).all())
        return IndexStatus(
            entries={category: entries for category, entries, _ in counted},
            passages=sum(passages for *_, passages in counted),
            is_current=is_embedded and not index.warnings,
            model=meaning.model if meaning else None,
            embedded=db.count(PassageVector.scope_id == index.scope.id) if meaning else 0,
            unreadable={path: str(why) for path, why in db.execute(unreadable.where(DocRecord.problem.is_not(None)))},
        )


@routes.serve(contract.REINDEX, slow=True)
def reindex(call: Call, asked: Reindexing) -> IndexStatus:
    """Drop the index of the account in this data mode, or that of one doc, and read the sources again."""
    index = OpenIndex(call.platform, **call.row_scope)
    if asked.doc_id:
        with call.platform.database.read() as db:
            find_doc(db, asked.doc_id, **call.row_scope)
    index.rebuild(DOC if asked.doc_id else None, asked.doc_id)
    return status(call, None)


def _readable(call: Call) -> list[str]:
    return readable_categories(call.platform, call.principal, call.account_id, call.world.data_mode)
