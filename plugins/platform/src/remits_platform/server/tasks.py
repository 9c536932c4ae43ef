"""Long work is a row in the task table. Whatever delivers it says only "run task N"."""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import select, update

from remits_cli import Model, RemitsError, World
from remits_platform.server.access import Principal
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, now
from remits_platform.server.events import publish
from remits_platform.server.host import Platform
from remits_platform.server.tables import Receipt, Task

log = logging.getLogger(__name__)

NORMAL_PRIORITY = 2


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Outcome:
    """How a task ended, for its receipt."""

    verdict: str
    provenance: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """A task as its family sees it."""

    platform: Platform
    task: Task
    principal: Principal
    world: World
    trace_id: str

    def publish(self, db: Transaction, kind: str, data: dict[str, Any]) -> None:
        _announce(self.platform, db, self.task, kind, data)


def enqueue(
    call: Call,
    family: str,
    payload: Model,
    provenance: dict[str, Any],
    *,
    due_at: datetime | None = None,
    here: bool = False,
) -> Task:
    """Queue work, and open its receipt, in the call's transaction.

    With `here` no dispatcher takes it: the caller commits, and then passes it to `carry_out`.
    """
    task_id = f"task_{secrets.token_hex(6)}"
    receipt_id = call.receipt(family, provenance | {"taskId": task_id}, outcome="pending")
    call.db.flush()
    task = Task(
        id=task_id,
        family=family,
        account_id=call.account_id,
        data_mode=call.world.data_mode,
        receipt_id=receipt_id,
        principal=call.principal.model_dump(mode="json"),
        payload=payload.model_dump(mode="json"),
        status=Status.RUNNING if here else Status.QUEUED,
        started_at=now() if here else None,
        priority=NORMAL_PRIORITY,
        due_at=due_at or now(),
    )
    call.db.add(task)
    call.db.flush()
    if not here:
        call.db.after_commit.append(call.platform.new_task.ring)
    return task


def run_task(platform: Platform, task_id: str) -> None:
    """Run the task unless somebody else has taken it."""
    with platform.database.write() as db:
        waiting = update(Task).where(Task.id == task_id, Task.status == Status.QUEUED)
        task = db.scalar(waiting.values(status=Status.RUNNING, started_at=now()).returning(Task))
    if task:
        carry_out(platform, task)


def carry_out(platform: Platform, task: Task, work: Callable[[Job], Outcome] | None = None) -> None:
    """Do a task that has been taken, by its family's rule unless `work` is given, and close its receipt."""
    with platform.database.read() as db:
        receipt = db.get_one(Receipt, task.receipt_id)
    job = Job(
        platform, task, Principal.model_validate(task.principal), World().completed(receipt.world), receipt.trace_id
    )
    try:
        families = {family.name: family for family in platform.gather("remits_tasks")}
        status, outcome, problem = Status.COMPLETED, (work or families[task.family].run)(job), None
    except RemitsError as error:
        status, outcome, problem = Status.FAILED, Outcome(Status.FAILED), error.message
    except Exception:
        log.exception("Task %s failed", task.id)
        status, outcome, problem = Status.FAILED, Outcome(Status.FAILED), "The platform failed. Its log has the cause."
    with platform.database.write() as db:
        _finish(platform, db, db.get_one(Task, task.id), status, outcome, problem)


def interrupt_orphans(platform: Platform) -> None:
    """End the tasks that an earlier process of this platform left running."""
    tidying = {family.name: family.abandon for family in platform.gather("remits_tasks")}
    with platform.database.write() as db:
        for task in db.scalars(select(Task).where(Task.status == Status.RUNNING)).all():
            if tidy := tidying.get(task.family):
                tidy(db, task)
            problem = "The platform stopped while this was running."
            _finish(platform, db, task, Status.INTERRUPTED, Outcome(Status.INTERRUPTED), problem)


def _finish(
    platform: Platform, db: Transaction, task: Task, status: Status, outcome: Outcome, problem: str | None
) -> None:
    task.status, task.error, task.finished_at = status, problem, now()
    receipt = db.get_one(Receipt, task.receipt_id)
    receipt.outcome, receipt.provenance = outcome.verdict, receipt.provenance | outcome.provenance
    _announce(platform, db, task, "finished", {"status": status})


def _announce(platform: Platform, db: Transaction, task: Task, kind: str, data: dict[str, Any]) -> None:
    publish(platform, db, task.account_id, task.data_mode, f"task:{task.id}", kind, data)
