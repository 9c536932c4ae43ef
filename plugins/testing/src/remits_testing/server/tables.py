from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table


class RunRecord(Table):
    """What a run adds to its task and its receipt."""

    __tablename__ = "test_runs"
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id"), primary_key=True)
    total: Mapped[int] = mapped_column(default=0)
    """The cases found so far."""
    unmatched: Mapped[list[str]] = mapped_column(default=list)


class CaseRecord(Table):
    __tablename__ = "test_cases"
    task_id: Mapped[str] = mapped_column(ForeignKey("test_runs.task_id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    result: Mapped[dict[str, Any]]
