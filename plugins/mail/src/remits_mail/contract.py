"""Messages, and reservations of paths."""

from datetime import datetime
from types import NoneType
from typing import Annotated

from pydantic import Field, StringConstraints

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Id, Label, Lowered
from remits_tickets.contract import PathPatterns, ReservationView, Text, TicketRef

SHORTEST_SECONDS, USUAL_SECONDS, LONGEST_SECONDS = 60, 900, 86400
MOST_RECIPIENTS = 200

MailboxName = Annotated[str, StringConstraints(pattern=r"^\w[\w .-]*$", max_length=100), Lowered]
Lifetime = Annotated[int, Field(ge=SHORTEST_SECONDS, le=LONGEST_SECONDS)]


class ForTicket(Model):
    """A worker names its ticket, since that is all that its token may change on prod data."""

    ticket_id: Id | None = None

    def token_subject(self) -> str:
        return TicketRef(ticket_id=self.ticket_id).subject if self.ticket_id else ""


class NewMailbox(Model):
    name: MailboxName
    roles: Annotated[list[MailboxName], Field(max_length=20)] = []


class NewLetter(ForTicket):
    to: Annotated[list[Label], Field(max_length=50)] = []
    subject: Label | None = None
    body: Text
    reply_to: Id | None = None


class LetterView(Model):
    message_id: int
    thread_id: int
    sender: str
    """The address that a reply goes to."""
    author: str
    """Who that was: a user, and their actor."""
    to: list[str]
    subject: str
    body: str
    """In a list, only its beginning."""
    sent_at: datetime
    unread: bool = False


class Letters(Listing):
    messages: list[LetterView]


class InboxQuery(Model):
    unread_only: bool = True
    limit: Annotated[int, Field(gt=0, le=1000)] = 20


class LetterRef(Model):
    message_id: Id | None = None
    """Its whole thread is meant. Without one, all that is unread."""


class LetterSearch(Model):
    query: Label | None = None
    limit: Annotated[int, Field(gt=0, le=1000)] = 20
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0


class MailStatus(Model):
    addresses: list[str]
    """The caller's. Their messages come from the first."""
    unread: int
    reservations: list[ReservationView]
    others: list[str]
    """Whom they can write to, besides people."""


class PathRequest(ForTicket):
    paths: Annotated[PathPatterns, Field(min_length=1)]
    exclusive: bool = True
    ttl_seconds: Lifetime = USUAL_SECONDS
    reason: Label | None = None
    checkout: Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")] | None = None


class PathRenewal(ForTicket):
    paths: PathPatterns = []
    """By default, all of the caller's."""
    extend_seconds: Lifetime = USUAL_SECONDS


class PathRelease(ForTicket):
    paths: PathPatterns = []
    holder: Label | None = None
    """Somebody else, which takes an operator."""


class PathQuery(Model):
    paths: PathPatterns = []


class ReservedPaths(Model):
    reservations: list[ReservationView]
    total: int


STATUS = Endpoint("mail/status", NoneType, MailStatus, Effect.READ)
REGISTER = Endpoint("mail/register", NewMailbox, MailStatus, Effect.WRITE)
SEND = Endpoint("mail/send", NewLetter, LetterView, Effect.WRITE)
INBOX = Endpoint("mail/inbox", InboxQuery, Letters, Effect.READ)
READ = Endpoint("mail/read", LetterRef, Letters, Effect.READ)
SEARCH = Endpoint("mail/search", LetterSearch, Letters, Effect.READ)
RESERVE = Endpoint("mail/reserve", PathRequest, ReservedPaths, Effect.WRITE)
RENEW = Endpoint("mail/renew", PathRenewal, ReservedPaths, Effect.WRITE)
RELEASE = Endpoint("mail/release", PathRelease, ReservedPaths, Effect.WRITE)
LOCKS = Endpoint("mail/locks", PathQuery, ReservedPaths, Effect.READ)
