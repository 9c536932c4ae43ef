"""A task from outside: finding it, cancelling it, repeating it, and ending one whose process is gone."""

import threading
import time
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, false, func, or_, select

from remits_cli import Effect
from remits_cli.activity import TaskStatus
from remits_platform.server.access.authorization import is_authorized
from remits_platform.server.host.events import publish
from remits_platform.server.host.nodes import node_is_alive
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.signals import STOPS
from remits_platform.server.queue.tasks import end_attempt, finish_task, requeue, task_families, topic_of
from remits_platform.server.requests.call import Call
from remits_platform.server.store.engine import Transaction, now
from remits_platform.server.store.tables import Event, Node, Receipt, Task

CUT_OFF = "The platform stopped while this was running."
_ENDED_AT = select(Task.finished_at).where(Task.id == bindparam("task"))
_REOPENED = "reopened-tasks"
_UNFINISHED = TaskStatus.FAILED, TaskStatus.INTERRUPTED


def visible_task(call: Call, task_id: str) -> Task | None:
    """The task, if it is in the call's data mode and the caller may read its account, which the answer then names."""
    task, mode = call.db.get(Task, task_id), call.world.data_mode
    if task and task.data_mode == mode and is_authorized(call.db, call.principal, Effect.READ, task.account_id, mode):
        call.answer_in(dict.fromkeys(("repoAccountId", "executionAccountId", "accountId"), task.account_id))
        return task
    return None


def await_task(call: Call, task_id: str, seconds: float) -> None:
    """Return once the task has ended, or after so long. It ends the call's transaction. Serve the route as `slow`."""
    deadline, news = time.monotonic() + seconds, threading.Event()
    with call.platform.signals.listening(topic_of(task_id), news.set):
        call.commit()
        while call.platform.database.peek(_ENDED_AT, {"task": task_id}) is None:
            if not news.wait(max(0, deadline - time.monotonic())):
                return
            news.clear()


def cancel_task(platform: Platform, db: Transaction, task_id: str) -> bool:
    """A queued task ends at once, and a running one once its process has stopped it. False if it had ended."""
    task = _locked(db, task_id)
    if task.status == TaskStatus.QUEUED:
        finish_task(platform, db, task, TaskStatus.CANCELLED, "It was cancelled while it was queued.")
    elif task.status == TaskStatus.RUNNING:
        task.stop_asked = True
        platform.signal(db, STOPS)
    else:
        return False
    return True


def repeatable(platform: Platform) -> ColumnElement[bool]:
    """Whether the task failed or was interrupted, and can go on from there."""
    outcome = select(Receipt.outcome).where(Receipt.id == Task.receipt_id).scalar_subquery()
    families = (each for each in task_families(platform).values() if each.rewind)
    ended = Task.status.in_([TaskStatus.COMPLETED, *_UNFINISHED]) & outcome.in_(_UNFINISHED)
    return ended & or_(false(), *((Task.family == each.name) & each.can_rewind for each in families))


def retry_task(platform: Platform, db: Transaction, task_id: str, *, here: bool = False) -> Task | None:
    """Queue a task again, if it is `repeatable`. With `here`, as for `enqueue`, the caller passes it to `execute`."""
    task = _locked(db, task_id)
    if not db.count(Task.id == task_id, repeatable(platform)):
        return None
    rewind = task_families(platform)[task.family].rewind
    assert rewind
    rewind(db, task)
    db.get_one(Receipt, task.receipt_id).outcome, task.has_failed = "pending", False
    _announce_reopening(platform, db, task)
    if here:
        task.status, task.node_id, task.started_at = TaskStatus.RUNNING, platform.node_id, now()
        task.error = task.finished_at = None
    else:
        requeue(platform, db, task, now())
    return task


def give_up_task(platform: Platform, db: Transaction, task_id: str) -> bool:
    """Cancel a task or, if it is `repeatable`, see to it that it never is repeated. False if it is neither."""
    if cancel_task(platform, db, task_id):
        return True
    if task := db.scalar(select(Task).where(Task.id == task_id, repeatable(platform))):
        _announce_reopening(platform, db, task)
        finish_task(platform, db, task, TaskStatus.CANCELLED, f"{task.error or 'It failed.'} It was given up.")
    return task is not None


def reopenings(db: Transaction, account_ids: Iterable[int]) -> tuple[int, ...]:
    """A mark that changes whenever one of these accounts' ended tasks is retried or given up."""
    theirs = Event.topic.in_([f"{_REOPENED}:{each}" for each in account_ids])
    return tuple(sorted(db.scalars(select(func.max(Event.number)).where(theirs).group_by(Event.topic))))


def wake_task(platform: Platform, db: Transaction, task_id: str) -> None:
    """Make a queued task due now. Its row stays locked, so one that is about to be queued sees this transaction."""
    task = _locked(db, task_id)
    if task.status == TaskStatus.QUEUED and task.due_at > now():
        requeue(platform, db, task, now())


def orphaned() -> ColumnElement[bool]:
    """Whether the task counts as running, in a process that is gone."""
    return (Task.status == TaskStatus.RUNNING) & Task.node_id.not_in(select(Node.id).where(node_is_alive()))


def interrupt_tasks(platform: Platform, which: ColumnElement[bool], *, may_go_on: bool = True) -> list[str]:
    """End these running tasks as interrupted, or queue again those that can go on. Returns their ids."""
    query = select(Task.id).where(Task.status == TaskStatus.RUNNING, which)
    with platform.database.read() as db:
        found = db.scalars(query).all()
    ended = []
    for task_id in found:
        with platform.database.write() as db:
            task = _locked(db, task_id)
            if db.scalar(query.where(Task.id == task_id)):
                (end_attempt if may_go_on else finish_task)(platform, db, task, TaskStatus.INTERRUPTED, CUT_OFF)
                ended.append(task_id)
    return ended


def dropped(platform: Platform) -> ColumnElement[bool]:
    """Whether this process took the task and no longer works on it, as after a commit whose answer was lost."""
    long_ago = now() - timedelta(seconds=platform.settings.stalled_seconds)
    return (Task.node_id == platform.node_id) & Task.id.not_in(list(platform.running)) & (Task.started_at < long_ago)


def stop_unwanted(platform: Platform) -> None:
    """Stop the work of this process that was cancelled, or that others gave up on while it was out of reach."""
    if running := platform.running.copy():
        ended = (Task.status != TaskStatus.RUNNING) | Task.node_id.is_distinct_from(platform.node_id)
        with platform.database.read() as db:
            for task_id in db.scalars(select(Task.id).where(Task.id.in_(running), Task.stop_asked | ended)).all():
                running[task_id].ask()


def _announce_reopening(platform: Platform, db: Transaction, task: Task) -> None:
    topic = f"{_REOPENED}:{task.account_id}"
    publish(platform, db, task.account_id, task.data_mode, topic, "reopened", {"taskId": task.id})


def _locked(db: Transaction, task_id: str) -> Task:
    return db.get_one(Task, task_id, with_for_update={"key_share": True}, populate_existing=True)
