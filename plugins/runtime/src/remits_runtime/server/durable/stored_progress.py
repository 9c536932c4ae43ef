"""A background run's progress, in the database, and what becomes of it after a crash or a failure."""

import pickle
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from remits_cli.text import iso_time
from remits_platform.server.database import Transaction, batches, now
from remits_platform.server.hooks import Platform
from remits_platform.server.tasks import Task
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.durable import signals
from remits_runtime.server.runs.run import Run
from remits_runtime.server.tables import MapItem, RunCall, RunState, RunStep
from remits_runtime.server.transactions.journal import (
    FAILED_REQUESTS,
    CallKind,
    Journal,
    JournalEntry,
    Step,
    StepStatus,
)
from remits_runtime.server.transactions.progress import Leaving, RunProgress
from remits_runtime.server.workers.launcher import WorkerLost

NEVER = datetime(9999, 1, 1, tzinfo=UTC)
MOST_INTERRUPTIONS = 5
KEPT_ATTEMPTS = KEPT_REQUESTS = 50
TAKEN_AWAY = "its task was ended, or given to another process"

_FORGET = [delete(each).filter_by(task_id=bindparam("task")) for each in (RunCall, MapItem)]
_ADD_CALLS, _ADD_STEP = insert(RunCall), insert(RunStep)
_CHANGE_STEP = update(RunStep).filter_by(task_id=bindparam("task"), number=bindparam("step"))


class StoredProgress(RunProgress):
    is_stored = True

    def __init__(self, run: Run, *, is_new: bool, can_wait: bool) -> None:
        super().__init__(run.job.task.id)
        self._run, self._task, self._is_new, self.can_wait = run, run.job.task, is_new, can_wait
        self.has_state = not is_new
        self._saved: tuple[bool, str | None, bool] | None = None
        """What its state says, as far as that is known without asking."""
        self._owner = {"task_id": self.id, "account_id": run.account_id, "data_mode": self._task.data_mode}

    def journal(self) -> Journal | None:
        if self._is_new:
            return None
        with self._run.database.read() as db:
            calls = db.scalars(select(RunCall).filter_by(task_id=self.id))
            return Journal(map(_entry, calls), map(_step, db.scalars(select(RunStep).filter_by(task_id=self.id)).all()))

    def state(self, db: Transaction) -> RunState:
        """Raises if the task has been given to another process, so that two never commit for one run."""
        self._require_task(db)
        self.has_state, self._saved = True, None
        return state_of(db, self._task, self._run.account_id)

    def save(self, db: Transaction, journal: Journal, leaving: Leaving | None) -> None:
        connection, changes = db.connection(), journal.changes
        standing = journal.is_whole, _unless_repeatable(leaving), any(each.ended_at for each in changes.steps.values())
        if standing == self._saved:
            self._require_task(db)
        else:
            state = self.state(db)
            state.is_whole, state.leaving, has_got_further = standing
            state.interruptions = 0 if has_got_further else state.interruptions
            db.after_commit.append(partial(setattr, self, "_saved", standing))
        for numbers in batches(number for number in changes.entries if number in journal.entries):
            connection.execute(delete(RunCall).filter_by(task_id=self.id).where(RunCall.number.in_(numbers)))
        if calls := [self._owner | self._columns(each) for each in changes.entries.values() if each and each.like]:
            connection.execute(_ADD_CALLS, calls)
        for step in changes.steps.values():
            if step.key in journal.steps:
                connection.execute(_CHANGE_STEP, step._asdict() | {"task": self.id, "step": step.number})
            else:
                connection.execute(_ADD_STEP, self._owner | step._asdict())

    def note(self, leaving: Leaving) -> None:
        if what := _unless_repeatable(leaving):
            with self._run.database.write() as db:
                self.state(db).leaving = what

    def settle(self, wait: Step) -> Step:
        with self._run.database.write() as db:
            return _step(signals.settle(self._run.job.platform, db, self.id, wait.number))

    def succeed(self, db: Transaction) -> RunState:
        """In the run's last commit. After it, nothing runs it again."""
        for forget in _FORGET if self.has_state else ():
            db.connection().execute(forget, {"task": self.id})
        (state := self.state(db)).has_succeeded = True
        return state

    def _require_task(self, db: Transaction) -> None:
        if not self._run.job.holds_task(db):
            raise WorkerLost(RuntimeCode.WORKER_DIED, TAKEN_AWAY)

    def _columns(self, entry: JournalEntry) -> dict[str, Any]:
        columns = entry._asdict() | {"answer": self._run.redactor.without_lent(pickle.loads(entry.answer))}  # noqa: S301
        del columns["is_earlier"], columns["address"]
        return columns


def state_of(db: Transaction, task: Task, account_id: int | None = None) -> RunState:
    if (state := db.get(RunState, task.id)) is None:
        db.add(state := RunState(task_id=task.id, account_id=account_id or task.account_id, data_mode=task.data_mode))
        db.flush()
    return state


def next_due(db: Transaction, task_id: str) -> datetime:
    """When a run that has been suspended goes on: at once, if what it waited for has come meanwhile."""
    waiting = select(func.count(), func.min(RunStep.wake_at)).filter_by(task_id=task_id, status=StepStatus.WAITING)
    count, earliest = db.execute(waiting).one()
    return (earliest or NEVER) if count else now()


def note_attempt(state: RunState, outcome: str, error: str | None) -> None:
    state.attempts = [*state.attempts, {"at": iso_time(now()), "outcome": outcome, "error": error}][-KEPT_ATTEMPTS:]


def note_requests(state: RunState, run: Run) -> None:
    if sent := run.traces.requests:
        state.requests = [*(state.requests or ()), *sent][-KEPT_REQUESTS:]


def obstacle(db: Transaction, task: Task) -> str | None:
    """Why a run whose process is gone cannot go on by itself, if it cannot."""
    state = state_of(db, task)
    state.interruptions += 1
    note_attempt(state, "interrupted", None)
    if state.leaving:
        return f"It had sent {state.leaving}, which may have arrived. Find out, since a replay sends it again."
    if not state.is_whole:
        return "It had committed more than could be kept on record, so a replay repeats some of that."
    if state.interruptions > MOST_INTERRUPTIONS:
        return f"That has happened {state.interruptions} times in a row."
    return None


def may_go_on_unasked(db: Transaction, state: RunState) -> bool:
    """Whether another attempt at a run that failed would repeat nothing that may have arrived."""
    unanswered = db.count(RunCall.task_id == state.task_id, RunCall.kind == CallKind.UNANSWERED)
    return state.is_whole and not (state.leaving or unanswered)


def prepare_again(db: Transaction, state: RunState) -> None:
    """For another attempt at a run that failed. Of its requests, only those that failed are sent again."""
    state.leaving = None
    db.execute(delete(RunCall).filter_by(task_id=state.task_id).where(RunCall.kind.in_(FAILED_REQUESTS)))
    unfinished = update(RunStep).filter_by(task_id=state.task_id, ended_at=None, kind="step")
    db.execute(unfinished.values(status=StepStatus.RUNNING, attempts=0, wake_at=None))


def stop_waiting(platform: Platform, db: Transaction, task_id: str) -> None:
    """So that a run which has ended takes no signal from another. If it is replayed, its wait begins anew."""
    for wait in db.scalars(select(RunStep).filter_by(task_id=task_id, status=StepStatus.WAITING)).all():
        wait.status = StepStatus.RUNNING
        signals.withdraw(platform, db, wait, "The run that asked has ended.")


def _unless_repeatable(leaving: Leaving | None) -> str | None:
    return leaving.what if leaving and not leaving.may_repeat else None


def _step(row: RunStep) -> Step:
    return Step._make(getattr(row, name) for name in Step._fields)


def _entry(row: RunCall) -> JournalEntry:
    return JournalEntry(
        *(row.number, row.step, row.like, row.digest, row.source, CallKind(row.kind)),
        answer=pickle.dumps(row.answer),
        error=(row.error[0], row.error[1]) if row.error else None,
        is_earlier=True,
    )
