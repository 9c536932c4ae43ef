from collections.abc import Iterator
from pathlib import Path

from remits_platform.server.access.uids import give_uids
from remits_platform.server.admin import account_deletion, account_export, accounts, audit, sessions, tokens, users
from remits_platform.server.admin.copies import Copies, DataScope, own_copies
from remits_platform.server.admin.expiry import expire_all
from remits_platform.server.hookspecs import PlatformHooks
from remits_platform.server.host.chores import Chore
from remits_platform.server.host.notifications import Notifier
from remits_platform.server.host.outbound.smtp import SMTP
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.plugins import hookimpl
from remits_platform.server.host.retention import Retention, own_retention
from remits_platform.server.requests.routes import Routes
from remits_platform.server.store.migrate import Migrations
from remits_platform.server.web import files, health


@hookimpl
def remits_hookspecs() -> object:
    return PlatformHooks


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (sessions.routes, accounts.routes, files.routes)
    yield from (account_export.routes, account_deletion.routes)
    yield from (users.routes, tokens.routes, audit.routes, health.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("platform", Path(__file__).with_name("migrations"), after=(), rebuilds={"0005": give_uids})


@hookimpl
def remits_chores(platform: Platform) -> Iterator[Chore]:
    yield Chore("expire old rows", platform.settings.expiry_seconds, expire_all)


@hookimpl
def remits_retention(platform: Platform) -> Iterator[Retention]:
    yield from own_retention(platform)


@hookimpl
def remits_notifiers() -> Iterator[Notifier]:
    yield SMTP


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    yield from own_copies(scope)
