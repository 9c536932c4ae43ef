from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, UniqueConstraint, column, literal_column
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import NOT_EXPORTED, PART_OF_TASK, RARELY_CHANGED, Serial, Table, now

IN_SUITE = column("scope") != literal_column("''")
"""Spelt out, since SQLite uses a partial index for no condition with a parameter."""


class InDataMode:
    """The columns of a table whose rows belong to one account and one data mode."""

    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]


class Document(InDataMode, Table):
    """The table of documents. Change it only through `StoredCollection.write`."""

    __tablename__ = "documents"
    __table_args__ = (
        UniqueConstraint("account_id", "data_mode", "collection", "id", "scope"),
        Index(None, "account_id", "data_mode", "collection", "scope", "number"),
        Index(None, "modified_at", sqlite_where=IN_SUITE, postgresql_where=IN_SUITE),
    )
    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    collection: Mapped[str]
    scope: Mapped[str]
    """Empty for the data mode's shared documents. Otherwise only the suite run of this name sees the document."""
    id: Mapped[str]
    data: Mapped[dict[str, Any]]
    exact: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """Those of its top-level fields that hold decimals, as a component gets them."""
    version: Mapped[int] = mapped_column(BigInteger, server_default="0")
    """That of its collection when it was last written."""
    secrets: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True), info=NOT_EXPORTED)
    """The real secrets that its writer knew, and that the data has copies of."""
    words: Mapped[str] = mapped_column(deferred=True, info=NOT_EXPORTED)
    """For the full-text index: a line for each field."""
    word_fields: Mapped[str] = mapped_column(deferred=True, server_default="", info=NOT_EXPORTED)
    """For each of those lines, the name keys on that field's path, between spaces."""
    object_id: Mapped[int | None] = mapped_column(Serial)
    task_id: Mapped[str | None]
    """The task that last wrote it."""
    modified_at: Mapped[datetime]
    modified_by: Mapped[str]


class DocumentField(Table):
    """One value in a document. Filters and sorts run on these rows, so they mean the same in every database."""

    __tablename__ = "document_fields"
    __table_args__ = (Index(None, "slot", "key", "document"), {"sqlite_with_rowid": False, "info": NOT_EXPORTED})
    document: Mapped[int] = mapped_column(Serial, ForeignKey("documents.number", ondelete="CASCADE"), primary_key=True)
    slot: Mapped[bytes] = mapped_column(primary_key=True)
    """A digest of the account, data mode, collection and path."""
    key: Mapped[bytes] = mapped_column(primary_key=True)


class DocumentKey(Table):
    """A document's values for one of its collection's unique keys."""

    __tablename__ = "document_keys"
    __table_args__ = ({"sqlite_with_rowid": False, "info": NOT_EXPORTED},)
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    """Of the collection, the key's fields and their values."""
    document: Mapped[int] = mapped_column(Serial, ForeignKey("documents.number", ondelete="CASCADE"), index=True)


class CollectionState(Table):
    """A collection of shared documents, from the first transaction that writes it."""

    __tablename__ = "collections"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(BigInteger)
    """Counts the transactions that have written it. While it stays the same, so does all that was read."""
    shape: Mapped[dict[str, Any]]
    """The unique keys and decimal fields that its indexes were built for."""


class SquashedCollection(Table):
    """A collection of which only the letters and digits of the name were stored, until a spelling claims it."""

    __tablename__ = "squashed_collections"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    data_mode: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)


class FormerValues(InDataMode, Table):
    """Fingerprints of the values that one change took from a shared document."""

    __tablename__ = "former_values"
    __table_args__ = ({"sqlite_with_rowid": False, "info": NOT_EXPORTED},)
    document: Mapped[bytes] = mapped_column(primary_key=True)
    """A digest of its account, data mode, collection and id."""
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    lost: Mapped[dict[str, Any]]


class DocumentFile(InDataMode, Table):
    """A file of `ctx.files`. Its content is chunks of its own, so deleting it touches no other file."""

    __tablename__ = "document_files"
    __table_args__ = (UniqueConstraint("account_id", "data_mode", "scope", "id"),)
    key: Mapped[str] = mapped_column(primary_key=True)
    """What its chunks are named after. Each attempt at storing a file has another."""
    scope: Mapped[str]
    """As a document's."""
    id: Mapped[str | None]
    """Only from the commit that stores it to the one that deletes it."""
    name: Mapped[str] = mapped_column(default="")
    content_type: Mapped[str] = mapped_column(default="")
    size: Mapped[int] = mapped_column(BigInteger, default=0)
    sha256: Mapped[str] = mapped_column(default="")
    chunks: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    loose_since: Mapped[datetime | None] = mapped_column(index=True)
    """While it has no id."""


class Record(InDataMode, Table):
    """An object, an object log, an event or an alert."""

    __tablename__ = "records"
    __table_args__ = (
        Index(None, "account_id", "data_mode", "kind", "id"),
        Index(None, "object_id", "id"),
        Index(None, "thread"),
        Index(None, "task_id"),
    )
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    """From `db.new_id`, since a run tells its component the id before it stores the record."""
    kind: Mapped[str]
    object_id: Mapped[int | None] = mapped_column(Serial)
    thread: Mapped[str]
    source_bcd: Mapped[str]
    upstream_source_bcd: Mapped[str | None]
    type: Mapped[str]
    status: Mapped[str]
    description: Mapped[str]
    """An object's name, an event's Action, or the message."""
    error: Mapped[str | None]
    content: Mapped[dict[str, Any]]
    body: Mapped[str | None] = mapped_column(deferred=True)
    revisions: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list, deferred=True)
    """Its earlier states, oldest first."""
    task_id: Mapped[str | None]
    """The task that is to settle it."""
    event_date: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)


class LogEntry(InDataMode, Table):
    """A line of the system log, as it is stored. Show it through `Masks.log_entry`."""

    __tablename__ = "system_logs"
    __table_args__ = (
        Index(None, "account_id", "data_mode", "timestamp"),
        Index("ix_system_logs_order", "account_id", "data_mode", "id"),
        Index(None, "thread", "account_id", "data_mode", "timestamp"),
    )
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    timestamp: Mapped[datetime]
    severity: Mapped[int]
    thread: Mapped[str]
    session: Mapped[str | None]
    """The actor of the command that it follows from."""
    system: Mapped[str]
    """The machine that wrote it."""
    component: Mapped[str | None]
    entry: Mapped[dict[str, Any]]
    folded: Mapped[str] = mapped_column(info=NOT_EXPORTED)
    """Its text and fields without letter case, for searches."""
    marks: Mapped[str | None]
    """A digest of the fields that Schemas marked when it was written."""


class AiTurn(InDataMode, Table):
    """One exchange with a model, live or mocked, with its tokens and its cost."""

    __tablename__ = "ai_turns"
    __table_args__ = (
        Index(None, "account_id", "data_mode", "grouping_id"),
        Index("ix_ai_turns_time", "account_id", "data_mode", "created_at"),
        Index(None, "session_id"),
        Index(None, "created_at", sqlite_where=IN_SUITE, postgresql_where=IN_SUITE),
    )
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    session_id: Mapped[str]
    grouping_id: Mapped[str]
    scope: Mapped[str]
    """As a document's."""
    agent: Mapped[str | None]
    user: Mapped[str]
    source_bcd: Mapped[str]
    mocked: Mapped[bool]
    request: Mapped[dict[str, Any]]
    response: Mapped[dict[str, Any]]
    tokens: Mapped[int]
    cost: Mapped[float | None] = mapped_column(Double)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Handle(InDataMode, Table):
    """The name by which a caller asks after a task, and what the task gave."""

    __tablename__ = "task_handles"
    __table_args__ = (UniqueConstraint("account_id", "data_mode", "kind", "name"), {"info": PART_OF_TASK})
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id"), primary_key=True)
    kind: Mapped[str]
    name: Mapped[str]
    ending: Mapped[dict[str, Any]] = mapped_column(default=dict)


class UrlToken(InDataMode, Table):
    """A token that opens one Embeddable or Reader, and nothing else."""

    __tablename__ = "passes"
    __table_args__ = (Index(None, "account_id", "data_mode"), {"info": RARELY_CHANGED})
    key: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True, info=NOT_EXPORTED)
    receipt_id: Mapped[str] = mapped_column(ForeignKey("receipts.id"), index=True)
    terms: Mapped[dict[str, Any]]
    expires_at: Mapped[datetime | None]
    """None for one that lasts until it is revoked."""

    @property
    def has_ended(self) -> bool:
        """Whether it has expired, or been revoked."""
        return self.expires_at is not None and self.expires_at <= now()


class RunState(InDataMode, Table):
    """How far a background run has come, from the first time that there is something to keep."""

    __tablename__ = "run_states"
    __table_args__ = (
        UniqueConstraint("account_id", "data_mode", "event_key"),
        Index(None, "slot", "holds_slot"),
        {"info": PART_OF_TASK},
    )
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)
    event_key: Mapped[str | None]
    """The key that the Event was scheduled with."""
    has_succeeded: Mapped[bool] = mapped_column(default=False)
    is_whole: Mapped[bool] = mapped_column(default=True)
    """False if it has committed more than its recorded calls tell."""
    leaving: Mapped[str | None]
    """What has left, and has no answer on record, unless its step may repeat it."""
    failures: Mapped[int] = mapped_column(default=0)
    interruptions: Mapped[int] = mapped_column(default=0)
    """Since it last got further."""
    is_replay: Mapped[bool] = mapped_column(default=False)
    slot: Mapped[str | None]
    """What it shares a limit of concurrency with, while it waits for that or runs under it."""
    holds_slot: Mapped[bool] = mapped_column(default=False)
    admitted_at: Mapped[datetime | None]
    """The time that its rate limit has given it."""
    attempts: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    """The latest that failed or were interrupted."""
    requests: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON)
    """The latest that it sent before it waited or failed, masked."""


class RunStep(InDataMode, Table):
    """A step, a sleep or a wait, as the journal's `Step` describes it."""

    __tablename__ = "run_steps"
    __table_args__ = (Index(None, "account_id", "data_mode", "signal", "status"), {"info": PART_OF_TASK})
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str]
    name: Mapped[str]
    kind: Mapped[str]
    started_at: Mapped[datetime]
    status: Mapped[str]
    value: Mapped[Any] = mapped_column(JSON, nullable=True)
    failure: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    attempts: Mapped[int]
    signal: Mapped[str | None]
    wake_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    position: Mapped[int]


class RunCall(InDataMode, Table):
    """A context call that an unfinished run has committed outside any finished step, and its answer."""

    __tablename__ = "run_calls"
    __table_args__ = ({"info": PART_OF_TASK},)
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    step: Mapped[str]
    like: Mapped[str]
    digest: Mapped[bytes]
    source: Mapped[str]
    kind: Mapped[str]
    answer: Mapped[Any] = mapped_column(JSON, nullable=True)
    error: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))


class PendingSignal(InDataMode, Table):
    """A signal that came before anything waited for it."""

    __tablename__ = "pending_signals"
    __table_args__ = (Index(None, "account_id", "data_mode", "key"),)
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    key: Mapped[str]
    data: Mapped[Any] = mapped_column(JSON, nullable=True)
    sent_at: Mapped[datetime] = mapped_column(default=now, index=True)


class RateWindow(Table):
    __tablename__ = "rate_windows"
    slot: Mapped[str] = mapped_column(primary_key=True)
    next_at: Mapped[datetime]
    """When the next run under this rate limit may start."""


class MapItem(InDataMode, Table):
    """One item of a `map` step, and what became of it."""

    __tablename__ = "map_items"
    __table_args__ = (Index(None, "map", "worker", "is_done", "number"), {"info": PART_OF_TASK})
    map: Mapped[str] = mapped_column(primary_key=True)
    """The key of the signal that ends the step."""
    number: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), index=True)
    """Of the run that maps."""
    worker: Mapped[int]
    """Which of the step's tasks does it."""
    is_done: Mapped[bool] = mapped_column(default=False)
    input: Mapped[Any] = mapped_column(JSON, nullable=True)
    outcome: Mapped[Any] = mapped_column(JSON, nullable=True)


class KeptRequest(InDataMode, Table):
    """A Reader's request or a page's form that has not been answered, as it came, for a replay."""

    __tablename__ = "kept_requests"
    __table_args__ = ({"info": NOT_EXPORTED | PART_OF_TASK},)
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)
    sealed: Mapped[bytes]
    received_at: Mapped[datetime] = mapped_column(default=now, index=True)


class KeptChunk(Table):
    """A piece of the body of a large request that has failed."""

    __tablename__ = "kept_chunks"
    __table_args__ = ({"info": NOT_EXPORTED | PART_OF_TASK},)
    task_id: Mapped[str] = mapped_column(ForeignKey("kept_requests.task_id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    sealed: Mapped[bytes]


class OAuthToken(InDataMode, Table):
    """An access token that `rest` has fetched, encrypted like a secret."""

    __tablename__ = "oauth_tokens"
    __table_args__ = ({"info": NOT_EXPORTED},)
    digest: Mapped[str] = mapped_column(primary_key=True)
    """Of all that it was fetched with, so that it is not used once a secret has been set anew."""
    sealed: Mapped[bytes]
    expires_at: Mapped[datetime]


class AiSpending(Table):
    """What an account's model calls have cost in a month, in both data modes. It outlasts their turns."""

    __tablename__ = "ai_spending"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    month: Mapped[str] = mapped_column(primary_key=True)
    cost: Mapped[float] = mapped_column(Double)
    unpriced: Mapped[list[str]]
    """The models whose latest answer had no cost, and for which the settings have no price."""
