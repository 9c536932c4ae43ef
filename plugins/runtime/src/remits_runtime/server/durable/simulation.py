"""A test case's Events. They run within the case, on its clock, and keep their progress in memory."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from remits_cli import Effect, Model
from remits_cli.fields import Label
from remits_components.server.api import Family
from remits_platform.server.database import now
from remits_platform.server.offers import ContextCall
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.durable.backoff import backoff
from remits_runtime.server.records import timeline
from remits_runtime.server.runs.background import BackgroundRun, failure_input, work_of
from remits_runtime.server.runs.context_calls import NestingCall
from remits_runtime.server.runs.failures import ComponentFailed
from remits_runtime.server.runs.run import Run
from remits_runtime.server.runs.sidecars import ActionSettings, settings_in
from remits_runtime.server.transactions.conflicts import Suspended
from remits_runtime.server.transactions.journal import FAILED_REQUESTS, Journal, Step, StepStatus
from remits_runtime.server.transactions.progress import RunProgress

MOST_TURNS = 10_000
Amount = Annotated[float, Field(ge=0, le=1e9)]


class CapturedEvent(RunProgress):
    can_wait = True

    def __init__(self, run: Run, payload: BackgroundRun, due: datetime, key: str | None, view: dict[str, Any]) -> None:
        super().__init__(f"{run.job.task.id}/{payload.record_id}")
        self._run, self._payload, self.key, self.view = run, payload, key, view
        self.due: datetime | None = due
        self.has_begun = self.has_ended = False
        self._journal, self._failures = Journal(), 0

    def now(self) -> datetime:
        return now() + self._run.case_state.clock

    def journal(self) -> Journal:
        entries = (each._replace(is_earlier=True) for each in self._journal.entries.values() if each.like)
        self._journal = Journal(entries, self._journal.steps.values())
        return self._journal

    def settle(self, wait: Step) -> Step:
        signals = self._run.case_state.signals
        if (signal := next((each for each in signals if each[0] == wait.signal), None)) is not None:
            signals.remove(signal)
        elif not (wait.wake_at and wait.wake_at <= self.now()):
            return wait
        return self.end_wait(wait, signal and signal[1])

    @property
    def waits(self) -> list[Step]:
        return [
            each for each in self._journal.steps.values() if each.status == StepStatus.WAITING and not self.has_ended
        ]

    def end_wait(self, wait: Step, value: Any) -> Step:
        self._journal.steps[wait.key] = ended = wait._replace(status=StepStatus.DONE, value=value, ended_at=self.now())
        self.due = self.now()
        return ended

    def cancel(self) -> bool:
        was_open = not self.has_ended
        if was_open:
            self._end("CANCELLED")
        return was_open

    def go_on(self) -> list[Any]:
        """Its value, if it has now ended."""
        run, payload, self.has_begun = self._run, self._payload, True
        try:
            with run.about(payload.object_id, payload.upstream), run.attempts.keeping(self):
                value = work_of(run, payload.component, payload.input)()
        except Suspended:
            self.due = min((each.wake_at for each in self.waits if each.wake_at), default=None)
        except ComponentFailed as failed:
            self._failed(failed)
        else:
            self._end("COMPLETED")
            return [value]
        return []

    def _failed(self, failed: ComponentFailed) -> None:
        """Unless it is tried again, or another Action deals with that, it fails the call that ran it."""
        run, settings = self._run, settings_in(self._payload.component.definition, ActionSettings)
        self._failures += 1
        if self._failures <= settings.retries.limit and not failed.failure.final:
            entries = (each for each in self._journal.entries.values() if each.kind not in FAILED_REQUESTS)
            self._journal = Journal(
                entries, (each for each in self._journal.steps.values() if each.ended_at or each.kind != "step")
            )
            self.due = self.now() + backoff(self._failures, settings.retries.backoff_seconds)
            return
        self._end("FAILED", problem := run.redactor.line(str(failed.failure)))
        if not settings.on_failure:
            raise failed
        work_of(run, run.require(Family.ACTION, settings.on_failure), failure_input(self.id, self._payload, problem))()

    def _end(self, status: str, problem: str | None = None) -> None:
        self.has_ended, self.due = True, None
        timeline.keep_ending(self._run, self.view["id"], status, problem)


class Travel(Model):
    model_config = ConfigDict(extra="forbid")
    days: Amount = 0
    hours: Amount = 0
    minutes: Amount = 0
    seconds: Amount = 0


class Mishap(Model):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    step: Label
    how: Literal["fail", "crash"]
    times: Annotated[int, Field(ge=1, le=1000)] = 1


def run_events(run: Run, _: object) -> list[Any]:
    """Those that have not begun, whenever they are due, and those that can go on. Any that they schedule wait."""
    run.require_test("runEvents")
    events, present = _open(run), now() + run.case_state.clock
    ready = [each for each in events if each.due and (each.due <= present or not each.has_begun)]
    return [value for each in sorted(ready, key=_due) if not each.has_ended for value in each.go_on()]


def travel(run: Run, call: Travel) -> list[Any]:
    """Move the clock on, and run each Event at the time that it falls due. Returns the values of those that ended."""
    run.require_test("travel")
    state, values = run.case_state, list[Any]()
    with suppress(OverflowError):
        if (end := state.clock + timedelta(**dict(call))) < timedelta(days=366_000):
            for _ in range(MOST_TURNS):
                first = min((each for each in _open(run) if each.due), key=_due, default=None)
                if first is None or (ahead := _due(first) - now()) > end:
                    state.clock = end
                    return values
                state.clock = max(state.clock, ahead)
                values += first.go_on()
            raise RuntimeCode.TOO_DEEP(f"travel may run Events {MOST_TURNS:,} times")
    raise RuntimeCode.BAD_CALL("a case may travel for a thousand years")


def arrange(run: Run, call: Mishap) -> None:
    run.require_test(f"{call.how}Step")
    run.case_state.mishaps.setdefault(call.step, []).extend([call.how] * call.times)


def _open(run: Run) -> list[CapturedEvent]:
    """The signals that have been sent reach those that wait."""
    events: list[CapturedEvent] = [each for each in run.case_state.events if not each.has_ended]
    for signal in run.case_state.signals.copy():
        if waiting := [(each, wait) for each in events for wait in each.waits if wait.signal == signal[0]]:
            run.case_state.signals.remove(signal)
            for each, wait in waiting:
                each.end_wait(wait, signal[1])
    return events


def _due(event: CapturedEvent) -> datetime:
    assert event.due
    return event.due


CALLS = (
    NestingCall("runEvents", Model, Effect.WRITE, run_events),
    NestingCall("travel", Travel, Effect.WRITE, travel),
    ContextCall("mishap", Mishap, Effect.READ, arrange),
)
