"""Mail for a ticket's worker is a follow-up on the ticket, so it is read before the ticket is completed."""

from sqlalchemy import select, true

from remits_mail.server.addresses import ticket_of
from remits_mail.server.tables import Letter, LetterCopy
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_tickets.contract import TicketStatus
from remits_tickets.server.api import TicketEvent, TicketHandle

KIND = "mail"
NOTICE = "You have mail. Run `remits-cli mail read`."
MOST_WAKINGS = 10
"""Of one ticket by other workers, so that two cannot keep each other busy for ever."""


def tell(call: Call, ticket_id: int, letter: Letter) -> None:
    handle, facts = TicketHandle.of(call, ticket_id), {"messageId": letter.id, "from": letter.sender}
    if handle.is_worker or handle.ticket.implementation_account_id != call.account_id:
        return
    ticket, status = handle.ticket, handle.status
    if status is TicketStatus.RESOLVED or ticket.has_failed or not ticket.routable:
        call.warnings.append(f"Ticket {ticket_id} is {status}, so no worker reads this unless a person sends it back.")
    elif ticket.runs and not ticket.holder and status is not TicketStatus.OPEN:
        if call.principal.subject and _wakings(handle) >= MOST_WAKINGS:
            call.warnings.append(
                f"Mail has resumed ticket {ticket_id} {MOST_WAKINGS} times, so this waits for a person."
            )
        else:
            handle.set_status(TicketStatus.OPEN)
            facts["resumed"] = True
    handle.record(KIND, facts | {"message": NOTICE}, follow_up=True)


def give_notice(db: Transaction, call: Call) -> None:
    """In the answer to any request of a worker."""
    if _has_mail(db, call):
        call.warnings.append(NOTICE)


def note_read(call: Call) -> None:
    if (ticket_id := ticket_of(call.principal.subject)) and not _has_mail(call.db, call):
        call.warnings[:] = [each for each in call.warnings if each != NOTICE]
        handle = TicketHandle.of(call, ticket_id)
        latest = handle.latest_entry
        if handle.unread() == {KIND}:
            handle.ticket.read_up_to = latest


def _has_mail(db: Transaction, call: Call) -> bool:
    """A worker may be running a command on test data while its ticket is in prod."""
    if not (address := call.principal.subject):
        return False
    places = LetterCopy.account_id == call.principal.account_id, LetterCopy.data_mode.in_(["test", "prod"])
    unread = select(LetterCopy.message_id).where(*places, LetterCopy.address == address, LetterCopy.unread == true())
    return db.scalar(unread.limit(1)) is not None


def _wakings(handle: TicketHandle) -> int:
    told = select(TicketEvent.data).filter_by(ticket_id=handle.ticket.id, kind=KIND)
    return sum("resumed" in each for each in handle.db.scalars(told))
