"""An agent is present for as long as it keeps being heard from."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select

from remits_cli import DataMode, Model
from remits_platform.server.accounts import User
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, batches, now
from remits_tickets.contract import Location
from remits_tickets.contract.agents import AgentState, AgentView, Registration
from remits_tickets.server.agents.claims import TIME_TO_ACCEPT
from remits_tickets.server.handle import identity
from remits_tickets.server.settings import TicketSettings
from remits_tickets.server.tables import Agent, Claim

FIRST_REST, LONGEST_REST = timedelta(seconds=30), timedelta(minutes=10)


class FailedStart(Model):
    """A supervisor whose worker could not start rests, for longer each time, and then prefers another ticket."""

    reason: str
    ticket_id: int
    times: int
    until: datetime


def failed_start(agent: Agent) -> FailedStart | None:
    return FailedStart.model_validate(agent.failed_start) if agent.failed_start else None


def rest(agent: Agent, ticket_id: int, reason: str) -> None:
    times = earlier.times + 1 if (earlier := failed_start(agent)) else 1
    until = now() + min(FIRST_REST * 2 ** min(times - 1, 10), LONGEST_REST)
    agent.failed_start = FailedStart(reason=reason, ticket_id=ticket_id, times=times, until=until).model_dump(
        mode="json"
    )


def agent_id(call: Call) -> str:
    return hashlib.sha256(f"{call.account_id} {call.world.data_mode} {identity(call)}".encode()).hexdigest()[:12]


def check_in(call: Call, registration: Registration | None = None) -> Agent:
    """The caller's agent, heard from just now. One that never registered gets the defaults."""
    agent = call.db.get(Agent, agent_id(call))
    if agent is None:
        registration = registration or Registration()
        agent = Agent(
            id=agent_id(call),
            account_id=call.account_id,
            data_mode=call.world.data_mode,
            user_id=call.principal.user_id,
            state=AgentState.IDLE,
        )
    if registration:
        agent.label = registration.label or call.claim.actor or call.principal.email
        agent.serves = [each.lower() for each in registration.serves]
        agent.max_concurrent, agent.supervisor, agent.checkout = (
            registration.max_concurrent,
            registration.supervisor,
            registration.checkout,
        )
    lifetime = (
        timedelta(seconds=call.platform.settings_of(TicketSettings).claim_seconds)
        if agent.supervisor
        else TIME_TO_ACCEPT
    )
    agent.world, agent.seen_at, agent.expires_at = call.world_facts(), now(), now() + lifetime
    call.db.add(agent)
    return agent


def present(db: Transaction, accounts: Collection[int], data_mode: DataMode) -> list[Agent]:
    alive = (
        select(Agent)
        .where(Agent.data_mode == data_mode, Agent.expires_at > now())
        .order_by(Agent.account_id, Agent.label)
    )
    return [agent for some in batches(accounts) for agent in db.scalars(alive.where(Agent.account_id.in_(some)))]


def agent_labels(call: Call) -> list[str]:
    """Those of the agents that are present in the call's world."""
    return [each.label for each in present(call.db, [call.account_id], call.world.data_mode)]


def own_label(call: Call) -> str | None:
    """The caller's, if it has ever been an agent in this world."""
    return agent.label if (agent := call.db.get(Agent, agent_id(call))) else None


def claims_of(db: Transaction, agent: Agent) -> Sequence[Claim]:
    return db.scalars(select(Claim).where(Claim.agent_id == agent.id).order_by(Claim.ticket_id)).all()


def view(db: Transaction, agent: Agent) -> AgentView:
    tickets = [claim.ticket_id for claim in claims_of(db, agent)]
    state = AgentState.WORKING if tickets and agent.state == AgentState.IDLE else AgentState(agent.state)
    return AgentView(
        agent_id=agent.id,
        account_id=agent.account_id,
        data_mode=DataMode(agent.data_mode),
        user=db.get_one(User, agent.user_id).email,
        label=agent.label,
        state=state,
        serves=agent.serves,
        max_concurrent=agent.max_concurrent,
        tickets=tickets,
        activity=agent.activity,
        step=agent.step,
        problem=failed.reason if (failed := failed_start(agent)) else None,
        location=Location.model_validate(agent.world | {"checkout": agent.checkout}),
        seen_at=agent.seen_at,
    )
