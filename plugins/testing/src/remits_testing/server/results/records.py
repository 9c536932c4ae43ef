"""Reads runs back: one in full, or several as summaries."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import bindparam, select

from remits_cli import DataMode, Effect, NextAction
from remits_components.server.api import Provenance, RunFacts
from remits_platform.server.calls import Call, Receipt, authorize
from remits_platform.server.database import Transaction
from remits_platform.server.tasks import Task, TaskStatus, expiry_note
from remits_runtime.server.api import Masks, Sanitizer
from remits_testing.codes import SuiteCode
from remits_testing.contract import CarriedCases, CaseResult, RunStatus, SuiteRun, Tally
from remits_testing.contract.history import RunSummary
from remits_testing.server.results.roots import failure_roots
from remits_testing.server.results.standings import marked
from remits_testing.server.results.tallies import folded, tally, together
from remits_testing.server.running.suites import SuitePayload
from remits_testing.server.tables import CaseRecord, RunRecord, SuiteRecord

_CASES = select(CaseRecord.result).filter_by(task_id=bindparam("task")).order_by(CaseRecord.position)


def find_run(call: Call, task_id: str, effect: Effect = Effect.READ) -> RunRecord:
    """In any world where the caller may have that effect."""
    record = call.db.get(RunRecord, task_id)
    if record is None:
        raise SuiteCode.RUN_NOT_FOUND(
            f"There is no test run {task_id}.",
            NextAction.of("List the runs", "test", "runs"),
            fix=f"Check the task id, and the host. {expiry_note(call.platform)}",
        )
    authorize(call.db, call.principal, effect, record.account_id, DataMode(record.data_mode))
    return record


def enter_world_of(call: Call, record: RunRecord) -> None:
    """The answer is true in the run's world, whichever was asked in."""
    if record.data_mode != call.world.data_mode:
        call.warnings.append(f"This run was recorded in {record.data_mode} mode, not in {call.world.data_mode}.")
    if call.world.repo_account_id not in (None, record.account_id):
        call.warnings.append(f"This run belongs to account {record.account_id}, not to {call.world.repo_account_id}.")
    call.answer_in(record.world)


def cases_of(db: Transaction, record: RunRecord, suites: Sequence[str]) -> list[CaseResult]:
    cases = map(CaseResult.model_validate, db.scalars(_CASES, {"task": record.task_id}))
    return marked(folded(cases, suites), record.flipped)


def full_report(call: Call, record: RunRecord) -> SuiteRun:
    db = call.db
    task = db.get_one(Task, record.task_id)
    order, receipt = SuitePayload.model_validate(task.payload), db.get_one(Receipt, task.receipt_id)
    cases = cases_of(db, record, order.suite_names) if task.started_at else []
    cases = masked_cases(call, record, cases)
    return SuiteRun(
        **dict(RunFacts.of(receipt).provenance or Provenance()),
        **dict(tally(cases).model_copy(update={"total": record.total})),
        task_id=task.id,
        status=_status(task.status, receipt.outcome),
        data_mode=DataMode(task.data_mode),
        data_mode_source=order.data_mode_source,
        suites=[suite.resolution for suite in order.suites],
        names=order.names,
        repeat=order.repeat,
        affected=order.affected,
        carried=[CarriedCases(task_id=each, cases=number) for each, number in Counter(record.carried).most_common()],
        has_coverage=order.coverage,
        paused=bool(record.prompt) and task.status == TaskStatus.RUNNING,
        cases=cases,
        failure_roots=failure_roots(cases),
        unmatched=record.unmatched,
        similar=record.similar,
        problem=task.error,
        started_at=task.started_at,
        finished_at=task.finished_at,
        trace_id=receipt.trace_id,
        receipt_id=receipt.id,
    )


def masked_cases(call: Call, record: RunRecord, cases: list[CaseResult]) -> list[CaseResult]:
    if not any(case.logs or case.report for case in cases):
        return cases
    mask = Masks(call.within({"dataMode": record.data_mode})).of(record.account_id)
    return [_masked(case, mask) for case in cases]


def _masked(case: CaseResult, mask: Sanitizer) -> CaseResult:
    """Once more, since a Schema may have marked a field after the run."""
    if not (mask.sensitive and (case.logs or case.report)):
        return case
    mask, parts = mask.copy(), ("logs", "report", "error", "output")
    return case.model_copy(update=dict(zip(parts, mask.data([getattr(case, each) for each in parts]), strict=True)))


def summaries(db: Transaction, records: Sequence[RunRecord], suite_key: str | None = None) -> list[RunSummary]:
    """Of whole runs, or of one suite in each."""
    ids, suites = [record.task_id for record in records], defaultdict(list)
    for suite in db.scalars(select(SuiteRecord).where(SuiteRecord.task_id.in_(ids)).order_by(SuiteRecord.key)):
        if suite_key in (None, suite.key):
            suites[suite.task_id].append(suite)
    query = select(Task.id, Task.status, Task.started_at, Task.finished_at, Receipt.outcome).join(Receipt)
    tasks = {row.id: row for row in db.execute(query.where(Task.id.in_(ids)))}

    def summary(record: RunRecord) -> RunSummary:
        task, own = tasks[record.task_id], suites[record.task_id]
        names, took = (
            [suite.name for suite in own],
            task.started_at and task.finished_at and task.finished_at - task.started_at,
        )
        if record.content_hash:
            counts = dict(together([Tally.model_validate(suite.tally) for suite in own]))
        else:
            counts = dict(tally(cases_of(db, record, names)), total=record.total)
        return RunSummary(
            **counts,
            **{field: getattr(record, field) for field in _COPIED},
            status=_status(task.status, task.outcome),
            suites=names,
            duration_ms=None if took is None else round(took.total_seconds() * 1000, 1),
        )

    return list(map(summary, records))


def run_summaries(db: Transaction, task_ids: Sequence[str]) -> list[RunSummary]:
    """Of these runs, in the order given."""
    records = {each.task_id: each for each in db.scalars(select(RunRecord).where(RunRecord.task_id.in_(task_ids)))}
    return summaries(db, [records[each] for each in task_ids])


_COPIED = ("task_id", "data_mode", "data_mode_source", "world", "content_hash", "created_at")


def _status(task_status: str, outcome: str) -> RunStatus:
    # A task that failed says nothing about the components, so it has no verdict either.
    statuses = {TaskStatus.COMPLETED: outcome, TaskStatus.FAILED: RunStatus.INTERRUPTED}
    return RunStatus(statuses.get(TaskStatus(task_status), task_status))
