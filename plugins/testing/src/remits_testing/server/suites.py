"""Carries out a run: each suite in a fresh worker, its cases in the order of declaration."""

import time
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from remits_cli import Model
from remits_components.server.layers import Held
from remits_components.server.resolution import Pin, Resolver
from remits_platform.server.tasks import Job, Outcome
from remits_runtime.server.runs import ComponentFailed, Failure, Frame, Run
from remits_testing.contract import SUITE_ITSELF, CaseResult, DataModeSource, RunStatus
from remits_testing.server import selectors
from remits_testing.server.recorder import Recorder

FAMILY = "test_run"


class Order(Model):
    """The payload of a run's task."""

    pin: Pin
    suites: list[Held]
    names: list[str]
    data_mode_source: DataModeSource


class SuiteSettings(Model):
    """What a Test's sidecar can set."""

    data: Annotated[Literal["isolated", "shared"], BeforeValidator(lambda value: str(value).lower())] = "isolated"
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 30


def carry_out(job: Job) -> Outcome:
    order = Order.model_validate(job.task.payload)
    resolver = Resolver(order.pin, order.suites)
    with Recorder(job) as recorder:
        declared = [_run_suite(job, resolver, suite, order.names, recorder) for suite in order.suites]
        recorder.unmatched = selectors.unmatched(declared, order.names)
    passed = recorder.total and not (recorder.failed or recorder.unmatched)
    return Outcome(RunStatus.PASSED if passed else RunStatus.FAILED, resolver.provenance.model_dump(mode="json"))


def _run_suite(job: Job, resolver: Resolver, suite: Held, names: list[str], recorder: Recorder) -> list[str]:
    """Returns the names of all its cases."""
    settings = SuiteSettings.model_validate(suite.definition.settings)
    scope = "" if settings.data == "shared" else f"{job.task.id}/{suite.definition.hash}"
    with Run(job, resolver, scope) as run:

        def attempt(name: str, op: str, /, **arguments: object) -> tuple[Any, CaseResult]:
            started, value, failure = time.monotonic(), None, None
            try:
                value = run.perform(suite, op, settings.timeout_seconds, **arguments)
            except ComponentFailed as failed:
                failure = failed.failure
            if op == "collect" and not (failure or value):
                failure = Failure(
                    type="NO_CASES", message="the suite declares no case", trace=[Frame(path=suite.definition.path)]
                )
            return value, _result(run, suite, name, failure, time.monotonic() - started)

        declared, loading = attempt(SUITE_ITSELF, "collect")
        if loading.status == "failed":
            recorder.total += 1
            recorder.add(loading)
            return []
        chosen = selectors.chosen(declared, names)
        recorder.total += len(chosen)
        for name in chosen:
            recorder.add(attempt(name, "case", name=name)[1])
        return list(declared)


def _result(run: Run, suite: Held, name: str, failure: Failure | None, seconds: float) -> CaseResult:
    facts = {"suite": suite.definition.name, "name": name, "duration_ms": round(seconds * 1000, 1), **vars(run.traces)}
    if failure is None:
        return CaseResult(**facts, status="passed")
    place = failure.trace[-1] if failure.trace else Frame(path=suite.definition.path)
    return CaseResult(
        **facts,
        status="failed",
        error=run.redactor.text(": ".join(filter(None, [failure.expression or failure.type, failure.message]))),
        expression=failure.expression,
        values={expression: run.redactor.text(value) for expression, value in failure.values.items()},
        file=place.path,
        line=place.line,
        trace=[f"{frame.path}:{frame.line}" if frame.line else frame.path for frame in failure.trace],
    )
