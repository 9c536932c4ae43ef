"""A ticket as one call has opened it. Every rule reads and changes a ticket through this."""

from typing import Any, Self

from sqlalchemy import delete, func, select

from remits_cli import DataMode, NextAction, RemitsError
from remits_platform.contract import PlatformCode
from remits_platform.server.calls import Call, authorize, is_authorized, publish
from remits_platform.server.database import now
from remits_tickets.codes import TicketCode
from remits_tickets.contract import TOPIC, Location, TicketRef, TicketVerification, WorkOrder
from remits_tickets.contract.values import TicketStatus
from remits_tickets.server.reservations import Reservations
from remits_tickets.server.rules.transitions import HELD, after
from remits_tickets.server.search.written import written_in
from remits_tickets.server.tables import Claim, Reservation, Ticket, TicketEvent

PLATFORM = "the platform"
"""The author of what nobody did."""


def lock_tickets(call: Call, *account_ids: int) -> None:
    """An account's lock covers the tickets that it implements, their claims, its reservations, agents and references.

    A call takes its own account's first. Two that need each other's are parted by the database, and one is retried.
    """
    if call.effect.writes:
        call.db.lock(*(f"tickets:{each}" for each in account_ids))


def _locked(call: Call, ticket_id: int) -> Ticket | None:
    own = call.claim.repo_account_id
    lock_tickets(call, *filter(None, [own]))
    ticket = call.db.get(Ticket, ticket_id)
    if ticket and call.effect.writes and ticket.implementation_account_id != own:
        lock_tickets(call, ticket.implementation_account_id)
        call.db.refresh(ticket)
    return ticket


def holder_name(email: str, actor: str | None) -> str:
    return f"{email} as {actor}" if actor else email


def identity(call: Call) -> str:
    """Who holds things: a user together with an actor. A worker is known by its token, whatever it calls itself."""
    return holder_name(call.principal.email, call.principal.subject or call.claim.actor)


def location_of(call: Call, checkout: str | None) -> Location:
    """Where the caller works."""
    world = call.world
    return Location(
        account_id=world.repo_account_id,
        checkout=checkout,
        git_branch=world.git_branch,
        workspace=world.workspace,
        lane_id=world.lane_id,
    )


class TicketHandle:
    """A ticket as one call has opened it."""

    def __init__(self, call: Call, ticket: Ticket, checkout: str | None = None) -> None:
        self.call, self.db, self.ticket, self.caller = call, call.db, ticket, identity(call)
        self.subject = TicketRef(ticket_id=ticket.id).subject
        self.location = location_of(call, checkout)

    @classmethod
    def open(cls, call: Call, ticket_id: int, checkout: str | None = None) -> Self:
        """Whoever may act for the ticket's account, or for the account that implements it, may act on the ticket.

        Where the caller named no account, the handle's `call` is within the ticket's.
        """
        if (ticket := _locked(call, ticket_id)) is None:
            raise TicketCode.TICKET_NOT_FOUND(
                f"There is no ticket {ticket_id}.", NextAction.of("See the queue", "ticket", "queue")
            )
        if not is_authorized(
            call.db, call.principal, call.needs, ticket.implementation_account_id, call.world.data_mode
        ):
            authorize(call.db, call.principal, call.needs, ticket.account_id, call.world.data_mode)
        if ticket.data_mode != call.world.data_mode:
            raise TicketCode.TICKET_NOT_FOUND(
                f"Ticket {ticket_id} is in {ticket.data_mode} mode, and this is {call.world.data_mode}.",
                NextAction.of(
                    "Read it there", "ticket", "read", "--ticket", ticket_id, "--data-mode", ticket.data_mode
                ),
            )
        if call.world.repo_account_id is None:
            own = dict.fromkeys(["repoAccountId", "executionAccountId"], ticket.account_id)
            call = call.within(own)
            call.answer_in(own)
        elif call.world.repo_account_id not in (ticket.account_id, ticket.implementation_account_id):
            call.warnings.append(f"Ticket {ticket_id} belongs to account {ticket.account_id}, not {call.account_id}.")
        call.answer_in({"targetAccountId": ticket.account_id})
        return cls(call, ticket, checkout)

    @classmethod
    def of(cls, call: Call, ticket_id: int) -> Self:
        """For what the platform does to a ticket by itself, in whichever data mode. It authorizes nothing."""
        lock_tickets(call, call.db.get_one(Ticket, ticket_id).implementation_account_id)
        return cls(call, call.db.get_one(Ticket, ticket_id, populate_existing=True))

    @property
    def status(self) -> TicketStatus:
        return TicketStatus(self.ticket.status)

    @property
    def claim(self) -> Claim | None:
        return self.db.get(Claim, self.ticket.id)

    @property
    def work_order(self) -> WorkOrder | None:
        return WorkOrder.model_validate(self.ticket.work_order) if self.ticket.work_order else None

    @property
    def reservations(self) -> Reservations:
        """Those of the repository that its work is in."""
        return Reservations(self.call, self.ticket.implementation_account_id)

    @property
    def lease(self) -> Reservation | None:
        """The repository's lease while it stands, whichever ticket has it."""
        return self.reservations.lease()

    @property
    def is_worker(self) -> bool:
        return self.call.principal.subject == self.subject

    @property
    def verifications(self) -> list[TicketVerification]:
        """Newest first."""
        found = self.call.platform.gather("remits_ticket_verifications", call=self.call, ticket_id=self.ticket.id)
        return list(map(TicketVerification.model_validate, found))

    @property
    def latest_entry(self) -> int:
        return self.db.scalar(select(func.max(TicketEvent.number)).where(TicketEvent.ticket_id == self.ticket.id)) or 0

    def move(self, move: str) -> None:
        self.set_status(after(self.status, move))

    def set_status(self, status: TicketStatus) -> None:
        """Put the ticket in a status. One that nobody holds has no holder, reservation or waiting claim."""
        ticket = self.ticket
        ticket.status, ticket.resolved = status, status is TicketStatus.RESOLVED
        if status is not TicketStatus.AWAITING_RESPONSE:
            ticket.question = None
        if status not in HELD:
            self.drop_holder()
            ticket.assignee = ticket.assignee if ticket.assigned or ticket.resolved else None

    def give_back(self) -> None:
        """Put it in the queue again, with all of its tries."""
        self.set_status(TicketStatus.OPEN)
        self.ticket.resolution, self.ticket.failed_runs = None, 0
        self.ticket.routable = not self.ticket.is_approval

    def require_person(self, deed: str) -> None:
        """Refuse a token that was made for a worker, or by one."""
        if self.call.principal.subject or self.call.principal.only_accounts is not None:
            raise PlatformCode.FORBIDDEN(f"Only a person may {deed}.")

    def require_own(self) -> None:
        """Refuse where somebody holds it who is neither the caller nor a worker of theirs."""
        own = None, self.caller, holder_name(self.call.principal.email, self.subject)
        if self.ticket.holder not in own:
            raise self.held_by(str(self.ticket.holder))

    def drop_holder(self) -> None:
        self.ticket.holder = None
        self.end_reservations()
        self.db.execute(delete(Claim).where(Claim.ticket_id == self.ticket.id, ~Claim.supervised))

    def end_reservations(self) -> None:
        """Those that were made for this ticket, and so its lease."""
        self.ticket.lessee = None
        self.reservations.end(ticket_id=self.ticket.id)

    def require_free(self) -> None:
        """Refuse where the ticket is somebody else's, by holding or by routing."""
        claim = self.claim
        routed = (
            claim.holder
            if claim and (claim.supervised or claim.expires_at > now()) and self.status is TicketStatus.OPEN
            else None
        )
        if (other := self.ticket.holder or routed) not in (None, self.caller):
            raise self.held_by(str(other))

    def require_workable(self, deed: str) -> None:
        """Refuse that too, and a ticket that is resolved or waits for an answer."""
        self.require_free()
        if self.status in (TicketStatus.RESOLVED, TicketStatus.AWAITING_RESPONSE):
            after(self.status, deed)

    def held_by(self, holder: str) -> RemitsError:
        whose = "you hold it already" if holder == self.caller else f"{holder} has it"
        return TicketCode.TICKET_HELD(
            f"Ticket {self.ticket.id} is {self.status}, and {whose}.",
            NextAction.of("See where the work is", "ticket", "where", "--ticket", self.ticket.id),
            fix="Take another ticket. An operator can take back an abandoned one with `ticket reclaim`.",
        )

    def act_as_holder(self) -> None:
        """For whatever only the holder may do. It renews their reservations, unless they have lost a lease."""
        self.require_free()
        renewed = self.reservations.renew(self.ticket.id, self.caller)
        if self.ticket.lessee == self.caller and not any(each.is_lease for each in renewed):
            raise TicketCode.LEASE_LOST(
                f"Your lease for ticket {self.ticket.id} has expired or was broken, so somebody else may be editing.",
                NextAction.of("Take it again", "ticket", "lease", "--ticket", self.ticket.id),
                fix="Stop editing until you have the lease again, or give the ticket back with `ticket release`.",
            )
        if self.location.checkout:
            self.ticket.location = self.location.model_dump()

    def unread(self) -> set[str]:
        """The kinds of the follow-ups that have come since the worker was briefed or last read the ticket."""
        seen = max(self.ticket.read_up_to, claim.briefed_up_to if (claim := self.claim) else 0)
        later = select(TicketEvent.kind).where(
            TicketEvent.ticket_id == self.ticket.id, TicketEvent.follow_up, TicketEvent.number > seen
        )
        return set(self.db.scalars(later))

    def record(self, kind: str, data: dict[str, Any], *, author: str | None = None, follow_up: bool = False) -> None:
        """Append to the history, and tell whoever listens. A worker must read a follow-up before it completes."""
        ticket = self.ticket
        follow_up = follow_up or (kind in ("answer", "message") and not self.is_worker)
        entry = {"kind": kind, "author": author or self.caller, "data": data, "text": written_in(kind, data)}
        self.db.add(TicketEvent(ticket_id=ticket.id, follow_up=follow_up, **entry))
        ticket.updated_at = now()
        for account_id in {ticket.account_id, ticket.implementation_account_id}:
            news = {"ticketId": ticket.id, "status": ticket.status}
            publish(self.call.platform, self.db, account_id, DataMode(ticket.data_mode), TOPIC, kind, news)
        if ticket.work_order:
            self.call.platform.gather("remits_ordered_work_changed", handle=self, kind=kind, data=data)
