"""Carries out a run: each suite in a fresh worker, its cases in the order of declaration."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property

from remits_cli import Model
from remits_cli.text import count, some
from remits_components.server.api import LayerEntry, Pin, Provenance, Resolver, SuiteRunFacts
from remits_platform.server.tasks import Job, Task, TaskDescription, TaskOutcome
from remits_testing.contract import CaseResult, DataModeSource, Debugging, RunStatus
from remits_testing.server.footprints import store
from remits_testing.server.footprints.knowledge import Answers, KnownSuite, together
from remits_testing.server.results import standings
from remits_testing.server.results.tallies import folded, tally
from remits_testing.server.running import selectors
from remits_testing.server.running.declarations import PlannedCase
from remits_testing.server.running.order import dependent_cases
from remits_testing.server.running.passes import Report, SuitePass
from remits_testing.server.running.receipts import suite_facts
from remits_testing.server.running.recorder import CaseRecorder
from remits_testing.server.running.terminal import Terminal
from remits_testing.server.running.trials import SuiteAttempt
from remits_testing.server.tables import RunRecord

FAMILY = SuiteRunFacts.kind
"""The task family of a test run, and the kind of its receipt."""


class SuitePayload(Model):
    """The payload of a run's task."""

    pin: Pin
    suites: list[LayerEntry]
    names: list[str]
    failures: dict[str, list[str]] = {}
    """By suite, the cases that `--failed` reruns."""
    affected: bool = False
    carried: dict[str, int] = {}
    """Of the suites that `--affected` left out altogether: how many cases each earlier task decided."""
    coverage: bool = False
    debug: Debugging | None = None
    jobs: int = 1
    repeat: int = 1
    data_mode_source: DataModeSource

    @property
    def suite_names(self) -> list[str]:
        return [suite.definition.name for suite in self.suites]


def describe(task: Task) -> TaskDescription:
    return TaskDescription(name=some(SuitePayload.model_validate(task.payload).suite_names, 2) or None)


def carry_out(job: Job) -> TaskOutcome:
    order = SuitePayload.model_validate(job.task.payload)
    with CaseRecorder(job, order.repeat) as recorder:
        run = _TestRun(job, order, recorder)
        with ThreadPoolExecutor(order.jobs) as pool:
            list((pool.map if order.jobs > 1 else map)(run.run_suite, order.suites))
        selectable = [run.selectable.get(name, []) for name in order.suite_names]
        recorder.unmatched = selectors.unmatched(selectable, order.names)
        recorder.similar = selectors.similar(selectable, recorder.unmatched)
        provenance, carried = run.resolver.provenance, sum(run.carried.values(), Counter(order.carried))
        with recorder.closing() as db:
            cases, whole = folded(recorder.results, order.suite_names), set() if recorder.cancelled else run.whole
            if not recorder.cancelled:
                record = db.get_one(RunRecord, job.task.id)
                cases = standings.settle(db, record, order.pin, provenance, cases, whole, run.company)
                record.carried = dict(carried)
                store.remember(db, record, order.suites, run.known)
            outcome = _outcome(order, recorder, cases, whole, provenance, has_carried=bool(carried))
            if not recorder.cancelled:
                job.finish(db, outcome)
    return outcome


def _outcome(
    order: SuitePayload,
    recorder: CaseRecorder,
    cases: list[CaseResult],
    whole: set[str],
    provenance: Provenance,
    *,
    has_carried: bool,
) -> TaskOutcome:
    counts, suites = tally(cases), suite_facts(order.suites, cases, () if order.affected else whole)
    facts = SuiteRunFacts(**dict(provenance), **dict(counts), suites=suites)
    has_passed = (counts.passed or has_carried) and not (counts.failed or recorder.unmatched)
    problem = f"{count(counts.failed, 'case')} failed." if counts.failed else "Nothing matched, or no case passed."
    if has_passed:
        return TaskOutcome(RunStatus.PASSED, facts.stored())
    return TaskOutcome(RunStatus.FAILED, facts.stored(), error=problem)


class _TestRun:
    """Runs suites, and gathers by each one's name what that shows."""

    def __init__(self, job: Job, order: SuitePayload, recorder: CaseRecorder) -> None:
        self._job, self._order, self._recorder = job, order, recorder
        self._terminal = Terminal(job, order.debug) if order.debug else None
        self.resolver = Resolver(order.pin, order.suites)
        self.selectable: dict[str, list[str]] = {}
        self.whole: set[str] = set()
        self.known: dict[str, KnownSuite] = {}
        self.carried: dict[str, Counter[str]] = {}
        self.company: dict[str, KnownSuite] = {}
        """Of just the cases that ran."""

    def run_suite(self, suite: LayerEntry) -> None:
        if self._recorder.cancelled or (self._order.affected and self._run_affected(suite)):
            return
        for attempt in range(self._order.repeat):
            if not self._recorder.cancelled:
                self._run_chosen(suite, attempt)

    def _run_chosen(self, suite: LayerEntry, attempt: int) -> None:
        name, recorder = suite.definition.name, self._recorder
        with self._pass(suite, attempt, self._record) as one:
            if (cases := one.load()) is not None:
                self.selectable[name] = list(dict.fromkeys(n for case in cases for n in (case.declared_as, case.name)))
                named = set(selectors.chosen(self.selectable[name], self._order.names))
                if not (chosen := _chosen(cases, named, self._order.failures.get(name))):
                    return
                one.run(chosen, lambda: recorder.expect(name, [case.name for case in chosen]))
        known = self._examined(suite, one)
        if one.is_set_up and len(known.cases) == len(known.names):
            self.whole.add(name)
            proof = together([known.fixtures, *known.cases.values()], self._job.task.id)
            is_proven = proof.status == "passed" and not self._order.affected
            known = known.model_copy(update={"proof": proof}) if is_proven else known
        elif one.is_set_up:
            known = self._with_earlier(name, known)
        # Under --repeat, the first attempt that fails is the one to remember.
        if name not in self.known or not self.known[name].has_failures:
            self.known[name] = known

    def _run_affected(self, suite: LayerEntry) -> bool:
        """Returns False if the whole suite has to run, which may show only once some cases have."""
        name, (recalled, answers) = suite.definition.name, self._recalled
        held: list[tuple[CaseResult, PlannedCase | None]] = []
        if (earlier := recalled.get(name)) is None:
            return False
        with self._pass(suite, "affected", lambda *ended: held.append(ended)) as one:
            if (chosen := earlier.to_run(answers, one.known.setting)) is None:
                return False
            cases = one.load() or []
            if [case.name for case in cases] != earlier.names:
                return False
            one.run([case for case in cases if case.name in chosen])
        if not one.is_set_up or earlier.after_affected(one.known) is None:
            return self._recorder.cancelled
        for result, case in held:
            self._record(result, case)
        self.known[name] = earlier.after_affected(self._examined(suite, one)) or earlier
        self.carried[name] = Counter(case.task_id for each, case in earlier.cases.items() if each not in chosen)
        return True

    def _examined(self, suite: LayerEntry, one: SuitePass) -> KnownSuite:
        """What a pass showed, once its failures have been tried alone."""
        name, known = suite.definition.name, one.known
        self.company[name] = known
        if known.has_failures and self._order.repeat == 1:
            results = [each for each in self._recorder.results if each.suite == name]
            for case, causes in dependent_cases(self._job, self._order.pin, suite, one, results):
                known = self._noting(name, known, case, causes)
        return known

    def _with_earlier(self, name: str, ran: KnownSuite) -> KnownSuite:
        """After only some cases. One that passes here, and failed after cases that were left out, says so again."""
        recalled, answers = self._recalled
        earlier = recalled.get(name)
        if not (earlier and earlier.goes_with(ran, answers)):
            earlier = ran.model_copy(update={"cases": {}})
        for case, old in earlier.failures(answers).items():
            if case in ran.cases and ran.cases[case].status == "passed" and not ran.cases.keys() >= {*old.fails_after}:
                ran = self._noting(name, ran, case, old.fails_after)
        return earlier.after_selected(ran, answers)

    def _noting(self, suite: str, known: KnownSuite, case: str, causes: list[str]) -> KnownSuite:
        self._recorder.amend(suite, case, fails_after=causes)
        noted = known.cases[case].model_copy(update={"fails_after": causes})
        return known.model_copy(update={"cases": known.cases | {case: noted}})

    def _record(self, result: CaseResult, case: PlannedCase | None) -> None:
        self._recorder.expect(result.suite, [result.name])
        self._recorder.add(result, case)

    @contextmanager
    def _pass(self, suite: LayerEntry, attempt: int | str, report: Report) -> Iterator[SuitePass]:
        with SuiteAttempt(self._job, self.resolver, suite, attempt) as trial:
            trial.linker.measures_all, trial.terminal = self._order.coverage, self._terminal
            yield SuitePass(trial, report)

    @cached_property
    def _recalled(self) -> tuple[dict[str, KnownSuite], Answers]:
        with self._job.platform.database.read() as db:
            series = db.get_one(RunRecord, self._job.task.id).series
            return store.recall(db, series, self._order.suites, Resolver(self._order.pin))


def _chosen(cases: list[PlannedCase], named: set[str], failures: list[str] | None) -> list[PlannedCase]:
    """A failure that the suite no longer declares may have been renamed, so then all of it runs."""
    if failures and set(failures) <= named:
        named = set(failures)
    return [case for case in cases if case.name in named or case.declared_as in named]
