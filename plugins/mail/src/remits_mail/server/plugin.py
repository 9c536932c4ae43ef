from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from remits_mail.server import messages, paths, workers
from remits_mail.server.tables import Letter, Mailbox
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Copies, DataScope, Migrations, Retention, hookimpl
from remits_platform.server.routing import Routes

KEPT = timedelta(days=90)


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (messages.routes, paths.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("mail", Path(__file__).with_name("migrations"))


@hookimpl
def remits_retention() -> Iterator[Retention]:
    yield Retention(Letter, Letter.sent_at, KEPT)
    yield Retention(Mailbox, Mailbox.used_at, KEPT)


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    yield Copies("mail", Letter, scope.owns(Letter), ["subject", "body"])


@hookimpl
def remits_world_facts(db: Transaction, call: Call) -> None:
    workers.give_notice(db, call)
