from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import NOT_EXPORTED, Serial, Table, now

_NEVER_REUSES_IDS = {"sqlite_autoincrement": True}


class NoteRecord(Table):
    __tablename__ = "recall_notes"
    __table_args__ = (Index(None, "account_id", "data_mode", "updated_at"), _NEVER_REUSES_IDS)
    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    summary: Mapped[str]
    details: Mapped[str | None]
    components: Mapped[list[str]] = mapped_column(default=list)
    ticket_id: Mapped[int | None]
    author: Mapped[str]
    retired: Mapped[bool] = mapped_column(default=False)
    reason: Mapped[str | None]
    updated_at: Mapped[datetime] = mapped_column(default=now)


class DocRecord(Table):
    __tablename__ = "recall_docs"
    __table_args__ = (Index(None, "account_id", "updated_at"), Index(None, "path", "account_id"), _NEVER_REUSES_IDS)
    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str | None]
    """None for a file of the repository, which both data modes have."""
    path: Mapped[str]
    title: Mapped[str]
    tags: Mapped[list[str]] = mapped_column(default=list)
    object_id: Mapped[str | None]
    """Git's, for a file of the repository."""
    problem: Mapped[str | None]
    """Why such a file could not be read."""
    updated_at: Mapped[datetime] = mapped_column(default=now)
    markdown: Mapped[str] = mapped_column(deferred=True)


class IndexScope(Table):
    """The part of the index that the readers of one account search in one data mode. It begins with its first use."""

    __tablename__ = "recall_scopes"
    __table_args__ = (UniqueConstraint("account_id", "data_mode"), _NEVER_REUSES_IDS | {"info": NOT_EXPORTED})
    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    size: Mapped[int] = mapped_column(default=0)
    """In passages. What `data erase` removes counts until the next sweep."""
    checked_at: Mapped[datetime | None]
    """It has all that had changed by then."""
    swept_at: Mapped[datetime | None]
    """When it was last compared with the whole of every source. None asks for that."""
    masks: Mapped[int | None]
    """The `fingerprint` of the secrets and sensitive fields that it is masked for."""
    erased_at: Mapped[datetime | None]
    """Of the last `data erase` that it has made up for."""
    commit: Mapped[str | None]
    """Whose Markdown it has."""
    model: Mapped[str | None]
    """That of its vectors."""


class IndexedEntry(Table):
    """A `SearchEntry`, as it was when its source last listed it."""

    __tablename__ = "recall_entries"
    __table_args__ = (
        UniqueConstraint("scope_id", "category", "key"),
        Index("ix_recall_entries_recent", "scope_id", "category", "changed_at"),
        Index(None, "same_as", "scope_id"),
        _NEVER_REUSES_IDS | {"info": NOT_EXPORTED},
    )
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    scope_id: Mapped[int] = mapped_column(ForeignKey("recall_scopes.id"))
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    """Whose data it is."""
    category: Mapped[str]
    key: Mapped[str]
    changed_at: Mapped[datetime | None]
    """As its source gave it. None has it read again."""
    indexed_at: Mapped[datetime]
    size: Mapped[int]
    command: Mapped[list[str]]
    status: Mapped[str | None]
    components: Mapped[list[str]]
    same_as: Mapped[str | None]


class Passage(Table):
    """Its text never changes, and its id is higher than any that its scope had. The full-text index is of `words`."""

    __tablename__ = "recall_passages"
    __table_args__ = (Index(None, "scope_id", "id"), _NEVER_REUSES_IDS | {"info": NOT_EXPORTED})
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    scope_id: Mapped[int] = mapped_column(ForeignKey("recall_scopes.id"))
    entry_id: Mapped[int] = mapped_column(Serial, ForeignKey("recall_entries.id", ondelete="CASCADE"), index=True)
    position: Mapped[int]
    at: Mapped[datetime]
    title: Mapped[str]
    text: Mapped[str]
    words: Mapped[str]


class PassageVector(Table):
    __tablename__ = "recall_vectors"
    __table_args__ = (Index(None, "scope_id", "passage_id"), {"info": NOT_EXPORTED})
    passage_id: Mapped[int] = mapped_column(
        Serial, ForeignKey("recall_passages.id", ondelete="CASCADE"), primary_key=True
    )
    scope_id: Mapped[int] = mapped_column(ForeignKey("recall_scopes.id"))
    vector: Mapped[bytes]
    """A signed byte for each dimension."""
