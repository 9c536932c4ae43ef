"""Stores and announces a run's cases as they finish, a few at a time."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import bindparam, insert, update

from remits_platform.server.database import Transaction
from remits_platform.server.hooks import surviving
from remits_platform.server.tasks import Job
from remits_testing.contract import CaseResult
from remits_testing.server.running.declarations import PlannedCase
from remits_testing.server.tables import CaseRecord, RunRecord

GATHER_SECONDS = 0.1
_NOTE, _ADD = update(RunRecord).filter_by(task_id=bindparam("task")), insert(CaseRecord)


class CaseRecorder:
    def __init__(self, job: Job, repeat: int) -> None:
        self.unmatched: list[str] = []
        self.similar: list[str] = []
        self._job, self._repeat = job, repeat
        self._expected: set[tuple[str, str]] = set()
        self._finished: list[tuple[CaseResult, PlannedCase | None]] = []
        self._amended: set[int] = set()
        self._stored = self._announced = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_storing, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._done.is_set():
            with self.closing():
                pass

    @property
    def cancelled(self) -> bool:
        return self._job.stop.asked

    @property
    def results(self) -> list[CaseResult]:
        return [result for result, _ in self._finished]

    def expect(self, suite: str, names: Iterable[str]) -> None:
        self._expected.update([(suite, name) for name in names])

    def add(self, result: CaseResult, case: PlannedCase | None = None) -> None:
        """A case that a cancellation cut off did not fail, so it is left out."""
        if not self.cancelled:
            self._finished.append((result, case))

    def amend(self, suite: str, name: str, **facts: object) -> None:
        """Add to a case what was found out after it had ended."""
        for position, (result, case) in enumerate(self._finished):
            if (result.suite, result.name) == (suite, name):
                self._finished[position] = result.model_copy(update=facts), case
                self._amended.add(position)

    @contextmanager
    def closing(self) -> Iterator[Transaction]:
        """The transaction that stores the last cases."""
        self._done.set()
        self._thread.join()
        with self._job.platform.database.write() as db:
            self._store(db)
            for position in self._amended:
                row = update(CaseRecord).filter_by(task_id=self._job.task.id, position=position)
                db.execute(row.values(result=self._finished[position][0].model_dump(exclude_defaults=True)))
            yield db

    @surviving("store a run's progress")
    def _keep_storing(self) -> None:
        while not self._done.wait(GATHER_SECONDS):
            if self._stored < len(self._finished) or self._announced < len(self._expected):
                with self._job.platform.database.write(flush=False) as db:
                    stored = self._store(db)
                self._stored = stored

    def _store(self, db: Transaction) -> int:
        """Returns how many are stored once this commits."""
        job, fresh, total = self._job, self._finished[self._stored :], len(self._expected)
        found = {"total": total, "unmatched": self.unmatched, "similar": self.similar}
        db.connection().execute(_NOTE, {"task": job.task.id, **found})
        rows = [
            {"task_id": job.task.id, "position": position, "result": each.model_dump(exclude_defaults=True)}
            for position, (each, _) in enumerate(fresh, self._stored)
        ]
        if rows:
            db.connection().execute(_ADD, rows)
        measured = defaultdict(list)
        for result, case in fresh:
            if case and case.examples:
                measured[case.examples].append((case.label, result))
        for examples, results in measured.items():
            examples.store(db, results)
        cases = [each.model_dump(include={"suite", "name", "status"}) for each, _ in fresh]
        job.publish(db, "progress", {"total": total * self._repeat, "cases": cases})
        self._announced = total
        return self._stored + len(fresh)
