"""Which part of a history entry is somebody's words."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from remits_platform.server.database import batches
from remits_tickets.server.tables import TicketEvent

_WRITTEN = "message", "question", "context", "resolution", "summary", "findings", "nextStep", "notes"


def written_in(kind: str, data: Mapping[str, Any]) -> str | None:
    """The `details` of any other kind than `progress` are a program's output, and `mail` is only a notice of some."""
    if kind == "mail":
        return None
    parts = (data.get(name) for name in (*_WRITTEN, *(["details"] if kind == "progress" else [])))
    return "\n".join(each for each in parts if isinstance(each, str)).replace("\0", "") or None


def fill_texts(connection: Connection) -> None:
    """For the entries from before they had a `text`."""
    fill = update(TicketEvent).where(TicketEvent.number == bindparam("entry")).values(text=bindparam("written"))
    for numbers in batches(connection.scalars(select(TicketEvent.number)).all(), 500):
        entries = select(TicketEvent.number, TicketEvent.kind, TicketEvent.data).where(TicketEvent.number.in_(numbers))
        found = ((number, written_in(kind, data)) for number, kind, data in connection.execute(entries))
        if filled := [{"entry": number, "written": text} for number, text in found if text]:
            connection.execute(fill, filled)
