from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlalchemy import select, update

from remits_cli.activity import Section
from remits_cli.fields import MAX_ID
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import (
    ActivityScope,
    Copies,
    DataScope,
    Migrations,
    Platform,
    SearchSource,
    TaskFamily,
    hookimpl,
)
from remits_platform.server.offers import ContextCall, Tool
from remits_platform.server.routing import Routes
from remits_platform.server.tasks import Task, TaskStatus
from remits_tickets.server import emails, offers, queue, routes
from remits_tickets.server.agents import fleet
from remits_tickets.server.agents import routes as agent_routes
from remits_tickets.server.handle import identity
from remits_tickets.server.hookspecs import TicketsHooks
from remits_tickets.server.reservations import Reservations
from remits_tickets.server.rules import approvals, deliveries
from remits_tickets.server.search.source import TICKETS
from remits_tickets.server.search.written import fill_texts
from remits_tickets.server.settings import TicketSettings
from remits_tickets.server.tables import Delivery, Ticket, TicketEvent


@hookimpl
def remits_hookspecs() -> object:
    return TicketsHooks


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (routes.routes, agent_routes.routes, fleet.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("tickets", Path(__file__).with_name("migrations"), rebuilds={"0005": fill_texts})
    # Stores know the `agents` table by a version table of its own.
    yield Migrations("agents", Path(__file__).parent / "agents/migrations")


@hookimpl
def remits_settings() -> Iterator[type[TicketSettings]]:
    yield TicketSettings


@hookimpl
def remits_activity(db: Transaction, scope: ActivityScope) -> Iterator[Section]:
    yield fleet.activity(db, scope)


@hookimpl
def remits_tasks() -> Iterator[TaskFamily]:
    cut_off = Task.status == TaskStatus.INTERRUPTED
    yield TaskFamily(deliveries.FAMILY, deliveries.send, rewind=lambda *_: None, can_rewind=cut_off)


@hookimpl
def remits_tools() -> Iterator[Tool]:
    yield offers.TOOL


@hookimpl
def remits_context_calls() -> Iterator[ContextCall]:
    yield from (offers.CALL, emails.CALL)


@hookimpl(optionalhook=True)
def remits_ticket_ids(call: Call, reference: str) -> Iterator[int]:
    yield queue.named(call, reference).id


@hookimpl(optionalhook=True)
def remits_ticket_claims(db: Transaction, ticket: str) -> Iterator[dict[str, object]]:
    if ticket.isdecimal() and int(ticket) <= MAX_ID and (found := db.get(Ticket, int(ticket))):
        yield from (found.work_order or {}).get("criteria", ())


@hookimpl(optionalhook=True)
def remits_reserved_paths(call: Call, paths: Sequence[str]) -> Iterator[str]:
    return map(str, Reservations(call, call.account_id).clashes(paths, identity(call), exclusive=False))


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    texts = ["subject", "description", "steps_to_reproduce", "acceptance_criteria", "resolution", "question"]
    theirs, criteria = select(Ticket.id).where(*scope.owns(Ticket)), "work_order.criteria.*.text"
    yield Copies("tickets", Ticket, scope.owns(Ticket), [*texts, "tags", "fields", "participants", criteria])
    yield Copies("ticket history", TicketEvent, [TicketEvent.ticket_id.in_(theirs)], ["data", "text", "author"])
    yield Copies("ticket deliveries", Delivery, [Delivery.ticket_id.in_(theirs)], ["to", "subject", "body", "reason"])


@hookimpl
def remits_account_deletion(db: Transaction, account_id: int) -> None:
    """Other accounts' tickets that it was to implement go back to them."""
    delegated = update(Ticket).filter_by(implementation_account_id=account_id, delegated=True)
    db.execute(delegated.values(implementation_account_id=Ticket.account_id, delegated=False))


@hookimpl(optionalhook=True)
def remits_open_approval(
    call: Call, account_id: int, key: str, question: str, choices: Sequence[str], run_id: str
) -> Iterator[int]:
    yield approvals.ask(call, account_id, key, question, choices, run_id)


@hookimpl(optionalhook=True)
def remits_close_approval(
    platform: Platform, db: Transaction, account_id: int, data_mode: str, key: str, reason: str
) -> Iterator[int]:
    yield from approvals.withdraw(platform, db, account_id, data_mode, key, reason)


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield TICKETS
