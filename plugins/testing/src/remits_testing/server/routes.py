"""Launches runs, and reports on them."""

from sqlalchemy import select

from remits_cli import DataMode, Effect, NextAction
from remits_components.layout import Family
from remits_components.server.resolution import Provenance, prepare_run
from remits_platform.server.access import authorize
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.routing import Routes
from remits_platform.server.tables import Receipt, Task
from remits_platform.server.tasks import Status, enqueue
from remits_runtime.server.runs import require_safe_to_run
from remits_testing.codes import SuiteCode
from remits_testing.contract import RUN, RUN_STATUS, CaseResult, RunQuery, RunRequest, RunStatus, SuiteRun
from remits_testing.server.roots import failure_roots
from remits_testing.server.suites import FAMILY, Order
from remits_testing.server.tables import CaseRecord, RunRecord

routes = Routes()


@routes.serve(RUN)
def launch(call: Call, request: RunRequest) -> SuiteRun:
    """Stage the edits, pin what the run can meet, and queue it, all in one transaction."""
    require_safe_to_run(call.principal)
    resolver, staged = prepare_run(call, request.source)
    suites = (
        [resolver.require(call.db, Family.TEST, request.test)] if request.test else resolver.every(call.db, Family.TEST)
    )
    if not suites:
        raise SuiteCode.NO_TESTS(
            f"Account {call.execution_account_id} has no Test component.",
            NextAction.of("Write one", "components", "new", "test", "First Tests"),
        )
    order = Order(pin=resolver.pin, suites=suites, names=request.names, data_mode_source=request.data_mode_source)
    task = enqueue(call, FAMILY, order, {"pin": resolver.pin.model_dump(), "dataModeSource": request.data_mode_source})
    call.db.add(RunRecord(task_id=task.id))
    return _report(call.db, task).model_copy(update={"staged": staged})


@routes.serve(RUN_STATUS)
def status(call: Call, query: RunQuery) -> SuiteRun:
    """A run as it stands. The answer's world is the one that it ran in."""
    task = call.db.get(Task, query.task_id)
    if task is None or task.family != FAMILY:
        raise SuiteCode.RUN_NOT_FOUND(f"There is no test run {query.task_id}.", fix="Check the task id, and the host.")
    authorize(call.db, call.principal, Effect.READ, task.account_id, DataMode(task.data_mode))
    if task.data_mode != call.world.data_mode:
        call.warnings.append(f"This run was recorded in the {task.data_mode} lane, not in {call.world.data_mode}.")
    if call.world.repo_account_id not in (None, task.account_id):
        call.warnings.append(f"This run belongs to account {task.account_id}, not to {call.world.repo_account_id}.")
    call.world = call.world.completed(call.db.get_one(Receipt, task.receipt_id).world)
    return _report(call.db, task)


def _report(db: Transaction, task: Task) -> SuiteRun:
    order, record, receipt = (
        Order.model_validate(task.payload),
        db.get_one(RunRecord, task.id),
        db.get_one(Receipt, task.receipt_id),
    )
    stored = db.scalars(select(CaseRecord.result).where(CaseRecord.task_id == task.id).order_by(CaseRecord.position))
    cases = list(map(CaseResult.model_validate, stored))
    passed = sum(case.status == "passed" for case in cases)
    # A task that failed says nothing about the components, so it has no verdict either.
    statuses = {Status.COMPLETED: receipt.outcome, Status.FAILED: RunStatus.INTERRUPTED}
    return SuiteRun(
        **dict(Provenance.model_validate(receipt.provenance)),
        task_id=task.id,
        status=RunStatus(statuses.get(Status(task.status), task.status)),
        data_mode=DataMode(task.data_mode),
        data_mode_source=order.data_mode_source,
        suites=[suite.resolution for suite in order.suites],
        names=order.names,
        passed=passed,
        failed=len(cases) - passed,
        total=record.total,
        cases=cases,
        failure_roots=failure_roots(cases),
        unmatched=record.unmatched,
        problem=task.error,
        started_at=task.started_at,
        finished_at=task.finished_at,
        trace_id=receipt.trace_id,
        receipt_id=receipt.id,
    )
