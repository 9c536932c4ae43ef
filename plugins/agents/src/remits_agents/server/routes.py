"""Agents come and go, ask for work, and report on it."""

from sqlalchemy import select

from remits_agents import contract
from remits_agents.codes import AgentCode
from remits_agents.contract import (
    AgentView,
    Assignment,
    Mode,
    Registration,
    Report,
    State,
    Terms,
    WorkerReport,
    WorkRequest,
)
from remits_agents.server import presence
from remits_agents.server.matching import next_ticket
from remits_agents.server.tables import Agent
from remits_cli import DataMode, Effect
from remits_platform.codes import PlatformCode
from remits_platform.contract import Access
from remits_platform.server.access import delegate, is_authorized, revoke_delegated
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_tickets.contract.values import Status
from remits_tickets.server import claims, views
from remits_tickets.server.desk import Desk, take_turn
from remits_tickets.server.tables import Claim, Ticket

routes = Routes()


def _arrive(call: Call, registration: Registration | None = None) -> Agent:
    if call.principal.subject:
        raise PlatformCode.FORBIDDEN("A worker's token is for its one ticket, and cannot take others.")
    take_turn(call)
    return presence.attend(call, registration)


def _desk(call: Call, claim: Claim) -> Desk:
    return Desk(call, call.db.get_one(Ticket, claim.ticket_id))


@routes.serve(contract.REGISTER)
def register(call: Call, request: Registration) -> AgentView:
    """Offer the caller for the world's tickets."""
    return presence.view(call.db, _arrive(call, request))


@routes.serve(contract.REPORT, keep_answer=False, routine=True)
def report(call: Call, request: Report) -> AgentView:
    """A heartbeat, which also renews the caller's claims and leases."""
    agent = _arrive(call)
    if request.ticket_id:
        Desk.open(call, request.ticket_id).act_as_holder()
    if request.state is State.IDLE:
        agent.activity = agent.step = None
    agent.state, agent.activity, agent.step = (
        request.state or agent.state,
        request.activity or agent.activity,
        request.step or agent.step,
    )
    for claim in presence.claims_of(call.db, agent):
        if not claim.supervised:
            claims.renew(_desk(call, claim), claim)
    return presence.view(call.db, agent)


@routes.serve(contract.RELEASE)
def release(call: Call, request: Report) -> AgentView:
    """The caller leaves. Its own tickets go back to the queue; those of its workers stay with them."""
    take_turn(call)
    if (agent := call.db.get(Agent, presence.agent_id(call))) is None:
        raise AgentCode.NOT_REGISTERED(f"You are not an agent of account {call.account_id} in this data lane.")
    for claim in presence.claims_of(call.db, agent):
        if not claim.supervised:
            desk = _desk(call, claim)
            claims.end_run(desk, claim, request.activity or "its agent left")
            if desk.status in (Status.ACCEPTED, Status.IN_PROGRESS):
                desk.settle(Status.OPEN)
    agent.state, agent.activity, agent.step, agent.expires_at = State.IDLE, None, None, now()
    return presence.view(call.db, agent)


@routes.serve(contract.NEXT_WORK, keep_answer=False, routine=True)
def next_work(call: Call, request: WorkRequest) -> Assignment:
    """Route the next ticket to the caller, if it has room. This is the one claim that every kind of agent makes."""
    agent, db = _arrive(call, request.registration), call.db
    claims.end_overdue_runs(call)
    held = presence.claims_of(db, agent)
    # A session is shown the ticket that it has yet to accept, before it is given another.
    again = (
        each
        for each in held
        if each.run_id == request.run_id or (not each.supervised and _desk(call, each).status is Status.OPEN)
    )
    claim = next(again, None)
    if (
        claim is None
        and request.take
        and agent.state != State.PAUSED
        and len(held) < agent.max_concurrent
        and (ticket := next_ticket(call, agent))
    ):
        claim = claims.claim(
            Desk(call, ticket), agent.id, agent.label, request.run_id, supervised=request.terms is not None
        )
    work = Assignment(agent=presence.view(db, agent), claim_seconds=call.platform.settings.claim_seconds)
    if claim is None:
        return work
    desk = _desk(call, claim)
    claims.renew(desk, claim)
    token = _worker_token(desk, request.terms) if request.terms else None
    return work.model_copy(
        update={"ticket": views.detail(db, desk.ticket), "ticket_id": claim.ticket_id, "token": token}
    )


def _worker_token(desk: Desk, terms: Terms) -> str:
    call, accounts = desk.call, [desk.call.account_id]
    if is_authorized(call.db, call.principal, Effect.READ, desk.ticket.account_id, call.world.data_mode):
        accounts.append(desk.ticket.account_id)
    editing = terms.mode is Mode.EDIT
    # Prod data is none of a test ticket's business.
    reading = Access.READ if call.world.data_mode is DataMode.PROD else Access.NONE
    test, prod = Access.WRITE if editing else Access.READ, Access.WRITE if editing and terms.prod_write else reading
    revoke_delegated(call.db, desk.subject)
    call.receipt("token", {"ticketId": desk.ticket.id, "accounts": accounts, "test": test, "prod": prod})
    return delegate(call.db, call.principal, desk.subject, accounts, test, prod)


@routes.serve(contract.WORKER_REPORT, keep_answer=False, routine=True, subject=lambda report: report.subject)
def worker_report(call: Call, request: WorkerReport) -> AgentView:
    """A worker's heartbeat, or the end of its run."""
    desk = Desk.open(call, request.ticket_id)
    claim = call.db.scalar(select(Claim).filter_by(ticket_id=request.ticket_id, run_id=request.run_id))
    if claim is None:
        raise AgentCode.RUN_ENDED(f"This run of ticket {request.ticket_id} is over.")
    agent = call.db.get_one(Agent, claim.agent_id)
    if request.ended:
        claims.end_run(desk, claim, request.ended)
        agent.activity = agent.step = None
    else:
        claims.renew(desk, claim)
        agent.activity, agent.step = request.activity or agent.activity, request.step or agent.step
    return presence.view(call.db, agent)
