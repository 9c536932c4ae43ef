from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field

from remits_cli import DataMode, Effect, Endpoint, Model
from remits_cli.fields import Label
from remits_components.contract import Resolution, RunSource, Staged

DataModeSource = Literal["cliDefault", "explicitFlag"]


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"

    @property
    def pending(self) -> bool:
        return self in (RunStatus.QUEUED, RunStatus.RUNNING)


class RunRequest(Model):
    test: Label | None = None
    """A name or an id. None runs every suite."""
    names: Annotated[list[str], Field(max_length=10_000)] = []
    source: RunSource | None = None
    data_mode_source: DataModeSource = "cliDefault"


class RunQuery(Model):
    task_id: Label


class CaseResult(Model):
    suite: str
    name: str
    status: Literal["passed", "failed"]
    duration_ms: float
    error: str | None = None
    expression: str | None = None
    values: dict[str, str] = {}
    file: str | None = None
    line: int | None = None
    trace: list[str] = []
    report: dict[str, Any] = {}
    logs: list[dict[str, Any]] = []
    output: str = ""


class FailureRoot(Model):
    root: str
    count: int
    suite: str
    example: str
    cases: list[str]


class SuiteRun(Model):
    task_id: str
    status: RunStatus
    data_mode: DataMode
    data_mode_source: DataModeSource
    suites: list[Resolution]
    names: list[str]
    passed: int
    failed: int
    total: int
    cases: list[CaseResult]
    failure_roots: list[FailureRoot]
    unmatched: list[str]
    """Selectors that matched no case."""
    components: list[Resolution]
    not_found: list[str]
    """Lookups that found nothing."""
    problem: str | None
    """Why an interrupted run has no verdict."""
    started_at: datetime | None
    finished_at: datetime | None
    trace_id: str
    receipt_id: str
    staged: Staged | None = None


SUITE_ITSELF = "(the suite itself)"
"""Stands for a case where a suite does not load, or declares none."""

RUN = Endpoint("testing/run", RunRequest, SuiteRun, Effect.WRITE)
RUN_STATUS = Endpoint("testing/status", RunQuery, SuiteRun, Effect.READ)
