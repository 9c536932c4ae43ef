"""The docs of an account: those added in one data mode, and the repository's, which both have."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import PurePath

from sqlalchemy import ColumnElement, Select, delete, select
from sqlalchemy.orm import undefer

from remits_cli import NextAction
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
from remits_recall.codes import RecallCode
from remits_recall.server.index.cutting import first_heading
from remits_recall.server.tables import DocRecord, IndexedEntry

DOC = "doc"


def visible_docs(account_id: int, data_mode: str) -> list[ColumnElement[bool]]:
    in_mode = (DocRecord.data_mode == data_mode) | DocRecord.data_mode.is_(None)
    return [DocRecord.account_id == account_id, in_mode, DocRecord.problem.is_(None)]


def find_doc(db: Transaction, doc_id: int, account_id: int, data_mode: str) -> DocRecord:
    if found := db.scalar(select(DocRecord).filter_by(id=doc_id).where(*visible_docs(account_id, data_mode))):
        return found
    raise RecallCode.DOC_NOT_FOUND(
        f"There is no doc {doc_id} in {data_mode} mode.", NextAction.of("See the docs", "docs", "list")
    )


def title_of(path: str, markdown: str) -> str:
    """The pages of a PDF are headings, and no title."""
    heading = first_heading(markdown)
    return heading if heading and heading != "Page 1" else PurePath(path).name


def remove_docs(db: Transaction, account_id: int, ids: Sequence[int]) -> None:
    """From the index too, which by itself would keep their text until its next sweep."""
    db.execute(delete(DocRecord).where(DocRecord.id.in_(ids)))
    db.execute(
        delete(IndexedEntry).filter_by(account_id=account_id, category=DOC).where(IndexedEntry.key.in_(map(str, ids)))
    )


def _listing(account_id: int, data_mode: str) -> Select[int, datetime]:
    return select(DocRecord.id, DocRecord.updated_at).where(*visible_docs(account_id, data_mode))


def _read(db: Transaction, _: int, ids: Sequence[int]) -> Iterator[SearchEntry]:
    for doc in db.scalars(select(DocRecord).where(DocRecord.id.in_(ids)).options(undefer(DocRecord.markdown))):
        tags = [SearchText(f"Tags: {', '.join(doc.tags)}", doc.updated_at)] if doc.tags else []
        texts = [*tags, SearchText(doc.markdown, doc.updated_at, is_markdown=True)]
        yield SearchEntry(doc.id, doc.title, texts, ["docs", "show", doc.id])


DOCS = SearchSource(DOC, _listing, _read)
