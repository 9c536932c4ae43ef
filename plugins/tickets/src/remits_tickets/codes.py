"""The error codes of the tickets plugin."""

from remits_cli import ErrorCode, Exit


class TicketCode(ErrorCode):
    TICKET_NOT_FOUND = Exit.BAD_INPUT, "There is no such ticket in this data mode."
    ILLEGAL_TRANSITION = Exit.REFUSED, "The ticket's status does not allow this. The message names what it allows."
    QUESTION_CLOSED = Exit.REFUSED, "The question that --asked names has been answered, or replaced by another."
    TICKET_HELD = Exit.REFUSED, "Somebody holds the ticket, or it is routed to an agent."
    UNREAD_FOLLOW_UP = Exit.REFUSED, "A message has arrived that the worker has not read."
    CHANGE_NOT_LANDED = Exit.REFUSED, "The ticket has a change, and is resolved by landing or discarding that."
    LEASE_HELD = Exit.REFUSED, "Another ticket or holder has the repository's lease, or some of its paths."
    PATH_RESERVED = Exit.REFUSED, "Somebody else has reserved one of these paths. The message names them."
    LEASE_LOST = Exit.REFUSED, "The caller's lease has expired or was broken."
    NO_LEASE = Exit.REFUSED, "The ticket has no lease to give up."
    DELIVERY_NOT_FOUND = Exit.BAD_INPUT, "The ticket has no such delivery."
    DELIVERY_SETTLED = Exit.REFUSED, "The delivery has gone out already."
    NOTHING_TO_DELIVER = Exit.BAD_INPUT, "The delivery has no recipient, or its template has nothing to say."
    ATTACHMENT_NOT_FOUND = Exit.BAD_INPUT, "The ticket has no attachment with this index."
    NOT_REGISTERED = Exit.REFUSED, "This actor is not registered as an agent of the account."
    RUN_ENDED = Exit.REFUSED, "The worker's run is over, and its ticket has gone on without it."
