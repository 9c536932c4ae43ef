"""`knowledge`: lessons that people and agents leave for each other."""

from collections.abc import Sequence
from typing import Any

import click

from remits_cli import App, Code, Effect, command, group
from remits_cli.options import Decorator, given, limit, offset, together
from remits_cli.text import parts_of
from remits_recall import contract, render
from remits_recall.contract import (
    KnowledgeNote,
    KnowledgeNotes,
    NewNote,
    NoteCorrection,
    NoteQuery,
    NoteRef,
    NoteRetirement,
)

_note_id = click.argument("note_id", type=int, metavar="NOTE")


def _text_options(*, required: bool) -> Decorator:
    return together(
        click.option("--summary", required=required, metavar="TEXT", help="The lesson, in a sentence or two."),
        click.option("--details", metavar="TEXT", help="How it was found, or what else helps."),
        click.option("--component", multiple=True, metavar="A,B", help="The components that it is about."),
        click.option("--ticket", "ticket_id", type=int, metavar="ID", help="The ticket that it was learned on."),
    )


def _fields(component: Sequence[str], **others: Any) -> dict[str, Any]:
    return given(others | {"components": parts_of(*component) if component else None})


def _shown(app: App, found: KnowledgeNote) -> KnowledgeNote:
    app.suggest("See the others", "knowledge", "list")
    return found


@command(render=render.note, examples=["--summary 'Round tax once, on the total' --component 'Post Invoice'"])
@_text_options(required=True)
def note(app: App, **options: Any) -> KnowledgeNote:
    """Record a lesson, which `recall` then finds."""
    return _shown(app, app.client.call(contract.ADD_NOTE, NewNote(**_fields(**options))))


@command(render=render.note, examples=["1 --summary 'Round tax once for each rate'"])
@_note_id
@_text_options(required=False)
def correct(app: App, note_id: int, **options: Any) -> KnowledgeNote:
    """Replace those parts of a note that you give. A retired one is then found again."""
    if not (fields := _fields(**options)):
        raise Code.USAGE("Give --summary, --details, --component or --ticket.")
    return _shown(app, app.client.call(contract.CORRECT_NOTE, NoteCorrection(note_id=note_id, **fields)))


@command(render=render.note, examples=["1 --reason 'The Schema checks it now'"])
@_note_id
@click.option("--reason", metavar="TEXT", help="Why it no longer holds.")
def retire(app: App, note_id: int, reason: str | None) -> KnowledgeNote:
    """Keep a note out of searches. `knowledge list --retired` still shows it."""
    return _shown(app, app.client.call(contract.RETIRE_NOTE, NoteRetirement(note_id=note_id, reason=reason)))


@command(effect=Effect.READ, render=render.note, examples=["1"])
@_note_id
def show(app: App, note_id: int) -> KnowledgeNote:
    """Show a whole note."""
    return _shown(app, app.client.call(contract.SHOW_NOTE, NoteRef(note_id=note_id)))


@command("list", effect=Effect.READ, render=render.notes)
@click.option("--component", metavar="NAME", help="Only notes about this component.")
@click.option("--ticket", "ticket_id", type=int, metavar="ID", help="Only notes from this ticket.")
@click.option("--retired", is_flag=True, help="List the retired notes, in place of the others.")
@limit(20)
@offset
def list_notes(app: App, **filters: Any) -> KnowledgeNotes:
    """List the notes, newest first."""
    found = app.client.call(contract.LIST_NOTES, NoteQuery(**given(filters)))
    if found.notes:
        app.suggest("Read the first", "knowledge", "show", found.notes[0].note_id)
    else:
        app.suggest("See what was done lately", "memory", "review")
    return found


knowledge = group(note, list_notes, show, correct, retire)
