"""A run's system log. Lines are stored a batch at a time, so a secret learned meanwhile is still masked in them."""

import time
import unicodedata
from datetime import datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import insert

from remits_platform.server.database import now
from remits_platform.server.tasks import Job
from remits_runtime.server.sanitizing import Sanitizer
from remits_runtime.server.tables import LogEntry

MOST_LINES = 10_000
GATHER_SECONDS = 1.0


class Severity(IntEnum):
    DEFAULT = 0
    DEBUG = 100
    INFO = 200
    NOTICE = 300
    WARNING = 400
    ERROR = 500
    CRITICAL = 600
    ALERT = 700
    EMERGENCY = 800


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class Journal:
    def __init__(self, job: Job, account_id: int, sanitizer: Sanitizer) -> None:
        self._job, self._account_id, self._sanitizer = job, account_id, sanitizer
        self._pending: list[tuple[datetime, Severity, str, dict[str, Any]]] = []
        self._written, self._stored_at = 0, time.monotonic()

    def write(self, severity: Severity, text: str, details: dict[str, Any]) -> None:
        self._written += 1
        if self._written == MOST_LINES:
            self._pending.append((now(), Severity.WARNING, f"After {MOST_LINES} lines, only errors are kept.", {}))
        if self._written < MOST_LINES or (severity >= Severity.ERROR and self._written < 2 * MOST_LINES):
            self._pending.append((now(), severity, self._sanitizer.line(text), self._sanitizer.for_saving(details)))
        if time.monotonic() - self._stored_at > GATHER_SECONDS:
            self.store()

    def store(self) -> None:
        job, pending, self._pending = self._job, self._pending, []
        lane = {"account_id": self._account_id, "data_mode": job.world.data_mode.value, "thread": job.trace_id}
        rows = []
        for moment, severity, text, details in pending:
            entry = {"textPayload": self._sanitizer.text(text), **self._sanitizer.data(details)}
            line = {"timestamp": moment, "severity": int(severity), "folded": fold(entry["textPayload"])}
            rows.append(lane | line | {"entry": entry})
        if rows:
            with job.platform.database.write() as db:
                db.connection().execute(insert(LogEntry), rows)
        self._stored_at = time.monotonic()
