from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table


class StagePhase(StrEnum):
    """How far the workload has taken a stage. While it is `started`, its ticket says the rest."""

    HELD = "held"
    WAITING = "waiting"
    STARTED = "started"
    PROVEN = "proven"
    """It is to land by itself, and has not yet."""
    PASSED = "passed"
    CANCELLED = "cancelled"


class Workload(Table):
    """Its ticket has its intent, its questions, and in the end the change of all its stages."""

    __tablename__ = "workloads"
    __table_args__ = (Index(None, "account_id", "data_mode", "ticket_id"),)
    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    """Of its plan."""
    land: Mapped[str]
    fail_fast: Mapped[bool]
    drafts: Mapped[bool]
    budget_time: Mapped[float | None]
    budget_usd: Mapped[float | None]
    spent_before: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """As `WorkerUsage`, when its budget was last granted."""
    is_over_budget: Mapped[bool] = mapped_column(default=False)
    is_assembled: Mapped[bool] = mapped_column(default=False)
    """Its stages are over, and its own ticket has gone on from them."""
    is_cancelled: Mapped[bool] = mapped_column(default=False)


class Stage(Table):
    __tablename__ = "workload_stages"
    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), primary_key=True)
    """Those of a workload are numbered in the order of their dependencies."""
    workload_id: Mapped[int] = mapped_column(ForeignKey("workloads.ticket_id"), index=True)
    name: Mapped[str]
    depends_on: Mapped[list[str]]
    seconds: Mapped[float]
    phase: Mapped[str]
    is_verified: Mapped[bool] = mapped_column(default=False)
    """Its criteria were proven, and not waived by a reviewer."""
    change: Mapped[dict[str, Any] | None]
    """As `EarlierChange`, once it has passed with one."""
