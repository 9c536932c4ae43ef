"""Landings take turns, and their end moves the ticket.

A turn only saves wasted test runs. That trunk stays green rests on git, which moves it only from the tested commit.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import delete, exists, select, true

from remits_cli import Effect, NextAction
from remits_platform.server.accounts import get_account
from remits_platform.server.calls import Call, authorize, is_authorized
from remits_platform.server.database import batches, now
from remits_platform.server.routing import Routes
from remits_review.codes import ReviewCode
from remits_review.contract import (
    END_TURN,
    TAKE_TURN,
    TURN_SECONDS,
    LandingReport,
    LandingResult,
    LandingTurn,
    TicketWithChange,
    TurnRequest,
)
from remits_review.server import changes
from remits_review.server.tables import ChangeRecord, QueuedLanding
from remits_tickets.contract import ChangeState, TicketStatus
from remits_tickets.server.api import PLATFORM, Claim, Clash, Ticket, TicketHandle, refusal_of

MOST_UNSEEN_RETURNS = 3
"""Of changes that no person has looked at. Then the ticket waits for one."""

routes = Routes()


def _open(call: Call, ticket_id: int) -> TicketHandle:
    handle = TicketHandle.open(call, ticket_id)
    authorize(call.db, call.principal, Effect.PROD_WRITE, handle.ticket.implementation_account_id, call.world.data_mode)
    return handle


@routes.serve(TAKE_TURN, keep_answer=False, routine=True)
def take_turn(call: Call, request: TurnRequest) -> LandingTurn:
    """Join the repository's queue of landings, or keep a place in it."""
    handle, db = _open(call, request.ticket_id), call.db
    change, account_id = changes.require(handle), handle.ticket.implementation_account_id
    ours = {"ticket_id": request.ticket_id, "landing_id": request.landing_id}
    if change.state == ChangeState.LANDED:
        db.execute(delete(QueuedLanding).filter_by(**ours))
        return LandingTurn(**changes.facts_of(handle, change), ahead=0)
    _require_approved(handle, change)
    db.execute(delete(QueuedLanding).filter_by(account_id=account_id).where(QueuedLanding.expires_at <= now()))
    place = db.scalar(select(QueuedLanding).filter_by(**ours))
    if not (place or request.over_reservations) and (clashes := _clashes(handle, change)):
        raise refusal_of(clashes)
    place = place or QueuedLanding(**ours, account_id=account_id)
    place.expires_at = now() + timedelta(seconds=TURN_SECONDS)
    change.is_due, change.problem = change.state == ChangeState.APPROVED, None
    db.add(place)
    db.flush()
    ahead = db.count(QueuedLanding.account_id == account_id, QueuedLanding.id < place.id)
    return LandingTurn(**changes.facts_of(handle, change), ahead=ahead)


def _clashes(handle: TicketHandle, change: ChangeRecord) -> list[Clash]:
    """With what is reserved neither for this ticket nor by the caller."""
    folder = get_account(handle.db, handle.ticket.implementation_account_id).folder
    prefix = folder and f"{folder}/"
    paths = [each["path"].removeprefix(prefix) for each in change.files if each["path"].startswith(prefix)]
    found = handle.reservations.clashes(paths, handle.caller, exclusive=False)
    return [each for each in found if each.held.ticket_id != handle.ticket.id]


def _require_approved(handle: TicketHandle, change: ChangeRecord) -> None:
    ticket_id, is_ready = handle.ticket.id, handle.status is TicketStatus.PENDING_REVIEW
    if is_ready and change.state == ChangeState.PENDING and changes.needs_no_review(handle, change):
        change.state = ChangeState.APPROVED
        reason = "It is verified, and touches only paths that land without a review."
        handle.record("approve", {"change": change.number, "reason": reason}, author=PLATFORM)
    if change.state not in (ChangeState.APPROVED, ChangeState.PROPOSED) or not is_ready:
        raise ReviewCode.CHANGE_NOT_APPROVED(
            f"Ticket {ticket_id} is {handle.status}, and its change {change.number} is {change.state}.",
            NextAction.of("Review it", "ticket", "diff", "--ticket", ticket_id),
        )


@routes.serve(END_TURN)
def end_turn(call: Call, report: LandingReport) -> TicketWithChange:
    """Say how a landing went, and let the next one begin."""
    handle = _open(call, report.ticket_id)
    change = changes.require(handle, report.number)
    call.db.execute(delete(QueuedLanding).filter_by(ticket_id=report.ticket_id, landing_id=report.landing_id))
    is_approved = change.state in (ChangeState.APPROVED, ChangeState.PROPOSED)
    change.is_due = False
    if is_approved and report.result is LandingResult.LANDED:
        _landed(handle, change, report.commit, report.revision)
    elif is_approved and report.result is LandingResult.SENT_BACK:
        _send_back(handle, change, report.cause)
    elif is_approved and report.result is LandingResult.STOPPED:
        change.problem = report.cause
        handle.record("landing_stopped", {"change": change.number, "reason": report.cause})
    elif change.state == ChangeState.APPROVED:
        change.state, change.pull_request = ChangeState.PROPOSED, report.pull_request
        handle.record("proposed", {"change": change.number, "pullRequest": report.pull_request})
    call.receipt("ticket", {"ticketId": report.ticket_id, "verb": "land", "result": report.result, "head": change.head})
    return TicketWithChange(**changes.facts_of(handle, change))


def settle(call: Call, heads: Sequence[str], commit: str, revision: int) -> None:
    """A sync has made these changes live, whoever pushed or merged them."""
    ours = select(ChangeRecord).join(Ticket).where(Ticket.implementation_account_id == call.account_id)
    for some in batches(heads):
        found = call.db.scalars(ours.where(ChangeRecord.head.in_(some)).order_by(ChangeRecord.id.desc())).all()
        for change in {(each.ticket_id, each.head): each for each in reversed(found)}.values():
            handle = TicketHandle.of(call, change.ticket_id)
            call.db.refresh(change)
            if change.state != ChangeState.LANDED:
                _landed(handle, change, commit, revision)


def due(call: Call) -> Iterable[int]:
    """Only for a supervisor who may land. A change to reserved files waits until they are free."""
    idle = (
        ~exists().where(Claim.ticket_id == Ticket.id),
        ~exists().where(QueuedLanding.ticket_id == Ticket.id, QueuedLanding.expires_at > now()),
    )
    ready = select(Ticket, ChangeRecord).join(ChangeRecord).where(ChangeRecord.is_due == true(), *idle)
    here = Ticket.implementation_account_id == call.account_id, Ticket.data_mode == call.world.data_mode
    found = call.db.execute(
        ready.where(*here, Ticket.status == TicketStatus.PENDING_REVIEW).order_by(ChangeRecord.id)
    ).all()
    if not (found and is_authorized(call.db, call.principal, Effect.PROD_WRITE, call.account_id, call.world.data_mode)):
        return ()
    return [ticket.id for ticket, change in found if not _clashes(TicketHandle(call, ticket), change)]


def _landed(handle: TicketHandle, change: ChangeRecord, commit: str | None, revision: int | None) -> None:
    """A newer change keeps the ticket open."""
    changes.close(handle, change, ChangeState.LANDED)
    change.revision, change.problem = revision, None
    if not handle.ticket.has_change:
        handle.set_status(TicketStatus.RESOLVED)
        handle.ticket.resolution = handle.ticket.resolution or f"Landed in revision {revision}."
    handle.record("landed", {"change": change.number, "revision": revision, "commit": commit})


def _send_back(handle: TicketHandle, change: ChangeRecord, cause: str | None) -> None:
    change.state, change.problem = ChangeState.CHANGES_REQUESTED, cause
    handle.give_back()
    unseen = ChangeRecord.state == change.state, ChangeRecord.reviewer.is_(None)
    returns = handle.db.count(ChangeRecord.ticket_id == change.ticket_id, *unseen)
    if not change.reviewer and returns >= MOST_UNSEEN_RETURNS:
        handle.set_status(TicketStatus.AWAITING_RESPONSE)
        handle.ticket.question = f"{returns} changes in a row could not land. What now?"
    handle.record("sent_back", {"change": change.number, "message": cause}, author=PLATFORM, follow_up=True)
