from remits_cli import App, Effect, command
from remits_tickets import render
from remits_tickets.commands import steps
from remits_tickets.commands.verbs import text, ticket_option, verb
from remits_tickets.contract import WHERE, TicketLocation, TicketRef, verbs

reason = text("--reason", "Your reason, which is kept in the ticket's history.")


@command(effect=Effect.READ, render=render.ticket_location)
@ticket_option()
def where(app: App, ticket_id: int) -> TicketLocation:
    """Show where a ticket's work is: repository, checkout, branch, lane, lease and claim, and your own phase."""
    found = app.client.call(WHERE, TicketRef(ticket_id=ticket_id))
    steps.suggest_reading(app, ticket_id)
    return found


COMMANDS = (
    where,
    verb(verbs.TakeLease, "Reserve the ticket's whole repository for your edits, or renew that.", reason),
    verb(verbs.Unlease, "Give up your lease.", reason),
    verb(verbs.ForceUnlease, "Break somebody else's lease. Only an operator may.", reason),
)
