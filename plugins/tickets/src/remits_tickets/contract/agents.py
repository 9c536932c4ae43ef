"""What agents ask of the queue: to be present, to be given tickets, and to report on them."""

from datetime import datetime
from enum import StrEnum
from types import NoneType
from typing import Annotated

from pydantic import Field

from remits_cli import DataMode, Effect, Endpoint, Model
from remits_cli.activity import Section
from remits_cli.fields import Id, Label
from remits_tickets.contract import (
    Folder,
    LeaseView,
    Location,
    ReservationView,
    TicketDetail,
    TicketRef,
    WorkerUsage,
    WorkOrder,
)
from remits_tickets.contract.values import Labels, Listed, Mode, Text

__all__ = [
    "AGENTS",
    "CANARY",
    "INSPECT",
    "MAP",
    "NEXT_WORK",
    "REGISTER",
    "RELEASE",
    "REPORT",
    "WORKER_REPORT",
    "AgentInspection",
    "AgentList",
    "AgentReport",
    "AgentState",
    "AgentView",
    "Assignment",
    "CanaryRequest",
    "FleetMap",
    "InspectRequest",
    "MapRequest",
    "Mode",
    "Registration",
    "Work",
    "WorkRequest",
    "WorkerReport",
    "WorkerRights",
]


class AgentState(StrEnum):
    """What an agent is doing. A paused one is offered no tickets."""

    IDLE = "idle"
    WORKING = "working"
    PAUSED = "paused"


class Registration(Model):
    """How an agent offers itself: its name, its workstreams, and how many tickets it takes at once."""

    label: Label | None = None
    serves: Labels = []
    max_concurrent: Annotated[int, Field(gt=0, le=100)] = 1
    checkout: Folder | None = None
    supervisor: bool = False
    """It starts workers, rather than working tickets itself."""


class AgentView(Model):
    """An agent that is present, with the tickets that are routed to it."""

    agent_id: str
    account_id: int
    data_mode: DataMode
    user: str
    label: str
    state: AgentState
    serves: list[str]
    max_concurrent: int
    tickets: list[int]
    activity: str | None
    step: str | None
    problem: str | None = None
    """Why its last worker could not start. It is given no ticket for a while."""
    location: Location
    seen_at: datetime


class AgentList(Model):
    """The result of `agent list`."""

    agents: list[AgentView]
    total: int


class AgentReport(Model):
    """An agent's heartbeat, with what it is doing."""

    state: AgentState | None = None
    ticket_id: Id | None = None
    activity: Label | None = None
    step: Label | None = None


class WorkerRights(Model):
    """What a worker's token may do."""

    mode: Mode = Mode.EDIT
    prod_write: bool = False

    def under(self, order: WorkOrder | None) -> "WorkerRights":
        """A work order only narrows them. Its work is a part of something larger, so it never lands by itself."""
        return WorkerRights(mode=order.mode if self.mode is Mode.EDIT else self.mode) if order else self


class WorkRequest(Model):
    """Asks for the next ticket. Without `take`, it is only a heartbeat."""

    run_id: Label
    """Chosen by the caller, so that asking again after a lost answer gives the same ticket."""
    registration: Registration | None = None
    rights: WorkerRights | None = None
    """Given by a supervisor, which gets a token for the worker."""
    take: bool = True


class Work(Model):
    """The result of `agent work`: the agent, and its next ticket if there is one."""

    agent: AgentView
    ticket: TicketDetail | None = None
    ticket_id: int | None = None


class Assignment(Work):
    """Work, with the worker's token and the seconds that its claim lasts without a heartbeat."""

    token: str | None = None
    claim_seconds: float
    landings: list[int] = []
    """For a supervisor: the tickets that are to be landed with no person."""


class WorkerReport(TicketRef):
    """A worker's heartbeat, or the end of its run."""

    run_id: Label
    activity: Label | None = None
    step: Label | None = None
    ended: Label | None = None
    """Why the run is over, if it is."""
    details: Text | None = None
    """What the agent said last, if it failed."""
    failed_early: bool = False
    """It failed with no sign that a model had answered."""
    timed_out: bool = False
    """It reached its work order's time limit, so another try would too."""
    handed_in: bool = False
    """All that its clone holds is stored with the ticket, if that is anything."""
    usage: WorkerUsage = WorkerUsage()


class CanaryRequest(Model):
    """Asks for a ticket that only the agent of this label is given, and whose worker is stopped after some seconds."""

    label: Label
    seconds: Annotated[float, Field(gt=0, le=60)]


class MapRequest(Model):
    """Whose repositories to show. By default, the account's and its descendants'."""

    account_ids: Annotated[list[Id], Listed, Field(max_length=1000)] = []


class RepositoryUse(Model):
    account_id: int
    name: str
    lease: LeaseView | None
    reservations: list[ReservationView] = []
    """Besides the lease."""
    agents: list[AgentView]


class FleetMap(Model):
    """The result of `agent map`: each repository's lease and agents."""

    repositories: list[RepositoryUse]
    total: int


class InspectRequest(Model):
    """Whose recent work to show."""

    children: bool = False
    user_id: Id | None = None
    user_email: Label | None = None
    limit: Annotated[int, Field(gt=0, le=500)] = 20


class AgentInspection(Model):
    """The result of `agent inspect`: each plugin's section of recent work."""

    account_ids: list[int]
    sections: list[Section]


REGISTER = Endpoint("tickets/agents/register", Registration, AgentView, Effect.WRITE)
"""Offer the caller for the account's tickets."""
REPORT = Endpoint("tickets/agents/report", AgentReport, AgentView, Effect.WRITE)
"""Renew the caller's presence, claims and leases."""
RELEASE = Endpoint("tickets/agents/release", AgentReport, AgentView, Effect.WRITE)
"""Stop being an agent, and put unfinished tickets back in the queue."""
NEXT_WORK = Endpoint("tickets/agents/work", WorkRequest, Assignment, Effect.WRITE)
"""Route the next ticket to the caller, if it has room."""
WORKER_REPORT = Endpoint("tickets/agents/worker", WorkerReport, AgentView, Effect.WRITE)
"""Renew a worker's claim, or end its run."""
CANARY = Endpoint("tickets/agents/canary", CanaryRequest, TicketRef, Effect.WRITE)
"""Open a ticket that is only there to prove that workers start and stop."""
AGENTS = Endpoint("tickets/agents/list", NoneType, AgentList, Effect.READ)
"""List the agents that are present."""
MAP = Endpoint("tickets/agents/map", MapRequest, FleetMap, Effect.READ)
"""Show who works in which repository."""
INSPECT = Endpoint("tickets/agents/inspect", InspectRequest, AgentInspection, Effect.READ)
"""Show what agents have been doing."""
