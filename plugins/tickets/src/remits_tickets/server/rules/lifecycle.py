"""Opening a ticket, and moving it."""

from sqlalchemy import select

from remits_cli import Code, NextAction
from remits_platform.contract import Access
from remits_platform.server.accounts import get_account, lineage
from remits_platform.server.calls import Call, authorize
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Changed, NewTicket, verbs
from remits_tickets.contract.values import Priority, TicketStatus
from remits_tickets.server import views
from remits_tickets.server.handle import TicketHandle, lock_tickets
from remits_tickets.server.rules.transitions import HELD, after
from remits_tickets.server.tables import Ticket


def create(call: Call, request: NewTicket, account_id: int) -> Changed:
    """Open a ticket for an account, in the call's data mode, unless one has its reference id already."""
    lock_tickets(call, account_id)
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
            id=db.new_id(Ticket),
            **place,
            **request.model_dump(by_alias=False, exclude={"priority", "tags", "implementation_account_id"}),
            implementation_account_id=implementer,
            delegated=implementer != account_id,
            urgency=list(Priority).index(request.priority),
            tags="\n".join(request.tags),
            status=TicketStatus.OPEN,
        )
        db.add(ticket)
        db.flush()
        TicketHandle(call, ticket).record("create", {})
    receipt_id = call.receipt("ticket", {"ticketId": ticket.id, "verb": "create"})
    return Changed(**dict(views.summary(db, ticket)), created=earlier is None, receipt_id=receipt_id)


def _implementer(call: Call, account_id: int, named: int | None) -> int:
    """An account may always turn to its ancestors, whose components it runs. Any other takes a right of its own."""
    ancestors = lineage(call.db, account_id)
    if named and named not in ancestors:
        authorize(call.db, call.principal, call.effect, named, call.world.data_mode)
    return named or next((each for each in ancestors if get_account(call.db, each).repository), account_id)


def accept(handle: TicketHandle, verb: verbs.Accept) -> None:
    ticket = handle.ticket
    if ticket.holder:
        raise handle.held_by(ticket.holder)
    handle.act_as_holder()
    handle.move("accept")
    ticket.holder = handle.caller
    if verb.assignee or not ticket.assigned:
        ticket.assignee, ticket.assigned = verb.assignee or handle.call.principal.email, False
    if claim := handle.claim:
        if claim.holder == handle.caller:
            ticket.read_up_to = max(ticket.read_up_to, claim.briefed_up_to)
        else:
            handle.db.delete(claim)
            handle.reservations.end(ticket_id=ticket.id, holder=claim.holder)


def set_status(handle: TicketHandle, verb: verbs.SetStatus) -> None:
    handle.act_as_holder()
    handle.move(f"status --status {verb.status}")
    # A ticket that its worker left for review is taken over by whoever sends it back to work.
    if verb.status is TicketStatus.IN_PROGRESS:
        handle.ticket.holder = handle.caller


def progress(handle: TicketHandle, _: verbs.ReportProgress) -> None:
    handle.act_as_holder()
    if handle.status not in HELD:
        after(handle.status, "progress")


def complete(handle: TicketHandle, verb: verbs.Complete) -> None:
    if handle.status is not TicketStatus.PENDING_REVIEW or handle.ticket.holder == handle.caller:
        handle.act_as_holder()
    if handle.is_worker and handle.unread():
        raise TicketCode.UNREAD_FOLLOW_UP(
            f"Ticket {handle.ticket.id} has a message that you have not read.",
            NextAction.of("Read it first", "ticket", "read", "--ticket", handle.ticket.id),
        )
    ticket = handle.ticket
    if ticket.has_change and handle.status is TicketStatus.PENDING_REVIEW and not handle.is_worker:
        raise TicketCode.CHANGE_NOT_LANDED(
            f"Ticket {ticket.id} has a change that has not landed.",
            NextAction.of("See the change", "ticket", "diff", "--ticket", ticket.id),
            fix="Approve and land it, or give it up with `ticket review --discard REASON`.",
        )
    after(handle.status, "complete")
    # Whether a worker has changed anything is known only once its turn is over.
    may_have_edited = handle.is_worker and handle.call.principal.test is Access.WRITE
    handle.set_status(TicketStatus.PENDING_REVIEW if ticket.has_change or may_have_edited else TicketStatus.RESOLVED)
    ticket.resolution = verb.resolution


def release(handle: TicketHandle, _: verbs.Release) -> None:
    handle.require_free()
    handle.move("release")


def reopen(handle: TicketHandle, _: verbs.Reopen) -> None:
    after(handle.status, "reopen")
    handle.give_back()


def ask(handle: TicketHandle, verb: verbs.Ask) -> None:
    handle.require_free()
    handle.move("ask")
    handle.ticket.question = verb.question


def require_waiting(handle: TicketHandle, asked: int) -> None:
    question = views.open_questions(handle.db, [handle.ticket]).get(handle.ticket.id)
    if question is None or question.number != asked:
        raise TicketCode.QUESTION_CLOSED(
            f"That question of ticket {handle.ticket.id} no longer waits for an answer.",
            NextAction.of("See where it stands", "ticket", "read", "--ticket", handle.ticket.id),
        )


def answer(handle: TicketHandle, verb: verbs.Answer) -> None:
    """On a ticket that is not parked it is a follow-up, which sends one that was left for review back to the queue."""
    ticket = handle.ticket
    if handle.is_worker:
        raise Code.USAGE(
            "A worker cannot answer its own ticket.", fix="End your turn. You are resumed when a person has answered."
        )
    if handle.status in (TicketStatus.AWAITING_RESPONSE, TicketStatus.RESOLVED):
        handle.move("answer")
    elif handle.status is TicketStatus.PENDING_REVIEW and ticket.holder is None:
        handle.move("release")
    ticket.routable, ticket.failed_runs = verb.route and not ticket.is_approval, 0
