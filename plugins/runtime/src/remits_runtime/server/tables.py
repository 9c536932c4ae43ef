from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table
from remits_platform.server.tables import Serial


class Document(Table):
    __tablename__ = "documents"
    __table_args__ = (UniqueConstraint("account_id", "data_mode", "collection", "scope", "id"),)
    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    collection: Mapped[str]
    scope: Mapped[str]
    """Empty for the lane's shared documents. Otherwise only the suite run of this name sees the document."""
    id: Mapped[str]
    data: Mapped[dict[str, Any]]
    task_id: Mapped[str | None]
    """The task that last wrote it."""
    modified_at: Mapped[datetime]
    modified_by: Mapped[str]
