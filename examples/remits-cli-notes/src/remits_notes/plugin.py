from collections.abc import Iterator

from remits_cli import Command, hookimpl

REMITS_API = 1


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("notes", "Keep notes for the account.", "remits_notes.commands:notes")
