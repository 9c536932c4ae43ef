from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import select

from remits_cli import NextAction
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Migrations, Platform, Retention, hookimpl
from remits_platform.server.offers import ContextCall
from remits_platform.server.routing import Routes
from remits_runtime.server.api import Cipher, Run, SecretStore
from remits_secrets.server import rotation, routes, vault
from remits_secrets.server.settings import SecretsSettings
from remits_secrets.server.tables import Secret, SecretLease


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (routes.routes, rotation.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("secrets", Path(__file__).with_name("migrations"), shared_tables=("secrets", "secret_leases"))


@hookimpl
def remits_settings() -> Iterator[type[SecretsSettings]]:
    yield SecretsSettings


@hookimpl
def remits_retention() -> Iterator[Retention]:
    yield Retention(SecretLease, SecretLease.expires_at, timedelta(days=7))


@hookimpl
def remits_context_calls() -> Iterator[ContextCall[Run]]:
    yield from (routes.CALL, routes.MOCK)


@hookimpl
def remits_secret_values(platform: Platform, account_id: int, data_mode: str) -> Iterator[str]:
    yield from vault.values(platform, account_id, data_mode)


@hookimpl
def remits_ciphers(platform: Platform) -> Iterator[Cipher]:
    yield Cipher(partial(vault.encrypt, platform), partial(vault.decrypt, platform))


@hookimpl
def remits_secret_stores(platform: Platform) -> Iterator[SecretStore]:
    yield SecretStore(partial(routes.value_of, platform), routes.note_read, routes.rotate)


@hookimpl(optionalhook=True)
def remits_job_problems(
    platform: Platform, db: Transaction, account_ids: list[int], data_mode: str
) -> Iterator[tuple[str, str, NextAction]]:
    theirs = select(Secret).where(Secret.account_id.in_(account_ids), Secret.data_mode == data_mode)
    if problem := vault.key_problem(platform, db.scalar(theirs.limit(1))):
        yield "secrets_key", problem.message, NextAction.of("See how to mend it", "secrets", "status")
