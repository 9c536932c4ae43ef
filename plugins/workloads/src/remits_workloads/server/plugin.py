from collections.abc import Iterator, Mapping
from pathlib import Path

from remits_platform.server.hooks import Migrations, hookimpl
from remits_platform.server.routing import Routes
from remits_tickets.server.api import TicketHandle
from remits_workloads.server import progress, routes


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield routes.routes


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("workloads", Path(__file__).with_name("migrations"), after=("platform", "tickets"))


@hookimpl
def remits_ordered_work_changed(handle: TicketHandle, kind: str, data: Mapping[str, object]) -> None:
    progress.follow(handle, kind, data)
