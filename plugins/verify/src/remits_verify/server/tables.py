from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import Table, now


class VerificationRecord(Table):
    __tablename__ = "verifications"
    __table_args__ = (
        Index(None, "account_id", "status", "created_at"),
        Index("ix_verifications_recent", "account_id", "data_mode", "updated_at"),
        Index(None, "workspace", "account_id", "status", "created_at"),
        Index(None, "workstream_id", "account_id", "status", "created_at"),
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    workspace: Mapped[str | None]
    workstream_id: Mapped[str | None]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    world: Mapped[dict[str, Any]]
    """Where it was started."""
    summary: Mapped[str]
    ticket: Mapped[str | None] = mapped_column(index=True)
    manifest: Mapped[dict[str, Any]]
    claims: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Those declared one by one, by id. They outlive a new manifest."""
    invalidations: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    requirements_changed: Mapped[bool] = mapped_column(default=False)
    status: Mapped[str]
    reason: Mapped[str | None]
    superseded_by: Mapped[str | None] = mapped_column(ForeignKey("verifications.id"))
    packet_count: Mapped[int] = mapped_column(default=0)
    last_packet_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now, nullable=True)


class PacketRecord(Table):
    __tablename__ = "verification_packets"
    verification_id: Mapped[str] = mapped_column(ForeignKey("verifications.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    receipt_id: Mapped[str | None] = mapped_column(ForeignKey("receipts.id"), index=True)
    """Set only where the receipt exists, is of the packet's kind, and was the sender's to read."""
    file_account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    said: Mapped[dict[str, Any]]
    world: Mapped[dict[str, Any]]
    footing: Mapped[dict[str, Any]]
    """The source that it rests on, where no run's provenance says so."""
    created_at: Mapped[datetime] = mapped_column(default=now)
