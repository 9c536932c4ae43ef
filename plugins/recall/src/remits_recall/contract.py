"""Searches, notes and docs."""

from datetime import datetime
from types import NoneType
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Id, Label, Lowered
from remits_cli.options import MOST_SECONDS

LONGEST_QUERY = 2000
LONGEST_DOC = 5_000_000
MOST_HITS = 50
MIN_SCORE = 0.25

Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000, pattern=r"^[^\x00]*$")]
Category = Annotated[Label, Lowered]
Limit = Annotated[int, Field(ge=1, le=1000)]
Offset = Annotated[int, Field(ge=0, le=10**6)]


def _unless_empty() -> Any:
    """A budget counts every byte of a hit."""
    return Field(None, exclude_if=lambda value: not value)


class RecallQuery(Model):
    query: Annotated[str, StringConstraints(max_length=LONGEST_QUERY)]
    categories: Annotated[list[Category], Field(max_length=50)] = []
    limit: Annotated[int, Field(ge=1, le=MOST_HITS)] = 5
    min_score: Annotated[float, Field(ge=0, le=1)] = MIN_SCORE
    without: Annotated[list[Label], Field(max_length=50)] = []
    """Each is as `ticket:7`."""


class DocQuery(RecallQuery):
    doc_id: Id | None = None
    semantic: bool = False


class RecallHit(Model):
    category: str
    id: str
    title: str
    text: str
    at: datetime
    command: str
    """It shows the whole."""
    score: float | None = Field(None, exclude_if=lambda value: value is None)
    status: str | None = _unless_empty()
    changed_since: list[str] | None = _unless_empty()
    """The components that it is about, and that have changed since it was written."""
    chunk_id: str | None = _unless_empty()


class Recalled(Model):
    hits: list[RecallHit]
    by_meaning: bool
    truncated: bool = False
    """Whether the budget left some out."""


class RecentQuery(Model):
    seconds: Annotated[float, Field(gt=0, le=MOST_SECONDS)]
    limit: Annotated[int, Field(ge=1, le=MOST_HITS)]


class RecentLane(Model):
    category: str
    total: int
    statuses: dict[str, int]
    newest: list[RecallHit]


class RecentWork(Model):
    since: datetime
    lanes: list[RecentLane]


class SourceKeys(Model):
    category: Category
    keys: Annotated[list[Label], Field(max_length=5000)]


class IndexStatus(Model):
    entries: dict[str, int]
    """By category."""
    passages: int
    is_current: bool
    model: str | None
    embedded: int
    unreadable: dict[str, str]
    """By path, why a file of the repository is left out."""


class Reindexing(Model):
    doc_id: Id | None = None


class NoteText(Model):
    summary: Prose | None = None
    details: Prose | None = None
    components: Annotated[list[Label], Field(max_length=50)] | None = None
    ticket_id: Id | None = None


class NewNote(NoteText):
    summary: Prose


class NoteCorrection(NoteText):
    note_id: Id


class NoteRef(Model):
    note_id: Id


class NoteRetirement(NoteRef):
    reason: Prose | None = None


class NoteQuery(Model):
    component: Label | None = None
    ticket_id: Id | None = None
    retired: bool = False
    limit: Limit = 20
    offset: Offset = 0


class KnowledgeNote(Model):
    note_id: int
    summary: str
    details: str | None
    components: list[str]
    ticket_id: int | None
    author: str
    """Who wrote it, or last corrected it."""
    updated_at: datetime
    retired: bool
    reason: str | None
    changed_since: list[str]


class KnowledgeNotes(Listing):
    notes: list[KnowledgeNote]


class NewDoc(Model):
    path: Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=1000)]
    """A doc that was added from the same path is replaced."""
    title: Label | None = None
    tags: Annotated[list[Label], Field(max_length=50)] = []
    markdown: Annotated[str, StringConstraints(max_length=LONGEST_DOC)]


class DocRef(Model):
    doc_id: Id


class DocSummary(Model):
    doc_id: int
    title: str
    path: str
    tags: list[str]
    in_repository: bool
    updated_at: datetime


class WholeDoc(DocSummary):
    markdown: str


class DocListQuery(Model):
    tag: Label | None = None
    limit: Limit = 50
    offset: Offset = 0


class DocList(Listing):
    docs: list[DocSummary]


class ChunkQuery(DocRef):
    position: Id
    before: Annotated[int, Field(ge=0, le=100)]
    after: Annotated[int, Field(ge=0, le=100)]


class DocChunk(Model):
    chunk_id: str
    heading: str
    text: str


class DocContext(Model):
    doc_id: int
    chunks: list[DocChunk]


SEARCH = Endpoint("recall/search", RecallQuery, Recalled, Effect.READ)
REVIEW = Endpoint("recall/review", RecentQuery, RecentWork, Effect.READ)
READABLE = Endpoint("recall/readable", SourceKeys, SourceKeys, Effect.READ)
STATUS = Endpoint("recall/status", NoneType, IndexStatus, Effect.READ)
REINDEX = Endpoint("recall/reindex", Reindexing, IndexStatus, Effect.WRITE)

ADD_NOTE = Endpoint("recall/notes/add", NewNote, KnowledgeNote, Effect.WRITE)
CORRECT_NOTE = Endpoint("recall/notes/correct", NoteCorrection, KnowledgeNote, Effect.WRITE)
RETIRE_NOTE = Endpoint("recall/notes/retire", NoteRetirement, KnowledgeNote, Effect.WRITE)
SHOW_NOTE = Endpoint("recall/notes/show", NoteRef, KnowledgeNote, Effect.READ)
LIST_NOTES = Endpoint("recall/notes/list", NoteQuery, KnowledgeNotes, Effect.READ)

ADD_DOC = Endpoint("recall/docs/add", NewDoc, DocSummary, Effect.WRITE)
REMOVE_DOC = Endpoint("recall/docs/remove", DocRef, DocSummary, Effect.WRITE)
SEARCH_DOCS = Endpoint("recall/docs/search", DocQuery, Recalled, Effect.READ)
SHOW_DOC = Endpoint("recall/docs/show", DocRef, WholeDoc, Effect.READ)
LIST_DOCS = Endpoint("recall/docs/list", DocListQuery, DocList, Effect.READ)
DOC_CONTEXT = Endpoint("recall/docs/context", ChunkQuery, DocContext, Effect.READ)
