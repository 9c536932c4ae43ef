"""Which waiting ticket an agent gets."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, func, select

from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_tickets.contract.agents import AgentState
from remits_tickets.contract.values import Mode, QueueOrder
from remits_tickets.server.agents.claims import is_waiting
from remits_tickets.server.agents.presence import failed_start, present
from remits_tickets.server.handle import TicketHandle
from remits_tickets.server.queue import ORDERS, queue_scopes
from remits_tickets.server.tables import Agent, Ticket


def next_ticket(call: Call, agent: Agent, mode: Mode) -> Ticket | None:
    """Passes over those whose work order the agent cannot follow now."""
    passed: list[int] = []
    while (ticket := _preferred(call, agent, Ticket.id.not_in(passed))) and not _can_start(call, ticket, mode):
        passed.append(ticket.id)
    return ticket


def _can_start(call: Call, ticket: Ticket, mode: Mode) -> bool:
    handle = TicketHandle(call, ticket)
    if (order := handle.work_order) is None or order.mode is Mode.INVESTIGATE:
        return True
    return mode is Mode.EDIT and not handle.reservations.clashes(order.paths, None, exclusive=True)


def _preferred(call: Call, agent: Agent, wanted: ColumnElement[bool]) -> Ticket | None:
    """None while the agent rests. A ticket on which its last worker could not start comes after any other."""
    if (failed := failed_start(agent)) is None:
        return _first(call, agent, wanted)
    if failed.until > now():
        return None
    return _first(call, agent, wanted, Ticket.id != failed.ticket_id) or _first(call, agent, wanted)


def _first(call: Call, agent: Agent, *conditions: ColumnElement[bool]) -> Ticket | None:
    """The most urgent and then the oldest.

    A ticket goes to its implementation account's agents, and to its own account's only while that has none.
    """
    own, implemented = queue_scopes(call)
    served = select(Agent.account_id).where(
        Agent.data_mode == agent.data_mode, Agent.expires_at > now(), Agent.account_id != agent.account_id
    )
    scopes = [*own, Ticket.implementation_account_id.not_in(served)], implemented
    suited = [*is_waiting(), *_suits(call, agent), *conditions]
    firsts = (
        call.db.scalar(select(Ticket).where(*scope, *suited).order_by(*ORDERS[QueueOrder.PRIORITY]).limit(1))
        for scope in scopes
    )
    first = min(filter(None, firsts), key=lambda ticket: (ticket.urgency, ticket.id), default=None)
    if first and first.implementation_account_id != call.account_id:
        TicketHandle.of(call, first.id)  # Until that lock, the implementer's side could have taken it.
        return first if call.db.count(Ticket.id == first.id, *suited) else _first(call, agent, *conditions)
    return first


def _suits(call: Call, agent: Agent) -> Iterator[ColumnElement[bool]]:
    yield Ticket.assignee.is_(None) | (func.lower(Ticket.assignee) == call.principal.email.lower())
    yield (Ticket.for_agent == agent.label) | (Ticket.for_agent.is_(None) & _is_served_by(call, agent))


def _is_served_by(call: Call, agent: Agent) -> ColumnElement[bool]:
    """A specialist takes only its workstreams, and the others leave those to it while it is present."""
    workstream = func.lower(func.coalesce(Ticket.workstream, ""))
    if agent.serves:
        return workstream.in_(agent.serves)
    colleagues = present(call.db, [agent.account_id], call.world.data_mode)
    return workstream.not_in({name for each in colleagues if each.state != AgentState.PAUSED for name in each.serves})
