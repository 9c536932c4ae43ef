"""Tickets as `recall` finds them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import CompoundSelect, select, true, union_all

from remits_platform.server.database import Transaction
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
from remits_tickets.contract import TicketStatus
from remits_tickets.server.tables import Ticket, TicketEvent


def _listing(account_id: int, data_mode: str) -> CompoundSelect[int, datetime]:
    """Naming every status lets the index on status and time answer."""
    changed = select(Ticket.id, Ticket.updated_at).filter_by(data_mode=data_mode)
    return union_all(
        changed.where(Ticket.account_id == account_id, Ticket.status.in_(list(TicketStatus))),
        changed.where(Ticket.implementation_account_id == account_id, Ticket.delegated == true()),
    )


def _read(db: Transaction, _: int, ids: Sequence[int]) -> Iterator[SearchEntry]:
    histories = defaultdict[int, list[TicketEvent]](list)
    told = TicketEvent.ticket_id.in_(ids), TicketEvent.text.is_not(None) | (TicketEvent.kind == "landed")
    for each in db.scalars(select(TicketEvent).where(*told).order_by(TicketEvent.number)):
        histories[each.ticket_id].append(each)
    for ticket in db.scalars(select(Ticket).where(Ticket.id.in_(ids))):
        yield SearchEntry(
            ticket.id,
            ticket.subject,
            list(_texts(ticket, histories[ticket.id])),
            ["ticket", "read", "--ticket", ticket.id],
            status=ticket.status,
            components=[ticket.affected_component] if ticket.affected_component else [],
            owner_id=ticket.account_id,
        )


def _texts(ticket: Ticket, history: Sequence[TicketEvent]) -> Iterator[SearchText]:
    tags = ticket.tags and "Tags: " + ticket.tags.replace("\n", ", ")
    yield SearchText("\n".join(filter(None, [ticket.description, ticket.steps_to_reproduce, tags])), ticket.created_at)
    for place, each in enumerate(history):
        if each.text and each.kind == "complete":
            # A resolution is about the source as its own change left it, which lands afterwards.
            landed = next((later for later in history[place:] if later.kind == "landed"), each)
            yield SearchText(f"Resolution: {each.text}", landed.created_at)
        elif each.text:
            yield SearchText(each.text, each.created_at)


TICKETS = SearchSource("ticket", _listing, _read)
