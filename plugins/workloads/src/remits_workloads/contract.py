"""Running a workload, and how it stands."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Id, Label
from remits_tickets.contract import Text, WorkerUsage
from remits_tickets.contract.agents import Mode
from remits_workloads.plans.model import MOST_STAGES, Dollars, Duration, LandingUnit, StageName, WorkloadPlan

CONTINUE, CANCEL = "continue", "cancel"


class StageState(StrEnum):
    HELD = "held"
    """Only other stages were asked for."""
    WAITING = "waiting"
    BLOCKED = "blocked"
    """By a stage that has failed or is held, or by the budget."""
    QUEUED = "queued"
    RUNNING = "running"
    ASKING = "asking"
    FAILED = "failed"
    IN_REVIEW = "in_review"
    VERIFIED = "verified"
    DONE = "done"
    """Finished, with no criteria to prove."""
    CANCELLED = "cancelled"

    @property
    def is_over(self) -> bool:
        return self in (StageState.VERIFIED, StageState.DONE, StageState.CANCELLED)


class WorkloadState(StrEnum):
    RUNNING = "running"
    OVER_BUDGET = "over_budget"
    STUCK = "stuck"
    """Nothing can go on until a person answers, or mends a stage."""
    HELD = "held"
    IN_REVIEW = "in_review"
    DONE = "done"
    CANCELLED = "cancelled"


class RoleLimits(Model):
    mode: Mode
    seconds: Duration


class NewWorkload(Model):
    plan: WorkloadPlan
    roles: Annotated[dict[StageName, RoleLimits], Field(max_length=MOST_STAGES + 1)]
    """As trunk has them."""
    drafts: bool = False
    """The result of its one stage is to be a plan."""


class WorkloadRun(Model):
    """Starts a workload, or goes on with one. The same plan again goes on with its workload, until that is over."""

    new: NewWorkload | None = None
    workload_id: Id | None = None
    stages: Annotated[list[StageName], Field(max_length=MOST_STAGES)] = []
    """By default, all."""
    skip_dep_check: bool = False
    tool: Label | None = None
    for_agent: Label | None = None
    budget_time: Duration | None = None
    budget_usd: Dollars | None = None


class WorkloadRef(Model):
    workload_id: Id
    """The number of its ticket, or of one of its stages'."""


class WorkloadCancellation(WorkloadRef):
    stages: Annotated[list[StageName], Field(max_length=MOST_STAGES)] = []
    reason: Text | None = None


class WorkloadQuery(Model):
    limit: Annotated[int, Field(gt=0, le=100)] = 20
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0


class StageView(Model):
    id: str
    ticket_id: int | None
    """None in a dry run."""
    state: StageState
    role: str
    depends_on: list[str]
    paths: list[str]
    runs: int
    agent: str | None
    note: str | None
    """The beginning of its result, its question, or what it waits for."""


class WorkloadView(Model):
    workload_id: int | None
    intent: str
    state: WorkloadState
    land: LandingUnit
    stages: list[StageView]
    finished: int
    spent: WorkerUsage
    budget_time: float | None
    budget_usd: float | None
    question: str | None
    result: str | None
    is_draft: bool
    created_at: datetime


class WorkloadList(Listing):
    workloads: list[WorkloadView]


RUN = Endpoint("workloads/run", WorkloadRun, WorkloadView, Effect.WRITE)
PREVIEW_RUN = Endpoint("workloads/run/preview", WorkloadRun, WorkloadView, Effect.DRY_RUN)
STATUS = Endpoint("workloads/status", WorkloadRef, WorkloadView, Effect.READ)
LIST = Endpoint("workloads/list", WorkloadQuery, WorkloadList, Effect.READ)
CANCELLATION = Endpoint("workloads/cancel", WorkloadCancellation, WorkloadView, Effect.WRITE)
