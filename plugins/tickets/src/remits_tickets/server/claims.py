"""A claim routes a ticket to one agent. When a worker's run ends, the ticket goes on without it."""

from datetime import timedelta

from sqlalchemy import ColumnElement, exists, select

from remits_platform.server.access import revoke_delegated
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_tickets.contract.values import Status
from remits_tickets.server.desk import Desk, holder_name, identity
from remits_tickets.server.tables import Claim, Entry, Ticket

MOST_FAILED_RUNS = 3
TIME_TO_ACCEPT = timedelta(minutes=15)
PLATFORM = "the platform"


def is_waiting() -> list[ColumnElement[bool]]:
    """The conditions under which a ticket is offered to agents."""
    unclaimed = ~exists().where(Claim.ticket_id == Ticket.id)
    return [
        ~Ticket.resolved,
        Ticket.status == Status.OPEN,
        Ticket.routable.is_(True),
        Ticket.blocked_by.is_(None),
        unclaimed,
    ]


def claim(desk: Desk, agent_id: str, agent: str, run_id: str, *, supervised: bool) -> Claim:
    """For a worker that a supervisor starts, or else for the caller."""
    desk.ticket.runs += 1
    desk.record("routed", {"agent": agent})
    holder = holder_name(desk.call.principal.email, desk.subject) if supervised else identity(desk.call)
    made = Claim(
        ticket_id=desk.ticket.id, run_id=run_id, agent_id=agent_id, agent=agent, holder=holder, supervised=supervised
    )
    made.briefed_up_to = desk.latest_entry
    renew(desk, made)
    desk.db.add(made)
    return made


def renew(desk: Desk, held: Claim) -> None:
    held.expires_at = now() + (
        timedelta(seconds=desk.call.platform.settings.claim_seconds) if held.supervised else TIME_TO_ACCEPT
    )
    desk.renew_lease()


def end_run(desk: Desk, held: Claim, reason: str) -> None:
    """The worker's token dies with its run. A ticket that it left unfinished is queued again, but not for ever."""
    ticket, unread = desk.ticket, desk.unread()
    asked = desk.db.scalar(
        select(exists().where(Entry.ticket_id == ticket.id, Entry.kind == "ask", Entry.number > held.briefed_up_to))
    )
    desk.db.delete(held)
    if not held.supervised:
        desk.record("unrouted", {"reason": reason}, author=PLATFORM)
        return
    revoke_delegated(desk.db, desk.subject)
    if ticket.holder in (None, held.holder):
        if desk.status is Status.PENDING_REVIEW and not unread:
            desk.let_go()
        elif desk.status not in (Status.RESOLVED, Status.AWAITING_RESPONSE):
            ticket.failed_runs += not (asked or unread)
            desk.settle(Status.OPEN if ticket.failed_runs < MOST_FAILED_RUNS else Status.AWAITING_RESPONSE)
            if ticket.failed_runs >= MOST_FAILED_RUNS:
                ticket.question = f"{ticket.failed_runs} workers left this unfinished. Last time, {reason}. What now?"
    desk.record("run_ended", {"reason": reason, "status": ticket.status}, author=PLATFORM)


def end_overdue_runs(call: Call) -> None:
    for held in call.db.scalars(select(Claim).where(Claim.expires_at <= now())).all():
        desk = Desk(call, call.db.get_one(Ticket, held.ticket_id))
        # A session that has accepted its ticket keeps it, however quiet. That is what `reclaim` is for.
        if held.supervised or desk.status is Status.OPEN:
            end_run(desk, held, "its agent was not heard from in time")
