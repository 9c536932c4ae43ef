"""Where runs leave copies of the data that they handle."""

from collections.abc import Iterator
from functools import partial

from remits_platform.server.hooks import Copies, DataScope, Platform
from remits_runtime.server.http.inbound import kept_requests
from remits_runtime.server.records.timeline import RecordKind
from remits_runtime.server.tables import (
    AiTurn,
    DocumentFile,
    Handle,
    KeptRequest,
    LogEntry,
    MapItem,
    PendingSignal,
    Record,
    RunCall,
    RunState,
    RunStep,
)

_RECORDS = {
    RecordKind.OBJECT: "Objects",
    RecordKind.OBJECT_LOG: "object logs",
    RecordKind.EVENT: "Events",
    RecordKind.ALERT: "alerts",
}


def copies_in(platform: Platform, scope: DataScope) -> Iterator[Copies]:
    for kind, place in _RECORDS.items():
        texts = ["description", "error", "content", "body", "revisions.*.error"]
        yield Copies(place, Record, [*scope.owns(Record), Record.kind == kind], texts)
    sent = "requests.*.url", "requests.*.error"
    ending = [f"ending.{part}" for part in ("value", "logs", "warnings", "error.message", "error.details", *sent)]
    yield Copies("task results", Handle, [Handle.task_id.in_(scope.tasks)], ending)
    yield Copies("log lines", LogEntry, scope.owns(LogEntry), ["entry.textPayload", "entry.jsonPayload", "folded"])
    yield Copies("model turns", AiTurn, scope.owns(AiTurn), ["request.messages", "response.choices"])
    yield Copies("names of files", DocumentFile, scope.owns(DocumentFile), ["name"])
    yield Copies("steps", RunStep, scope.owns(RunStep), ["key", "name", "value", "signal"], needed_by="task_id")
    yield Copies("steps", RunStep, scope.owns(RunStep), ["failure.message", "failure.values"])
    yield Copies("steps", RunCall, scope.owns(RunCall), ["step", "answer", "error"], needed_by="task_id")
    yield Copies("steps", RunState, scope.owns(RunState), ["event_key", "leaving", "attempts.*.error", *sent])
    yield Copies("signals", PendingSignal, scope.owns(PendingSignal), ["key", "data"])
    items = scope.owns(MapItem)
    yield Copies("map items", MapItem, [*items, ~MapItem.is_done], ["input"], needed_by="task_id")
    yield Copies("map items", MapItem, [*items, MapItem.is_done.is_(True)], ["input", "outcome"])
    requests, decrypt = scope.owns(KeptRequest), partial(kept_requests.readable, platform)
    yield Copies("kept requests", KeptRequest, requests, ["sealed"], needed_by="task_id", decrypt=decrypt)
