"""The failure roots of test runs, as `recall` finds them."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Select, select

from remits_cli.text import some
from remits_components.server.api import RunFacts
from remits_platform.server.calls import Receipt
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
from remits_platform.server.tasks import Task, TaskStatus
from remits_testing.contract import RunStatus
from remits_testing.server.results.records import cases_of
from remits_testing.server.results.roots import failure_roots, without_particulars
from remits_testing.server.running.suites import FAMILY, SuitePayload
from remits_testing.server.tables import RunRecord

MOST_ROOTS = 25


def _listing(account_id: int, data_mode: str) -> Select[str, Any]:
    runs = select(Task.id, Task.finished_at).filter_by(account_id=account_id, data_mode=data_mode, family=FAMILY)
    outcome = select(Receipt.outcome).where(Receipt.id == Task.receipt_id).scalar_subquery()
    return runs.where(Task.status == TaskStatus.COMPLETED, outcome == RunStatus.FAILED)


def _read(db: Transaction, _: int, ids: Sequence[str]) -> Iterator[SearchEntry]:
    """A suite is run again and again while it is mended, so runs with the same roots count as one."""
    runs = select(RunRecord, Task, Receipt).join(Task, Task.id == RunRecord.task_id).join(Receipt)
    for record, task, receipt in db.execute(runs.where(Task.id.in_(ids))).all():
        cases = cases_of(db, record, SuitePayload.model_validate(task.payload).suite_names)
        roots, at = failure_roots(cases)[:MOST_ROOTS], task.finished_at or record.created_at
        met = RunFacts.of_any(receipt).components
        yield SearchEntry(
            task.id,
            f"{some(dict.fromkeys(each.suite for each in roots), 3)} failed",
            [SearchText(f"{each.root} (in {some(each.cases, 3)})", at) for each in roots],
            ["test", "status", "--task-id", task.id],
            components=[each.name for each in met],
            owner_id=record.execution_account_id,
            same_as=str(sorted((each.suite, without_particulars(each.root)) for each in roots)),
        )


FAILURES = SearchSource("failure", _listing, _read)
