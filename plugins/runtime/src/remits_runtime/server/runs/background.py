"""The task of a run that has one of its own: an Event, a schedule's, or one that a tool started."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import bindparam, select

from remits_cli import Model
from remits_components.server.api import Family, LayerEntry, Pin, RunFacts, resume_pin
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, now
from remits_platform.server.hooks import Platform, TaskFamily
from remits_platform.server.tasks import Job, Task, TaskDescription, TaskOutcome, enqueue
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.durable import limits
from remits_runtime.server.durable.backoff import backoff
from remits_runtime.server.durable.stored_progress import (
    TAKEN_AWAY,
    StoredProgress,
    next_due,
    note_attempt,
    note_requests,
    obstacle,
    prepare_again,
    state_of,
    stop_waiting,
)
from remits_runtime.server.models import agents
from remits_runtime.server.records import timeline
from remits_runtime.server.records.failed_runs import FailedRun, announce
from remits_runtime.server.records.system_log import Severity
from remits_runtime.server.records.timeline import RecordKind
from remits_runtime.server.runs import handles
from remits_runtime.server.runs.failures import Failure
from remits_runtime.server.runs.handles import RunResult
from remits_runtime.server.runs.run import Run
from remits_runtime.server.runs.sidecars import ActionSettings, settings_in
from remits_runtime.server.tables import Record, RunState
from remits_runtime.server.transactions.conflicts import Suspended
from remits_runtime.server.transactions.transaction import PROGRESS
from remits_runtime.server.workers.launcher import WorkerLost

EVENT = "event"
"""The task family of an Event: an Action that runs later. Its payload is a `BackgroundRun`."""
RUN = "component_run"
MOST_GENERATIONS = 20
_IS_REPLAY = select(RunState.is_replay).filter_by(task_id=bindparam("task"))

GoesOn = Callable[[Transaction], datetime]
Store = Callable[[Transaction, RunResult, Any], None]
"""Keeps how a run ended, given masked, and its value as it is. It must check that the task is still this process's."""


class BackgroundRun(Model):
    """The payload of its task."""

    pin: Pin
    account_id: int
    component: LayerEntry
    input: Any
    """An Action's input, or an Agent's `Brief`."""
    record_id: int | None = None
    object_id: int | None = None
    upstream: str | None = None
    generation: int = 0
    is_awaited: bool = False
    """Whether a caller waits for its answer. Then it cannot wait itself, and is not tried again unasked."""


def work_of(run: Run, component: LayerEntry, given: Any) -> Callable[[], Any]:
    """One run of an Action, a Tool or an Agent, as a transaction."""
    if component.definition.family is Family.AGENT:
        return partial(agents.converse, run, component, agents.AgentInput.model_validate(given))
    return lambda: run.attempts.atomically(lambda: run.nested(component, "run", input=given))


def queue_event(call: Call, record: Record, payload: BackgroundRun, facts: RunFacts | None = None, **how: Any) -> Task:
    """In the call's transaction. The record is a draft, and `how` is for `enqueue`."""
    task = enqueue(call, EVENT, payload, (facts or RunFacts(pin=payload.pin)).stored(), due_at=record.event_date, **how)
    timeline.store(record, call.db, task_id=task.id)
    handles.add_handle(call.db, task, record.account_id, EVENT, task.id)
    return task


def has_begun(db: Transaction, task_id: str) -> bool:
    """Whether an earlier attempt at the task has left something to go on from."""
    return db.get(RunState, task_id) is not None


def carry_out(job: Job) -> TaskOutcome:
    return perform(job, BackgroundRun.model_validate(job.task.payload))


def perform(job: Job, payload: BackgroundRun) -> TaskOutcome:
    """Run a component as a task's work, from where it has come to, and store its result."""
    is_replay = job.platform.database.peek(_IS_REPLAY, {"task": job.task.id})
    with started(job, payload, is_replay=bool(is_replay)) as (run, payload):
        progress = StoredProgress(run, is_new=is_replay is None, can_wait=not payload.is_awaited)
        ended = go_on(run, payload, progress, partial(_finish, run, payload))
    return _outcome(run, ended)


@contextmanager
def started(job: Job, payload: BackgroundRun, *, is_replay: bool) -> Iterator[tuple[Run, BackgroundRun]]:
    """A run, and the payload with the source that it has today."""
    with job.platform.database.at_one_moment():
        resolver, component = resume_pin(
            *(job.platform.database, job.world, payload.pin, payload.component),
            latest=not payload.is_awaited,
            renewed=is_replay,
        )
        run = Run(job, resolver, account_id=payload.account_id)
    with run:
        run.object_id, run.upstream, run.generation = payload.object_id, payload.upstream, payload.generation
        yield run, payload.model_copy(update={"pin": resolver.pin, "component": component})


def go_on(run: Run, payload: BackgroundRun, progress: StoredProgress, store: Store) -> RunResult | GoesOn:
    """One attempt. It gives how the run ended or, if it waits or will be retried, what says when it goes on."""
    job, component = run.job, payload.component
    settings = ActionSettings() if payload.is_awaited else settings_in(component.definition, ActionSettings)
    if settings.concurrency or settings.rate_limit:
        with run.database.write() as db:
            if later := limits.admit(db, progress.state(db), component.definition.name_key, settings, payload.input):
                return later

    def to_the_end() -> Any:
        value = work_of(run, component, payload.input)()
        run.transaction.defer(partial(succeed, handles.success(run, value), value), about=PROGRESS)
        return value

    def succeed(ending: RunResult, value: Any, db: Transaction) -> None:
        if progress.has_state:
            limits.release(job.platform, db, progress.succeed(db))
        store(db, ending, value)

    try:
        with run.attempts.keeping(progress):
            ending: RunResult | None = handles.result_of(run, component, partial(run.attempts.atomically, to_the_end))
    except Suspended:
        ending = None
    if ending and not ending.error:
        return ending
    ended: RunResult | GoesOn | None = None
    with run.database.write() as db:
        if not job.stop.asked and job.holds_task(db):
            limits.release(job.platform, db, state := progress.state(db))
            note_requests(state, run)
            if ending:
                run.transaction.with_each_commit(db)
                ended = _failed(run, db, state, settings, payload, ending, store)
    if isinstance(ended, RunResult) and ended.error:
        failure = Failure.model_validate(ended.error.details["failure"])
        announce(FailedRun(run, component, payload.input, failure, payload.is_awaited))
    return ended or ending or partial(next_due, task_id=job.task.id)


def _failed(
    run: Run,
    db: Transaction,
    state: RunState,
    settings: ActionSettings,
    payload: BackgroundRun,
    ending: RunResult,
    store: Store,
) -> RunResult | GoesOn:
    assert ending.error
    state.failures += 1
    note_attempt(state, "failed", ending.error.message)
    if state.failures <= settings.retries.limit and state.is_whole and not ending.is_final:
        prepare_again(db, state)
        due = now() + backoff(state.failures, settings.retries.backoff_seconds)
        return lambda _: due
    stop_waiting(run.job.platform, db, state.task_id)
    store(db, ending, None)
    handler = (
        settings.on_failure and payload.generation < MOST_GENERATIONS and run.find(Family.ACTION, settings.on_failure)
    )
    if handler:
        given = failure_input(state.task_id, payload, ending.error.message)
        record = timeline.draft(
            run, RecordKind.EVENT, handler.definition.name, type="ACTION", status="SCHEDULED", actionInput=given
        )
        record.event_date = now()
        follows = {"component": handler, "input": given, "record_id": record.id, "generation": payload.generation + 1}
        queue_event(run.job_call.using(lambda: nullcontext(db)), record, payload.model_copy(update=follows))
    elif settings.on_failure:
        run.note(
            Severity.ERROR, f"onFailure names {settings.on_failure!r}, which is no Action, or fails over and over."
        )
    return ending


def failure_input(run_id: str, payload: BackgroundRun, error: str) -> dict[str, Any]:
    """What the Action that `onFailure` names is given."""
    return {"runId": run_id, "action": payload.component.definition.name, "input": payload.input, "error": error}


def _finish(run: Run, payload: BackgroundRun, db: Transaction, ending: RunResult, _: object) -> None:
    """The task ends in the same commit as the run, so no crash can come between the two."""
    if not run.job.finish(db, outcome := _outcome(run, ending)):
        raise WorkerLost(RuntimeCode.WORKER_DIED, TAKEN_AWAY)
    if payload.record_id:
        timeline.settle(db, payload.record_id, "FAILED" if outcome.error else "COMPLETED", outcome.error)
    handles.store_result(db, run.job.task.id, ending)


def _outcome(run: Run, ended: RunResult | GoesOn) -> TaskOutcome:
    facts = RunFacts(**dict(run.resolver.provenance), pin=run.resolver.pin).stored()
    if isinstance(ended, RunResult):
        return TaskOutcome(ended.verdict, facts, error=ended.error.message if ended.error else None)
    return TaskOutcome("pending", facts, ended)


def describe(task: Task) -> TaskDescription:
    work = BackgroundRun.model_validate(task.payload)
    name = work.component.definition.name
    return TaskDescription(name, work.input, work.account_id, work.record_id, is_awaited=work.is_awaited)


def durable_family(
    platform: Platform, name: str, run: Callable[[Job], TaskOutcome], describe: Callable[[Task], TaskDescription]
) -> TaskFamily:
    """A family whose tasks call `perform`, and so go on after a crash, and can be replayed."""

    def stop(db: Transaction, task: Task) -> None:
        if state := db.get(RunState, task.id):
            limits.release(platform, db, state)

    def abandon(db: Transaction, task: Task) -> None:
        stop(db, task)
        stop_waiting(platform, db, task.id)
        timeline.abandon(db, task)

    def recover(db: Transaction, task: Task) -> str | None:
        stop(db, task)
        reason = obstacle(db, task)
        is_awaited = task.payload.get("isAwaited")
        return "Its caller was waiting for it, so it does not go on unasked." if is_awaited else reason

    def rewind(db: Transaction, task: Task) -> None:
        state = state_of(db, task)
        state.failures, state.interruptions, state.is_replay = 0, 0, True
        prepare_again(db, state)
        timeline.rewind(db, task)

    return TaskFamily(name, run, abandon, rewind, describe, recover=recover, is_background=name != RUN)
