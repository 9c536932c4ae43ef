"""Agents come and go, ask for work, and report on it."""

from sqlalchemy import select

from remits_cli import DataMode, Effect
from remits_platform.contract import Access, PlatformCode
from remits_platform.server.accounts import delegate, revoke_delegated
from remits_platform.server.calls import Call, is_authorized
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_tickets.codes import TicketCode
from remits_tickets.contract import NewTicket, TicketRef, WorkOrder
from remits_tickets.contract import agents as contract
from remits_tickets.contract.agents import (
    AgentReport,
    AgentState,
    AgentView,
    Assignment,
    CanaryRequest,
    Mode,
    Registration,
    WorkerReport,
    WorkerRights,
    WorkRequest,
)
from remits_tickets.contract.values import TicketStatus, TicketType
from remits_tickets.server.agents import presence
from remits_tickets.server.agents.claims import claim_ticket, end_overdue_runs, end_run, renew
from remits_tickets.server.agents.matching import next_ticket
from remits_tickets.server.handle import TicketHandle, identity
from remits_tickets.server.queue import lock_queue
from remits_tickets.server.reservations import Reservations
from remits_tickets.server.rules import lifecycle
from remits_tickets.server.settings import TicketSettings
from remits_tickets.server.tables import Agent, Claim, Ticket
from remits_tickets.server.views import ticket_detail

routes = Routes()


def _lock_claims(call: Call) -> set[int]:
    return lock_queue(call, select(Ticket.id).where(Ticket.id.in_(select(Claim.ticket_id))))


def _check_in(call: Call, registration: Registration | None = None) -> tuple[Agent, set[int]]:
    """The caller's agent, and the accounts whose tickets are locked."""
    if call.principal.subject:
        raise PlatformCode.FORBIDDEN("A worker's token is for its one ticket, and cannot take others.")
    implementers = _lock_claims(call)
    return presence.check_in(call, registration), implementers


def _audit(call: Call, kind: str) -> None:
    """Stored receipts have these kinds, so `platform audit --kind` finds old and new ones alike."""
    if call.audited:
        call.receipt(kind, {})


def _handle_of(call: Call, claim: Claim) -> TicketHandle:
    return TicketHandle(call, call.db.get_one(Ticket, claim.ticket_id))


@routes.serve(contract.REGISTER)
def register(call: Call, request: Registration) -> AgentView:
    """Offer the caller for the world's tickets."""
    agent, _ = _check_in(call, request)
    _audit(call, "agents/register")
    return presence.view(call.db, agent)


@routes.serve(contract.REPORT, keep_answer=False, routine=True)
def report(call: Call, request: AgentReport) -> AgentView:
    """A heartbeat, which also renews the caller's claims and reservations."""
    agent, _ = _check_in(call)
    if request.ticket_id:
        TicketHandle.open(call, request.ticket_id).act_as_holder()
    if request.state is AgentState.IDLE:
        agent.activity = agent.step = None
    agent.state, agent.activity, agent.step = (
        request.state or agent.state,
        request.activity or agent.activity,
        request.step or agent.step,
    )
    for claim in presence.claims_of(call.db, agent):
        if not claim.supervised:
            renew(_handle_of(call, claim), claim)
    return presence.view(call.db, agent)


@routes.serve(contract.RELEASE)
def release(call: Call, request: AgentReport) -> AgentView:
    """The caller leaves. Its own tickets go back to the queue; those of its workers stay with them."""
    _lock_claims(call)
    if (agent := call.db.get(Agent, presence.agent_id(call))) is None:
        raise TicketCode.NOT_REGISTERED(f"You are not an agent of account {call.account_id} in this data mode.")
    for claim in presence.claims_of(call.db, agent):
        if not claim.supervised:
            handle = _handle_of(call, claim)
            end_run(handle, claim, request.activity or "its agent left")
            if handle.status in (TicketStatus.ACCEPTED, TicketStatus.IN_PROGRESS):
                handle.set_status(TicketStatus.OPEN)
    Reservations(call, call.account_id).end(holder=identity(call), ticket_id=None)
    agent.state, agent.activity, agent.step, agent.expires_at = AgentState.IDLE, None, None, now()
    agent.failed_start = None
    _audit(call, "agents/release")
    return presence.view(call.db, agent)


@routes.serve(contract.NEXT_WORK, keep_answer=False, routine=True)
def next_work(call: Call, request: WorkRequest) -> Assignment:
    """Route the next ticket to the caller, if it has room. This is the one claim that every kind of agent makes."""
    agent, implementers = _check_in(call, request.registration)
    db = call.db
    end_overdue_runs(call, implementers)
    held = presence.claims_of(db, agent)
    # A session is shown the ticket that it has yet to accept, before it is given another.
    again = (
        each
        for each in held
        if each.run_id == request.run_id or (not each.supervised and _handle_of(call, each).status is TicketStatus.OPEN)
    )
    claim = next(again, None)
    if (
        claim is None
        and request.take
        and agent.state != AgentState.PAUSED
        and len(held) < agent.max_concurrent
        and (ticket := next_ticket(call, agent, (request.rights or WorkerRights()).mode))
    ):
        claim = claim_ticket(
            TicketHandle(call, ticket), agent.id, agent.label, request.run_id, supervised=request.rights is not None
        )
    work = Assignment(
        agent=presence.view(db, agent),
        claim_seconds=call.platform.settings_of(TicketSettings).claim_seconds,
        landings=call.platform.gather("remits_due_landings", call=call) if request.rights else [],
    )
    if claim is None:
        return work
    handle = _handle_of(call, claim)
    renew(handle, claim)
    token = _worker_token(handle, request.rights.under(handle.work_order)) if request.rights else None
    return work.model_copy(
        update={"ticket": ticket_detail(call, handle.ticket), "ticket_id": claim.ticket_id, "token": token}
    )


def _worker_token(handle: TicketHandle, rights: WorkerRights) -> str:
    call, accounts = handle.call, [handle.call.account_id]
    if is_authorized(call.db, call.principal, Effect.READ, handle.ticket.account_id, call.world.data_mode):
        accounts.append(handle.ticket.account_id)
    editing = rights.mode is Mode.EDIT
    # Prod data is none of a test ticket's business.
    reading = Access.READ if call.world.data_mode is DataMode.PROD else Access.NONE
    test, prod = Access.WRITE if editing else Access.READ, Access.WRITE if editing and rights.prod_write else reading
    revoke_delegated(call.db, handle.subject)
    call.receipt("token", {"ticketId": handle.ticket.id, "accounts": accounts, "test": test, "prod": prod})
    return delegate(call.db, call.principal, handle.subject, accounts, test, prod)


@routes.serve(contract.WORKER_REPORT, keep_answer=False, routine=True, subject=lambda report: report.subject)
def worker_report(call: Call, request: WorkerReport) -> AgentView:
    """A worker's heartbeat, or the end of its run."""
    handle = TicketHandle.open(call, request.ticket_id)
    claim = call.db.scalar(select(Claim).filter_by(ticket_id=request.ticket_id, run_id=request.run_id))
    if claim is None:
        raise TicketCode.RUN_ENDED(f"This run of ticket {request.ticket_id} is over.")
    agent = call.db.get_one(Agent, claim.agent_id)
    if request.ended:
        if end_run(handle, claim, request.ended, request):
            agent.failed_start = None
        else:
            presence.rest(agent, request.ticket_id, ": ".join(filter(None, [request.ended, request.details])))
        agent.activity = agent.step = None
    else:
        renew(handle, claim)
        agent.activity, agent.step = request.activity or agent.activity, request.step or agent.step
    return presence.view(call.db, agent)


@routes.serve(contract.CANARY)
def canary(call: Call, request: CanaryRequest) -> TicketRef:
    """Open a ticket for one agent's trial run."""
    new = NewTicket(
        subject="Dispatch canary", type=TicketType.TASK, tags=["canary"], implementation_account_id=call.account_id
    )
    order = WorkOrder(mode=Mode.INVESTIGATE, seconds=request.seconds)
    ticket = TicketHandle.of(call, lifecycle.create(call, new, call.account_id).ticket_id).ticket
    ticket.work_order, ticket.for_agent = order.model_dump(mode="json"), request.label
    return TicketRef(ticket_id=ticket.id)
