"""What a machine says of itself."""

from datetime import datetime
from enum import StrEnum
from types import NoneType
from typing import Annotated

from pydantic import Field

from remits_cli import Effect, Endpoint, Health, Model
from remits_cli.fields import Label


class MachineKind(StrEnum):
    AGENTS = "agents"
    PLATFORM = "platform"


class MachineFacts(Model):
    host: Label
    version: Label
    python: Label | None = None
    plugins: Annotated[dict[Label, Label], Field(max_length=1000)] = {}
    """The version of each that loads. Of a platform process, its server halves."""
    skill: Annotated[dict[Label, Label], Field(max_length=20)] = {}
    """By coding agent: `current`, `edited` or `outdated`."""
    health: Health = Health.OK
    problems: Annotated[list[Label], Field(max_length=50)] = []


class MachineView(MachineFacts):
    kind: MachineKind
    runs: str
    """The user whose agents these are, or the process's role."""
    available: bool
    seen_at: datetime | None = None


class MachineList(Model):
    version: str
    """Of the process that answers."""
    machines: list[MachineView]
    total: int


REPORT = Endpoint("fleet/report", MachineFacts, MachineView, Effect.WRITE)
MACHINES = Endpoint("fleet/machines", NoneType, MachineList, Effect.READ)
