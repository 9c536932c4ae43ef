"""A lease gives one ticket the right to edit one repository, for a while."""

from datetime import timedelta

from remits_cli import NextAction
from remits_cli.redaction import Redactor
from remits_platform.contract import Role
from remits_platform.server.access import require_role
from remits_platform.server.database import now
from remits_platform.server.hierarchy import get_account
from remits_tickets.codes import TicketCode
from remits_tickets.contract import Location, Whereabouts, verbs
from remits_tickets.contract.values import Status
from remits_tickets.server import views
from remits_tickets.server.desk import Desk
from remits_tickets.server.tables import Lease
from remits_tickets.server.transitions import after


def take(desk: Desk, verb: verbs.TakeLease) -> None:
    ticket, standing = desk.ticket, desk.lease
    desk.require_free()
    if desk.status in (Status.RESOLVED, Status.AWAITING_RESPONSE):
        after(desk.status, "lease")
    if standing and (standing.ticket_id, standing.holder) != (ticket.id, desk.me):
        raise TicketCode.LEASE_HELD(
            f"{standing.holder} has leased the repository for ticket {standing.ticket_id}.",
            NextAction.of("See where they work", "ticket", "where", "--ticket", ticket.id),
            fix=f"Investigate without editing meanwhile. Unless renewed, it ends at {standing.expires_at:%H:%M} UTC.",
        )
    ticket.lessee, ticket.location = desk.me, desk.location.model_dump()
    expires_at = now() + timedelta(minutes=desk.call.platform.settings.lease_minutes)
    desk.db.merge(
        Lease(
            repo_account_id=ticket.implementation_account_id,
            ticket_id=ticket.id,
            holder=desk.me,
            location=ticket.location,
            reason=verb.reason,
            expires_at=expires_at,
        )
    )


def give_up(desk: Desk, _: verbs.Unlease) -> None:
    if desk.ticket.lessee == desk.me:
        desk.act_as_holder()
    lease = _of_ticket(desk)
    if lease.holder != desk.me:
        raise TicketCode.LEASE_HELD(
            f"The lease is {lease.holder}'s.", fix="An operator can break it with `ticket force-unlease`."
        )
    desk.db.delete(lease)
    desk.ticket.lessee = None


def break_(desk: Desk, _: verbs.ForceUnlease) -> dict[str, object]:
    require_role(desk.call, Role.OPERATOR, "break a lease", desk.ticket.implementation_account_id)
    lease = _of_ticket(desk)
    desk.db.delete(lease)
    return {"holder": lease.holder}


def whereabouts(desk: Desk) -> Whereabouts:
    ticket, lease = desk.ticket, desk.lease
    repository = get_account(desk.db, ticket.implementation_account_id).repository
    return Whereabouts(
        ticket_id=ticket.id,
        status=desk.status,
        repo_account_id=ticket.implementation_account_id,
        repository=repository and Redactor().text(repository),
        location=Location.model_validate(ticket.location) if ticket.location else None,
        lease=views.lease_view(lease) if lease else None,
        claim=views.summary(desk.db, ticket).claim,
        phase=_phase(desk),
    )


def _phase(desk: Desk) -> str:
    lease, claim = desk.lease, desk.claim
    if lease and (lease.ticket_id, lease.holder) == (desk.ticket.id, desk.me):
        return "editing"
    if desk.ticket.lessee == desk.me:
        return "lease_lost"
    if desk.ticket.holder == desk.me:
        return "investigating"
    return "routed_to_you" if claim and claim.holder == desk.me and desk.status is Status.OPEN else "observing"


def _of_ticket(desk: Desk) -> Lease:
    lease = desk.lease
    if lease is None or lease.ticket_id != desk.ticket.id:
        raise TicketCode.NO_LEASE(f"Ticket {desk.ticket.id} has no lease.")
    return lease
