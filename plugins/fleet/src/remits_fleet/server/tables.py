from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table


class MachineReport(Table):
    """The latest of one user's machine that runs an account's agents, in either data mode."""

    __tablename__ = "fleet_machines"
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    host: Mapped[str] = mapped_column(primary_key=True)
    facts: Mapped[dict[str, Any]]
    seen_at: Mapped[datetime] = mapped_column(index=True)
