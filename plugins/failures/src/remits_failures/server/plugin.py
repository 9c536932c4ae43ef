from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from remits_failures.server import recording, routes
from remits_failures.server.tables import FailureRecord
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Copies, DataScope, Migrations, Retention, hookimpl
from remits_platform.server.routing import Routes
from remits_runtime.server.api import FailedRun


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield routes.routes


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("failures", Path(__file__).with_name("migrations"), after=("platform", "tickets"))


@hookimpl
def remits_retention() -> Iterator[Retention]:
    yield Retention(FailureRecord, FailureRecord.failed_at, timedelta(days=30))


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    parts = (
        "error",
        "input",
        "documents.*.id",
        "documents.*.data",
        "requests.*.url",
        "requests.*.responses",
        "modelReplies",
        "waits.*.signal",
        "waits.*.data",
    )
    yield Copies("captured runs", FailureRecord, scope.owns(FailureRecord), [f"capture.{part}" for part in parts])


@hookimpl
def remits_run_failed(failed: FailedRun) -> None:
    recording.record(failed)


@hookimpl
def remits_ticket_facts(db: Transaction, ticket_id: int) -> Iterator[tuple[str, object]]:
    yield "failure", routes.summary_of(db, ticket_id)
