"""A run's attempts, steps and waits, for whoever asks after it."""

from datetime import datetime
from typing import Any

from sqlalchemy import exists, select

from remits_platform.server.database import Transaction
from remits_platform.server.tasks import Task, TaskStatus
from remits_runtime.server.masking.sanitizing import Sanitizer
from remits_runtime.server.runs.failures import Failure
from remits_runtime.server.tables import RunState, RunStep
from remits_runtime.server.transactions.journal import StepStatus

_WAITS = exists().where(RunStep.task_id == Task.id, RunStep.status == StepStatus.WAITING)
IS_WAITING = (Task.status == TaskStatus.QUEUED) & _WAITS
"""Whether a task has begun, and now sleeps, or waits for a signal, a person, a map or a step's next attempt."""


def timeline_of(db: Transaction, task_id: str, mask: Sanitizer) -> list[dict[str, Any]]:
    """Oldest first. Each has `at`, `kind`, `name` and `status`; some `attempts`, `error`, `key`, `until`, `answer`."""
    state = db.get(RunState, task_id)
    found: list[dict[str, Any]] = [
        {
            "at": datetime.fromisoformat(each["at"]),
            "kind": "attempt",
            "name": "",
            "status": each["outcome"],
            "error": mask.masked(each["error"]),
        }
        for each in (state.attempts if state else ())
    ]
    for step in db.scalars(select(RunStep).filter_by(task_id=task_id).order_by(RunStep.number)):
        error = step.failure and step.status != "done" and str(Failure.model_validate(step.failure))
        found.append(
            {
                "at": step.started_at,
                "kind": step.kind,
                "name": mask.text(step.name),
                "status": step.status,
                "attempts": step.attempts,
                "error": mask.text(error) if error else None,
                "key": mask.text(step.signal) if step.kind == "wait" and step.signal else None,
                "until": None if step.ended_at else step.wake_at,
                "answer": mask.text(_answer(step)) if step.kind == "approval" and step.ended_at else None,
            }
        )
    return sorted(found, key=lambda each: each["at"])


def earlier_requests(db: Transaction, task_id: str, mask: Sanitizer) -> list[dict[str, Any]]:
    """Those that a run sent before it waited or failed, as `RunResult.requests` has those of its last attempt."""
    state = db.get(RunState, task_id)
    return list(mask.data(state.requests)) if state and state.requests else []


def _answer(approval: RunStep) -> str:
    given = approval.value
    return f"{given['answer']}, by {given['by']}" if isinstance(given, dict) else "no answer in time"
