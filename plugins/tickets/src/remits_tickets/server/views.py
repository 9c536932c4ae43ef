"""Tickets as the contract shows them."""

import base64
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select

from remits_platform.server.accounts import get_account
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction, get_blobs, now
from remits_tickets.codes import TicketCode
from remits_tickets.contract import (
    AttachedFile,
    Attachment,
    ClaimView,
    HistoryEntry,
    LeaseView,
    OpenQuestion,
    TicketDetail,
    TicketSummary,
    WorkerUsage,
)
from remits_tickets.contract.values import Priority, TicketStatus
from remits_tickets.server.tables import Claim, Reservation, Ticket, TicketEvent

PUBLIC_KINDS = ("message",)
_LIVE_CLAIMS = select(Claim).where(
    Claim.ticket_id.in_(bindparam("tickets", expanding=True)), Claim.expires_at > bindparam("now")
)


def summaries(db: Transaction, tickets: Sequence[Ticket]) -> list[TicketSummary]:
    db.flush()
    live = db.scalars(_LIVE_CLAIMS, {"tickets": [each.id for each in tickets], "now": now()})
    claims = {claim.ticket_id: ClaimView.model_validate(claim, from_attributes=True) for claim in live}
    questions = open_questions(db, tickets)
    return [
        TicketSummary.model_validate(_facts(each) | {"claim": claims.get(each.id), "asking": questions.get(each.id)})
        for each in tickets
    ]


def summary(db: Transaction, ticket: Ticket) -> TicketSummary:
    return summaries(db, [ticket])[0]


def ticket_detail(call: Call, ticket: Ticket) -> TicketDetail:
    db, entries = call.db, history(call.db, ticket)
    return TicketDetail.model_validate(
        _facts(ticket)
        | dict(summary(db, ticket))
        | dict(call.platform.gather("remits_ticket_facts", db=db, ticket_id=ticket.id))
        | {
            "usage": _usage([each.data for each in entries if each.kind == "run_ended"]),
            "account_name": get_account(db, ticket.account_id).name,
            "implementation_account_name": get_account(db, ticket.implementation_account_id).name,
            "attachments": [attachment for attachment, _ in attachments(entries)],
            "history": [
                HistoryEntry(
                    number=entry.number,
                    kind=entry.kind,
                    author=entry.author,
                    at=entry.created_at,
                    public=entry.kind in PUBLIC_KINDS,
                    data=entry.data,
                    delivered=entry.number <= ticket.read_up_to if entry.follow_up else None,
                )
                for entry in entries
            ],
        }
    )


def history(db: Transaction, ticket: Ticket) -> Sequence[TicketEvent]:
    return db.scalars(select(TicketEvent).where(TicketEvent.ticket_id == ticket.id).order_by(TicketEvent.number)).all()


def attachments(entries: Sequence[TicketEvent]) -> list[tuple[Attachment, str]]:
    """Each with the digest of its content."""
    stored = (entry for entry in entries if entry.kind == "artifact" and "digest" in entry.data)
    return [
        (
            Attachment.model_validate(
                entry.data | {"index": index, "message_id": entry.number, "uploaded_at": entry.created_at}
            ),
            entry.data["digest"],
        )
        for index, entry in enumerate(stored)
    ]


def attached_file(db: Transaction, ticket: Ticket, index: int) -> AttachedFile:
    stored = attachments(history(db, ticket))
    if not 0 <= index < len(stored):
        raise TicketCode.ATTACHMENT_NOT_FOUND(f"Ticket {ticket.id} has {len(stored)} attachments, numbered from 0.")
    attachment, digest = stored[index]
    content = get_blobs(db, ticket.account_id, [digest])[digest]
    return AttachedFile(**dict(attachment), content_base64=base64.b64encode(content).decode())


def open_questions(db: Transaction, tickets: Sequence[Ticket]) -> dict[int, OpenQuestion]:
    """By ticket, for those that wait for an answer."""
    if not (parked := [each.id for each in tickets if each.status == TicketStatus.AWAITING_RESPONSE]):
        return {}
    asked = select(TicketEvent).where(TicketEvent.ticket_id.in_(parked), TicketEvent.kind == "ask")
    return {
        entry.ticket_id: OpenQuestion.model_validate(entry.data | {"number": entry.number})
        for entry in db.scalars(asked.order_by(TicketEvent.number))
    }


def lease_view(lease: Reservation) -> LeaseView:
    return LeaseView.model_validate(lease, from_attributes=True)


def usage_of(db: Transaction, ticket_ids: Sequence[int]) -> WorkerUsage:
    """What the workers of these tickets have spent, in the runs that have ended."""
    ended = select(TicketEvent.data).where(TicketEvent.ticket_id.in_(ticket_ids), TicketEvent.kind == "run_ended")
    return WorkerUsage.model_validate(_usage(db.scalars(ended).all()) or {})


def _usage(runs: Sequence[dict[str, Any]]) -> dict[str, float] | None:
    """`data erase` may have put text in place of a number."""
    spent = {
        name: [run[name] for run in runs if isinstance(run.get(name), int | float)]
        for name in WorkerUsage().model_dump()
    }
    return {name: round(sum(each), 6) for name, each in spent.items() if each} or None


def _facts(ticket: Ticket) -> dict[str, Any]:
    columns = {name: getattr(ticket, name) for name in Ticket.__table__.columns.keys()}  # noqa: SIM118
    return columns | {
        "ticket_id": ticket.id,
        "has_failed": ticket.has_failed,
        "priority": list(Priority)[ticket.urgency],
        "tags": ticket.tags.split("\n") if ticket.tags else [],
    }
