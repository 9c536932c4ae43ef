from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import Select, select

from remits_mail.server import messages, paths, workers
from remits_mail.server.tables import Letter, Mailbox
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import (
    Copies,
    DataScope,
    Migrations,
    Retention,
    SearchEntry,
    SearchSource,
    SearchText,
    hookimpl,
)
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
def remits_search_sources() -> Iterator[SearchSource]:
    yield SearchSource("mail", _listing, _entries)


def _listing(account_id: int, data_mode: str) -> Select[int, datetime]:
    return select(Letter.id, Letter.sent_at).filter_by(account_id=account_id, data_mode=data_mode)


def _entries(db: Transaction, _: int, ids: Sequence[int]) -> Iterator[SearchEntry]:
    for each in db.scalars(select(Letter).where(Letter.id.in_(ids))):
        text = SearchText(each.body, each.sent_at)
        yield SearchEntry(each.id, f"{each.sender}: {each.subject}", [text], ["mail", "read", each.id])


@hookimpl
def remits_world_facts(db: Transaction, call: Call) -> None:
    workers.give_notice(db, call)
