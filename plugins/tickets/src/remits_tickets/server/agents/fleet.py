"""Views of the agents as a whole."""

from sqlalchemy import func, select

from remits_cli import Code, Effect
from remits_cli.activity import Item, Section, Smell
from remits_platform.server.accounts import User, get_account
from remits_platform.server.calls import Call, authorize, subtree
from remits_platform.server.database import Transaction, now
from remits_platform.server.hooks import ActivityScope, command_in
from remits_platform.server.routing import Routes
from remits_tickets.contract import agents as contract
from remits_tickets.contract.agents import (
    AgentInspection,
    AgentList,
    FleetMap,
    InspectRequest,
    MapRequest,
    RepositoryUse,
)
from remits_tickets.server.agents import presence
from remits_tickets.server.reservations import Reservations, reservation_view
from remits_tickets.server.tables import Agent, Reservation, Ticket
from remits_tickets.server.views import lease_view

routes = Routes()


@routes.serve(contract.AGENTS)
def agents(call: Call, _: None) -> AgentList:
    """The agents that are present for the account and its descendants."""
    found = [
        presence.view(call.db, each)
        for each in presence.present(call.db, subtree(call, call.account_id), call.world.data_mode)
    ]
    return AgentList(agents=found, total=len(found))


@routes.serve(contract.MAP)
def fleet_map(call: Call, request: MapRequest) -> FleetMap:
    """Each repository's reservations and agents."""
    db, accounts = call.db, request.account_ids or subtree(call, call.account_id)
    for each in request.account_ids:
        authorize(db, call.principal, Effect.READ, each, call.world.data_mode)
    reserved = set(db.scalars(select(Reservation.repo_account_id).where(Reservation.expires_at > now())))
    held = {each: Reservations(call, each).standing() for each in reserved.intersection(accounts)}
    found = [presence.view(db, each) for each in presence.present(db, accounts, call.world.data_mode)]
    uses = [
        RepositoryUse(
            account_id=each,
            name=get_account(db, each).name,
            lease=next((lease_view(row) for row in held.get(each, ()) if row.is_lease), None),
            reservations=[reservation_view(row) for row in held.get(each, ()) if not row.is_lease],
            agents=[view for view in found if view.account_id == each],
        )
        for each in accounts
        if request.account_ids or held.get(each) or any(view.account_id == each for view in found)
    ]
    return FleetMap(repositories=uses, total=len(uses))


@routes.serve(contract.INSPECT)
def inspect(call: Call, request: InspectRequest) -> AgentInspection:
    """Every server half's account of recent work, agents first."""
    user_id = request.user_id
    if request.user_email:
        named = call.db.scalar(select(User.id).where(func.lower(User.email) == request.user_email.lower()))
        if named is None or user_id not in (None, named):
            raise Code.USAGE(
                f"No user has the address {request.user_email}" + (f" and the id {user_id}." if user_id else ".")
            )
        user_id = named
    accounts = subtree(call, call.account_id) if request.children else [call.account_id]
    scope = ActivityScope(call.principal, accounts, call.world.data_mode, request.limit, user_id=user_id)
    sections = call.platform.gather("remits_activity", platform=call.platform, db=call.db, scope=scope)
    return AgentInspection(
        account_ids=accounts, sections=sorted(sections, key=lambda section: (section.name != "agents", section.name))
    )


def activity(db: Transaction, scope: ActivityScope) -> Section:
    filters = {"workspace": scope.workspace, "gitBranch": scope.branch, "workstreamId": scope.workstream}

    def concerned(agent: Agent) -> bool:
        return scope.user_id in (None, agent.user_id) and all(
            wanted in (None, agent.world.get(field)) for field, wanted in filters.items()
        )

    items, smells = [], []
    for agent in filter(concerned, presence.present(db, scope.accounts, scope.data_mode)):
        view = presence.view(db, agent)
        summary = ", ".join(
            [
                f"{view.label} is {view.state}",
                *(f"ticket {each}" for each in view.tickets),
                *filter(None, [view.activity]),
            ]
        )
        items.append(
            Item(
                id=agent.id,
                at=agent.seen_at,
                user=view.user,
                world=agent.world,
                summary=summary,
                facts=view.model_dump(mode="json"),
            )
        )
        for ticket in db.scalars(select(Ticket).where(Ticket.id.in_(view.tickets), Ticket.failed_runs > 0)):
            message = f"Ticket {ticket.id} is on another worker, after {ticket.failed_runs} ended without finishing it."
            smells.append(
                Smell(
                    code="repeated_runs",
                    subject=agent.id,
                    message=message,
                    command=command_in(agent.world, "ticket", "read", "--ticket", ticket.id),
                )
            )
    return scope.section("agents", "Agents", items, smells)
