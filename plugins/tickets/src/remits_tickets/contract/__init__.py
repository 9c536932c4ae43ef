from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from remits_cli import DataMode, Effect, Endpoint, Listing, Model
from remits_cli.fields import Id, Label
from remits_tickets.contract.values import (
    ChangeState,
    DeliveryStatus,
    Labels,
    Listed,
    Mode,
    ParticipantRole,
    PathPatterns,
    Priority,
    QueueOrder,
    Text,
    TicketStatus,
    TicketType,
    Title,
)
from remits_tickets.contract.verbs import Verb

__all__ = [
    "READ",
    "TOPIC",
    "ChangeState",
    "ChangeSummary",
    "ChangedFile",
    "Criterion",
    "EarlierChange",
    "FailureSummary",
    "LeaseView",
    "Location",
    "NewTicket",
    "PathPatterns",
    "ReservationView",
    "Text",
    "TicketDetail",
    "TicketRef",
    "TicketStatus",
    "TicketType",
    "TicketVerification",
    "WorkOrder",
    "WorkerUsage",
]


TOPIC = "tickets"
"""The topic of the events that say that a ticket has changed."""

Folder = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]


class NewTicket(Model):
    """A ticket to open."""

    subject: Title
    type: TicketType
    priority: Priority = Priority.MEDIUM
    description: Text | None = None
    tags: Labels = []
    workstream: Label | None = None
    affected_component: Label | None = None
    implementation_account_id: Id | None = None
    reference_id: Label | None = None
    steps_to_reproduce: Text | None = None
    acceptance_criteria: Text | None = None


class TicketRef(Model):
    """Names a ticket."""

    ticket_id: Id

    @property
    def subject(self) -> str:
        """What a token that was delegated for this ticket names."""
        return f"ticket:{self.ticket_id}"


class TicketChange(TicketRef):
    action: Annotated[Verb, Field(discriminator="verb")]
    checkout: Folder | None = None


class Location(Model):
    """Where somebody works: a checkout, with its branch and lane."""

    account_id: int | None = None
    checkout: str | None = None
    git_branch: str | None = None
    workspace: str | None = None
    lane_id: str | None = None


class LeaseView(Model):
    """One ticket's right to edit one repository, until it expires."""

    repo_account_id: int
    ticket_id: int
    holder: str
    location: Location
    reason: str | None
    expires_at: datetime


class ReservationView(Model):
    """Somebody's right to the files that a pattern names, until it expires. A lease is the one of `**`."""

    pattern: str
    exclusive: bool
    holder: str
    ticket_id: int | None
    location: Location
    reason: str | None
    expires_at: datetime


class Criterion(Model):
    """What a ticket's work must prove. Each verification of the ticket has it as a claim."""

    id: Label
    text: Text
    suite: Label | None = None


class EarlierChange(Model):
    """Another ticket's change, which a ticket's work starts from."""

    ticket_id: int
    number: int
    head: str


class WorkOrder(Model):
    """How a ticket is to be worked, where that is not left to whoever takes it."""

    role: Label | None = None
    mode: Mode = Mode.EDIT
    tool: Label | None = None
    """The coding agent, in place of the role's or the supervisor's."""
    seconds: float | None = None
    """The time limit of one turn."""
    dollars: float | None = None
    """What one turn may cost, where its coding agent can keep to that."""
    paths: list[str] = []
    """Reserved for whoever is given the ticket, who is not given it while another holds them."""
    criteria: list[Criterion] = []
    starts_from: list[EarlierChange] = []
    only_merges: bool = False
    """If those changes merge without a conflict, the work is done, and no coding agent is started."""


class ClaimView(Model):
    agent_id: str
    agent: str
    run_id: str
    expires_at: datetime


class OpenQuestion(Model):
    number: int
    """Of its entry in the history."""
    context: str | None = None
    choices: list[str] = []
    """Of an approval: the answers that it takes."""


class TicketSummary(Model):
    ticket_id: int
    account_id: int
    implementation_account_id: int
    data_mode: DataMode
    subject: str
    type: TicketType
    priority: Priority
    status: TicketStatus
    assignee: str | None
    holder: str | None
    claim: ClaimView | None
    question: str | None
    asking: OpenQuestion | None = None
    has_change: bool = False
    runs: int
    tags: list[str]
    workstream: str | None
    planned_in: str | None
    board_stage: str | None
    rank: int | None
    size: str | None
    blocked_by: str | None
    created_at: datetime
    updated_at: datetime


class DeliveryView(Model):
    delivery_id: int
    channel: str
    to: list[str]
    subject: str
    body: str
    status: DeliveryStatus
    reason: str | None
    idempotency_key: str
    created_at: datetime


class LikelyDuplicate(Model):
    ticket_id: int
    subject: str
    status: TicketStatus


class Changed(TicketSummary):
    created: bool | None = None
    """From `create`: False where the reference id named an earlier ticket."""
    likely_duplicates: list[LikelyDuplicate] | None = None
    """From `ticket create`."""
    lease: LeaseView | None = None
    delivery: DeliveryView | None = None
    delivery_id: int | None = None
    receipt_id: str


class HistoryEntry(Model):
    number: int
    kind: str
    author: str
    at: datetime
    public: bool
    data: dict[str, Any]
    delivered: bool | None
    """For a follow-up: whether a worker has read it."""


class Attachment(Model):
    index: int
    filename: str
    content_type: str
    size: int
    message_id: int
    """The `number` of the history entry that brought it."""
    uploaded_at: datetime


class AttachmentRef(TicketRef):
    index: Annotated[int, Field(ge=0)]


class AttachedFile(Attachment):
    content_base64: str


class TicketVerification(Model):
    """How a verification that names the ticket stands."""

    envelope_id: str
    summary: str
    status: str
    verdict: str
    data_mode: DataMode


class ChangedFile(Model):
    """A file that a change touches, with its lines unless it is binary."""

    path: Folder
    added: int | None = None
    removed: int | None = None


class ChangeSummary(Model):
    """One exact change to the repository, as it was handed in."""

    number: int
    state: ChangeState
    base: str
    head: str
    files: list[ChangedFile]
    commits: list[str]
    """The subject of each."""
    author: str
    verification: TicketVerification | None
    """As it stood then."""
    reviewer: str | None
    problem: str | None
    """Why its last landing stopped."""
    pull_request: str | None
    revision: int | None


class FailureSummary(Model):
    """The failed runs that a ticket stands for."""

    runs: int
    last_at: datetime
    latest_run: str | None
    replayable: int


class WorkerUsage(Model):
    """What workers have spent. Tokens and cost are there as far as their agent reports them."""

    seconds: Annotated[float, Field(ge=0, le=1e12)] = 0
    input_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    output_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    cost_usd: Annotated[float, Field(ge=0, le=1e12)] | None = None


class TicketDetail(TicketSummary):
    """A ticket with its history: the result of `ticket read`."""

    account_name: str
    implementation_account_name: str
    description: str | None
    steps_to_reproduce: str | None
    acceptance_criteria: str | None
    affected_component: str | None
    reference_id: str | None
    resolution: str | None
    fields: dict[str, str]
    participants: dict[str, ParticipantRole]
    attachments: list[Attachment]
    verifications: list[TicketVerification] = []
    change: ChangeSummary | None = None
    failure: FailureSummary | None = None
    usage: WorkerUsage | None = None
    has_failed: bool = False
    """Its workers have used up their tries."""
    work_order: WorkOrder | None = None
    for_agent: str | None = None
    """The label of the only agent that is given it."""
    history: list[HistoryEntry]

    @property
    def earlier_changes(self) -> list[EarlierChange]:
        """Those that its work starts from, for as long as it has no change of its own."""
        has_own = self.change and self.change.state is not ChangeState.DISCARDED
        return self.work_order.starts_from if self.work_order and not has_own else []


class TicketLocation(Model):
    ticket_id: int
    status: TicketStatus
    repo_account_id: int
    repository: str | None
    location: Location | None
    """Where its holder last worked."""
    lease: LeaseView | None
    """The repository's, whichever ticket has it."""
    reservations: list[ReservationView] = []
    """The repository's others."""
    claim: ClaimView | None
    phase: str


class QueueQuery(Model):
    status: Annotated[list[TicketStatus], Listed] = []
    unrouted: bool = False
    unassigned: bool = False
    awaiting_response: bool = False
    min_runs: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    workstream: Label | None = None
    board_stage: Label | None = None
    planned_in: Label | None = None
    search: Label | None = None
    type: TicketType | None = None
    priority: Priority | None = None
    sort_by: QueueOrder = QueueOrder.PRIORITY
    limit: Annotated[int, Field(gt=0, le=1000)] = 50
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0


class Queue(Listing):
    tickets: list[TicketSummary]


class DeliveryQuery(TicketRef):
    channel: Label | None = None


class Outbox(Model):
    deliveries: list[DeliveryView]
    total: int


class ReclaimRequest(Model):
    ticket_id: Id | None = None
    stale_hours: Annotated[float, Field(ge=0, le=1e5)] = 24


class Reclaimed(Queue):
    applied: bool
    receipt_id: str | None = None


CREATE = Endpoint("tickets/create", NewTicket, Changed, Effect.WRITE)
CHANGE = Endpoint("tickets/change", TicketChange, Changed, Effect.WRITE)
READ = Endpoint("tickets/read", TicketRef, TicketDetail, Effect.READ)
"""Give a ticket with its history."""
ATTACHMENT = Endpoint("tickets/attachment", AttachmentRef, AttachedFile, Effect.READ)
WHERE = Endpoint("tickets/where", TicketRef, TicketLocation, Effect.READ)
QUEUE = Endpoint("tickets/queue", QueueQuery, Queue, Effect.READ)
DELIVERIES = Endpoint("tickets/deliveries", DeliveryQuery, Outbox, Effect.READ)
PREVIEW_RECLAIM = Endpoint("tickets/reclaim/preview", ReclaimRequest, Reclaimed, Effect.DRY_RUN)
RECLAIM = Endpoint("tickets/reclaim", ReclaimRequest, Reclaimed, Effect.WRITE)
