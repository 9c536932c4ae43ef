"""Makes a command of a verb: its options are the verb's fields."""

from typing import Any

import click

from remits_cli import App, Definition, command
from remits_cli.options import Decorator, given, together
from remits_tickets import render
from remits_tickets.commands import steps
from remits_tickets.contract import CHANGE, Changed, TicketChange
from remits_tickets.contract.values import Word
from remits_tickets.contract.verbs import Verb


def ticket_number(text: str) -> int:
    return int(text.strip().removeprefix("#"))


def ticket_option(*, required: bool = True) -> Decorator:
    """The option `--ticket`, which gives the command `ticket_id`. It takes `7` or `#7`."""
    return click.option(
        "--ticket", "ticket_id", type=ticket_number, required=required, metavar="ID", help="The ticket's number."
    )


def text(spelling: str, help: str, *, required: bool = False, metavar: str = "TEXT") -> Decorator:
    return click.option(spelling, required=required, metavar=metavar, help=help)


def word(spelling: str, words: type[Word], help: str, *, required: bool = False) -> Decorator:
    return text(spelling, f"{help}: {', '.join(words)}.", required=required, metavar="WORD")


notes = text("--notes", "A remark for the ticket's history, which the requester does not see.")


def send(app: App, ticket_id: int, action: Verb) -> Changed:
    checkout = str(app.checkout.root) if app.checkout else None
    changed = app.client.call(CHANGE, TicketChange(ticket_id=ticket_id, action=action, checkout=checkout))
    steps.suggest_after(app, action, changed)
    return changed


def verb(model: type[Verb], help: str, *options: Decorator, name: str | None = None, example: str = "") -> Definition:
    def change(app: App, ticket_id: int, **fields: Any) -> Changed:
        return send(app, ticket_id, model.model_validate(given(fields)))

    change.__doc__ = help
    examples = [f"--ticket 1 {example}"] if example else []
    define = command(name or model.model_fields["verb"].default, render=render.changed, examples=examples)
    return define(together(ticket_option(), *options)(change))
