"""Each case's last outcome in one world. `--failed` and the nondeterministic signal rest on it."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import bindparam, select

from remits_cli import World
from remits_components.server.api import Family, Pin, Provenance, RunFacts, name_key
from remits_platform.server.calls import Receipt
from remits_platform.server.database import Transaction
from remits_platform.server.tasks import Task
from remits_testing.contract import SUITE_ITSELF, CaseResult
from remits_testing.server.footprints.knowledge import KnownSuite
from remits_testing.server.results.tallies import by_suite, tally
from remits_testing.server.tables import LastOutcomes, RunRecord, SuiteRecord

_SUITES = select(SuiteRecord).filter_by(task_id=bindparam("task"))


class Last(NamedTuple):
    status: str
    example_hash: str | None
    task_id: str
    company: str = ""
    """Names the earlier cases of that run which may have led to the outcome."""


def series_of(world: World) -> str:
    """The lane stands for the account, user, branch, and workspace or checkout."""
    return _short_hash([world.lane_id, world.execution_account_id, world.data_mode, world.component_branch], 32)


def last_failures(db: Transaction, series: str) -> dict[str, list[str]]:
    """By the name key of their suite."""
    rows = db.scalars(select(LastOutcomes).where(LastOutcomes.series == series))
    failures = {
        row.suite_key: [name for name in row.cases if Last(*row.cases[name]).status == "failed"] for row in rows
    }
    return {key: names for key, names in failures.items() if names}


def settle(
    db: Transaction,
    record: RunRecord,
    pin: Pin,
    met: Provenance,
    cases: Sequence[CaseResult],
    whole: Collection[str],
    passes: Mapping[str, KnownSuite],
) -> list[CaseResult]:
    """Enter a finished run in its history. Returns its cases, with those that flipped marked."""
    db.lock(f"standings:{record.series}")

    @cache
    def unchanged_since(task_id: str) -> bool:
        if (receipt := db.scalar(select(Receipt).join(Task).where(Task.id == task_id))) is None:
            return False  # It has expired.
        earlier = RunFacts.of(receipt)
        return earlier.pin == pin or same_sources(earlier, met)

    def has_flipped(case: CaseResult, last: Last) -> bool:
        opposite = {case.status, last.status} == {"passed", "failed"}
        is_alike = (last.example_hash, last.company) == (case.example_hash, company[case.suite].get(case.name, ""))
        return opposite and is_alike and unchanged_since(last.task_id)

    rows = db.scalars(_SUITES, {"task": record.task_id}).all()
    flipped, company = {}, {suite: each.company() for suite, each in passes.items()}
    for suite, own in by_suite(cases).items():
        key = record.series, name_key(suite)
        standing = db.get(LastOutcomes, key) or LastOutcomes(
            series=key[0], suite_key=key[1], account_id=record.account_id, cases={}
        )
        before = standing.cases
        flipped[suite] = [
            case.name for case in own if case.name in before and has_flipped(case, Last(*before[case.name]))
        ]
        kept = {} if suite in whole else {name: last for name, last in before.items() if name != SUITE_ITSELF}
        standing.cases = kept | {
            case.name: [case.status, case.example_hash, record.task_id, company[suite].get(case.name, "")]
            for case in own
        }
        db.add(standing)
    record.flipped = {suite: names for suite, names in flipped.items() if names}
    record.content_hash = _short_hash(sorted(each.hash for each in met.components), 12)
    own_cases = by_suite(cases := marked(cases, record.flipped))
    for row in rows:
        row.tally = tally(own_cases[row.name]).model_dump()
    return cases


def marked(cases: Sequence[CaseResult], flipped: Mapping[str, list[str]]) -> list[CaseResult]:
    pairs = {(suite, name) for suite, names in flipped.items() for name in names}
    mark = {"nondeterministic": True}
    return [case.model_copy(update=mark) if (case.suite, case.name) in pairs else case for case in cases]


def same_sources(one: Provenance, other: Provenance) -> bool:
    """Whether every lookup that both runs made had the same answer.

    A run that fails early looks up less, so what only one met is no change. A Rule is, since nothing asks for it.
    """
    first, second = _answers(one), _answers(other)
    lookups = first.keys() & second.keys() | {each for each in first | second if each[0] == Family.RULE}
    return bool(first and second) and all(first.get(each) == second.get(each) for each in lookups)


def _answers(met: Provenance) -> dict[tuple[str, str], str | None]:
    missed = (each.partition(":") for each in met.not_found)
    answers: dict[tuple[str, str], str | None] = {(family, name_key(name)): None for family, _, name in missed}
    for each in met.components:
        answers[each.component_type, name_key(each.name)] = each.hash
        if each.component_id:
            answers[each.component_type, str(each.component_id)] = each.hash
    return answers


def _short_hash(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]
