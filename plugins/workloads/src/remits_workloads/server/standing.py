"""A workload with its stages and their tickets, as one call has opened it, and how each stands."""

from functools import cached_property
from typing import NamedTuple, Self

from sqlalchemy import select

from remits_cli import NextAction
from remits_cli.text import clip, some
from remits_platform.server.calls import Call
from remits_tickets.api import did_you_mean
from remits_tickets.contract import TicketStatus, WorkerUsage, WorkOrder
from remits_tickets.server.api import Claim, Ticket, TicketHandle, lock_tickets, usage_of
from remits_workloads.codes import WorkloadCode
from remits_workloads.contract import StageState, StageView, WorkloadState, WorkloadView
from remits_workloads.plans.graph import ancestors
from remits_workloads.plans.model import LandingUnit
from remits_workloads.server.tables import Stage, StagePhase, Workload

OVER = StagePhase.PASSED, StagePhase.CANCELLED
_STATES = {
    TicketStatus.OPEN: StageState.QUEUED,
    TicketStatus.AWAITING_RESPONSE: StageState.ASKING,
    TicketStatus.PENDING_REVIEW: StageState.IN_REVIEW,
}


class Allowance(NamedTuple):
    """What is left of each budget: 0 once it is used up, and None where there is none."""

    seconds: float | None = None
    dollars: float | None = None


def find_workload(call: Call, ticket_id: int) -> Workload | None:
    """The one that has this ticket, as its own or a stage's."""
    stage = call.db.get(Stage, ticket_id)
    return call.db.get(Workload, stage.workload_id if stage else ticket_id)


class WorkloadHandle:
    """All of its tickets are in one account, whose lock a call that writes holds."""

    def __init__(self, call: Call, row: Workload) -> None:
        self.call, self.db, self.row = call, call.db, row
        self.whole = TicketHandle(call, self.db.get_one(Ticket, row.ticket_id))
        theirs = select(Stage, Ticket).join(Ticket, Ticket.id == Stage.ticket_id).order_by(Stage.ticket_id)
        rows = self.db.execute(theirs.where(Stage.workload_id == row.ticket_id)).all()
        self.stages: dict[str, Stage] = {stage.name: stage for stage, _ in rows}
        self.tickets = {stage.name: TicketHandle(call, ticket) for stage, ticket in rows}
        self.graph = {name: stage.depends_on for name, stage in self.stages.items()}

    @classmethod
    def open(cls, call: Call, workload_id: int) -> Self:
        lock_tickets(call, call.account_id)
        row = find_workload(call, workload_id)
        if row is None or (row.account_id, row.data_mode) != (call.account_id, call.world.data_mode):
            raise WorkloadCode.WORKLOAD_NOT_FOUND(
                f"Account {call.account_id} has no workload {workload_id} in {call.world.data_mode} mode.",
                NextAction.of("See its workloads", "workload", "list"),
            )
        return cls(call, row)

    def named(self, names: list[str]) -> list[Stage]:
        for unknown in (name for name in names if name not in self.stages):
            raise WorkloadCode.STAGE_NOT_FOUND(f"There is no stage {unknown}. {did_you_mean(unknown, self.stages)}")
        return [stage for name, stage in self.stages.items() if name in names]

    @cached_property
    def _ancestors(self) -> dict[str, set[str]]:
        return ancestors(self.graph)

    def before(self, name: str) -> list[Stage]:
        """All that it depends on, however indirectly, in their order."""
        return [stage for each, stage in self.stages.items() if each in self._ancestors[name]]

    def order_of(self, name: str) -> WorkOrder:
        return self.tickets[name].work_order or WorkOrder()

    @cached_property
    def spent(self) -> WorkerUsage:
        return usage_of(self.db, [self.row.ticket_id, *(each.ticket_id for each in self.stages.values())])

    @property
    def allowance(self) -> Allowance:
        row, before = self.row, WorkerUsage.model_validate(self.row.spent_before)
        return Allowance(
            row.budget_time and max(0, row.budget_time - self.spent.seconds + before.seconds),
            row.budget_usd and max(0, round(row.budget_usd - (self.spent.cost_usd or 0) + (before.cost_usd or 0), 6)),
        )

    @property
    def failed(self) -> list[str]:
        return [
            name
            for name, each in self.stages.items()
            if each.phase not in OVER and self.tickets[name].ticket.has_failed
        ]

    def obstacle(self, stage: Stage) -> tuple[StageState, str] | None:
        """Why no worker is to be given this stage now."""
        if stage.phase == StagePhase.HELD:
            return StageState.HELD, "a run that includes it"
        if self.row.is_over_budget:
            return StageState.BLOCKED, "more budget"
        failed = self.failed
        if self.row.fail_fast and failed and stage.name not in failed:
            return StageState.BLOCKED, f"{some(failed)}, which failed"
        if stage.phase != StagePhase.WAITING:
            return None
        if stuck := [
            each.name for each in self.before(stage.name) if each.name in failed or each.phase == StagePhase.HELD
        ]:
            return StageState.BLOCKED, some(stuck)
        awaited = [each for each in stage.depends_on if self.stages[each].phase != StagePhase.PASSED]
        return (StageState.WAITING, some(awaited)) if awaited else None

    def view(self) -> WorkloadView:
        row, whole = self.row, self.whole.ticket
        ours = Claim.ticket_id.in_([each.ticket_id for each in self.stages.values()])
        claims = {each.ticket_id: each for each in self.db.scalars(select(Claim).where(ours))}
        stages = [self._stage_view(each, claims.get(each.ticket_id)) for each in self.stages.values()]
        return WorkloadView(
            workload_id=row.ticket_id,
            intent=whole.subject,
            state=self._state({each.state for each in stages}),
            land=LandingUnit(row.land),
            stages=stages,
            finished=sum(each.state.is_over for each in stages),
            spent=self.spent,
            budget_time=row.budget_time,
            budget_usd=row.budget_usd,
            question=whole.question,
            result=whole.resolution,
            is_draft=row.drafts,
            created_at=whole.created_at,
        )

    def _state(self, stages: set[StageState]) -> WorkloadState:
        status = self.whole.status
        if status is TicketStatus.RESOLVED:
            return WorkloadState.CANCELLED if self.row.is_cancelled else WorkloadState.DONE
        if self.row.is_assembled:
            resting = {
                TicketStatus.PENDING_REVIEW: WorkloadState.IN_REVIEW,
                TicketStatus.AWAITING_RESPONSE: WorkloadState.STUCK,
            }
            is_worked = (claim := self.whole.claim) and claim.supervised
            return WorkloadState.RUNNING if is_worked else resting.get(status, WorkloadState.RUNNING)
        if stages & {StageState.RUNNING, StageState.QUEUED}:
            return WorkloadState.RUNNING
        if self.row.is_over_budget:
            return WorkloadState.OVER_BUDGET
        if stages & {StageState.FAILED, StageState.ASKING}:
            return WorkloadState.STUCK
        return WorkloadState.IN_REVIEW if StageState.IN_REVIEW in stages else WorkloadState.HELD

    def _stage_view(self, stage: Stage, claim: Claim | None) -> StageView:
        ticket, order = self.tickets[stage.name].ticket, self.order_of(stage.name)
        state, note = _STATES.get(TicketStatus(ticket.status), StageState.RUNNING), ticket.question or ticket.resolution
        if stage.phase in OVER:
            passed = StageState.VERIFIED if stage.is_verified else StageState.DONE
            state = passed if stage.phase == StagePhase.PASSED else StageState.CANCELLED
        elif claim and (claim.supervised or state is StageState.QUEUED):
            state = StageState.RUNNING
        elif ticket.has_failed:
            state = StageState.FAILED
        elif state is StageState.QUEUED and (obstacle := self.obstacle(stage)):
            state, note = obstacle[0], f"waits for {obstacle[1]}"
        elif state is StageState.QUEUED and ticket.blocked_by:
            state, note = StageState.BLOCKED, f"waits for {ticket.blocked_by}"
        return StageView(
            id=stage.name,
            ticket_id=ticket.id,
            state=state,
            role=str(order.role),
            depends_on=stage.depends_on,
            paths=order.paths,
            runs=ticket.runs,
            agent=claim.agent if claim else ticket.for_agent,
            note=note and clip(" ".join(note.split()), 200),
        )
