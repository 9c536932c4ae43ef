"""`map`: an Action on each of many items. A few tasks share the items, and each item is a transaction of its own."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, NonNegativeInt
from sqlalchemy import Select, delete, insert, select, update

from remits_cli import Effect, Model
from remits_cli.activity import TaskStatus
from remits_cli.fields import Label
from remits_components.server.api import Family, RunFacts
from remits_platform.server.database import Transaction, now
from remits_platform.server.hooks import Platform, TaskFamily
from remits_platform.server.tasks import Job, Task, TaskOutcome, enqueue
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.durable import signals
from remits_runtime.server.durable.steps import LARGEST_RESULT, reach
from remits_runtime.server.durable.stored_progress import StoredProgress
from remits_runtime.server.durable.waits import require_no_caller, wait_at
from remits_runtime.server.runs import background
from remits_runtime.server.runs.background import BackgroundRun
from remits_runtime.server.runs.context_calls import NestingCall
from remits_runtime.server.runs.failures import ComponentFailed
from remits_runtime.server.runs.handles import RunResult
from remits_runtime.server.runs.run import Run
from remits_runtime.server.tables import MapItem, RunCall, RunState, RunStep
from remits_runtime.server.transactions.journal import StepStatus
from remits_runtime.server.transactions.transaction import PROGRESS
from remits_runtime.server.workers.decimals import KeepsDecimals

FAMILY = "map"
MOST_ITEMS = 1_000_000
SLICE_SECONDS = 20
"""After so long a task queues itself again, so that others get their turn, and it gets what has landed since."""
PAGE_BYTES = 4 << 20


class MapCall(Model):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    name: Label
    action: str
    concurrency: Annotated[int, Field(ge=1, le=100)] = 4
    function: int
    """Gives the next items, each time that it is called, and none at the end."""


class ResultsCall(KeepsDecimals):
    map: str
    offset: NonNegativeInt


class MapWork(BackgroundRun):
    """The payload of one of a map's tasks."""

    map: str
    worker: int


def map_items(run: Run, call: MapCall) -> object:
    """The name under which its results can be fetched. In a test case the items run in place, and it gives them."""

    def work() -> object:
        require_no_caller(run)
        if run.is_test:
            return {"results": [_in_place(run, call.action, item) for items in _batches(run, call) for item in items]}
        step = reach(run, call.name, FAMILY)
        key = signals.MAP + hashlib.sha256(f"{run.attempts.progress.name}{step.key}".encode()).hexdigest()[:24]
        if step.signal or _start(run, call, key):
            wait_at(run, step, key, None)
        return {"map": key}

    return run.attempts.atomically(work)


def results(run: Run, call: ResultsCall) -> list[Any]:
    """They never change, so no journal holds them."""
    page, size = [], 0
    outcomes = (
        select(MapItem.outcome).filter_by(map=call.map, task_id=run.job.task.id).where(MapItem.number >= call.offset)
    )
    with run.database.read() as db:
        for outcome in db.scalars(outcomes.order_by(MapItem.number).limit(10_000).execution_options(yield_per=50)):
            page.append(outcome)
            if (size := size + len(repr(outcome))) > PAGE_BYTES:
                break
    run.redactor.notice(page)
    return page


def _batches(run: Run, call: MapCall) -> Iterator[list[Any]]:
    count = 0
    while items := run.call_back(call.function, None):
        if (count := count + len(items)) > MOST_ITEMS:
            raise RuntimeCode.STEP_LIMIT(f"a map may have {MOST_ITEMS:,} items")
        run.redactor.require_storable("an item", items)
        yield items


def _in_place(run: Run, name: str, item: Any) -> dict[str, Any]:
    try:
        return _succeeded(background.work_of(run, run.require(Family.ACTION, name), item)())
    except ComponentFailed as failed:
        return _failure(failed.failure.type, run.redactor.line(str(failed.failure)))


def _start(run: Run, call: MapCall, key: str) -> bool:
    """Store the items, which nothing sees until the commit queues their tasks. False if there are none."""
    action, count = run.require(Family.ACTION, call.action), 0
    with run.database.write() as db:  # An attempt that was lost may have left some.
        db.execute(delete(MapItem).filter_by(map=key))
    owner = {"map": key, "task_id": run.job.task.id, "account_id": run.account_id, "data_mode": run.job.task.data_mode}
    for items in _batches(run, call):
        rows = [
            owner | {"number": n, "worker": n % call.concurrency, "input": each} for n, each in enumerate(items, count)
        ]
        with run.database.write(flush=False) as db:
            db.connection().execute(insert(MapItem), rows)
        count += len(items)
    acting = run.job_call

    def queue(db: Transaction) -> None:
        for worker in range(min(call.concurrency, count)):
            work = MapWork(
                pin=run.resolver.pin,
                account_id=run.account_id,
                component=action,
                input=None,
                object_id=run.object_id,
                upstream=run.source_bcd,
                map=key,
                worker=worker,
            )
            enqueue(acting.using(lambda: nullcontext(db)), FAMILY, work, RunFacts(pin=work.pin).stored())

    run.transaction.defer(queue, about=PROGRESS)
    return count > 0


def carry_out(job: Job) -> TaskOutcome:
    work, until, database = (
        MapWork.model_validate(job.task.payload),
        time.monotonic() + SLICE_SECONDS,
        job.platform.database,
    )
    with database.read() as db:
        state = db.get(RunState, job.task.id)
    with background.started(job, work, is_replay=bool(state and state.is_replay)) as (run, current):
        goes_on: background.GoesOn | None = _at_once
        is_new = state is None
        while time.monotonic() < until and not job.stop.asked:
            with database.read() as db:
                item = db.execute(_left(work).with_only_columns(MapItem.number, MapItem.input).limit(1)).first()
                is_wanted = db.scalar(
                    select(RunStep.number).filter_by(
                        account_id=work.account_id,
                        data_mode=job.task.data_mode,
                        signal=work.map,
                        status=StepStatus.WAITING,
                    )
                )
            if item is None or is_wanted is None:
                goes_on = None
                break
            progress = StoredProgress(run, is_new=is_new, can_wait=True)
            progress.name = f"{work.map}/{item.number}"
            store = partial(_finish_item, job, progress, work, item.number)
            ended = background.go_on(run, current.model_copy(update={"input": item.input}), progress, store)
            if not isinstance(ended, RunResult):
                goes_on = ended
                break
            is_new = True
    return TaskOutcome("pending" if goes_on else "passed", run.resolver.provenance.model_dump(mode="json"), goes_on)


def family(platform: Platform) -> TaskFamily:
    durable = background.durable_family(platform, FAMILY, carry_out, background.describe)

    def abandon(db: Transaction, task: Task) -> None:
        """An interrupted one waits for a person, and the map with it. After any other end, its items have failed."""
        assert durable.abandon
        durable.abandon(db, task)
        if task.status != TaskStatus.INTERRUPTED:
            work = MapWork.model_validate(task.payload)
            left = update(MapItem).filter_by(map=work.map, worker=work.worker, is_done=False)
            if (
                db.connection()
                .execute(left.values(is_done=True, outcome=_failure(task.status.upper(), str(task.error))))
                .rowcount
            ):
                _end_if_all_done(platform, db, task, work)

    return replace(durable, abandon=abandon)


def _finish_item(
    job: Job, progress: StoredProgress, work: MapWork, number: int, db: Transaction, ending: RunResult, value: Any
) -> None:
    """In the item's last commit. The task's progress is cleared for the next."""
    outcome = (
        _failure(ending.error.details["failure"]["type"], ending.error.message) if ending.error else _succeeded(value)
    )
    connection, state, platform, task = db.connection(), progress.state(db), job.platform, job.task
    connection.execute(update(MapItem).filter_by(map=work.map, number=number).values(is_done=True, outcome=outcome))
    for table in (RunCall, RunStep):
        connection.execute(delete(table).filter_by(task_id=task.id))
    state.has_succeeded, state.is_whole, state.leaving, state.failures, state.interruptions = False, True, None, 0, 0
    if db.scalar(_left(work).with_only_columns(MapItem.number).limit(1)) is None:
        _end_if_all_done(platform, db, task, work)


def _at_once(_: Transaction) -> datetime:
    return now()


def _left(work: MapWork) -> Select[MapItem]:
    return select(MapItem).filter_by(map=work.map, worker=work.worker, is_done=False).order_by(MapItem.number)


def _end_if_all_done(platform: Platform, db: Transaction, task: Task, work: MapWork) -> None:
    db.lock(work.map)
    if db.scalar(select(MapItem.number).filter_by(map=work.map, is_done=False).limit(1)) is None:
        signals.send(platform, db, work.account_id, task.data_mode, work.map, {})


def _succeeded(value: Any) -> dict[str, Any]:
    if len(json.dumps(value)) > LARGEST_RESULT:
        return _failure(
            RuntimeCode.BAD_STEP_RESULT.name, f"it was done, but returned more than {LARGEST_RESULT >> 20} MiB"
        )
    return {"ok": True, "value": value, "error": None}


def _failure(type: str, message: str) -> dict[str, Any]:
    return {"ok": False, "value": None, "error": {"type": type, "message": message}}


CALLS = (
    NestingCall("map", MapCall, Effect.WRITE, map_items),
    NestingCall("map.results", ResultsCall, Effect.READ, results),
)
