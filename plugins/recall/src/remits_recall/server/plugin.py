from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select

from remits_platform.server.calls import Call
from remits_platform.server.hooks import Chore, Copies, DataScope, Migrations, Platform, SearchSource, hookimpl
from remits_platform.server.routing import Routes
from remits_recall.contract import MOST_HITS, RecallQuery
from remits_recall.server import doc_routes, notes, search_routes
from remits_recall.server.docs import DOCS
from remits_recall.server.index.upkeep import keep_up
from remits_recall.server.ranking.search import Search
from remits_recall.server.settings import RecallSettings
from remits_recall.server.tables import DocRecord, IndexedEntry, IndexScope, NoteRecord, Passage
from remits_recall.text.excerpts import fitted

UPKEEP_SECONDS = 60
BYTES_A_HIT = 400


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (search_routes.routes, notes.routes, doc_routes.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("recall", Path(__file__).with_name("migrations"))


@hookimpl
def remits_settings() -> Iterator[type[RecallSettings]]:
    yield RecallSettings


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield from (notes.NOTES, DOCS)


@hookimpl
def remits_chores(platform: Platform) -> Iterator[Chore]:
    here = f" on {platform.node_id}" if platform.team else ""
    yield Chore(f"keep the search index up to date{here}", UPKEEP_SECONDS, keep_up)


@hookimpl
def remits_index_hits(call: Call, account_id: int, query: str, category: str | None, limit: int) -> Iterator[object]:
    asked = RecallQuery(query=query, categories=[category] if category else [], limit=min(limit, MOST_HITS))
    found = Search(search_routes.current_index(call, account_id), call.principal, asked, call.warnings).entries()
    yield from (each.model_dump(mode="json") for each in fitted(found, query, BYTES_A_HIT * (asked.limit + 1)).hits)


@hookimpl(trylast=True)
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    """After the sources. A passage with a copy is deleted with its words and its vector, and then read again."""
    yield Copies("knowledge notes", NoteRecord, scope.owns(NoteRecord), ["summary", "details", "reason"])
    yield Copies("docs", DocRecord, scope.owns(DocRecord), ["title", "tags", "markdown", "path"])
    theirs = select(IndexedEntry.id).join(IndexScope)
    theirs = theirs.where(IndexedEntry.account_id == scope.account_id, IndexScope.data_mode == scope.data_mode)
    yield Copies(
        "search index",
        Passage,
        [Passage.entry_id.in_(theirs)],
        ["title", "text"],
        decrypt=lambda row: [row.title, row.text],
    )
