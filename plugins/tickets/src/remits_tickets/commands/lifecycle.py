from typing import Any

import click

from remits_cli import App, command
from remits_cli.options import given
from remits_tickets import render
from remits_tickets.commands.verbs import notes, text, verb, word
from remits_tickets.contract import CREATE, Changed, NewTicket, verbs
from remits_tickets.contract.values import Priority, TicketType


@command(render=render.changed, examples=["--subject 'Tax is rounded twice' --type defect --priority high"])
@text("--subject", "The ticket's title, in one line.", required=True)
@word("--type", TicketType, "The kind of ticket", required=True)
@word("--priority", Priority, "How urgent it is (default: medium)")
@text("--description", "The problem or request in full.")
@text("--tags", "Labels to find the ticket by, separated by commas.", metavar="A,B")
@text("--workstream", "A label that decides which agents get the ticket; see `agent serve --serves`.", metavar="NAME")
@text("--affected-component", "The name of the component that the ticket is about.", metavar="NAME")
@click.option(
    "--implementation-account-id",
    type=int,
    metavar="ID",
    help="The account whose repository the work is in (default: this one, or its nearest ancestor that has one).",
)
@text(
    "--reference-id",
    "Your own id for the ticket. Using it again returns that ticket, and makes no second.",
    metavar="KEY",
)
def create(app: App, **fields: Any) -> Changed:
    """Open a ticket, and name those that it likely duplicates."""
    created = app.client.call(CREATE, NewTicket.model_validate(given(fields)))
    app.suggest("See where it stands", "ticket", "read", "--ticket", created.ticket_id)
    for each in (created.likely_duplicates or [])[:1]:
        app.suggest("Compare them", "ticket", "read", "--ticket", each.ticket_id)
    return created


COMMANDS = (
    create,
    verb(
        verbs.Accept,
        "Take an open ticket. Exactly one caller wins.",
        text("--assignee", "Who takes the ticket (default: you).", metavar="EMAIL"),
        notes,
    ),
    verb(
        verbs.SetStatus,
        "Move a ticket that you hold.",
        text("--status", "The new status: in_progress or pending_review.", required=True, metavar="WORD"),
        notes,
        example="--status pending_review",
    ),
    verb(
        verbs.ReportProgress,
        "Add to the work log of a ticket that you hold.",
        text("--summary", "What you did or found.", required=True),
        text("--category", "The kind of progress, such as investigation or fix.", metavar="NAME"),
        notes,
        example="--summary 'Found the cause'",
    ),
    verb(
        verbs.Complete,
        "Resolve a ticket. One with a change that has not landed goes to review.",
        text("--resolution", "What was done. The requester may read it.", required=True),
        notes,
        example="--resolution 'Rounds once, at the end'",
    ),
    verb(verbs.Release, "Give a ticket back to the queue.", notes),
    verb(verbs.Reopen, "Open a resolved ticket again.", notes),
)
