"""Handing in a change, reading it, reviewing it, and taking a turn to land it."""

from enum import StrEnum
from typing import Annotated

from pydantic import Base64Bytes, Field, StringConstraints

from remits_cli import Effect, Endpoint, Model
from remits_cli.fields import Id, Label
from remits_tickets.contract import ChangedFile, ChangeSummary, Text, TicketRef, TicketStatus

MOST_BYTES = 16 << 20
"""Of a change's commits, and of its diff."""
MOST_FILES = 10_000
TURN_SECONDS = 15
"""How long a landing keeps its place without being heard from."""
TRAILER = "Remits-Change"
"""In the message of a commit, it names the `head` of the change that the commit lands."""

ObjectId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


class ChangeContent(Model):
    bundle: Base64Bytes
    """Its commits, as `git bundle` packs them."""
    patch: Base64Bytes


class NewChange(Model):
    base: ObjectId
    """The commit of trunk that it starts from."""
    head: ObjectId
    tree: ObjectId
    files: Annotated[list[ChangedFile], Field(max_length=MOST_FILES)]
    commits: Annotated[list[Label], Field(max_length=100)]
    content: ChangeContent


class ChangeSubmission(TicketRef):
    change: NewChange | None
    """None withdraws the ticket's change."""
    has_unproven_edits: bool = False
    """The checkout has gone on from what its verification saw."""


class ChangeRef(TicketRef):
    number: Id | None = None
    """By default the latest."""


class TicketWithChange(Model):
    ticket_id: int
    subject: str
    status: TicketStatus
    resolution: str | None
    repo_account_id: int
    change: ChangeSummary | None


class StoredChange(TicketWithChange):
    content: ChangeContent


class Decision(StrEnum):
    APPROVE = "approve"
    REQUEST_CHANGES = "request_changes"
    DISCARD = "discard"


class Review(ChangeRef):
    decision: Decision
    message: Text | None = None


class TurnRequest(TicketRef):
    landing_id: Label
    """Chosen by the caller. Asking again keeps its place in the queue."""
    over_reservations: bool = False


class LandingTurn(TicketWithChange):
    ahead: int
    """How many landings of the repository come first."""


class LandingResult(StrEnum):
    LANDED = "landed"
    PROPOSED = "proposed"
    SENT_BACK = "sent_back"
    STOPPED = "stopped"
    """For a cause that is not the worker's to mend. The change stays approved."""


class LandingReport(TurnRequest):
    number: Id
    result: LandingResult
    cause: Text | None = None
    commit: ObjectId | None = None
    revision: Id | None = None
    pull_request: Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")] | None = None


SUBMIT = Endpoint("review/submit", ChangeSubmission, TicketWithChange, Effect.WRITE)
FETCH = Endpoint("review/fetch", ChangeRef, StoredChange, Effect.READ)
REVIEW = Endpoint("review/review", Review, TicketWithChange, Effect.WRITE)
TAKE_TURN = Endpoint("review/turn", TurnRequest, LandingTurn, Effect.PROD_WRITE)
END_TURN = Endpoint("review/landing", LandingReport, TicketWithChange, Effect.PROD_WRITE)
