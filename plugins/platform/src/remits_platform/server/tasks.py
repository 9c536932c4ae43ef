"""Long work: queueing a task, doing it, and looking at the queue."""

from remits_cli.activity import TaskStatus
from remits_platform.server.admin.expiry import expiry_note, needed_receipts
from remits_platform.server.host.nodes import node_is_alive, node_takes_tasks
from remits_platform.server.host.signals import TASKS
from remits_platform.server.queue.control import (
    await_task,
    cancel_task,
    give_up_task,
    interrupt_tasks,
    orphaned,
    reopenings,
    repeatable,
    retry_task,
    visible_task,
    wake_task,
)
from remits_platform.server.queue.tasks import (
    Job,
    TaskDescription,
    TaskOutcome,
    enqueue,
    execute,
    finish_task,
    paused,
    run_task,
    runnable,
    task_families,
)
from remits_platform.server.store.tables import Node, Pause, Task

__all__ = [
    "TASKS",
    "Job",
    "Node",
    "Pause",
    "Task",
    "TaskDescription",
    "TaskOutcome",
    "TaskStatus",
    "await_task",
    "cancel_task",
    "enqueue",
    "execute",
    "expiry_note",
    "finish_task",
    "give_up_task",
    "interrupt_tasks",
    "needed_receipts",
    "node_is_alive",
    "node_takes_tasks",
    "orphaned",
    "paused",
    "reopenings",
    "repeatable",
    "retry_task",
    "run_task",
    "runnable",
    "task_families",
    "visible_task",
    "wake_task",
]
