"""What a health check reports. `status` and `doctor` are made of these."""

from enum import StrEnum
from typing import Any

from remits_cli.wire import Model


class Health(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


class Finding(Model):
    health: Health
    summary: str
    fix: str | None = None
    details: dict[str, Any] = {}
