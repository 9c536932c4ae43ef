from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import ColumnElement, select

from remits_cli.activity import Section
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import ActivityScope, Copies, DataScope, Migrations, Platform, SearchSource, hookimpl
from remits_platform.server.routing import Routes
from remits_verify.server import activity, evidence_routes, inspection, lifecycle, reports, retention
from remits_verify.server.hookspecs import VerifyHooks
from remits_verify.server.search_source import VERIFICATIONS
from remits_verify.server.tables import PacketRecord, VerificationRecord


@hookimpl
def remits_hookspecs() -> object:
    return VerifyHooks


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (lifecycle.routes, evidence_routes.routes, inspection.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("verify", Path(__file__).with_name("migrations"))


@hookimpl
def remits_activity(platform: Platform, db: Transaction, scope: ActivityScope) -> Iterator[Section]:
    yield activity.verifications(platform, db, scope)


@hookimpl(optionalhook=True)
def remits_ticket_verifications(call: Call, ticket_id: int) -> Iterator[dict[str, object]]:
    return reports.of_ticket(call, ticket_id)


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    theirs = VerificationRecord.account_id.in_(scope.lineage), VerificationRecord.data_mode == scope.data_mode
    packets = [
        PacketRecord.verification_id.in_(select(VerificationRecord.id).where(*theirs)),
        PacketRecord.world["accountId"].as_integer() == scope.account_id,
    ]
    yield Copies("verifications", VerificationRecord, scope.owns(VerificationRecord), ["summary", "reason"])
    yield Copies("verification packets", PacketRecord, packets, ["said.summary", "said.subject", "said.details"])


@hookimpl
def remits_needed_receipts(db: Transaction) -> Iterator[ColumnElement[bool]]:
    return retention.needed_receipts(db)


@hookimpl
def remits_needed_snapshots(db: Transaction) -> Iterator[str]:
    return retention.needed_snapshots(db)


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield VERIFICATIONS
