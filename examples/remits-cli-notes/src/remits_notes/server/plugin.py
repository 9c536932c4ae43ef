from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import select

from remits_cli import Effect, NextAction
from remits_notes.contract import ADD, LIST, REMOVE, NewNote, NoteCode, NoteRef, Notes
from remits_notes.server.tables import Note
from remits_platform.server.calls import Call
from remits_platform.server.hooks import Migrations, hookimpl
from remits_platform.server.offers import Tool, ToolInput, Using
from remits_platform.server.routing import Routes

routes = Routes()


def notes_of(call: Call, account_id: int) -> Notes:
    query = (
        select(Note.id, Note.text).filter_by(account_id=account_id, data_mode=call.world.data_mode).order_by(Note.id)
    )
    texts = dict(call.db.execute(query).all())
    return Notes(notes=texts, total=len(texts))


@routes.serve(LIST)
def list_notes(call: Call, _: None) -> Notes:
    return notes_of(call, call.account_id)


@routes.serve(ADD)
def add_note(call: Call, request: NewNote) -> Notes:
    call.db.add(Note(account_id=call.account_id, data_mode=call.world.data_mode, text=request.text))
    call.receipt("notes", {"text": request.text})
    return notes_of(call, call.account_id)


@routes.serve(REMOVE)
def remove_note(call: Call, request: NoteRef) -> Notes:
    if request.id not in notes_of(call, call.account_id).notes:
        raise NoteCode.NOTE_NOT_FOUND(f"There is no note {request.id}.", NextAction.of("See them", "notes", "list"))
    call.db.delete(call.db.get_one(Note, request.id))
    call.receipt("notes", {"removed": request.id})
    return notes_of(call, call.account_id)


def read_notes(use: Using, _: ToolInput) -> Notes:
    """List the account's notes."""
    return notes_of(use.call, use.account_id)


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield routes


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("notes", Path(__file__).with_name("migrations"))


@hookimpl
def remits_tools() -> Iterator[Tool]:
    yield Tool("notes_list", ToolInput, Effect.READ, read_notes)
