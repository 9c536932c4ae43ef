"""A lease is one ticket's reservation of a whole repository."""

from remits_cli import NextAction, Redactor
from remits_cli.text import timestamp
from remits_platform.contract import Role
from remits_platform.server.accounts import get_account
from remits_platform.server.calls import require_role
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Location, TicketLocation, verbs
from remits_tickets.contract.values import TicketStatus
from remits_tickets.paths import EVERYTHING
from remits_tickets.server import views
from remits_tickets.server.handle import TicketHandle
from remits_tickets.server.reservations import reservation_view
from remits_tickets.server.tables import Reservation


def take(handle: TicketHandle, verb: verbs.TakeLease) -> None:
    ticket = handle.ticket
    handle.require_workable("lease")
    if clashes := handle.reservations.clashes([EVERYTHING], handle.caller, exclusive=True, ticket_id=ticket.id):
        held = clashes[0].held
        what = "leased the repository" if held.pattern == EVERYTHING else f"reserved {held.pattern}"
        raise TicketCode.LEASE_HELD(
            f"{held.holder} has {what}" + (f" for ticket {held.ticket_id}." if held.ticket_id else "."),
            NextAction.of("See where they work", "ticket", "where", "--ticket", ticket.id),
            fix=f"Investigate without editing meanwhile. Unless renewed, it ends at {timestamp(held.expires_at)}.",
        )
    ticket.lessee, ticket.location = handle.caller, handle.location.model_dump()
    handle.reservations.take([EVERYTHING], handle.caller, handle.location, ticket_id=ticket.id, reason=verb.reason)


def give_up(handle: TicketHandle, _: verbs.Unlease) -> None:
    if handle.ticket.lessee == handle.caller:
        handle.act_as_holder()
    lease = _of_ticket(handle)
    if lease.holder != handle.caller:
        raise TicketCode.LEASE_HELD(
            f"The lease is {lease.holder}'s.", fix="An operator can break it with `ticket force-unlease`."
        )
    handle.db.delete(lease)
    handle.ticket.lessee = None


def break_(handle: TicketHandle, _: verbs.ForceUnlease) -> dict[str, object]:
    require_role(handle.call, Role.OPERATOR, "break a lease", handle.ticket.implementation_account_id)
    lease = _of_ticket(handle)
    handle.db.delete(lease)
    return {"holder": lease.holder}


def locate(handle: TicketHandle) -> TicketLocation:
    ticket, lease = handle.ticket, handle.lease
    repository = get_account(handle.db, ticket.implementation_account_id).repository
    return TicketLocation(
        ticket_id=ticket.id,
        status=handle.status,
        repo_account_id=ticket.implementation_account_id,
        repository=repository and Redactor().text(repository),
        location=Location.model_validate(ticket.location) if ticket.location else None,
        lease=views.lease_view(lease) if lease else None,
        reservations=[reservation_view(each) for each in handle.reservations.standing() if each is not lease],
        claim=views.summary(handle.db, ticket).claim,
        phase=_phase(handle),
    )


def _phase(handle: TicketHandle) -> str:
    claim, own = handle.claim, (handle.ticket.id, handle.caller)
    if any((each.ticket_id, each.holder) == own for each in handle.reservations.standing() if each.exclusive):
        return "editing"
    if handle.ticket.lessee == handle.caller:
        return "lease_lost"
    if handle.ticket.holder == handle.caller:
        return "investigating"
    return (
        "routed_to_you"
        if claim and claim.holder == handle.caller and handle.status is TicketStatus.OPEN
        else "observing"
    )


def _of_ticket(handle: TicketHandle) -> Reservation:
    lease = handle.lease
    if lease is None or lease.ticket_id != handle.ticket.id:
        raise TicketCode.NO_LEASE(f"Ticket {handle.ticket.id} has no lease.")
    return lease
