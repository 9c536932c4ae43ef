"""One run: the components that it calls, and what they leave behind."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from remits_cli import Effect, RemitsError
from remits_cli.fields import explain
from remits_components.codes import ComponentCode
from remits_components.server.api import LIBRARY, Family, LayerEntry, Resolver, family_label
from remits_platform.contract import AccountSettings
from remits_platform.server.accounts import get_account
from remits_platform.server.calls import Call, Principal, authorize, confined_to
from remits_platform.server.database import Transaction, remembered
from remits_platform.server.tasks import Job, TaskOutcome
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.documents.collection_schemas import CollectionSchema, LiveSchemas
from remits_runtime.server.files.run_files import RunFiles
from remits_runtime.server.files.storage import StoredFiles
from remits_runtime.server.hookspecs import Runner
from remits_runtime.server.records.system_log import LogWriter, Severity
from remits_runtime.server.runs.context_calls import ContextCalls
from remits_runtime.server.runs.failures import ComponentFailed, Failure, Frame
from remits_runtime.server.runs.linking import Linker
from remits_runtime.server.runs.pin_summary import sanitizer_for, summary_of_pin, texts_of
from remits_runtime.server.runs.traces import CaseState, Traces
from remits_runtime.server.transactions.attempts import Attempts
from remits_runtime.server.transactions.conflicts import Conflict, Suspended
from remits_runtime.server.transactions.progress import RunProgress
from remits_runtime.server.transactions.transaction import RECORDS, RunTransaction
from remits_runtime.server.workers.confinement import confinement_fault
from remits_runtime.server.workers.decimals import plain
from remits_runtime.server.workers.launcher import WorkerLost, WorkerProcess
from remits_runtime.server.workers.run_workers import RunWorkers, WorkerMessage
from remits_runtime.server.workers.runners import runners_of

T = TypeVar("T")

DEEPEST_NESTING = 32
KEPT_OUTPUT = 4000


def require_safe_to_run(principal: Principal) -> None:
    """Raise `UNCONFINED` unless component code is confined here, or the principal owns the platform."""
    if not principal.is_owner and (fault := confinement_fault()):
        raise RuntimeCode.UNCONFINED(
            f"This platform cannot confine component code, because {fault.cause}.", fix=f"On its machine: {fault.fix}"
        )


@remembered
def _settings_of(db: Transaction, account_id: int) -> AccountSettings:
    return AccountSettings.model_validate(get_account(db, account_id).settings)


def _bcd(component: LayerEntry) -> str:
    definition = component.definition
    return f"[{family_label(definition.family)}:{definition.id or 'new'}] {definition.name}"


class Run:
    """Its components share one worker per language. `document_scope` keeps its documents apart, unless empty.

    Its data is the execution account's, unless `account_id` names another target.
    """

    def __init__(
        self, job: Job, resolver: Resolver, document_scope: str = "", *, account_id: int | None = None
    ) -> None:
        require_safe_to_run(job.principal)
        assert job.world.execution_account_id
        self.job, self.resolver, self.document_scope = job, resolver, document_scope
        self.account_id, self.database = account_id or job.world.execution_account_id, job.platform.database
        with self.database.at_one_moment():
            with self.database.read() as db:  # Whoever queued this may have lost their role since.
                authorize(db, job.principal, Effect.WRITE, self.account_id, job.world.data_mode)
                self.memory = db.memory
                """Accounts, roles and landed source as they stood when it began."""
            self.pinned = summary_of_pin(self.database, resolver.pin)
            self.redactor = sanitizer_for(job.platform, self.pinned.sensitive, self.account_id, job.world.data_mode)
        self.traces, self.case_state = Traces(), CaseState()
        self.object_id: int | None = None
        self.upstream: str | None = None
        """The component that scheduled this run."""
        self.generation = self._floor = 0
        self.inputs: list[object] = []
        self._log = LogWriter(job, self.account_id, self.redactor)
        mode, is_cancelled = job.world.data_mode.value, lambda: job.stop.asked
        self.transaction = RunTransaction(
            self.database, self.account_id, mode, document_scope, job.task.id, is_cancelled
        )
        self.transaction.with_each_commit = self._log.store_in
        self.attempts = Attempts(self.transaction, self, RunProgress(job.task.id))
        self.files = RunFiles(self.database, self.transaction, StoredFiles(self.account_id, mode, document_scope))
        self.schemas: dict[str, CollectionSchema] = {}
        """By a collection's name, as the run's own source has them."""
        self.live_schemas = LiveSchemas(self.database, self.account_id, self.memory)
        self._announced: set[str] = set()
        self.stack: list[LayerEntry] = []
        self._asking: tuple[Runner, WorkerProcess] | None = None
        self._calls = ContextCalls(self, self.attempts)
        tenant = self.account_id, job.world.data_mode, job.world.lane_id
        self.linker = Linker(job.platform, resolver)
        self._workers = RunWorkers(runners_of(job.platform), tenant, self.linker.equipped)
        self.is_sealed = False
        """It logs nothing, and ends rather than reach beyond its source and its own documents."""
        self._found: dict[tuple[Family, str], LayerEntry | None] = {}
        self._texts: dict[str, dict[str, str]] = {}
        self._deadline = 0.0
        self.begin()

    def __enter__(self) -> Self:
        self.job.stop.listeners.add(self._workers.kill)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.job.stop.listeners.discard(self._workers.kill)
        if error in (None, ComponentFailed, Suspended):
            self._workers.give_back()
        self._workers.kill()
        try:
            self.transaction.commit()
            self._log.store()
        finally:
            self._workers.dismiss()
            self.files.close()

    def finish(self, outcome: TaskOutcome) -> TaskOutcome:
        """End its task together with the records and log lines that it has left to store, unless it has ended."""
        if not (self.job.stop.asked or self.job.is_over.is_set()):
            with self.transaction.gathering():
                self.transaction.defer(partial(self.job.finish, outcome=outcome), about=RECORDS, is_kept=True)
                self.transaction.commit()
        return outcome

    def find(self, family: Family, name_or_id: str) -> LayerEntry | None:
        if (family, name_or_id) not in self._found:
            with self.database.read(self.memory) as db:
                self._found[family, name_or_id] = self.resolver.find(db, family, name_or_id)
        self.traces.footprint.met(family, name_or_id, self._found[family, name_or_id])
        return self._found[family, name_or_id]

    def texts(self, component: LayerEntry) -> dict[str, str]:
        if component.definition.hash not in self._texts:
            self._texts[component.definition.hash] = texts_of(self.database, component)
        return self._texts[component.definition.hash]

    def require(self, family: Family, name_or_id: str) -> LayerEntry:
        if found := self.find(family, name_or_id):
            return found
        raise ComponentCode.COMPONENT_NOT_FOUND(f"no {family} is called {name_or_id!r}")

    @property
    def is_test(self) -> bool:
        return bool(self.stack) and self.stack[0].definition.family is Family.TEST

    def require_test(self, call: str) -> None:
        if not self.is_test:
            raise RuntimeCode.BAD_CALL(f"{call} works only in a test case")

    def reach_out(self) -> None:
        """Before anything whose outcome rests on more than the run's source and its own documents."""
        self.traces.footprint.reaches_out = True
        if self.is_sealed:
            raise WorkerLost(RuntimeCode.WORKER_DIED, "it was about to reach outside")

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """What happens meanwhile does not count against the time limit."""
        left = self.seconds_left
        try:
            yield
        finally:
            self._allow(left)

    @property
    def seconds_left(self) -> float:
        return self._deadline + self.attempts.seconds_waited - time.monotonic()

    @property
    def source(self) -> str:
        return self.stack[-1].definition.hash if self.stack else ""

    @property
    def source_bcd(self) -> str:
        return _bcd(self.stack[-1]) if self.stack else ""

    @property
    def upstream_source_bcd(self) -> str | None:
        return _bcd(self.stack[-2]) if len(self.stack) > self._floor + 1 else self.upstream

    @cached_property
    def account_settings(self) -> AccountSettings:
        with self.database.read(self.memory) as db:
            return _settings_of(db, self.account_id)

    def call(self, effect: Effect, *, as_job: bool = False) -> Call:
        """A call within this run's account and data mode or, `as_job`, in the whole world that it was started in."""
        job, world = self.job, replace(self.job.world, component_branch=None)
        if as_job:
            return Call(job.platform, effect, world, job.principal, job.trace_id, world=job.world)
        world = replace(world, repo_account_id=self.account_id, execution_account_id=self.account_id)
        return Call(
            job.platform, effect, world, confined_to(job.principal, self.account_id, world.data_mode), job.trace_id
        )

    @cached_property
    def job_call(self) -> Call:
        """For writes in the whole world that the run was started in. Use it with `change`, or through `using`."""
        return self.call(Effect.WRITE, as_job=True)

    def change(self, call: Call, work: Callable[[Call], T], *, about: str | None = None) -> T:
        """Rehearse `work` now for its answer, and do it when the run commits."""
        return self.attempts.change(call, work, about)

    def begin(self) -> None:
        self._start = len(self.stack), self.seconds_left
        self.mark()

    def mark(self) -> None:
        self._marked = (
            set(self._announced),
            self.traces.logs.copy(),
            self.traces.report.copy(),
            len(self.case_state.records),
        )
        self._log.mark()
        self.live_schemas.forget()

    def rewind(self, conflict: Conflict, *, lost_worker: bool) -> bool:
        """A whole run gets fresh workers. What a test case has called runs again in the case's."""
        depth, seconds = self._start
        if depth and lost_worker:
            return False
        if not depth:
            if not lost_worker:
                self._workers.give_back()
            self._workers.dismiss()
        self._announced, self.traces.logs, self.traces.report, records = self._marked
        del self.stack[depth:], self.inputs[depth:], self.case_state.records[records:]
        self._log.retract()
        self.resolver.reruns.append(subject := self.redactor.line(conflict.subject, 200))
        self._log.write(Severity.NOTICE, f"Running again: {subject} changed meanwhile.", self._links)
        self.mark()
        self._allow(seconds)
        return True

    def forget_workers(self) -> None:
        """One is lost, so the components that are running will never return."""
        self._workers.kill()

    def note(self, severity: Severity, text: str, **details: object) -> None:
        """Add a line to the system log."""
        if not (self.attempts.is_replaying or self.attempts.is_lost or self.is_sealed):
            self._log.write(severity, text, self._links | details)

    def perform(self, component: LayerEntry, op: str, seconds: float, *, resume: bool = False, **arguments: Any) -> Any:
        """A top-level op, under a time limit, with fresh `traces` unless it resumes. Raises `ComponentFailed`."""
        return self.attempt(component, seconds, lambda: self.nested(component, op, **arguments), resume=resume)

    def attempt(
        self, component: LayerEntry | None, seconds: float, work: Callable[[], T], *, resume: bool = False
    ) -> T:
        """As `perform`, for work that begins on the platform, such as a Reader's or an Agent's.

        Each context call is a transaction of its own, unless the work runs within `attempts.atomically`.
        """
        if not resume:
            self.traces, self.case_state = Traces(), CaseState()
        self._allow(seconds)
        try:
            return work()
        except WorkerLost as lost:
            limit = f" of {seconds:g} seconds" if lost.code is RuntimeCode.TIME_LIMIT else ""
            trace = [Frame(path=each.definition.path) for each in self.stack]
            self._collect_output()
            self._workers.dismiss()
            self.traces.footprint.keeps_state = True  # What later cases would have found in the worker is gone.
            raise self._failed(Failure(type=lost.code.name, message=f"{lost}{limit}", trace=trace)) from None
        except Suspended:
            raise
        except RemitsError as error:
            trace = [Frame(path=component.definition.path)] if component else []
            raise self._failed(Failure(type=error.code, message=error.message, trace=trace)) from None
        finally:
            self.stack.clear()
            self.inputs.clear()
            self._collect_output()

    def nested(self, component: LayerEntry, op: str, helper: Runner | None = None, /, **arguments: object) -> Any:
        """An op on behalf of a component that is running, within its time limit. A `helper` replaces its source."""
        if helper:
            runner, module, path = helper, helper.language, ""
        else:
            path = component.definition.files["source"].path
            runner, needs = self._workers.runner_for(path), self.linker.needs(component)
            module = self.linker.module_name(component, needs)
            self.traces.footprint.entered(needs, shows_state=runner.extension == ".py")
        worker, order = self._worker(runner), {"op": op, "module": module, "path": path, **arguments}
        with self.entering(component, arguments.get("input")):
            if module not in worker.modules:
                order |= self.linker.sources(runner, worker, component, lambda: self.texts(component)["source"])
            value = self._carry_out(runner, worker, order)
        worker.modules.add(module)
        return value

    def call_back(self, function: int, given: object) -> Any:
        """Have the worker whose call is in hand run a function that it has passed with it, such as a step's."""
        assert self._asking
        return self._carry_out(*self._asking, {"op": "function", "function": function, "input": given})

    def _carry_out(self, runner: Runner, worker: WorkerProcess, order: dict[str, object]) -> Any:
        if self.case_state.clock:
            order["clock"] = self.case_state.clock.total_seconds()
        outer, self._asking = self._asking, (runner, worker)
        try:
            while (message := self._exchange(worker, order if runner.decimals else plain(order))).call is not None:
                if not self.traces.footprint.called(message.call):
                    self.reach_out()
                order = self._calls.answer(message.call, message.arguments, has_decimals=message.has_decimals)
                if self.case_state.clock:
                    order["clock"] = self.case_state.clock.total_seconds()
        finally:
            self._asking = outer
        self.traces.footprint.keeps_state |= message.keeps_state
        for name, lines in message.executed.items():
            self.resolver.executed.setdefault(name, set()).update(lines)
        if message.failure:
            failure, files = message.failure.tidied(self.redactor), self.stack[-1].definition.files
            own = [each.path for each in failure.trace if not each.path.startswith(f"{LIBRARY}/")]
            passed_on = own and own[-1] not in dict(files.values())
            raise ComponentFailed(failure) if passed_on else self._failed(failure)
        return message.value

    @contextmanager
    def entering(self, component: LayerEntry, given: object) -> Iterator[None]:
        """The component is the running one meanwhile. A lost worker leaves the stack as it was, for the trace."""
        if len(self.stack) >= DEEPEST_NESTING:
            raise RuntimeCode.TOO_DEEP(f"components call each other more than {DEEPEST_NESTING} deep")
        self.redactor.notice(given)
        self.stack.append(component)
        self.inputs.append(given)
        if component.definition.hash not in self._announced and not self.attempts.is_replaying:
            self._announced.add(component.definition.hash)
            id, kind = component.definition.id or "new", family_label(component.definition.family)
            self.note(
                Severity.DEBUG,
                f"Using Cached BCD [ID: {id}, Type: {kind}, Signature: {component.resolution.signature}]",
            )
        try:
            with self.job.platform.telemetry.span(_bcd(component), self.job.trace_id):
                yield
        except (ComponentFailed, RemitsError):
            del self.stack[-1], self.inputs[-1]
            raise
        del self.stack[-1], self.inputs[-1]

    @contextmanager
    def about(self, object_id: int | None, upstream: str | None) -> Iterator[None]:
        """What runs meanwhile is a chain of its own, linked to this Object."""
        before = self.object_id, self.upstream, self._floor
        self.object_id, self.upstream, self._floor = object_id, upstream, len(self.stack)
        try:
            yield
        finally:
            self.object_id, self.upstream, self._floor = before

    @property
    def _links(self) -> dict[str, object]:
        return {"source_bcd": self.source_bcd or None, "object_id": self.object_id, "taskId": self.job.task.id}

    def _allow(self, seconds: float) -> None:
        self._deadline += seconds - self.seconds_left

    def _failed(self, failure: Failure) -> ComponentFailed:
        """Logged where it arose, whether or not a caller goes on to catch it."""
        place = {"file": failure.trace[-1].path, "line": failure.trace[-1].line} if failure.trace else None
        if not self.job.stop.asked:
            self.note(Severity.ERROR, str(failure), sourceLocation=place, traceback=list(map(str, failure.trace)))
        return ComponentFailed(failure)

    def _exchange(self, worker: WorkerProcess, order: dict[str, object]) -> WorkerMessage:
        if self.job.stop.asked:
            raise WorkerLost(RuntimeCode.WORKER_DIED, "its task was cancelled")
        try:
            return WorkerMessage.of(worker.exchange(order, time.monotonic() + self.seconds_left))
        except ValidationError as error:
            raise WorkerLost(
                RuntimeCode.WORKER_DIED, f"it sent what the platform cannot read ({explain(error.errors())})"
            ) from None

    def _worker(self, runner: Runner) -> WorkerProcess:
        with self.clock_stopped():  # Starting a JVM is not the component's time.
            return self._workers.worker(runner)

    def _collect_output(self) -> None:
        for text in self._workers.printed():
            self.traces.output += self.redactor.text(text)[-KEPT_OUTPUT:]
