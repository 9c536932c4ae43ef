"""Lists tickets, and takes back abandoned ones."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, false, func, or_, select, true

from remits_cli import DataMode, Effect, NextAction, counts
from remits_cli.fields import MAX_ID
from remits_platform.contract import Role
from remits_platform.server.calls import Call, is_authorized, require_role
from remits_platform.server.database import now
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Queue, QueueQuery, Reclaimed, ReclaimRequest
from remits_tickets.contract.values import Priority, QueueOrder, TicketStatus
from remits_tickets.server import views
from remits_tickets.server.agents import claims
from remits_tickets.server.handle import TicketHandle, lock_tickets
from remits_tickets.server.search.matching import has_text, uses_fts, without_index
from remits_tickets.server.tables import Claim, Ticket

ORDERS: dict[QueueOrder, tuple[Any, ...]] = {
    QueueOrder.PRIORITY: (Ticket.urgency, Ticket.id),
    QueueOrder.RANK: (Ticket.rank.asc().nulls_last(), Ticket.id),
    QueueOrder.CREATED: (Ticket.id.desc(),),
    QueueOrder.UPDATED: (Ticket.updated_at.desc(), Ticket.id),
    QueueOrder.RUNS: (Ticket.runs.desc(), Ticket.id),
}


def queue_scopes(call: Call) -> list[list[ColumnElement[bool]]]:
    """The account's own tickets, and those that it implements for others. Apart, each has an index in queue order."""
    in_mode = Ticket.data_mode == call.world.data_mode
    return [
        [Ticket.account_id == call.account_id, in_mode],
        [Ticket.implementation_account_id == call.account_id, in_mode, Ticket.delegated == true()],
    ]


def lock_queue(call: Call, tickets: Select[int]) -> set[int]:
    """Take the account's lock, then those of whoever implements these of its tickets. Returns all those accounts."""
    lock_tickets(call, call.account_id)
    implementers = tickets.with_only_columns(Ticket.implementation_account_id).distinct()
    lock_tickets(call, *(others := sorted(call.db.scalars(implementers.where(Ticket.account_id == call.account_id)))))
    return {call.account_id, *others}


def named(call: Call, reference: str) -> Ticket:
    """By its number or its reference id, in either data mode: a prod ticket's fix is proven on test data."""
    number = reference.removeprefix("#")
    by_number = call.db.get(Ticket, int(number)) if number.isdecimal() and int(number) <= MAX_ID else None
    ours = (Ticket.account_id == call.account_id) | (Ticket.implementation_account_id == call.account_id)
    for ticket in (
        [by_number] if by_number else call.db.scalars(select(Ticket).where(ours, Ticket.reference_id == reference))
    ):
        for account_id in (ticket.account_id, ticket.implementation_account_id):
            if is_authorized(call.db, call.principal, Effect.READ, account_id, DataMode(ticket.data_mode)):
                return ticket
    raise TicketCode.TICKET_NOT_FOUND(
        f"There is no ticket {reference} that you may read.", NextAction.of("See the queue", "ticket", "queue")
    )


def listing(call: Call, query: QueueQuery) -> Queue:
    db, order, end, total = call.db, ORDERS[query.sort_by], query.offset + query.limit, 0
    ids: list[int] = []
    found: list[Select[int]] = []
    for scope in _searched_scopes(call, query.search) if query.search else queue_scopes(call):
        conditions = [*scope, *_filters(query)]
        first = select(Ticket.id).where(*conditions).order_by(*order).limit(end)
        if some := db.scalars(first).all():
            ids, total = [*ids, *some], total + db.total(some, end, *conditions)
            found.append(first)
    # A late page has more ids before it than a statement takes.
    among = or_(false(), *map(Ticket.id.in_, found)) if query.offset else Ticket.id.in_(ids)
    tickets = db.scalars(select(Ticket).where(among).order_by(*order).offset(query.offset).limit(query.limit)).all()
    return Queue(tickets=views.summaries(db, tickets), **counts(tickets, total, query.offset))


def _searched_scopes(call: Call, text: str) -> list[list[ColumnElement[bool]]]:
    own, implemented = queue_scopes(call)
    if uses_fts(call.db, text):
        own[0] = without_index(Ticket.account_id) == call.account_id
    return [[*scope, has_text(call.db, text)] for scope in (own, implemented)]


def _filters(query: QueueQuery) -> Iterator[ColumnElement[bool]]:
    if not query.status:
        yield ~Ticket.resolved
    if query.status:
        yield Ticket.status.in_(query.status)
    if query.type:
        yield Ticket.type == query.type
    if query.priority:
        yield Ticket.urgency == list(Priority).index(query.priority)
    if query.unrouted:
        yield (Ticket.status == TicketStatus.OPEN) & ~exists().where(
            Claim.ticket_id == Ticket.id, Claim.expires_at > now()
        )
    if query.unassigned:
        yield Ticket.assignee.is_(None)
    if query.awaiting_response:
        yield Ticket.status == TicketStatus.AWAITING_RESPONSE
    if query.min_runs:
        yield Ticket.runs >= query.min_runs
    for slot in ("workstream", "board_stage", "planned_in"):
        if value := getattr(query, slot):
            yield func.lower(getattr(Ticket, slot)) == func.lower(value)


def reclaim(call: Call, request: ReclaimRequest) -> Reclaimed:
    """A worker whose heartbeat is current has abandoned nothing."""
    quiet = Ticket.holder.is_not(None), Ticket.updated_at <= now() - timedelta(hours=request.stale_hours)
    alive = exists().where(Claim.ticket_id == Ticket.id, Claim.supervised, Claim.expires_at > now())
    opened = TicketHandle.open(call, request.ticket_id) if request.ticket_id else None
    call, named = (opened.call, opened.ticket) if opened else (call, None)
    require_role(call, Role.OPERATOR, "reclaim tickets")
    if named and call.account_id != named.implementation_account_id:
        require_role(call, Role.OPERATOR, "reclaim tickets", named.account_id)
    scopes = [[Ticket.id == named.id]] if named else queue_scopes(call)
    lock_queue(call, select(Ticket.id).where(*quiet))
    tickets = [
        each
        for scope in scopes
        for each in call.db.scalars(select(Ticket).where(*scope, *quiet, ~alive).order_by(Ticket.id))
    ]
    found = Reclaimed(
        tickets=views.summaries(call.db, tickets), total=len(tickets), truncated=False, applied=call.effect.writes
    )
    if not call.effect.writes:
        return found
    for handle in (TicketHandle(call, ticket) for ticket in tickets):
        holder = handle.ticket.holder
        if held := handle.claim:
            claims.end_run(handle, held, "an operator reclaimed it")
        handle.set_status(TicketStatus.OPEN)
        handle.record("reclaim", {"from": holder})
    return found.model_copy(
        update={"receipt_id": call.receipt("ticket", {"verb": "reclaim", "ticketIds": [each.id for each in tickets]})}
    )
