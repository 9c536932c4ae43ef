from collections.abc import Iterable, Iterator
from datetime import datetime

from remits_cli.text import clip, count, count_shown, some, table, timestamp
from remits_ops.contract.runs import (
    ChosenRuns,
    EventView,
    Recovery,
    RunDetail,
    RunMoment,
    RunStats,
    SentSignal,
    TaskList,
    TaskView,
)
from remits_ops.render import brief

SHOWN_MOMENTS = 40


def state(run: TaskView) -> str:
    stale = run.stale_signal and ", ".join(run.stale_signal.reasons).replace("_", " ")
    status = "waiting" if run.waiting else run.status
    return f"{status} ({stale or 'paused'})" if stale or run.paused else status


def due(run: TaskView) -> str:
    """A wait without a time limit is due at the end of the calendar."""
    return "whenever it is woken" if run.due_at.year == datetime.max.year else timestamp(run.due_at)


def rows(runs: Iterable[TaskView]) -> Iterator[str]:
    yield from table(
        (run.run_id, due(run), run.priority, run.family, run.name, state(run), clip(run.error or "", 80))
        for run in runs
    )


def runs(found: TaskList) -> Iterator[str]:
    stale = f", and {found.stale_signals.detected} running that look stale" if found.stale_signals.detected else ""
    yield f"{count_shown(found.count, found.total, 'run')}{stale}."
    yield from rows(found.runs)


def stats(found: RunStats) -> Iterator[str]:
    yield f"{count(found.total, 'run')} ended, and {found.failed} failed."
    if busy := [(timestamp(p.start), p.total, p.failed, p.median_ms, p.p95_ms) for p in found.periods if p.total]:
        yield from table([("from", "runs", "failed", "median ms", "p95 ms"), *busy], "  ")


def swept(found: Recovery) -> Iterator[str]:
    yield f"{count(found.total, 'stale run')} {'swept' if found.applied else 'would be swept'}."
    yield from rows(found.runs)


def retried(found: Recovery) -> Iterator[str]:
    yield f"{count(found.total, 'interrupted run')} {'queued' if found.applied else 'would be queued'} again."
    yield from rows(found.runs)


def chosen(verb: str, found: ChosenRuns) -> Iterator[str]:
    some_only = f" Here are {len(found.runs)}." if found.total > len(found.runs) else ""
    yield f"{count(found.total, 'run')} {verb if found.applied else f'would be {verb}'}.{some_only}"
    yield from rows(found.runs)
    for run_id, why in found.skipped.items():
        yield f"{run_id} is left as it is: {why}."


def signal(sent: SentSignal) -> Iterator[str]:
    if sent.woken:
        yield f"The signal woke {count(len(sent.woken), 'run')}: {some(sent.woken)}."
    else:
        yield f"No run waits for {sent.key}. The signal is kept for 30 days, for the first that does."


def run(found: RunDetail) -> Iterator[str]:
    yield f"{found.run_id}: {' '.join(filter(None, [found.family, found.name]))} is {state(found)}."
    facts = {
        "error": found.error,
        "input": found.input and brief(found.input),
        "result": None if found.result is None else brief(found.result),
        "due": f"{due(found)}, {found.priority}, for {found.user}",
        "started": found.started_at and f"{timestamp(found.started_at)} on {found.node_id}",
        "finished": timestamp(found.finished_at),
        "source": some(f"{each.name} {each.signature}" for each in found.components),
        "reruns": found.reruns and f"{len(found.reruns)}, after conflicts on {some(dict.fromkeys(found.reruns))}",
        "trace": found.trace_id,
    }
    yield from table(((name, value) for name, value in facts.items() if value), "  ")
    if found.timeline:
        hidden = len(found.timeline) - SHOWN_MOMENTS
        yield f"Timeline, without the first {hidden} (--json has all):" if hidden > 0 else "Timeline:"
        yield from table(map(_moment, found.timeline[-SHOWN_MOMENTS:]), "  ")
    if found.exchanges:
        yield "Requests and model turns:"
        yield from table(((timestamp(each.at), clip(each.name, 100), each.summary) for each in found.exchanges), "  ")


def _moment(moment: RunMoment) -> tuple[str, ...]:
    notes = [
        moment.attempts > 1 and count(moment.attempts, "attempt"),
        moment.key and f"for {moment.key}",
        moment.until and f"until {timestamp(moment.until)}",
        moment.answer and clip(moment.answer, 120),
        moment.error and clip(moment.error, 120),
    ]
    return timestamp(moment.at), moment.kind, moment.name, moment.status, ", ".join(str(n) for n in notes if n)


def event(found: EventView) -> Iterator[str]:
    yield from found.source_lines()
    yield f"Event {found.event_id} for {found.action}, from {found.scheduled_by}, is {found.status}."
    yield from run(found.run) if found.run else filter(None, [found.error])
