"""Opening a ticket, and moving it."""

from sqlalchemy import select

from remits_cli import NextAction
from remits_cli.codes import Code
from remits_platform.server.access import authorize
from remits_platform.server.calls import Call
from remits_platform.server.hierarchy import get_account, lineage
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Changed, NewTicket, verbs
from remits_tickets.contract.values import Priority, Status
from remits_tickets.server import views
from remits_tickets.server.desk import Desk, take_turn
from remits_tickets.server.tables import Ticket
from remits_tickets.server.transitions import HELD, after


def create(call: Call, request: NewTicket, account_id: int) -> Changed:
    take_turn(call)
    db, place = call.db, {"account_id": account_id, "data_mode": call.world.data_mode}
    earlier = (
        db.scalar(select(Ticket).filter_by(**place, reference_id=request.reference_id))
        if request.reference_id
        else None
    )
    ticket = earlier
    if ticket is None:
        implementer = _implementer(call, account_id, request.implementation_account_id)
        ticket = Ticket(
            **place,
            **request.model_dump(by_alias=False, exclude={"priority", "tags", "implementation_account_id"}),
            implementation_account_id=implementer,
            delegated=implementer != account_id,
            urgency=list(Priority).index(request.priority),
            tags="\n".join(request.tags),
            status=Status.OPEN,
        )
        db.add(ticket)
        db.flush()
        Desk(call, ticket).record("create", {})
    receipt_id = call.receipt("ticket", {"ticketId": ticket.id, "verb": "create"})
    return Changed(**dict(views.summary(db, ticket)), created=earlier is None, receipt_id=receipt_id)


def _implementer(call: Call, account_id: int, named: int | None) -> int:
    """An account may always turn to its ancestors, whose components it runs. Any other takes a right of its own."""
    ancestors = lineage(call.db, account_id)
    if named and named not in ancestors:
        authorize(call.db, call.principal, call.effect, named, call.world.data_mode)
    return named or next((each for each in ancestors if get_account(call.db, each).repository), account_id)


def accept(desk: Desk, verb: verbs.Accept) -> None:
    ticket = desk.ticket
    if ticket.holder:
        raise desk.held_by(ticket.holder)
    desk.act_as_holder()
    desk.move("accept")
    ticket.holder = desk.me
    if verb.assignee or not ticket.assigned:
        ticket.assignee, ticket.assigned = verb.assignee or desk.call.principal.email, False
    if claim := desk.claim:
        if claim.holder == desk.me:
            ticket.read_up_to = max(ticket.read_up_to, claim.briefed_up_to)
        else:
            desk.db.delete(claim)


def set_status(desk: Desk, verb: verbs.SetStatus) -> None:
    desk.act_as_holder()
    desk.move(f"status --status {verb.status}")
    # A ticket that its worker left for review is taken over by whoever sends it back to work.
    if verb.status is Status.IN_PROGRESS:
        desk.ticket.holder = desk.me


def progress(desk: Desk, _: verbs.Progress) -> None:
    desk.act_as_holder()
    if desk.status not in HELD:
        after(desk.status, "progress")


def complete(desk: Desk, verb: verbs.Complete) -> None:
    if desk.status is not Status.PENDING_REVIEW or desk.ticket.holder == desk.me:
        desk.act_as_holder()
    if desk.is_worker and desk.unread():
        raise TicketCode.UNREAD_FOLLOW_UP(
            f"Ticket {desk.ticket.id} has a message that you have not read.",
            NextAction.of("Read it first", "ticket", "read", "--ticket", desk.ticket.id),
        )
    desk.move("complete")
    desk.ticket.resolution = verb.resolution


def release(desk: Desk, _: verbs.Release) -> None:
    desk.require_free()
    desk.move("release")


def reopen(desk: Desk, _: verbs.Reopen) -> None:
    desk.move("reopen")
    desk.ticket.resolution, desk.ticket.failed_runs, desk.ticket.routable = None, 0, True


def ask(desk: Desk, verb: verbs.Ask) -> None:
    desk.require_free()
    desk.move("ask")
    desk.ticket.question = verb.question


def answer(desk: Desk, verb: verbs.Answer) -> None:
    """On a ticket that is not parked it is a follow-up, which sends one that was left for review back to the queue."""
    ticket = desk.ticket
    if desk.is_worker:
        raise Code.USAGE(
            "A worker cannot answer its own ticket.", fix="End your turn. You are resumed when a person has answered."
        )
    if desk.status in (Status.AWAITING_RESPONSE, Status.RESOLVED):
        desk.move("answer")
    elif desk.status is Status.PENDING_REVIEW and ticket.holder is None:
        desk.move("release")
    ticket.routable, ticket.failed_runs = verb.route, 0
