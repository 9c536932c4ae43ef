from typing import Any

import click

from remits_cli import App, Effect, command
from remits_cli.options import given, limit, offset, writes_if_applied
from remits_tickets import render
from remits_tickets.commands import steps
from remits_tickets.commands.verbs import text, ticket_option, word
from remits_tickets.contract import (
    PREVIEW_RECLAIM,
    QUEUE,
    READ,
    RECLAIM,
    Queue,
    QueueQuery,
    Reclaimed,
    ReclaimRequest,
    TicketDetail,
    TicketRef,
)
from remits_tickets.contract.values import Priority, QueueOrder, TicketStatus, TicketType


@command(effect=Effect.READ, render=render.ticket_lines)
@ticket_option()
def read(app: App, ticket_id: int) -> TicketDetail:
    """Show a ticket with its whole history."""
    ticket = app.client.call(READ, TicketRef(ticket_id=ticket_id))
    steps.suggest_by_status(app, ticket)
    for each in ticket.verifications[:1]:
        app.suggest("Read its proof", "verify", "report", "--envelope", each.envelope_id, "--data-mode", each.data_mode)
    return ticket


@command(effect=Effect.READ, render=render.queue)
@word("--status", TicketStatus, "Only tickets with these statuses, separated by commas (default: all but resolved)")
@click.option("--unrouted", is_flag=True, help="Only open tickets that have not been given to an agent.")
@click.option("--unassigned", is_flag=True, help="Only tickets that are assigned to nobody.")
@click.option("--awaiting-response", is_flag=True, help="Only tickets that wait for the answer to a question.")
@click.option(
    "--min-runs", type=int, metavar="N", help="Only tickets that agents have been given at least this many times."
)
@text("--workstream", "Only tickets of this workstream, the label that decides which agents get them.", metavar="NAME")
@text("--board-stage", "Only tickets in this column of your board.", metavar="NAME")
@text("--planned-in", "Only tickets planned for this sprint or release.", metavar="NAME")
@text("--search", "Only tickets with this text in their subject, description, tags, notes, messages or resolution.")
@word("--type", TicketType, "Only tickets of this kind")
@word("--priority", Priority, "Only tickets of this urgency")
@word("--sort-by", QueueOrder, "What to sort by (default: priority)")
@limit(50)
@offset
def queue(app: App, **filters: Any) -> Queue:
    """List the account's tickets, and those of other accounts that are implemented in its repository."""
    found = app.client.call(QUEUE, QueueQuery.model_validate(given(filters)))
    if found.tickets:
        app.suggest("Read the first", "ticket", "read", "--ticket", found.tickets[0].ticket_id)
    else:
        app.suggest(
            "See every ticket", "ticket", "queue", "--status", ",".join(TicketStatus), "--sort-by", QueueOrder.UPDATED
        )
    return found


@command(narrow=writes_if_applied, render=render.reclaimed)
@ticket_option(required=False)
@click.option(
    "--stale-hours",
    type=float,
    default=24,
    metavar="HOURS",
    help="For how many hours a held ticket must have had no activity (default: 24).",
)
@click.option(
    "--apply", is_flag=True, help="Put the stale tickets back in the queue. Without this, they are only listed."
)
def reclaim(app: App, ticket_id: int | None, stale_hours: float, apply: bool) -> Reclaimed:
    """Take back tickets that their holders have abandoned. Only an operator may."""
    found = app.client.call(
        RECLAIM if apply else PREVIEW_RECLAIM, ReclaimRequest(ticket_id=ticket_id, stale_hours=stale_hours)
    )
    if found.total and not apply:
        app.suggest(
            "Take them back",
            "ticket",
            "reclaim",
            *(["--ticket", ticket_id] if ticket_id else []),
            "--stale-hours",
            stale_hours,
            "--apply",
        )
    else:
        app.suggest("See the queue", "ticket", "queue")
    return found


COMMANDS = (read, queue, reclaim)
