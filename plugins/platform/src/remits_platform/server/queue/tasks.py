"""Long work is a row in the task table. Whatever delivers it says only "run task N"."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from threading import Event
from typing import Any

from sqlalchemy import ColumnElement, Update, and_, bindparam, exists, func, literal_column, select, true, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import aliased

from remits_cli import Model, RemitsError, World
from remits_cli.activity import TaskStatus
from remits_platform.codes import PlatformCode
from remits_platform.server.access.tokens import Principal
from remits_platform.server.host.events import publish
from remits_platform.server.host.nodes import node_takes_tasks
from remits_platform.server.host.notifications import Notification
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.signals import Cancellation
from remits_platform.server.requests.call import Call
from remits_platform.server.store.engine import Transaction, UtcDateTime, cause, now
from remits_platform.server.store.faults import fault_of
from remits_platform.server.store.tables import Pause, Receipt, Task, TaskOrigin

log = logging.getLogger(__name__)

NORMAL_PRIORITY = 2
"""0 is the most urgent, and 3 the least."""
FINISH_PAUSES = (0.1, 0.5, 1, 2, 4, 8, 15, 0)

# What every task asks is built once: building a statement takes longer than running it.
_ITS_RECEIPT = Receipt.id == bindparam("receipt")
_ORIGIN = select(Receipt.world, Receipt.trace_id, Receipt.provenance).where(_ITS_RECEIPT)
_THIS_ATTEMPT = Task.id == bindparam("task"), Task.status == TaskStatus.RUNNING, Task.started_at == bindparam("since")
_STILL_RUNNING = select(Task).where(*_THIS_ATTEMPT).with_for_update(key_share=True)
_HOLD = _STILL_RUNNING.with_only_columns(Task.id)
_END_ATTEMPT = update(Task).where(*_THIS_ATTEMPT)
_HAS_TAKER = select(exists().where(node_takes_tasks()))
_ACCOUNT = select(Task.account_id).where(Task.id == bindparam("task"))
_AFRESH = {"populate_existing": True}
_CHANGE_RECEIPT = update(Receipt).where(_ITS_RECEIPT)


@dataclass(frozen=True)
class TaskOutcome:
    """How a task ended, for its receipt."""

    verdict: str
    provenance: dict[str, Any] = field(default_factory=dict)
    goes_on_at: Callable[[Transaction], datetime] | None = None
    """With this it has not ended, and is queued again. It is asked under the lock that `wake_task` takes."""
    error: str | None = None
    """Why the verdict is `failed`, masked."""


@dataclass(frozen=True)
class Job:
    """A task as its family sees it."""

    platform: Platform
    task: Task
    principal: Principal
    world: World
    trace_id: str
    stop: Cancellation = field(default_factory=Cancellation)
    is_over: Event = field(default_factory=Event)

    def finish(self, db: Transaction, outcome: TaskOutcome) -> bool:
        """End the task in the transaction of its last work. False if it is no longer this process's to end."""
        failed = outcome.verdict == TaskStatus.FAILED
        ending = {
            "status": TaskStatus.COMPLETED,
            "error": outcome.error,
            "has_failed": failed,
            "finished_at": now(),
        }
        if not db.connection().execute(_END_ATTEMPT, self._attempt | ending).rowcount:
            return False
        _close_receipt(self.platform, db, self.task, TaskStatus.COMPLETED, outcome)
        db.after_commit.append(self.is_over.set)
        return True

    def holds_task(self, db: Transaction) -> bool:
        """False once it has been ended or given to another process. If true, it stays so until the commit."""
        return db.connection().scalar(_HOLD, self._attempt) is not None

    @property
    def _attempt(self) -> dict[str, object]:
        return {"task": self.task.id, "since": self.task.started_at}

    def publish(self, db: Transaction, kind: str, data: dict[str, Any]) -> None:
        _announce(self.platform, db, self.task, kind, data)


@dataclass(frozen=True)
class TaskDescription:
    """What a task is about, for those who list or show tasks of any family."""

    name: str | None = None
    """What it runs or sends, such as a component's name."""
    input: Any = None
    """Unmasked."""
    account_id: int | None = None
    """The account that it acts on, where that may be another than the task's."""
    event_id: int | None = None
    """The Event that it carries out."""
    notification: Notification | None = None
    """What it sends."""
    is_awaited: bool = False
    """Whether a person or an agent started it and waited for the answer. Then only its id asks for a replay."""


@dataclass(frozen=True)
class TaskFamily:
    """A kind of long work, and how it is done."""

    name: str
    run: Callable[[Job], TaskOutcome]
    abandon: Callable[[Transaction, Task], None] | None = None
    """Tidies up after a task that did not complete. Its `status` and `error` say why."""
    rewind: Callable[[Transaction, Task], None] | None = None
    """Readies a task that failed or was interrupted to run again. Without it, the family is never repeated."""
    describe: Callable[[Task], TaskDescription] = lambda _: TaskDescription()
    """Says from a task's payload what it is about. Nobody else reads the payload."""
    queued: bool = True
    """False if its tasks are always done at once by whoever made them, so that it cannot be paused."""
    recover: Callable[[Transaction, Task], str | None] | None = None
    """Says why a task whose process is gone cannot go on by itself. If it gives None, the task is queued again."""
    can_rewind: ColumnElement[bool] = field(default_factory=true)
    """Which of its tasks still have what `rewind` needs."""
    is_background: bool = False
    """Whether nobody waits for its tasks. Those have threads of their own, and give way to the others."""


@cache
def task_families(platform: Platform) -> dict[str, TaskFamily]:
    """The installed families, by name."""
    return {family.name: family for family in platform.gather("remits_tasks", platform=platform)}


def enqueue(
    call: Call,
    family: str,
    payload: Model,
    provenance: dict[str, Any],
    *,
    due_at: datetime | None = None,
    priority: int = NORMAL_PRIORITY,
    here: bool = False,
) -> Task:
    """Queue work, and open its receipt, in the call's transaction.

    With `here` no dispatcher takes it, and no pause holds it: the caller commits, and then passes it to `execute`.
    """
    platform, task_id = call.platform, call.db.new_name("task", 6)
    if here and platform.team:
        _require_room(call)
    provenance = provenance | {"taskId": task_id}
    receipt_id = call.receipt(family, provenance, outcome="pending")
    task = Task(
        id=task_id,
        family=family,
        account_id=call.account_id,
        data_mode=call.world.data_mode,
        receipt_id=receipt_id,
        principal=call.principal.model_dump(mode="json"),
        payload=payload.model_dump(mode="json"),
        status=TaskStatus.RUNNING if here else TaskStatus.QUEUED,
        node_id=platform.node_id if here else None,
        started_at=now() if here else None,
        priority=priority,
        is_background=bool((known := task_families(platform).get(family)) and known.is_background),
        due_at=due_at or now(),
    )
    call.db.insert(task)
    task.origin = TaskOrigin(call.world_facts(), call.trace_id, provenance)
    if not here:
        platform.dispatch(call.db, task)
        if platform.team and not call.db.connection().scalar(_HAS_TAKER):
            call.warnings.append("No worker is alive, so this waits until somebody starts `platform worker`.")
    return task


def paused(at: ColumnElement[datetime] | None = None) -> ColumnElement[bool]:
    """Whether a pause holds the task."""
    same = Pause.family == Task.family, Pause.account_id == Task.account_id, Pause.data_mode == Task.data_mode
    return exists().where(*same, Pause.until > (now() if at is None else at))


def runnable(most: int | None = None) -> ColumnElement[bool]:
    """Whether the task may start when the statement runs, if its account may have `most` running."""
    room = true() if most is None else Task.account_id.not_in(_full_accounts(most))
    at = bindparam("now", callable_=now, type_=UtcDateTime)
    # Naming every priority lets the index pass over the tasks that are not due.
    is_due = Task.priority.in_([literal_column(str(each)) for each in range(4)]) & (Task.due_at <= at)
    return and_(Task.status == TaskStatus.QUEUED, is_due, ~paused(at), room)


def run_task(platform: Platform, task_id: str, most: int | None = None, *, can_recover: bool = False) -> None:
    """Run the task, unless it is not `runnable` or somebody else has taken it.

    If its family `can_recover`, it commits before anything leaves, so that its start need not reach the disk alone.
    """
    with platform.database.write(flush=not can_recover) as db:
        if most is not None:
            db.lock(f"tasks:{db.connection().scalar(_ACCOUNT, {'task': task_id})}")
        taken = db.connection().execute(
            _taking(most), {"task": task_id, "started_at": now(), "node_id": platform.node_id}
        )
        if task := (row := taken.first()) and Task(**row._asdict()):
            task.origin = _origin(db, task)
    if task:
        execute(platform, task)


def _origin(db: Transaction, task: Task) -> TaskOrigin:
    return task.origin or TaskOrigin(*db.connection().execute(_ORIGIN, {"receipt": task.receipt_id}).one())


@cache
def _taking(most: int | None) -> Update:
    take = update(Task).where(Task.id == bindparam("task"), runnable(most)).values(status=TaskStatus.RUNNING)
    return take.returning(*Task.__table__.c)


def execute(platform: Platform, task: Task, work: Callable[[Job], TaskOutcome] | None = None) -> None:
    """Do a task that has been taken, by its family's rule unless `work` is given, and close its receipt."""
    stop = platform.running[task.id] = Cancellation()
    try:
        ending = _attempt(platform, task, stop, is_over := Event(), work)
        # The work is done, so its outcome is worth waiting for a database that is restarting.
        for pause in () if is_over.is_set() else FINISH_PAUSES:
            try:
                with platform.database.write() as db:
                    if still := _still_running(db, task):
                        end_attempt(platform, db, still, *ending)
                return
            except OperationalError as error:
                log.warning("Task %s could not be closed: %s", task.id, cause(error))
                time.sleep(pause)
    finally:
        if platform.running.get(task.id) is stop:
            del platform.running[task.id]


def _still_running(db: Transaction, task: Task) -> Task | None:
    """The task's row, locked, unless it has been ended or given to another process since this attempt began."""
    return db.scalar(_STILL_RUNNING, {"task": task.id, "since": task.started_at}, execution_options=_AFRESH)


def end_attempt(
    platform: Platform,
    db: Transaction,
    task: Task,
    status: TaskStatus,
    problem: str | None,
    outcome: TaskOutcome | None = None,
) -> None:
    """A task whose row is locked is queued again if it waits, or can go on after an interruption. Otherwise it ends."""
    family, due = task_families(platform).get(task.family), None
    if status is TaskStatus.COMPLETED and outcome and outcome.goes_on_at:
        receipt = db.get_one(Receipt, task.receipt_id)
        receipt.provenance, due = receipt.provenance | outcome.provenance, outcome.goes_on_at(db)
    elif status is TaskStatus.INTERRUPTED and family and family.recover:
        obstacle = family.recover(db, task)
        problem, due = f"{problem} {obstacle}", None if obstacle else now()
    if due and task.stop_asked:
        finish_task(platform, db, task, TaskStatus.CANCELLED, "It was cancelled while it was running.")
    elif due:
        requeue(platform, db, task, due)
    else:
        finish_task(platform, db, task, status, problem, outcome)


def requeue(platform: Platform, db: Transaction, task: Task, due: datetime) -> None:
    """For a task whose row is locked."""
    task.status, task.stop_asked, task.due_at = TaskStatus.QUEUED, False, due
    task.error = task.node_id = task.started_at = task.finished_at = None
    db.flush()
    platform.dispatch(db, task)


def finish_task(
    platform: Platform,
    db: Transaction,
    task: Task,
    status: TaskStatus,
    problem: str | None,
    outcome: TaskOutcome | None = None,
) -> None:
    """End a task whose row is locked. Unless it completed, its family tidies up after it."""
    family = task_families(platform).get(task.family) if status is not TaskStatus.COMPLETED else None
    task.status, task.error, task.finished_at = status, problem or (outcome and outcome.error) or None, now()
    task.has_failed = _verdict(status, outcome) == TaskStatus.FAILED
    if family and family.abandon:
        family.abandon(db, task)
    _close_receipt(platform, db, task, status, outcome)


def _verdict(status: TaskStatus, outcome: TaskOutcome | None) -> str:
    return outcome.verdict if outcome and status is TaskStatus.COMPLETED else status


def _close_receipt(
    platform: Platform, db: Transaction, task: Task, status: TaskStatus, outcome: TaskOutcome | None
) -> None:
    verdict = _verdict(status, outcome)
    db.flush()
    provenance = _origin(db, task).provenance | (outcome.provenance if outcome else {})
    db.connection().execute(_CHANGE_RECEIPT, {"receipt": task.receipt_id, "outcome": verdict, "provenance": provenance})
    if known := db.identity_map.get(db.identity_key(Receipt, task.receipt_id)):
        db.expire(known)
    _announce(platform, db, task, "finished", {"status": status, "outcome": verdict})


def _attempt(
    platform: Platform, task: Task, stop: Cancellation, is_over: Event, work: Callable[[Job], TaskOutcome] | None
) -> tuple[TaskStatus, str | None, TaskOutcome | None]:
    status, problem, outcome = TaskStatus.COMPLETED, None, None
    try:
        with platform.database.read() as db:
            facts, trace_id, _ = task.origin = _origin(db, task)
        job = Job(
            platform, task, Principal.model_validate(task.principal), World().completed(facts), trace_id, stop, is_over
        )
        place = {"task_id": task.id, "data_mode": task.data_mode}
        with platform.telemetry.span(f"task {task.family}", job.trace_id, account_id=task.account_id, **place) as span:
            outcome = (work or task_families(platform)[task.family].run)(job)
            span.update(outcome=str(outcome.verdict), error="failed" if outcome.verdict == "failed" else None)
    except RemitsError as error:
        status, problem = TaskStatus.FAILED, f"{error.code}: {error.message}"
    except Exception as error:
        if (fault := fault_of(error)) or isinstance(error, OperationalError):
            log.warning("Task %s lost the database: %s", task.id, cause(error))
            status = TaskStatus.INTERRUPTED
            problem = fault.message if fault else "The platform lost its database while this was running."
        else:
            log.exception("Task %s failed", task.id)
            status, problem = TaskStatus.FAILED, "The platform failed. Its log has the cause."
    if stop.asked:
        status, problem = TaskStatus.CANCELLED, "It was cancelled while it was running."
    return status, problem, outcome


@cache
def _full_accounts(most: int) -> Any:
    other = aliased(Task)
    running = select(other.account_id).where(other.status == TaskStatus.RUNNING)
    return running.group_by(other.account_id).having(func.count() >= most)


def _require_room(call: Call) -> None:
    most = call.platform.settings.runs_per_account
    call.db.lock(f"tasks:{call.account_id}")
    if call.account_id in call.db.scalars(_full_accounts(most)).all():
        raise PlatformCode.RATE_LIMITED(
            f"Account {call.account_id} is at its limit of runs, {most} at once.", fix="Try again when one ends."
        )


def topic_of(task_id: str) -> str:
    return f"task:{task_id}"


def _announce(platform: Platform, db: Transaction, task: Task, kind: str, data: dict[str, Any]) -> None:
    publish(platform, db, task.account_id, task.data_mode, topic_of(task.id), kind, data)
