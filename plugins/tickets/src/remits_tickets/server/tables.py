from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from remits_platform.server.database import NOT_EXPORTED, Serial, Table, now
from remits_tickets.contract.values import TicketStatus
from remits_tickets.paths import EVERYTHING

MOST_FAILED_RUNS = 3


class Ticket(Table):
    """The table of tickets."""

    # On SQLite, rebuilding this table or the history's drops the triggers that migration 0005 made for searches.

    __tablename__ = "tickets"
    __table_args__ = (
        UniqueConstraint("account_id", "data_mode", "reference_id"),
        Index("ix_tickets_own", "account_id", "data_mode", "resolved", "urgency", "id"),
        Index(
            "ix_tickets_implemented", "implementation_account_id", "data_mode", "delegated", "resolved", "urgency", "id"
        ),
        Index("ix_tickets_own_status", "account_id", "data_mode", "status", "urgency", "id"),
        Index("ix_tickets_own_recent", "account_id", "data_mode", "status", "updated_at"),
        Index("ix_tickets_implemented_recent", "implementation_account_id", "data_mode", "delegated", "updated_at"),
        Index(
            "ix_tickets_implemented_status", "implementation_account_id", "data_mode", "delegated", "status", "urgency"
        ),
    )
    id: Mapped[int] = mapped_column(primary_key=True)
    """From `db.new_id`, since a run tells its component the id before it stores the ticket."""
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    implementation_account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    delegated: Mapped[bool]
    """Whether those two differ. Like `resolved` and `urgency`, it is stored so that an index can answer the queue."""
    data_mode: Mapped[str]
    reference_id: Mapped[str | None]
    subject: Mapped[str]
    type: Mapped[str]
    urgency: Mapped[int]
    status: Mapped[str]
    resolved: Mapped[bool] = mapped_column(default=False)
    description: Mapped[str | None]
    steps_to_reproduce: Mapped[str | None]
    acceptance_criteria: Mapped[str | None]
    affected_component: Mapped[str | None]
    resolution: Mapped[str | None]
    question: Mapped[str | None]
    tags: Mapped[str] = mapped_column(default="")
    """One a line, so that a search can read them as text."""
    fields: Mapped[dict[str, Any]] = mapped_column(default=dict)
    participants: Mapped[dict[str, Any]] = mapped_column(default=dict)

    workstream: Mapped[str | None]
    planned_in: Mapped[str | None]
    board_stage: Mapped[str | None]
    rank: Mapped[int | None]
    size: Mapped[str | None]
    blocked_by: Mapped[str | None]

    assignee: Mapped[str | None]
    assigned: Mapped[bool] = mapped_column(default=False)
    """The assignee was chosen with `assign`, and so stays when a holder lets go."""
    holder: Mapped[str | None]
    lessee: Mapped[str | None]
    """Who took a lease and has not given it up, whether or not it still stands."""
    location: Mapped[dict[str, Any] | None]
    has_change: Mapped[bool] = mapped_column(default=False, server_default=false())
    """One that has not landed."""
    work_order: Mapped[dict[str, Any] | None]
    """As `WorkOrder`."""
    for_agent: Mapped[str | None]
    routable: Mapped[bool] = mapped_column(default=True)
    runs: Mapped[int] = mapped_column(default=0)
    failed_runs: Mapped[int] = mapped_column(default=0)
    read_up_to: Mapped[int] = mapped_column(Serial, default=0)
    """The last history entry that a worker has read."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def has_failed(self) -> bool:
        """Whether it waits for a person because its workers have used up their tries."""
        return self.status == TicketStatus.AWAITING_RESPONSE and self.failed_runs >= MOST_FAILED_RUNS

    @property
    def is_approval(self) -> bool:
        """Then its reference is the key that its run waits for."""
        return (self.reference_id or "").startswith("approval:")


class TicketEvent(Table):
    """An entry of a ticket's history. It is never changed, except by `data erase`."""

    __tablename__ = "ticket_history"
    number: Mapped[int] = mapped_column(Serial, primary_key=True)
    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), index=True)
    kind: Mapped[str]
    author: Mapped[str]
    follow_up: Mapped[bool]
    """Somebody else's words, which a worker must read."""
    data: Mapped[dict[str, Any]]
    text: Mapped[str | None] = mapped_column(info=NOT_EXPORTED)
    """What somebody wrote in `data`, for searches."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class Claim(Table):
    """A ticket is routed to one agent at a time. For a supervised worker, the row lasts as long as its process."""

    __tablename__ = "ticket_claims"
    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"), primary_key=True)
    run_id: Mapped[str] = mapped_column(unique=True)
    agent_id: Mapped[str] = mapped_column(index=True)
    agent: Mapped[str]
    holder: Mapped[str]
    """Who alone may accept the ticket."""
    supervised: Mapped[bool]
    briefed_up_to: Mapped[int] = mapped_column(Serial)
    expires_at: Mapped[datetime]


class Reservation(Table):
    """A holder's right to some of a repository's files, in whichever data mode. A ticket's lease is one of all."""

    __tablename__ = "reservations"
    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    repo_account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    pattern: Mapped[str]
    exclusive: Mapped[bool]
    holder: Mapped[str]
    ticket_id: Mapped[int | None] = mapped_column(ForeignKey("tickets.id"), index=True)
    """It ends when its holder lets go of this ticket, and their work on that renews it."""
    location: Mapped[dict[str, Any]]
    reason: Mapped[str | None]
    seconds: Mapped[float | None]
    """How long such a renewal lasts. None is the setting `leaseMinutes`."""
    expires_at: Mapped[datetime]

    @property
    def is_lease(self) -> bool:
        return self.pattern == EVERYTHING and self.exclusive and self.ticket_id is not None


class Delivery(Table):
    __tablename__ = "ticket_deliveries"
    __table_args__ = (UniqueConstraint("ticket_id", "idempotency_key"),)
    id: Mapped[int] = mapped_column(primary_key=True)
    ticket_id: Mapped[int] = mapped_column(ForeignKey("tickets.id"))
    idempotency_key: Mapped[str]
    channel: Mapped[str]
    to: Mapped[list[str]]
    subject: Mapped[str]
    body: Mapped[str]
    status: Mapped[str]
    reason: Mapped[str | None]
    task_id: Mapped[str | None] = mapped_column(ForeignKey("tasks.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Agent(Table):
    """One actor of one user, offered for one account's tickets in one data mode."""

    __tablename__ = "agents"
    __table_args__ = (Index(None, "account_id", "data_mode", "expires_at"),)
    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"))
    data_mode: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    label: Mapped[str]
    serves: Mapped[list[str]]
    max_concurrent: Mapped[int]
    supervisor: Mapped[bool]
    state: Mapped[str]
    activity: Mapped[str | None]
    step: Mapped[str | None]
    world: Mapped[dict[str, Any]]
    checkout: Mapped[str | None]
    failed_start: Mapped[dict[str, Any] | None]
    """As `FailedStart`, until one of its workers has started."""
    seen_at: Mapped[datetime]
    expires_at: Mapped[datetime]
