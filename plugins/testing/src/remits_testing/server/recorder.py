"""Stores and announces a run's cases as they finish, a few at a time."""

import threading
from typing import Self

from sqlalchemy import insert, update

from remits_platform.server.tasks import Job
from remits_testing.contract import CaseResult
from remits_testing.server.tables import CaseRecord, RunRecord

GATHER_SECONDS = 0.1


class Recorder:
    def __init__(self, job: Job) -> None:
        self.total = self.failed = 0
        self.unmatched: list[str] = []
        self._job = job
        self._results: list[CaseResult] = []
        self._stored = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_storing, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._store()

    def add(self, result: CaseResult) -> None:
        self._results.append(result)
        self.failed += result.status == "failed"

    def _keep_storing(self) -> None:
        announced = 0
        while not self._done.wait(GATHER_SECONDS):
            if self._stored < len(self._results) or announced < self.total:
                announced = self.total
                self._store()

    def _store(self) -> None:
        job, fresh = self._job, self._results[self._stored :]
        rows = [
            {"task_id": job.task.id, "position": position, "result": each.model_dump(mode="json")}
            for position, each in enumerate(fresh, self._stored)
        ]
        with job.platform.database.write() as db:
            db.execute(
                update(RunRecord)
                .where(RunRecord.task_id == job.task.id)
                .values(total=self.total, unmatched=self.unmatched)
            )
            if rows:
                db.execute(insert(CaseRecord), rows)
            job.publish(
                db,
                "progress",
                {
                    "total": self.total,
                    "cases": [each.model_dump(include={"suite", "name", "status"}) for each in fresh],
                },
            )
        self._stored += len(fresh)
