"""The task of a request. All deliveries of one request share a task: by a Reader's key, or as one form sent twice."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import delete

from remits_cli import Model
from remits_components.server.api import Family, Resolver, resume_pin
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Platform, TaskFamily
from remits_platform.server.tasks import Job, Task, TaskDescription, TaskOutcome, enqueue, retry_task
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.durable.stored_progress import StoredProgress, may_go_on_unasked, note_attempt, obstacle
from remits_runtime.server.http.inbound import kept_requests, readers
from remits_runtime.server.http.inbound.answers import HttpAnswer
from remits_runtime.server.http.inbound.kept_requests import HttpDelivery
from remits_runtime.server.http.pages import embeddables
from remits_runtime.server.http.pages.forms import PAGE
from remits_runtime.server.records.failed_runs import FailedRun, announce
from remits_runtime.server.runs import background, handles
from remits_runtime.server.runs.failures import ComponentFailed
from remits_runtime.server.runs.handles import RunResult
from remits_runtime.server.runs.run import Run
from remits_runtime.server.runs.sidecars import seconds_for
from remits_runtime.server.tables import Handle, KeptRequest, RunState
from remits_runtime.server.transactions.transaction import PROGRESS

FAMILIES = {Family.READER: "reader", Family.EMBEDDABLE: PAGE}
"""The task family of each."""
LOOK_AGAIN_SECONDS = 0.05


class Opened(Model):
    """The payload of a visit's task, for those who list runs."""

    name: str


def accept(call: Call, delivery: HttpDelivery, facts: dict[str, object]) -> tuple[Task, bool] | HttpAnswer:
    """The task to do here and whether it is new, or else the first answer, for which it waits if need be."""
    account_id, key, definition = call.execution_account_id, delivery.key, delivery.component.definition
    kind, deadline = FAMILIES[definition.family], time.monotonic() + (seconds_for(definition) if key else 0)

    def keep(task: Task) -> None:
        if _is_replayable(delivery) and not delivery.is_large:
            kept_requests.keep(call.platform, call.db, task, account_id, delivery)

    while key and (first := _first(call, kind, key)):
        task, ending = first
        if (state := call.db.get(RunState, task.id)) and state.has_succeeded:
            return HttpAnswer(**RunResult.model_validate(call.db.get_one(Handle, task.id).ending).value)
        if ending and (state is None or may_go_on_unasked(call.db, state)):
            kept_requests.forget(call.db, task.id)
            kept_requests.keep(call.platform, call.db, task, account_id, delivery)
            if again := retry_task(call.platform, call.db, task.id, here=True):
                return again, False
            call.db.execute(delete(Handle).filter_by(task_id=task.id))
            break
        if ending or time.monotonic() > deadline:
            raise RuntimeCode.DELIVERY_UNDER_WAY("An earlier delivery of this request has not been finished.")
        call.commit()
        time.sleep(LOOK_AGAIN_SECONDS)
    keep(task := enqueue(call, kind, Opened(name=definition.name), facts, here=True))
    if key:
        handles.add_handle(call.db, task, account_id, kind, key)
    return task, True


def answer(run: Run, delivery: HttpDelivery, *, is_new: bool) -> HttpAnswer:
    """Raises `ComponentFailed`."""
    try:
        return _answer(run, delivery, is_new=is_new)
    except ComponentFailed as failed:
        if not run.job.stop.asked:
            announce(FailedRun(run, delivery.component, delivery.incoming.given, failed.failure, is_awaited=False))
        raise


def _answer(run: Run, delivery: HttpDelivery, *, is_new: bool) -> HttpAnswer:
    component, incoming, seconds = delivery.component, delivery.incoming, seconds_for(delivery.component.definition)
    if not _is_replayable(delivery):
        return run.attempt(component, seconds, partial(embeddables.show, run, component, incoming))
    progress = StoredProgress(run, is_new=is_new, can_wait=False)

    def answered(given: HttpAnswer, db: Transaction) -> None:
        """In its last commit. A Reader's refusal is not kept as the answer, since its sender may not own the key."""
        kept_requests.forget(db, progress.id)
        if delivery.key or progress.has_state:
            progress.succeed(db)
        if delivery.key and given.status < (500 if incoming.form_id else 400):
            handles.store_result(db, progress.id, RunResult(value=run.redactor.without_lent(given._asdict())))
        elif delivery.key:
            db.execute(delete(Handle).filter_by(task_id=progress.id))
        if not run.job.stop.asked:
            run.job.finish(db, outcome_of(run.resolver, given.status, None))

    def to_the_end(work: Callable[[], HttpAnswer]) -> HttpAnswer:
        run.transaction.defer(partial(answered, given := work()), about=PROGRESS)
        return given

    def within(work: Callable[[], HttpAnswer]) -> HttpAnswer:
        with run.attempts.keeping(progress):
            return run.attempts.atomically(partial(to_the_end, work))

    def serve() -> HttpAnswer:
        if component.definition.family is Family.READER:
            return readers.read(run, component, incoming, delivery.address, within)
        return embeddables.show(run, component, incoming, within)

    try:
        return run.attempt(component, seconds, serve)
    except ComponentFailed as failed:
        if not run.job.stop.asked:
            if delivery.is_large:
                kept_requests.keep_large(run.job.platform, run.job.task, run.account_id, delivery)
            with run.database.write() as db:
                note_attempt(progress.state(db), "failed", run.redactor.line(str(failed.failure)))
        raise


def outcome_of(resolver: Resolver, status: int, problem: str | None) -> TaskOutcome:
    """A refusal that the component has chosen to give is no failure."""
    problem = problem or (f"It answered {status}." if status >= 500 else None)
    facts = resolver.provenance.model_dump(mode="json") | {"pin": resolver.pin.model_dump(mode="json")}
    return TaskOutcome("failed" if problem else "passed", facts, error=problem)


def replay(job: Job) -> TaskOutcome:
    with job.platform.database.read() as db:
        row = db.get(KeptRequest, job.task.id)
    with kept_requests.opened(job.platform, row) as delivery:
        pinned = delivery.pin, delivery.component
        resolver, component = resume_pin(job.platform.database, job.world, *pinned, latest=True, renewed=True)
        with Run(job, resolver) as run:
            try:
                given = answer(run, replace(delivery, component=component), is_new=False)
            except ComponentFailed as failed:
                return outcome_of(resolver, 500, run.redactor.line(str(failed.failure)))
    return outcome_of(resolver, given.status, None)


def describe(task: Task) -> TaskDescription:
    return TaskDescription(name=Opened.model_validate(task.payload).name)


def families(platform: Platform) -> list[TaskFamily]:
    def recover(db: Transaction, task: Task) -> str:
        return obstacle(db, task) or "Its sender got no answer, and may send it again."

    durable = (background.durable_family(platform, name, replay, describe) for name in FAMILIES.values())
    return [replace(each, queued=False, recover=recover, can_rewind=kept_requests.IS_KEPT) for each in durable]


def _is_replayable(delivery: HttpDelivery) -> bool:
    """Of a page's requests, only a form is."""
    return bool(delivery.key) or delivery.component.definition.family is Family.READER


def _first(call: Call, kind: str, key: str) -> tuple[Task, RunResult | None] | None:
    call.db.lock(f"delivery:{key}")
    return handles.find_handle(call.db, call.execution_account_id, call.world.data_mode.value, kind, key)
