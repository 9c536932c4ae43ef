"""The vocabulary of tickets."""

import re
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from remits_cli.fields import Label
from remits_tickets.paths import normal_pattern


class Word(StrEnum):
    """Read as people type it: `In Progress` is `in_progress`."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        typed = re.sub(r"[-\s]+", "_", str(value).strip().lower())
        return next((word for word in cls if word == typed), None)


class TicketStatus(Word):
    """Where a ticket stands."""

    OPEN = "open"
    ACCEPTED = "accepted"
    IN_PROGRESS = "in_progress"
    PENDING_REVIEW = "pending_review"
    AWAITING_RESPONSE = "awaiting_response"
    RESOLVED = "resolved"


class ChangeState(Word):
    """Where a ticket's change stands."""

    PENDING = "pending"
    CHANGES_REQUESTED = "changes_requested"
    APPROVED = "approved"
    PROPOSED = "proposed"
    """It waits in a pull request."""
    LANDED = "landed"
    DISCARDED = "discarded"
    INCLUDED = "included"
    """It goes on as a part of another ticket's change."""

    @property
    def is_open(self) -> bool:
        return self not in (ChangeState.LANDED, ChangeState.DISCARDED, ChangeState.INCLUDED)


class Mode(StrEnum):
    """Whether a worker may edit, or only read and update its ticket."""

    EDIT = "edit"
    INVESTIGATE = "investigate"


class TicketType(Word):
    """What kind of work a ticket is."""

    DEFECT = "defect"
    QUESTION = "question"
    TASK = "task"
    INCIDENT = "incident"
    ENHANCEMENT = "enhancement"


class Priority(Word):
    """The most urgent first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class ParticipantRole(Word):
    WATCHER = "watcher"
    REQUESTER = "requester"
    AGENT = "agent"


class Template(Word):
    MESSAGE = "message"
    RESOLUTION = "resolution"
    STATUS = "status"


class QueueOrder(Word):
    PRIORITY = "priority"
    RANK = "rank"
    CREATED = "created"
    UPDATED = "updated"
    RUNS = "runs"


class DeliveryStatus(Word):
    QUEUED = "queued"
    DELIVERED = "delivered"
    CAPTURED = "captured"
    FAILED = "failed"


def _split(value: object) -> object:
    if not isinstance(value, str):
        return value
    return list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[,;]", value)))))


Listed = BeforeValidator(_split)
"""A list may be given as `a, b`."""


def _not_blank(value: object) -> object:
    if isinstance(value, str) and not value.strip():
        raise ValueError("it must not be blank")
    return value


Text = Annotated[
    str, StringConstraints(max_length=200_000, pattern=r"^[^\x00]*[^\s\x00][^\x00]*$"), BeforeValidator(_not_blank)
]
"""What somebody wrote, of any number of lines."""
Title = Annotated[Label, BeforeValidator(lambda value: " ".join(value.split()) if isinstance(value, str) else value)]
Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=254, pattern=r"^[^\s\x00-\x1f@<>,;\"]+@[^\s\x00-\x1f@<>,;\"]+$"
    ),
]
Emails = Annotated[list[Email], Listed, Field(max_length=50)]
Labels = Annotated[list[Label], Listed, Field(max_length=50)]
PathPatterns = Annotated[list[Annotated[Label, AfterValidator(normal_pattern)]], Listed, Field(max_length=200)]
"""Paths or globs, from the account's folder."""
