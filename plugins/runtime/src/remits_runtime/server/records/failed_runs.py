"""Tells other server halves of a run that has failed for good, while its journal is still at hand."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from remits_components.server.api import LayerEntry
from remits_platform.server.hooks import surviving
from remits_runtime.server.runs.failures import Failure
from remits_runtime.server.runs.run import Run
from remits_runtime.server.transactions.journal import Step


class AnsweredCall(NamedTuple):
    """One call that a run made, with its unmasked answer."""

    kind: str
    """Such as `documents.get invoices`, `write invoices`, `POST api.example.com`, or `turn` for a model's."""
    address: str
    answer: Any
    error: str | None


@dataclass(frozen=True)
class FailedRun:
    """A run that has failed, and will not be tried again unasked. Nothing in it is masked."""

    run: Run
    component: LayerEntry
    input: Any
    failure: Failure
    is_awaited: bool
    """Whether a person or an agent started it, and has been given the error."""

    @property
    def calls(self) -> list[AnsweredCall]:
        """In order. Those of a step that ended before the run was last resumed are not among them."""
        journal = self.run.attempts.failed
        return [
            AnsweredCall(each.like, each.address, None if each.error else each.repeat(), each.error and each.error[0])
            for each in (journal.history if journal else ())
        ]

    @property
    def waits(self) -> list[Step]:
        """Its sleeps, approvals, maps and waits for a signal, in order."""
        journal = self.run.attempts.failed
        steps = journal.steps | journal.changes.steps if journal else {}
        return sorted((each for each in steps.values() if each.kind != "step"), key=lambda each: each.number)


def announce(failed: FailedRun) -> None:
    """Outside any transaction. What goes wrong here changes nothing about the run."""
    with surviving("record a failed run"):
        failed.run.job.platform.gather("remits_run_failed", failed=failed)
