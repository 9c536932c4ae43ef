"""A run is a row of the platform's task table, of whichever family."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.activity import TaskStatus
from remits_cli.fields import Label
from remits_cli.options import MOST_SECONDS
from remits_components.contract import Resolution, RunSource, SourceReport
from remits_ops.contract import Seconds, Window

PRIORITIES = ("P0", "P1", "P2", "P3")
SHORTEST_SWEEP_AGE = 300
OPEN = (TaskStatus.QUEUED, TaskStatus.RUNNING)
WAITING = "waiting"

Status = TaskStatus | Literal["waiting"]
Priority = Annotated[int, Field(ge=0, lt=len(PRIORITIES))]


class StaleSignal(Model):
    likely: bool
    confidence: Literal["high", "low"]
    reasons: list[Literal["process_gone", "long_running"]]


class TaskView(Model):
    run_id: str
    family: str
    name: str | None
    status: TaskStatus
    """`failed` also where the task completed, and its component or suite failed."""
    outcome: str
    error: str | None
    priority: str
    account_id: int
    due_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    paused: bool
    waiting: bool
    """It is queued, having begun, and goes on when its sleep or wait ends."""
    repeatable: bool
    stale_signal: StaleSignal | None
    trace_id: str


class RunMoment(Model):
    """An attempt that did not succeed, a step, or a wait."""

    at: datetime
    kind: str
    name: str
    status: str
    attempts: int = 0
    error: str | None = None
    key: str | None = None
    """Of the signal that it waits for."""
    until: datetime | None = None
    answer: str | None = None
    """To an approval, with who gave it."""


class RunExchange(Model):
    """A request that a run sent, or a turn of a model."""

    at: datetime
    kind: Literal["request", "model"]
    name: str
    status: str
    summary: str


class RunDetail(TaskView):
    user: str
    node_id: str | None
    event_id: int | None
    input: Any
    result: Any
    components: list[Resolution]
    reruns: list[str]
    """What had changed, each time that it lost a conflict and began again."""
    timeline: list[RunMoment]
    exchanges: list[RunExchange] = []
    """The latest of each kind."""
    failure: dict[str, Any] | None = None
    """Where its component failed: `values`, and the `path`, `line`, `function` and `code` of each place in `trace`."""
    receipt_id: str


class TaskQuery(Window):
    status: Status | None = None
    family: Label | None = None
    action: Label | None = None
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0
    count_up_to: Annotated[int, Field(gt=0, le=10**9)] | None = None


class StatsQuery(Model):
    hours: Annotated[float, Field(gt=0, le=24 * 366)] = 24


class RunPeriod(Model):
    """The runs that ended in it. Their times are from their last start, and there are none without runs."""

    start: datetime
    total: int = 0
    failed: int = 0
    median_ms: float | None = None
    p95_ms: float | None = None


class RunStats(Model):
    period_seconds: int
    total: int
    failed: int
    periods: list[RunPeriod]
    """Oldest first. The last is still going on."""


class StaleSignals(Model):
    detected: int
    likely: int


class TaskList(Listing):
    runs: list[TaskView]
    count: int
    stale_signals: StaleSignals


class RunRef(Model):
    run_id: Label


class Sweep(Model):
    older_than: Annotated[float, Field(ge=SHORTEST_SWEEP_AGE, le=MOST_SECONDS)] | None = None


class Recovery(Model):
    applied: bool
    runs: list[TaskView]
    total: int


class RunSelection(Model):
    """Runs that meet all that is given."""

    ids: Annotated[list[Label], Field(max_length=1000)] = []
    """Of runs, or the numbers of Events."""
    key: Label | None = None
    status: Status | None = None
    action: Label | None = None
    since: Seconds | None = None
    after: str = ""
    """The `next` of the answer before."""


class ChosenRuns(Recovery):
    """`runs` has the first few."""

    skipped: dict[str, str] = {}
    """Why each of those that were named by id is left as it is."""
    next: str | None = None
    """If there are more to work through."""


class NewSignal(Model):
    key: Label
    data: dict[str, JsonValue] = {}


class SentSignal(Model):
    key: str
    woken: list[str]
    """The ids of the runs that waited for it. With none, it is kept for the first that does."""


class NewEvent(Model):
    action: Label
    data: dict[str, JsonValue] = {}
    priority: Priority = 2
    delay_seconds: Annotated[float, Field(ge=0, le=MOST_SECONDS)] = 0
    key: Label | None = None
    source: RunSource | None = None


class EventRef(Model):
    event_id: Annotated[int, Field(gt=0, lt=2**63)] | Annotated[Label, Field(pattern="^task_")]
    """Its number or its run's id. A notification has only the latter."""


class EventView(SourceReport):
    event_id: int | str
    action: str
    status: str
    data: Any
    error: str | None
    scheduled_by: str
    created_at: datetime
    run: RunDetail | None
    """None for one that a test case captured."""


LIST = Endpoint("ops/runs/list", TaskQuery, TaskList, Effect.READ)
STATS = Endpoint("ops/runs/stats", StatsQuery, RunStats, Effect.READ)
READ = Endpoint("ops/runs/read", RunRef, RunDetail, Effect.READ)
CANCEL = Endpoint("ops/runs/cancel", RunRef, RunDetail, Effect.WRITE)
RETRY = Endpoint("ops/runs/retry", RunRef, RunDetail, Effect.WRITE)
PREVIEW_SWEEP = Endpoint("ops/runs/sweep/preview", Sweep, Recovery, Effect.DRY_RUN)
SWEEP = Endpoint("ops/runs/sweep", Sweep, Recovery, Effect.WRITE)
PREVIEW_RETRY_ALL = Endpoint("ops/runs/retry-all/preview", Model, Recovery, Effect.DRY_RUN)
RETRY_ALL = Endpoint("ops/runs/retry-all", Model, Recovery, Effect.WRITE)
PREVIEW_REPLAY = Endpoint("ops/runs/replay/preview", RunSelection, ChosenRuns, Effect.DRY_RUN)
REPLAY = Endpoint("ops/runs/replay", RunSelection, ChosenRuns, Effect.WRITE)
PREVIEW_CANCEL_ALL = Endpoint("ops/runs/cancel-all/preview", RunSelection, ChosenRuns, Effect.DRY_RUN)
CANCEL_ALL = Endpoint("ops/runs/cancel-all", RunSelection, ChosenRuns, Effect.WRITE)
SIGNAL = Endpoint("ops/signals/send", NewSignal, SentSignal, Effect.WRITE)
SEND = Endpoint("ops/events/send", NewEvent, EventView, Effect.WRITE)
READ_EVENT = Endpoint("ops/events/read", EventRef, EventView, Effect.READ)
