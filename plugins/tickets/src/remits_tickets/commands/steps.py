"""What is worth doing next with a ticket. None of these makes up words for its history."""

from remits_cli import App
from remits_tickets.contract import Changed, DeliveryView, TicketDetail, verbs
from remits_tickets.contract.values import ChangeState, DeliveryStatus, TicketStatus

TICKET_VARIABLE = "REMITS_TICKET_ID"
"""In a worker's environment, it names the ticket."""


def suggest_after(app: App, action: verbs.Verb, ticket: Changed) -> None:
    if isinstance(action, verbs.Accept):
        if TICKET_VARIABLE in app.env and "mail" in app.plugins.commands:
            app.suggest("Before you reserve the files that you will edit, see what others hold", "mail", "locks")
        else:
            _suggest(app, "Before you edit", "lease", ticket.ticket_id)
    elif isinstance(action, verbs.TakeLease):
        app.suggest("Edit, and then test", "test", "run", "--data-mode", "test")
    elif isinstance(action, verbs.AddMessage) and action.to:
        _suggest(app, "Send it", "deliver", ticket.ticket_id)
    elif ticket.delivery:
        _suggest(app, "See what has gone out", "deliveries", ticket.ticket_id)
    elif isinstance(action, verbs.Complete | verbs.Release | verbs.Ask):
        app.suggest("See what else is waiting", "ticket", "queue")
    else:
        suggest_reading(app, ticket.ticket_id)


def suggest_reading(app: App, ticket_id: int) -> None:
    _suggest(app, "Read it", "read", ticket_id)


def suggest_by_status(app: App, ticket: TicketDetail) -> None:
    change, failure = ticket.change, ticket.failure
    if change and change.state.is_open and ticket.status is TicketStatus.PENDING_REVIEW:
        is_approved = change.state in (ChangeState.APPROVED, ChangeState.PROPOSED)
        _suggest(app, *(("Land it", "land") if is_approved else ("Review its change", "diff")), ticket.ticket_id)
    elif failure and failure.replayable and ticket.status is TicketStatus.RESOLVED:
        _suggest(app, "Replay its failed runs", "replay", ticket.ticket_id, "--apply")
    elif ticket.status is TicketStatus.OPEN:
        _suggest(app, "Take it", "accept", ticket.ticket_id)
    elif ticket.status in (TicketStatus.RESOLVED, TicketStatus.AWAITING_RESPONSE):
        app.suggest("See what else is waiting", "ticket", "queue")
    else:
        _suggest(app, "See where its work is", "where", ticket.ticket_id)


def suggest_for_outbox(app: App, ticket_id: int, deliveries: list[DeliveryView]) -> None:
    if waiting := [each.delivery_id for each in deliveries if each.status is DeliveryStatus.QUEUED]:
        _suggest(app, "If you have sent it yourself", "delivered", ticket_id, "--delivery-id", waiting[0])
    else:
        suggest_reading(app, ticket_id)


def _suggest(app: App, description: str, verb: str, ticket_id: int, *more: object) -> None:
    app.suggest(description, "ticket", verb, "--ticket", ticket_id, *more)
