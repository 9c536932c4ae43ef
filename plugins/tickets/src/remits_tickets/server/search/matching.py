"""Text within tickets, in any letter case. Both databases answer from an index of trigrams."""

import re
from collections.abc import Collection
from itertools import combinations

from sqlalchemy import ColumnElement, Select, column, literal_column, or_, select, table, union
from sqlalchemy.orm import Mapped

from remits_platform.server.database import Transaction
from remits_tickets.contract import LikelyDuplicate
from remits_tickets.contract.values import TicketStatus
from remits_tickets.server.tables import Ticket, TicketEvent

TRIGRAM = 3
STEM = 5
"""Words that begin with the same so many letters count as one, whatever the language."""
TELLING_WORDS = 5
COMPARED = 200
ALIKE = 0.6
MOST_DUPLICATES = 3

_FILLERS = {"the", "and", "for", "are", "was", "has", "its", "with", "when", "from", "that", "this", "does"}


def uses_fts(db: Transaction, text: str) -> bool:
    """SQLite's index is a table of its own. PostgreSQL's serves an ordinary `ILIKE`."""
    return len(text) >= TRIGRAM and db.get_bind().dialect.name == "sqlite"


def has_text(db: Transaction, text: str) -> ColumnElement[bool]:
    """In its subject, description or tags, or in what somebody wrote in its history."""
    written: ColumnElement[bool]
    if uses_fts(db, text):
        own, written = _matches(Ticket, _phrase(text)), TicketEvent.number.in_(_matches(TicketEvent, _phrase(text)))
    else:
        fields = Ticket.subject, Ticket.description, Ticket.tags
        own = select(Ticket.id).where(or_(*(each.icontains(text, autoescape=True) for each in fields))).correlate(None)
        written = TicketEvent.text.icontains(text, autoescape=True)
    return Ticket.id.in_(union(own, select(TicketEvent.ticket_id).where(written)))


def likely_duplicates(
    db: Transaction, ticket_id: int, subject: str, account_id: int, data_mode: str
) -> list[LikelyDuplicate]:
    """The other tickets whose subjects have mostly the same words. The likeliest is first."""
    stems = _stems(subject)
    telling = sorted((each for each in stems if len(each) >= TRIGRAM), key=lambda each: (-len(each), each))
    if not (telling := telling[:TELLING_WORDS]):
        return []
    pairs = list(combinations(telling, min(len(telling), 2)))
    others = select(Ticket.id, Ticket.subject, Ticket.status).where(Ticket.id != ticket_id)
    if uses_fts(db, telling[0]):
        any_pair = " OR ".join(f"({' AND '.join(map(_phrase, pair))})" for pair in pairs)
        newest = _matches(Ticket, f"subject: ({any_pair})").order_by(column("rowid").desc()).limit(COMPARED)
        others = others.where(Ticket.id.in_(newest), without_index(Ticket.account_id) == account_id)
    else:
        has_pair = (Ticket.subject.icontains(pair[0]) & Ticket.subject.icontains(pair[-1]) for pair in pairs)
        others = others.where(or_(*has_pair), Ticket.account_id == account_id)
    found = db.execute(others.where(Ticket.data_mode == data_mode).order_by(Ticket.id.desc()).limit(COMPARED))
    ranked = sorted(((_likeness(stems, _stems(each.subject)), *each) for each in found), reverse=True)
    return [
        LikelyDuplicate(ticket_id=number, subject=theirs, status=TicketStatus(status))
        for likeness, number, theirs, status in ranked[:MOST_DUPLICATES]
        if likeness >= ALIKE
    ]


def without_index(number: Mapped[int]) -> ColumnElement[int]:
    """So that SQLite starts from the matches, and does not go through an account's tickets."""
    return number + 0


def _stems(subject: str) -> set[str]:
    words = set(re.findall(r"[^\W_]+", subject.lower())) - _FILLERS
    return {
        each[:STEM].removesuffix("s") if each.isalpha() else each
        for each in words
        if len(each) >= TRIGRAM or not each.isalpha()
    }


def _likeness(ours: Collection[str], theirs: Collection[str]) -> float:
    return 2 * sum(each in theirs for each in ours) / (len(ours) + len(theirs))


def _phrase(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _matches(indexed: type[Ticket | TicketEvent], query: str) -> Select[int]:
    index = table(name := f"trigrams_of_{indexed.__tablename__}", column("rowid"))
    return select(index.c.rowid).where(literal_column(name).op("MATCH")(query))
