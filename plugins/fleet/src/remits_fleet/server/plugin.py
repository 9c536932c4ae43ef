from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from remits_fleet.server import machines
from remits_fleet.server.tables import MachineReport
from remits_platform.server.hooks import Migrations, Retention, hookimpl
from remits_platform.server.routing import Routes


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield machines.routes


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("fleet", Path(__file__).with_name("migrations"))


@hookimpl
def remits_retention() -> Iterator[Retention]:
    yield Retention(MachineReport, MachineReport.seen_at, timedelta(days=7))
