"""Keeps what is known of each suite, and reads it against the source of today."""

import hashlib
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import bindparam, delete, insert, select

from remits_cli import DataMode, __version__
from remits_components.server.api import Family, LayerEntry, Resolver, TestedContent, TestedState, name_key
from remits_platform.server.database import Transaction, batches, now
from remits_runtime.server.api import current_answers, sensitive_in
from remits_testing.server.footprints.knowledge import Answers, KnownSuite
from remits_testing.server.tables import RunRecord, SuiteFootprints

MOST_LANES = 20
"""How many lanes' knowledge of one suite a landing reads, the newest first."""
_ADD = insert(SuiteFootprints)
_FORGET = delete(SuiteFootprints).where(
    SuiteFootprints.series == bindparam("series"), SuiteFootprints.suite_key.in_(bindparam("keys", expanding=True))
)


def setting_of(sensitive: Iterable[str]) -> str:
    """Which fields are masked decides what logs and records hold, whichever Schemas a case met."""
    return hashlib.sha256(repr([__version__, sys.version, sorted(sensitive)]).encode()).hexdigest()[:16]


def recall(
    db: Transaction, series: str, suites: Sequence[LayerEntry], resolver: Resolver
) -> tuple[dict[str, KnownSuite], Answers]:
    """By name, what is known of those suites that have not changed; and what their lookups find now."""
    names = {each.definition.hash: each.definition.name for each in suites}
    rows = select(SuiteFootprints.suite_hash, SuiteFootprints.known).filter_by(series=series)
    known = {
        names[digest]: KnownSuite.model_validate_json(text)
        for some in batches(names)
        for digest, text in db.execute(rows.where(SuiteFootprints.suite_hash.in_(some)))
    }
    return known, _answers_for(db, known.values(), resolver)


def unaffected(
    db: Transaction, series: str, suites: Sequence[LayerEntry], resolver: Resolver
) -> tuple[set[str], Counter[str]]:
    """The names of the suites in which nothing has to run, and how many of their cases each earlier task decided."""
    (known, answers), setting = recall(db, series, suites, resolver), setting_of(sensitive_in(db, resolver))
    names = {name for name, each in known.items() if each.to_run(answers, setting) == set()}
    return names, Counter(case.task_id for name in names for case in known[name].cases.values())


def remember(db: Transaction, record: RunRecord, suites: Sequence[LayerEntry], known: Mapping[str, KnownSuite]) -> None:
    world = {
        "series": record.series,
        "account_id": record.account_id,
        "data_mode": record.data_mode,
        "updated_at": now(),
    }
    rows = {
        name_key(name): {
            "suite_hash": each.definition.hash,
            "known": known[name].model_dump_json(exclude_defaults=True),
        }
        for each in suites
        if (name := each.definition.name) in known
    }
    for keys in batches(rows):
        db.connection().execute(_FORGET, {"series": record.series, "keys": keys})
        db.connection().execute(_ADD, [world | rows[key] | {"suite_key": key} for key in keys])


def tested_content(db: Transaction, account_id: int, resolver: Resolver) -> TestedContent:
    """Content is known by its hashes, so a run in any lane counts. Of each suite, the latest that says anything."""
    in_test = select(SuiteFootprints.known).filter_by(account_id=account_id, data_mode=DataMode.TEST.value)
    newest = in_test.order_by(SuiteFootprints.updated_at.desc())
    known = {
        suite.name: [
            KnownSuite.model_validate_json(text)
            for text in db.scalars(newest.filter_by(suite_hash=suite.hash).limit(MOST_LANES))
        ]
        for suite in (each.definition for each in resolver.every(db, Family.TEST))
    }
    answers = _answers_for(db, [each for lanes in known.values() for each in lanes], resolver)
    failed, proofs, not_run = dict[str, str](), list[str](), []
    for suite, lanes in known.items():
        for each in lanes:
            if own := each.failures(answers):
                failed |= {f"{suite}: {name}": case.task_id for name, case in own.items()}
                break
            if each.proof and each.proof.is_current(answers):
                proofs.append(each.proof.task_id)
                break
        else:
            not_run.append(suite)
    state = TestedState.FAILED if failed else TestedState.PASSED if proofs and not not_run else TestedState.NOT_RUN
    task_ids = list(dict.fromkeys(failed.values() or proofs))
    return TestedContent(state=state, failed=list(failed), not_run=not_run, task_ids=task_ids)


def _answers_for(db: Transaction, known: Collection[KnownSuite], resolver: Resolver) -> Answers:
    return current_answers(db, resolver, {lookup for each in known for lookup in each.lookups})
