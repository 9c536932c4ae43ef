import secrets
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, Integer, UniqueConstraint, column, false, select, true
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.store.engine import NOT_EXPORTED, PART_OF_TASK, Table, Transaction, now
from remits_platform.server.store.memory import RARELY_CHANGED

# SQLite numbers rows by itself only in a column of type INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
"""The type of a primary key that the database numbers."""


class Installation(Table):
    """One row. Its id is how clients know this platform, whatever its address."""

    __tablename__ = "installation"
    id: Mapped[str] = mapped_column(primary_key=True)
    generation: Mapped[str] = mapped_column(server_default="")
    """Another after each commit that changes a `RARELY_CHANGED` table."""


def installation_id(db: Transaction) -> str:
    """It is chosen at the first start."""
    installation = db.scalar(select(Installation)) or Installation(id=secrets.token_hex(8))
    db.add(installation)
    return installation.id


class Node(Table):
    """A process of the platform. One that stopped in good order has no row."""

    __tablename__ = "nodes"
    id: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str]
    host: Mapped[str]
    pid: Mapped[int]
    version: Mapped[str]
    started_at: Mapped[datetime] = mapped_column(default=now)
    alive_until: Mapped[datetime | None]
    facts: Mapped[dict[str, Any] | None]
    """As it started: its `python`, the versions of its server `halves`, and their `problems`."""


class Account(Table):
    """The table of accounts."""

    __tablename__ = "accounts"
    __table_args__ = ({"info": RARELY_CHANGED},)
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    uid: Mapped[str] = mapped_column(server_default="", default=lambda: secrets.token_hex(8))
    """Tells it from the accounts that other platforms have given the same number."""
    name: Mapped[str]
    type: Mapped[str]
    repository: Mapped[str | None]
    folder: Mapped[str] = mapped_column(server_default="", default="")
    """Where in the repository the account's files are. Empty is the top."""
    settings: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """As `AccountSettings`."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class DeletedAccount(Table):
    """A number that is never given again, since checkouts and other systems may still name it."""

    __tablename__ = "deleted_accounts"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


class Edge(Table):
    """A parent of an account. The oldest edge is the primary one."""

    __tablename__ = "account_edges"
    __table_args__ = (
        UniqueConstraint("child_id", "parent_id"),
        {"info": RARELY_CHANGED},
    )
    id: Mapped[int] = mapped_column(primary_key=True)
    child_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    parent_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)


class User(Table):
    """The table of users."""

    __tablename__ = "users"
    __table_args__ = ({"info": RARELY_CHANGED},)
    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(unique=True)
    is_owner: Mapped[bool]


class Membership(Table):
    """A user's role in an account and its descendants, and the most that they may do in each data mode."""

    __tablename__ = "memberships"
    __table_args__ = (
        UniqueConstraint("user_id", "account_id"),
        {"info": RARELY_CHANGED},
    )
    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"), index=True)
    """None is every account."""
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str | None]
    role: Mapped[str]
    test: Mapped[str]
    prod: Mapped[str]


class Token(Table):
    """The table of tokens, which holds only their digests."""

    __tablename__ = "tokens"
    __table_args__ = ({"info": RARELY_CHANGED},)
    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: f"key_{secrets.token_hex(6)}")
    digest: Mapped[str] = mapped_column(unique=True, info=NOT_EXPORTED)
    kind: Mapped[str] = mapped_column(default="token")
    name: Mapped[str | None]
    role: Mapped[str] = mapped_column(default="admin")
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    """With its descendants. None covers every account."""
    test: Mapped[str]
    prod: Mapped[str]
    expires_at: Mapped[datetime | None]
    """None only for the owner's key, which each start replaces."""
    only_accounts: Mapped[list[int] | None] = mapped_column(JSON)
    subject: Mapped[str | None] = mapped_column(index=True)
    parent_id: Mapped[str | None] = mapped_column(index=True)
    """The token that it was made with, and is revoked with."""
    stale_at: Mapped[datetime | None]
    """When the secret of a person's session stops working. Refreshing replaces it, until `expires_at`."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class Receipt(Table):
    """What was done, by whom, in which world, and how it ended."""

    __tablename__ = "receipts"
    __table_args__ = (
        Index(None, "account_id", "created_at"),
        Index(None, "kind", "account_id", "created_at"),
        Index(None, "audited", "created_at"),
        Index(None, "trace_id", "account_id", "created_at"),
        Index(None, "workspace", "kind", "account_id", "created_at"),
        Index(None, "workstream_id", "kind", "account_id", "created_at"),
    )
    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: f"rc_{secrets.token_hex(8)}")
    kind: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    workspace: Mapped[str | None]
    workstream_id: Mapped[str | None]
    world: Mapped[dict[str, Any]]
    provenance: Mapped[dict[str, Any]]
    outcome: Mapped[str]
    trace_id: Mapped[str]
    audited: Mapped[bool] = mapped_column(default=False)
    """Whether it records a prod write or an administrative act."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class TaskOrigin(NamedTuple):
    world: dict[str, Any]
    trace_id: str
    provenance: dict[str, Any]


_ENDED = "account_id", "data_mode", "status", "finished_at"
_HAS_FAILED = column("has_failed") == true()


class Task(Table):
    """The table of long work."""

    __tablename__ = "tasks"
    __table_args__ = (
        Index(None, "status", "priority", "due_at"),
        Index("ix_tasks_turn", "status", "is_background", "account_id", "priority", "due_at"),
        Index(None, *_ENDED),
        Index("ix_tasks_failed", *_ENDED, sqlite_where=_HAS_FAILED, postgresql_where=_HAS_FAILED),
        {"info": PART_OF_TASK},
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    family: Mapped[str]
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    receipt_id: Mapped[str] = mapped_column(ForeignKey("receipts.id"), index=True)
    principal: Mapped[dict[str, Any]]
    payload: Mapped[dict[str, Any]]
    status: Mapped[str]
    error: Mapped[str | None]
    has_failed: Mapped[bool] = mapped_column(server_default=false())
    """Whether its receipt's outcome is `failed`. It is here too, so that an index finds a few among very many."""
    priority: Mapped[int]
    is_background: Mapped[bool] = mapped_column(server_default=false())
    """As its family is."""
    due_at: Mapped[datetime]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    node_id: Mapped[str | None]
    """The process that took it."""
    stop_asked: Mapped[bool] = mapped_column(default=False)

    __allow_unmapped__ = True
    origin: TaskOrigin | None = None
    """From its receipt, where whoever made or took the task had them at hand. No column."""


class Pause(Table):
    """Holds back the queued tasks of one family, account and data mode."""

    __tablename__ = "pauses"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    family: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime]
    reason: Mapped[str | None]


class Event(Table):
    """The table of events. Those of one account are numbered in commit order."""

    __tablename__ = "events"
    __table_args__ = (
        Index(None, "topic", "number"),
        Index(None, "account_id", "data_mode", "number"),
        {"sqlite_autoincrement": True},
    )
    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    topic: Mapped[str]
    kind: Mapped[str]
    data: Mapped[dict[str, Any]]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


class Blob(Table):
    """Kept per account, so that knowing a digest gives nobody another account's content."""

    __tablename__ = "blobs"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Chunk(Table):
    __tablename__ = "file_chunks"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
    loose_since: Mapped[datetime | None] = mapped_column(default=now, index=True)
    """Until a file has it. One that stays loose is of an upload that was cut off."""


class StoredFile(Table):
    """Immutable, under the SHA-256 of its whole content."""

    __tablename__ = "files"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int] = mapped_column(BigInteger)
    chunks: Mapped[list[str]]


class StoredReply(Table):
    """The answer to a write, kept for a client that sends the same write again."""

    __tablename__ = "replies"
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    body: Mapped[bytes]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
