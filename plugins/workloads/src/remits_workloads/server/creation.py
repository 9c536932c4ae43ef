"""Makes the tickets of a plan. None of them is given to a worker yet."""

import hashlib

from sqlalchemy import select

from remits_cli.text import clip, printable
from remits_platform.server.calls import Call
from remits_tickets.contract import Criterion, NewTicket, TicketType, WorkOrder
from remits_tickets.contract.agents import Mode
from remits_tickets.server.api import Ticket, create_ticket, lock_tickets
from remits_workloads.codes import WorkloadCode
from remits_workloads.contract import NewWorkload, RoleLimits
from remits_workloads.plans.graph import StageError, in_order
from remits_workloads.plans.model import CODER, PlannedStage
from remits_workloads.server.tables import Stage, StagePhase, Workload

TAG = "workload"


def workload_of(call: Call, new: NewWorkload) -> Workload:
    """The one of the same plan that is not over, or else a new one."""
    lock_tickets(call, call.account_id)
    plan, digest = new.plan, hashlib.sha256(new.plan.model_dump_json().encode()).hexdigest()
    same = select(Workload).filter_by(**call.row_scope, digest=digest).join(Ticket).where(~Ticket.resolved)
    if earlier := call.db.scalar(same.limit(1)):
        call.warnings.append(f"Workload {earlier.ticket_id} has this plan already, so it goes on.")
        return earlier
    try:
        stages = in_order(plan.stages)
    except StageError as error:
        raise WorkloadCode.BAD_PLAN(f"In the plan, {error}") from None
    if lacking := {CODER, *(each.role for each in stages)} - new.roles.keys():
        raise WorkloadCode.BAD_PLAN(f"The request does not describe the role {min(lacking)}.")
    merging = WorkOrder(role=CODER, seconds=new.roles[CODER].seconds, only_merges=True)
    row = Workload(
        ticket_id=_ticket(call, plan.intent, plan.intent, merging).id,
        digest=digest,
        drafts=new.drafts,
        **call.row_scope,
        **plan.model_dump(by_alias=False, include={"land", "fail_fast", "budget_time", "budget_usd"}),
    )
    call.db.add(row)
    call.db.flush()
    for stage in stages:
        _add_stage(call, row, plan.intent, stage, new.roles[stage.role])
    return row


def _add_stage(call: Call, row: Workload, intent: str, stage: PlannedStage, role: RoleLimits) -> None:
    criteria = [Criterion(id=f"c{n}", text=each.text, suite=each.test) for n, each in enumerate(stage.acceptance, 1)]
    # A worker that only investigates can run nothing, so its criteria stay words for it to go by.
    order = WorkOrder(role=stage.role, mode=role.mode, paths=stage.paths, criteria=criteria * (role.mode is Mode.EDIT))
    purpose = "" if intent == stage.task else f", which is to do this: {intent}"
    description = f"{stage.task}\n\nThis is stage {stage.id} of workload {row.ticket_id}{purpose}"
    ticket = _ticket(call, f"{stage.id}: {stage.task}", description, order)
    ticket.acceptance_criteria = "\n".join(f"{each.id}: {each.text}" for each in criteria) or None
    call.db.add(
        Stage(
            ticket_id=ticket.id,
            workload_id=row.ticket_id,
            name=stage.id,
            depends_on=list(dict.fromkeys(stage.depends_on)),
            seconds=stage.time_limit or role.seconds,
            phase=StagePhase.HELD,
        )
    )


def _ticket(call: Call, title: str, description: str, order: WorkOrder) -> Ticket:
    new = NewTicket(
        subject=clip(printable(" ".join(title.splitlines()[0].split())), 120),
        type=TicketType.TASK,
        description=description,
        tags=[TAG],
        implementation_account_id=call.account_id,
    )
    ticket = call.db.get_one(Ticket, create_ticket(call, new, call.account_id).ticket_id)
    ticket.work_order = order.model_dump(mode="json")
    return ticket
