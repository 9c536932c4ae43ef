"""Reserving, renewing and releasing paths, on the rules that a ticket's lease follows too."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from remits_cli import NextAction
from remits_cli.text import some
from remits_mail import contract
from remits_mail.codes import MailCode
from remits_mail.contract import LONGEST_SECONDS, PathQuery, PathRelease, PathRenewal, PathRequest, ReservedPaths
from remits_mail.server.addresses import ticket_of
from remits_platform.contract import Access, PlatformCode, Role
from remits_platform.server.calls import Call, require_role
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_tickets.server.api import (
    Reservation,
    Reservations,
    TicketHandle,
    identity,
    location_of,
    lock_tickets,
    reservation_view,
)

routes = Routes()


@routes.serve(contract.RESERVE, subject=PathRequest.token_subject)
def reserve(call: Call, request: PathRequest) -> ReservedPaths:
    """Reserve all of the paths, or none."""
    if call.principal.subject and request.exclusive and call.principal.test is not Access.WRITE:
        raise PlatformCode.FORBIDDEN("A worker that investigates edits nothing, so it may only share paths.")
    if ticket_id := ticket_of(call.principal.subject) or request.ticket_id:
        handle = TicketHandle.open(call, ticket_id, request.checkout)
        handle.require_workable("reserve")
        reservations = handle.reservations
    else:
        reservations = _locked(call)
    taken = reservations.take(
        request.paths,
        identity(call),
        location_of(call, request.checkout),
        exclusive=request.exclusive,
        ticket_id=ticket_id,
        seconds=request.ttl_seconds,
        reason=request.reason,
    )
    return _result(taken)


@routes.serve(contract.RENEW, subject=PathRenewal.token_subject)
def renew(call: Call, request: PathRenewal) -> ReservedPaths:
    """Put off the end of the caller's reservations."""
    theirs, latest = _held_by(call, identity(call), request.paths), now() + timedelta(seconds=LONGEST_SECONDS)
    if not theirs:
        raise MailCode.NOT_RESERVED("You have no reservation.", fix="If yours have expired, reserve them again.")
    for each in theirs:
        each.expires_at = min(each.expires_at + timedelta(seconds=request.extend_seconds), latest)
    return _result(theirs)


@routes.serve(contract.RELEASE, subject=PathRelease.token_subject)
def release(call: Call, request: PathRelease) -> ReservedPaths:
    """End the caller's reservations or, for an operator, another's."""
    holder = request.holder or identity(call)
    if holder != identity(call):
        require_role(call, Role.OPERATOR, "end somebody else's reservations")
    for each in (theirs := _held_by(call, holder, request.paths)):
        call.db.delete(each)
        if each.ticket_id and each.is_lease and holder == identity(call):
            TicketHandle.of(call, each.ticket_id).ticket.lessee = None
    return _result(theirs)


@routes.serve(contract.LOCKS)
def locks(call: Call, query: PathQuery) -> ReservedPaths:
    """The repository's reservations, in either data mode."""
    reservations = Reservations(call, call.account_id)
    if not query.paths:
        return _result(reservations.standing())
    return _result(dict.fromkeys(clash.held for clash in reservations.clashes(query.paths, None, exclusive=True)))


def _locked(call: Call) -> Reservations:
    lock_tickets(call, call.account_id)
    return Reservations(call, call.account_id)


def _held_by(call: Call, holder: str, patterns: Sequence[str]) -> list[Reservation]:
    """These, or all that they have."""
    theirs = {each.pattern: each for each in _locked(call).standing() if each.holder == holder}
    if lacking := [each for each in patterns if each not in theirs]:
        raise MailCode.NOT_RESERVED(
            f"{holder} has not reserved {some(lacking)}, but {some(theirs) or 'nothing'}.",
            NextAction.of("See who holds which paths", "mail", "locks"),
        )
    return [theirs[each] for each in dict.fromkeys(patterns or theirs)]


def _result(rows: Iterable[Reservation]) -> ReservedPaths:
    views = list(map(reservation_view, rows))
    return ReservedPaths(reservations=views, total=len(views))
