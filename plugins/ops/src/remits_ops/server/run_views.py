"""Tasks as an operator sees them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, func, select, true

from remits_cli import DataMode, Effect, NextAction
from remits_cli.activity import TaskStatus
from remits_components.server.api import RunFacts, ToolCallFacts
from remits_ops.codes import OpsCode
from remits_ops.contract.runs import (
    OPEN,
    PRIORITIES,
    WAITING,
    RunDetail,
    RunExchange,
    RunMoment,
    StaleSignal,
    Status,
    TaskView,
)
from remits_ops.server.scope import AccountScope
from remits_platform.server.calls import Call, Receipt, is_authorized
from remits_platform.server.database import Transaction, now
from remits_platform.server.hooks import Platform, TaskFamily, surviving
from remits_platform.server.tasks import (
    Task,
    TaskDescription,
    expiry_note,
    orphaned,
    paused,
    repeatable,
    task_families,
    visible_task,
)
from remits_runtime.server.api import (
    IS_WAITING,
    AiTurn,
    Handle,
    Masks,
    Record,
    RecordKind,
    RunResult,
    earlier_requests,
    timeline_of,
)

LONG_RUNNING = timedelta(hours=1)
MOST_TURNS = 50
# Looked up for each task. Given a join, PostgreSQL may read every receipt instead.
_OUTCOME, _TRACE_ID = (
    select(column).where(Receipt.id == Task.receipt_id).scalar_subquery()
    for column in (Receipt.outcome, Receipt.trace_id)
)
FAILED = Task.has_failed == true()


def status_of(status: str, outcome: str) -> TaskStatus:
    return TaskStatus.FAILED if (status, outcome) == (TaskStatus.COMPLETED, "failed") else TaskStatus(status)


def described(families: Mapping[str, TaskFamily], task: Task) -> TaskDescription:
    """A task whose plugin is gone or broken is still listed."""
    if family := families.get(task.family):
        with surviving(f"describe {task.id}"):
            return family.describe(task)
    return TaskDescription()


def having(status: Status) -> ColumnElement[bool]:
    if status == WAITING:
        return IS_WAITING
    return FAILED if status == TaskStatus.FAILED else (Task.status == str(status)) & ~FAILED


def recent(scope: AccountScope, start: datetime) -> list[ColumnElement[bool]]:
    """The tasks that have ended since, or are due or running. Each half is one range of the account's index."""
    ended = Task.status.in_([each for each in TaskStatus if each not in OPEN]), Task.finished_at >= start
    under_way = Task.status.in_(OPEN), Task.due_at <= now()
    return [and_(*scope.covers(Task), *ended) | and_(*scope.covers(Task), *under_way)]


def task_counts(db: Transaction, conditions: list[ColumnElement[bool]]) -> tuple[Counter[TaskStatus], Counter[str]]:
    """By status, and by family."""
    found = select(Task.status, _OUTCOME.label("outcome"), Task.family).where(*conditions).subquery()
    by_status: Counter[TaskStatus] = Counter()
    by_family: Counter[str] = Counter()
    for status, outcome, family, count in db.execute(select(found, func.count()).group_by(*found.c)):
        by_status[status_of(status, outcome)] += count
        by_family[family] += count
    return by_status, by_family


def tasks(platform: Platform, *conditions: ColumnElement[bool]) -> Select[Task, str, str, bool, bool, bool, bool]:
    """A query for `listed`."""
    facts = _OUTCOME, _TRACE_ID, paused(), IS_WAITING, repeatable(platform), orphaned()
    return select(Task, *facts).where(*conditions).execution_options(populate_existing=True)


def listed(call: Call, query: Select[Task, str, str, bool, bool, bool, bool]) -> list[TaskView]:
    families, found = task_families(call.platform), list[TaskView]()
    masks, mode = Masks(call), call.world.data_mode
    may_read = cache(lambda account_id: is_authorized(call.db, call.principal, Effect.READ, account_id, mode))
    for task, outcome, trace_id, is_paused, is_waiting, is_repeatable, is_orphan in call.db.execute(query).all():
        about = described(families, task)
        owner = about.account_id or task.account_id
        view = TaskView(
            **{name: getattr(task, name) for name in ("family", "account_id", "due_at", "started_at", "finished_at")},
            run_id=task.id,
            name=about.name,
            status=status_of(task.status, outcome),
            outcome=outcome,
            error=masks.of(owner).text(task.error) if task.error and may_read(owner) else None,
            priority=PRIORITIES[task.priority],
            paused=is_paused and task.status == TaskStatus.QUEUED,
            waiting=is_waiting,
            repeatable=is_repeatable,
            stale_signal=_stale_signal(task, is_orphan),
            trace_id=trace_id,
        )
        found.append(view)
    return found


def find(call: Call, task_id: str) -> Task:
    if task := visible_task(call, task_id):
        return task
    raise OpsCode.JOB_NOT_FOUND(
        f"There is no run {task_id} in {call.world.data_mode} mode.",
        NextAction.of("See the latest runs", "runs"),
        NextAction.of("Look in the other data mode", "run", task_id, "--data-mode", call.world.data_mode.other),
        fix=expiry_note(call.platform) if call.world.data_mode is DataMode.TEST else None,
    )


def detail(call: Call, task: Task) -> RunDetail:
    """What a run took and gave is data of the account that it acted on, which may be another than the task's."""
    db, about = call.db, described(task_families(call.platform), task)
    [run] = listed(call, tasks(call.platform, Task.id == task.id))
    receipt, handle = db.get_one(Receipt, task.receipt_id), db.get(Handle, task.id)
    searched = ToolCallFacts.of(receipt).reached[1] if receipt.kind == ToolCallFacts.kind else []
    reached = {about.account_id or task.account_id, *searched}
    shown = all(is_authorized(db, call.principal, Effect.READ, each, call.world.data_mode) for each in reached)
    mask = Masks(call).of(about.account_id or task.account_id)
    given = mask.data((_request_of(db, task) if about.input is None else about.input) if shown else None)
    ending = RunResult.model_validate(handle.ending if handle and shown else {}).masked(mask)
    sent = earlier_requests(db, task.id, mask)
    sent += [each for each in ending.requests if each not in sent]
    return RunDetail(
        **run.model_dump(by_alias=False, exclude={"error"}),
        error=mask.text(run.error) if run.error else ending.error.message if ending.error else None,
        user=task.principal["email"],
        node_id=task.node_id,
        event_id=about.event_id,
        input=given,
        result=ending.value,
        components=(facts := RunFacts.of_any(receipt)).components,
        reruns=facts.reruns if shown else [],
        timeline=[RunMoment(**each) for each in timeline_of(db, task.id, mask)] if shown else [],
        exchanges=sorted(_exchanges(db, task, run, sent), key=lambda each: each.at) if shown else [],
        failure=(ending.error.details or {}).get("failure") if ending.error else None,
        receipt_id=receipt.id,
    )


def _exchanges(db: Transaction, task: Task, run: TaskView, requests: list[dict[str, Any]]) -> Iterator[RunExchange]:
    for sent in requests:
        answer = sent["error"] or f"{sent['statusCode']} in {sent['durationMs']} ms"
        yield RunExchange(
            at=sent["at"],
            kind="request",
            name=f"{sent['method']} {sent['url']}",
            status="ok" if (sent["statusCode"] or 400) < 400 else "failed",
            summary=answer + (" (mocked)" if sent["mocked"] else ""),
        )
    turns = select(AiTurn).filter_by(account_id=task.account_id, data_mode=task.data_mode, grouping_id=run.trace_id)
    turns = turns.where(AiTurn.created_at.between(task.started_at or now(), task.finished_at or now()))
    for turn in db.scalars(turns.order_by(AiTurn.id.desc()).limit(MOST_TURNS)):
        spent = "mocked" if turn.mocked else f"{turn.tokens} tokens" + (f", ${turn.cost:.4f}" if turn.cost else "")
        name = " ".join(filter(None, [turn.agent, turn.request.get("model")])) or "ai"
        yield RunExchange(
            at=turn.created_at, kind="model", name=name, status="ok", summary=f"{spent}, {turn.session_id}"
        )


def _request_of(db: Transaction, task: Task) -> object:
    """A Reader's task has no input of its own, but its Object tells what came."""
    objects = select(Record.content).filter_by(task_id=task.id, kind=RecordKind.OBJECT)
    return (db.scalar(objects.order_by(Record.id).limit(1)) or {}).get("input")


def _stale_signal(task: Task, is_orphan: bool) -> StaleSignal | None:
    is_old = (
        task.status == TaskStatus.RUNNING and task.started_at is not None and now() - task.started_at > LONG_RUNNING
    )
    reasons: list[Any] = [reason for reason, holds in (("process_gone", is_orphan), ("long_running", is_old)) if holds]
    return (
        StaleSignal(likely=is_orphan, confidence="high" if is_orphan else "low", reasons=reasons) if reasons else None
    )
