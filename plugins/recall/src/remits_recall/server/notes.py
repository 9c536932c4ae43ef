"""Lessons. Whoever may write an account's data in a data mode may add, correct and retire its notes there."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Select, select

from remits_cli import Code, NextAction, counts
from remits_cli.text import clip, some
from remits_components.server.api import last_changes, name_key
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, now
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
from remits_platform.server.routing import Routes
from remits_recall import contract
from remits_recall.codes import RecallCode
from remits_recall.contract import (
    KnowledgeNote,
    KnowledgeNotes,
    NewNote,
    NoteCorrection,
    NoteQuery,
    NoteRef,
    NoteRetirement,
    NoteText,
)
from remits_recall.server.index.sources import still_listed
from remits_recall.server.masks import TextMasks
from remits_recall.server.ranking.hits import changed_since
from remits_recall.server.tables import NoteRecord

LONGEST_TITLE = 80

routes = Routes()


@routes.serve(contract.ADD_NOTE, subject=lambda new: f"ticket:{new.ticket_id}" if new.ticket_id else "")
def add_note(call: Call, new: NewNote) -> KnowledgeNote:
    """Record a lesson. A worker that may only read can still leave one with its own ticket."""
    return _write(call, NoteRecord(**call.row_scope), new)


@routes.serve(contract.CORRECT_NOTE)
def correct_note(call: Call, asked: NoteCorrection) -> KnowledgeNote:
    """Replace parts of a note."""
    return _write(call, _find(call, asked.note_id), asked)


@routes.serve(contract.RETIRE_NOTE)
def retire_note(call: Call, asked: NoteRetirement) -> KnowledgeNote:
    """Keep a note out of searches."""
    note, masks = _find(call, asked.note_id), _masks(call)
    note.retired, note.reason, note.updated_at = True, asked.reason and masks.text(asked.reason, call.account_id), now()
    return _view(call.db, note, masks)


@routes.serve(contract.SHOW_NOTE)
def show_note(call: Call, asked: NoteRef) -> KnowledgeNote:
    """One note."""
    return _view(call.db, _find(call, asked.note_id), _masks(call))


@routes.serve(contract.LIST_NOTES)
def list_notes(call: Call, asked: NoteQuery) -> KnowledgeNotes:
    """Newest first."""
    db, masks = call.db, _masks(call)
    chosen = [NoteRecord.account_id == call.account_id, NoteRecord.data_mode == call.world.data_mode.value]
    chosen += [
        NoteRecord.retired == asked.retired,
        *([NoteRecord.ticket_id == asked.ticket_id] if asked.ticket_id else []),
    ]
    if asked.component:
        about = db.execute(select(NoteRecord.id, NoteRecord.components).where(*chosen))
        chosen.append(
            NoteRecord.id.in_([id for id, names in about if name_key(asked.component) in map(name_key, names)])
        )
    newest = select(NoteRecord).where(*chosen).order_by(NoteRecord.updated_at.desc())
    notes = [_view(db, each, masks) for each in db.scalars(newest.offset(asked.offset).limit(asked.limit)).all()]
    return KnowledgeNotes(notes=notes, **counts(notes, db.count(*chosen), asked.offset))


def _find(call: Call, note_id: int) -> NoteRecord:
    if note := call.db.scalar(select(NoteRecord).filter_by(id=note_id, **call.row_scope)):
        return note
    raise RecallCode.NOTE_NOT_FOUND(
        f"There is no note {note_id} in {call.world.data_mode} mode.",
        NextAction.of("See the notes", "knowledge", "list"),
    )


def _write(call: Call, note: NoteRecord, given: NoteText) -> KnowledgeNote:
    db, masks = call.db, _masks(call)
    if given.ticket_id and not still_listed(call.platform, db, "ticket", [str(given.ticket_id)], **call.row_scope):
        raise Code.USAGE(f"Account {call.account_id} has no ticket {given.ticket_id} in {call.world.data_mode} mode.")
    if unknown := [each for each in given.components or () if name_key(each) not in last_changes(db, call.account_id)]:
        call.warnings.append(f"No component that has landed is called {some(unknown)}.")
    for name in ("summary", "details"):
        if text := getattr(given, name):
            setattr(note, name, masks.text(text, call.account_id))
    note.components = (note.components or []) if given.components is None else given.components
    note.ticket_id, note.author = given.ticket_id or note.ticket_id, call.principal.email
    note.retired, note.reason, note.updated_at = False, None, now()
    db.add(note)
    db.flush()
    return _view(db, note, masks)


def _masks(call: Call) -> TextMasks:
    return TextMasks(call.platform, call.world.data_mode)


def _view(db: Transaction, note: NoteRecord, masks: TextMasks) -> KnowledgeNote:
    return KnowledgeNote(
        note_id=note.id,
        summary=masks.text(note.summary, note.account_id),
        details=note.details and masks.text(note.details, note.account_id),
        components=note.components,
        ticket_id=note.ticket_id,
        author=note.author,
        updated_at=note.updated_at,
        retired=note.retired,
        reason=note.reason and masks.text(note.reason, note.account_id),
        changed_since=changed_since(db, note.account_id, note.components, note.updated_at),
    )


def _listing(account_id: int, data_mode: str) -> Select[int, datetime]:
    """With the retired ones, so that the index learns of that as of any change."""
    return select(NoteRecord.id, NoteRecord.updated_at).filter_by(account_id=account_id, data_mode=data_mode)


def _read(db: Transaction, _: int, ids: Sequence[int]) -> Iterator[SearchEntry]:
    for note in db.scalars(select(NoteRecord).where(NoteRecord.id.in_(ids), ~NoteRecord.retired)):
        about = ", ".join([*note.components, *([f"ticket {note.ticket_id}"] if note.ticket_id else [])])
        text = "\n".join(filter(None, [note.summary, note.details]))
        title = clip(f"About {about}", LONGEST_TITLE) if about else "Lesson"
        yield SearchEntry(
            note.id,
            title,
            [SearchText(text, note.updated_at)],
            ["knowledge", "show", note.id],
            components=note.components,
        )


NOTES = SearchSource("note", _listing, _read)
