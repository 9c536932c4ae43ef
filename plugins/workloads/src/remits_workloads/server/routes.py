"""What people ask of a workload. No worker may start or stop one, so none can choose its own role or budget."""

from sqlalchemy import select

from remits_cli import Code, NextAction, counts
from remits_cli.text import some
from remits_platform.contract import PlatformCode
from remits_platform.server.calls import Call
from remits_platform.server.routing import Routes
from remits_tickets.api import did_you_mean
from remits_tickets.contract import TicketStatus
from remits_tickets.server.api import agent_labels
from remits_workloads import contract
from remits_workloads.codes import WorkloadCode
from remits_workloads.contract import (
    WorkloadCancellation,
    WorkloadList,
    WorkloadQuery,
    WorkloadRef,
    WorkloadRun,
    WorkloadView,
)
from remits_workloads.server import progress
from remits_workloads.server.creation import workload_of
from remits_workloads.server.standing import OVER, WorkloadHandle
from remits_workloads.server.tables import Stage, StagePhase, Workload

routes = Routes()


@routes.serve(contract.RUN)
def run(call: Call, request: WorkloadRun) -> WorkloadView:
    """Start a plan's stages, or go on with a workload's. One that has failed gets its tries anew."""
    _require_person(call)
    with progress.moving(call.db):
        workload = _workload(call, request)
        chosen = _chosen(workload, request)
        if request.budget_time or request.budget_usd:
            workload.row.budget_time = request.budget_time or workload.row.budget_time
            workload.row.budget_usd = request.budget_usd or workload.row.budget_usd
            progress.grant_budget(workload)
        label = request.for_agent and _label(call, request.for_agent)
        for stage in chosen:
            _release(workload, stage, request, label)
        if request.tool and not request.stages:
            progress.amend(workload.whole, tool=request.tool)
        progress.retry(workload, [each.name for each in chosen])
        progress.advance(workload)
    if not agent_labels(call):
        call.warnings.append("No agent is present, so the stages wait for `remits-cli agent serve` or `start`.")
    call.receipt("ticket", {"ticketId": workload.row.ticket_id, "verb": "run"})
    return workload.view()


@routes.serve(contract.PREVIEW_RUN)
def preview_run(call: Call, request: WorkloadRun) -> WorkloadView:
    """How a workload would stand after a run."""
    with call.using(call.platform.database.rehearsal) as trial:
        view = run(trial, request)
    if call.db.get(Workload, view.workload_id):
        return view
    stages = [each.model_copy(update={"ticket_id": None}) for each in view.stages]
    return view.model_copy(update={"workload_id": None, "stages": stages})


@routes.serve(contract.STATUS)
def status(call: Call, request: WorkloadRef) -> WorkloadView:
    """A workload and its stages."""
    return WorkloadHandle.open(call, request.workload_id).view()


@routes.serve(contract.LIST)
def listing(call: Call, query: WorkloadQuery) -> WorkloadList:
    """The account's workloads, the newest first."""
    here = Workload.account_id == call.account_id, Workload.data_mode == call.world.data_mode
    page = select(Workload).where(*here).order_by(Workload.ticket_id.desc()).offset(query.offset).limit(query.limit)
    views = [
        WorkloadHandle(call, row).view().model_copy(update={"result": None}) for row in call.db.scalars(page).all()
    ]
    return WorkloadList(workloads=views, **counts(views, call.db.count(*here), query.offset))


@routes.serve(contract.CANCELLATION)
def cancel(call: Call, request: WorkloadCancellation) -> WorkloadView:
    """Give up a workload, or some stages and those that still wait for them."""
    _require_person(call)
    with progress.moving(call.db):
        workload, reason = WorkloadHandle.open(call, request.workload_id), request.reason or "Cancelled."
        _require_open(workload)
        if named := workload.named(request.stages):
            _require_unfinished(named)
            unstarted = (
                each for each in workload.stages.values() if each.phase in (StagePhase.HELD, StagePhase.WAITING)
            )
            after = [each for each in unstarted if not set(named).isdisjoint(workload.before(each.name))]
            progress.cancel(workload, [*named, *after], reason)
        else:
            workload.row.is_cancelled = True
            progress.give_up(workload.whole, reason)
        progress.advance(workload)
    call.receipt("ticket", {"ticketId": workload.row.ticket_id, "verb": "cancel"})
    return workload.view()


def _workload(call: Call, request: WorkloadRun) -> WorkloadHandle:
    if request.new and not request.workload_id:
        return WorkloadHandle(call, workload_of(call, request.new))
    if request.new or not request.workload_id:
        raise Code.USAGE("Give either a plan or a workload's number.")
    _require_open(workload := WorkloadHandle.open(call, request.workload_id))
    return workload


def _chosen(workload: WorkloadHandle, request: WorkloadRun) -> list[Stage]:
    if not request.stages:
        if request.skip_dep_check or request.for_agent:
            raise Code.USAGE("Name the stage that this is for, with --stage.")
        return [each for each in workload.stages.values() if each.phase not in OVER]
    _require_unfinished(chosen := workload.named(request.stages))
    for stage in () if request.skip_dep_check else (each for each in chosen if each.phase == StagePhase.HELD):
        if held := [
            each.name for each in workload.before(stage.name) if each.phase == StagePhase.HELD and each not in chosen
        ]:
            raise WorkloadCode.STAGE_NOT_READY(
                f"{stage.name} depends on {some(held)}, which nobody has started.",
                fix="Run those too or, to start without their changes, add --skip-dep-check.",
            )
    return chosen


def _release(workload: WorkloadHandle, stage: Stage, request: WorkloadRun, label: str | None) -> None:
    handle = workload.tickets[stage.name]
    if request.tool:
        progress.amend(handle, tool=request.tool)
    if label:
        handle.require_free()
        handle.record("dispatched", {"agent": label})
    if request.stages:
        handle.ticket.for_agent = label
    if stage.phase == StagePhase.HELD:
        stage.phase = StagePhase.WAITING
    if request.skip_dep_check and stage.phase == StagePhase.WAITING:
        progress.start(workload, stage)


def _label(call: Call, typed: str) -> str:
    labels = agent_labels(call)
    if found := next((each for each in labels if each.casefold() == typed.casefold()), None):
        return found
    raise WorkloadCode.AGENT_NOT_PRESENT(
        f"No agent is called {typed!r}. {did_you_mean(typed, labels)}",
        NextAction.of("See the agents", "agent", "list"),
    )


def _require_person(call: Call) -> None:
    if call.principal.subject:
        raise PlatformCode.FORBIDDEN("A worker may not start or cancel a workload.")


def _require_open(workload: WorkloadHandle) -> None:
    if workload.whole.status is TicketStatus.RESOLVED:
        raise WorkloadCode.WORKLOAD_OVER(
            f"Workload {workload.row.ticket_id} is over.", fix="Run its plan for a new one."
        )


def _require_unfinished(stages: list[Stage]) -> None:
    if over := [each.name for each in stages if each.phase in OVER]:
        raise WorkloadCode.STAGE_NOT_READY(f"{some(over)} is over already.")
