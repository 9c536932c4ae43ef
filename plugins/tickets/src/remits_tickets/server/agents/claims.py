"""A claim routes a ticket to one agent. When a worker's run ends, the ticket goes on without it."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, exists, select

from remits_cli.text import count
from remits_platform.server.accounts import revoke_delegated
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_tickets.contract import Location
from remits_tickets.contract.agents import WorkerReport
from remits_tickets.contract.values import Mode, TicketStatus
from remits_tickets.server.handle import PLATFORM, TicketHandle, holder_name, identity
from remits_tickets.server.settings import TicketSettings
from remits_tickets.server.tables import MOST_FAILED_RUNS, Claim, Ticket, TicketEvent

TIME_TO_ACCEPT = timedelta(minutes=15)


def is_waiting() -> list[ColumnElement[bool]]:
    """The conditions under which a ticket is offered to agents."""
    unclaimed = ~exists().where(Claim.ticket_id == Ticket.id)
    return [
        ~Ticket.resolved,
        Ticket.status == TicketStatus.OPEN,
        Ticket.routable.is_(True),
        Ticket.blocked_by.is_(None),
        unclaimed,
    ]


def paths_to_reserve(handle: TicketHandle) -> list[str]:
    return order.paths if (order := handle.work_order) and order.mode is Mode.EDIT else []


def claim_ticket(handle: TicketHandle, agent_id: str, agent: str, run_id: str, *, supervised: bool) -> Claim:
    """For a worker that a supervisor starts, or else for the caller."""
    handle.ticket.runs += 1
    handle.record("routed", {"agent": agent})
    holder = holder_name(handle.call.principal.email, handle.subject) if supervised else identity(handle.call)
    made = Claim(
        ticket_id=handle.ticket.id, run_id=run_id, agent_id=agent_id, agent=agent, holder=holder, supervised=supervised
    )
    made.briefed_up_to = handle.latest_entry
    renew(handle, made)
    handle.db.add(made)
    if paths := paths_to_reserve(handle):
        handle.reservations.take(
            paths, holder, Location(), ticket_id=handle.ticket.id, seconds=TIME_TO_ACCEPT.total_seconds()
        )
    return made


def renew(handle: TicketHandle, held: Claim) -> None:
    handle.reservations.renew(held.ticket_id, held.holder)
    held.expires_at = now() + (
        timedelta(seconds=handle.call.platform.settings_of(TicketSettings).claim_seconds)
        if held.supervised
        else TIME_TO_ACCEPT
    )


def end_run(handle: TicketHandle, held: Claim, reason: str, report: WorkerReport | None = None) -> bool:
    """The worker's token dies with its run. A ticket that it left unfinished is queued again, but not for ever.

    Returns False if the worker could not start, which uses up none of the ticket's tries.
    """
    ticket, unread = handle.ticket, handle.unread()
    since = select(TicketEvent).where(TicketEvent.ticket_id == ticket.id, TicketEvent.number >= held.briefed_up_to)
    routed, *later = handle.db.scalars(since.order_by(TicketEvent.number)).all()
    done = {each.kind for each in later if each.author == held.holder}
    handle.db.delete(held)
    handle.reservations.end(ticket_id=ticket.id, holder=held.holder)
    if not held.supervised:
        handle.record("unrouted", {"reason": reason}, author=PLATFORM)
        return True
    revoke_delegated(handle.db, handle.subject)
    report = report or WorkerReport(ticket_id=ticket.id, run_id=held.run_id)
    facts = report.model_dump(include={"details"}, exclude_none=True) | {"reason": reason}
    if report.failed_early and done <= {"submit"}:
        handle.record("not_started", facts, author=PLATFORM)
        return False
    if ticket.holder in (None, held.holder):
        if handle.status is TicketStatus.PENDING_REVIEW and not unread:
            handle.drop_holder()
            if "complete" in done and report.handed_in and not ticket.has_change:
                handle.set_status(TicketStatus.RESOLVED)
        elif handle.status not in (TicketStatus.RESOLVED, TicketStatus.AWAITING_RESPONSE):
            was_interrupted = unread or any(each.kind == "ask" for each in later)
            queue_again(handle, reason, tries=MOST_FAILED_RUNS if report.timed_out else int(not was_interrupted))
    usage = report.usage.model_copy(update={"seconds": round((now() - routed.created_at).total_seconds(), 1)})
    handle.record("run_ended", facts | {"status": ticket.status} | usage.model_dump(exclude_none=True), author=PLATFORM)
    return True


def queue_again(handle: TicketHandle, reason: str, *, tries: int = 1) -> None:
    """Use up some of a ticket's tries. Once it has none left, it waits for a person."""
    ticket, runs = handle.ticket, handle.ticket.failed_runs + 1
    ticket.failed_runs, ticket.resolution = min(ticket.failed_runs + tries, MOST_FAILED_RUNS), None
    handle.set_status(TicketStatus.AWAITING_RESPONSE if ticket.failed_runs == MOST_FAILED_RUNS else TicketStatus.OPEN)
    if ticket.has_failed:
        ticket.question = f"{count(runs, 'worker')} left this unfinished. Last time, {reason}. What now?"


def withdraw(handle: TicketHandle, reason: str) -> None:
    """Resolve a ticket that is no longer wanted. Its worker's token ends, so its monitor stops it."""
    handle.set_status(TicketStatus.RESOLVED)
    handle.ticket.resolution = reason
    if held := handle.claim:
        end_run(handle, held, "its ticket was withdrawn")
    handle.record("withdrawn", {"reason": reason})


def end_overdue_runs(call: Call, implementers: Collection[int]) -> None:
    overdue = select(Claim).join(Ticket).where(Claim.expires_at <= now())
    for held in call.db.scalars(overdue.where(Ticket.implementation_account_id.in_(implementers))).all():
        handle = TicketHandle(call, call.db.get_one(Ticket, held.ticket_id))
        # A session that has accepted its ticket keeps it, however quiet. That is what `reclaim` is for.
        if held.supervised or handle.status is TicketStatus.OPEN:
            end_run(handle, held, "its agent was not heard from in time")
