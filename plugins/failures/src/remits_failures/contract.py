"""What is kept of a failed run, and which runs a ticket stands for."""

from typing import Any

from remits_cli import Effect, Endpoint, Model
from remits_cli.fields import Label
from remits_tickets.contract import TicketRef


class CaptureRequest(Model):
    run_id: Label


class CapturedDocument(Model):
    collection: str
    id: str
    data: dict[str, Any]


class CapturedRequest(Model):
    method: str
    url: str
    responses: list[dict[str, Any]]
    """Each has `statusCode`, `body` and perhaps `headers`, or else `timeout`."""


class CapturedWait(Model):
    """What ended a wait: an approval's answer, a signal, or else so many seconds."""

    approval: str | None = None
    signal: str | None = None
    data: Any = None
    seconds: int = 0


class Capture(Model):
    """A failed run's input, what it read and what it was answered, with made-up values for secret ones."""

    family: str
    name: str
    extension: str
    """Of its source."""
    error: str
    input: Any
    has_waited: bool = False
    waits: list[CapturedWait] = []
    documents: list[CapturedDocument] = []
    requests: list[CapturedRequest] = []
    model_replies: list[Any] = []
    secrets: list[str] = []
    """The names of those that it asked for."""
    gaps: list[str] = []
    """What the run met, and a case cannot have."""


class FailedRuns(Model):
    run_ids: list[str]


CAPTURE = Endpoint("failures/capture", CaptureRequest, Capture, Effect.READ)
FAILED_RUNS = Endpoint("failures/runs", TicketRef, FailedRuns, Effect.READ)
