"""One run: the components that it calls, the workers that hold them, and what they leave behind."""

import time
from typing import Any, Self

from pydantic import ValidationError

from remits_cli import Model, RemitsError
from remits_cli.fields import explain
from remits_cli.redaction import Redactor
from remits_components.layout import Family
from remits_components.server.layers import Held
from remits_components.server.resolution import Resolver
from remits_platform.server.access import Principal, authorize
from remits_platform.server.offers import ContextCall
from remits_platform.server.tasks import Job
from remits_runtime.codes import RuntimeCode
from remits_runtime.server import warmth
from remits_runtime.server.confinement import can_confine
from remits_runtime.server.hooks import Runner
from remits_runtime.server.traces import Traces
from remits_runtime.server.workers import Worker, WorkerLost

DEEPEST_NESTING = 32
KEPT_OUTPUT = 4000


class Frame(Model):
    path: str
    line: int | None = None


class Failure(Model):
    type: str
    message: str
    expression: str | None = None
    values: dict[str, str] = {}
    trace: list[Frame] = []
    """Through the user's files, outermost first."""


class ComponentFailed(Exception):  # noqa: N818
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Message(Model):
    """A line from a worker: a call on the context, or how an op ended."""

    call: str | None = None
    arguments: dict[str, Any] = {}
    value: Any = None
    failure: Failure | None = None


def require_safe_to_run(principal: Principal) -> None:
    if not (principal.is_owner or can_confine()):
        raise RuntimeCode.UNCONFINED(
            "This platform cannot confine component code.", fix="Install bubblewrap where it runs."
        )


class Run:
    """Its components share one worker per language. `document_scope` keeps its documents apart, unless empty."""

    def __init__(self, job: Job, resolver: Resolver, document_scope: str = "") -> None:
        require_safe_to_run(job.principal)
        assert job.world.execution_account_id
        self.job, self.resolver, self.document_scope = job, resolver, document_scope
        self.account_id, self.database = job.world.execution_account_id, job.platform.database
        self.redactor, self.traces = Redactor(), Traces()
        self.stack: list[Held] = []
        self._calls: dict[str, ContextCall[Run]] = {
            call.name: call for call in job.platform.gather("remits_context_calls")
        }
        self._runners: list[Runner] = job.platform.gather("remits_runners")
        self._workers: dict[str, Worker] = {}
        self._tenant = self.account_id, job.world.data_mode, job.world.lane_id
        self._found: dict[tuple[Family, str], Held | None] = {}
        self._texts: dict[str, dict[str, str]] = {}
        self._authorized: set[str] = set()
        self._deadline = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for runner in self._runners:
            if runner.stays_warm and runner.language in self._workers and error in (None, ComponentFailed):
                warmth.give_back(self._workers.pop(runner.language), (runner.language, *self._tenant))
        self._dismiss_workers()

    def find(self, family: Family, name_or_id: str) -> Held | None:
        if (family, name_or_id) not in self._found:
            with self.database.read() as db:
                self._found[family, name_or_id] = self.resolver.find(db, family, name_or_id)
        return self._found[family, name_or_id]

    def texts(self, component: Held) -> dict[str, str]:
        if component.definition.hash not in self._texts:
            with self.database.read() as db:
                self._texts[component.definition.hash] = self.resolver.texts(db, component)
        return self._texts[component.definition.hash]

    def perform(self, component: Held, op: str, seconds: float, *, resume: bool = False, **arguments: object) -> Any:
        """A top-level op, under a time limit, with fresh `traces` unless it resumes. Raises `ComponentFailed`."""
        self.traces, self._deadline = self.traces if resume else Traces(), time.monotonic() + seconds
        try:
            return self.nested(component, op, **arguments)
        except WorkerLost as lost:
            limit = f" of {seconds:g} seconds" if lost.code is RuntimeCode.TIME_LIMIT else ""
            trace = [Frame(path=each.definition.path) for each in self.stack]
            self._collect_output()
            self._dismiss_workers()
            raise ComponentFailed(Failure(type=lost.code.name, message=f"{lost}{limit}", trace=trace)) from None
        except RemitsError as error:
            trace = [Frame(path=component.definition.path)]
            raise ComponentFailed(Failure(type=error.code, message=error.message, trace=trace)) from None
        finally:
            self.stack.clear()
            self._collect_output()

    def abort(self) -> None:
        """From another thread: make the op that is running fail now."""
        for worker in list(self._workers.values()):
            worker.kill()

    def nested(self, component: Held, op: str, **arguments: object) -> Any:
        """An op on behalf of a component that is running, within its time limit."""
        if len(self.stack) >= DEEPEST_NESTING:
            raise RuntimeCode.TOO_DEEP(f"components call each other more than {DEEPEST_NESTING} deep")
        definition, worker = component.definition, self._worker_for(component)
        module = f"component_{component.account_id}_{definition.family.name}_{definition.hash}"
        order = {"op": op, "module": module, "path": definition.files["source"].path, **arguments}
        if module not in worker.modules:
            order["source"] = self.texts(component)["source"]
        self.stack.append(component)
        while (message := self._exchange(worker, order)).call is not None:
            order = self._answer(message.call, message.arguments)
        self.stack.pop()
        if message.failure:
            raise ComponentFailed(message.failure)
        worker.modules.add(module)
        return message.value

    def _exchange(self, worker: Worker, order: dict[str, object]) -> Message:
        try:
            return Message.model_validate_json(worker.exchange(order, self._deadline))
        except ValidationError as error:
            raise WorkerLost(
                RuntimeCode.WORKER_DIED, f"it sent what the platform cannot read ({explain(error.errors())})"
            ) from None

    def _answer(self, name: str, arguments: dict[str, Any]) -> dict[str, object]:
        try:
            call = self._calls.get(name)
            if call is None:
                raise RuntimeCode.BAD_CALL(f"the context has no call {name!r}")
            self._authorize(call)
            try:
                parsed = call.arguments.model_validate(arguments)
            except ValidationError as error:
                raise RuntimeCode.BAD_CALL(f"{name}: {explain(error.errors())}") from None
            return {"value": call.answer(self, parsed)}
        except ComponentFailed as failed:
            return {"failure": failed.failure.model_dump()}
        except RemitsError as error:
            return {"failure": Failure(type=error.code, message=error.message).model_dump()}

    def _authorize(self, call: "ContextCall[Run]") -> None:
        """Principal, account and lane are fixed for a run, so one answer per effect serves it."""
        if call.effect not in self._authorized:
            with self.database.read() as db:
                authorize(db, self.job.principal, call.effect, self.account_id, self.job.world.data_mode)
            self._authorized.add(call.effect)

    def _worker_for(self, component: Held) -> Worker:
        path = component.definition.files["source"].path
        runner = next((each for each in self._runners if path.lower().endswith(each.extension)), None)
        if runner is None:
            languages = ", ".join(each.language for each in self._runners)
            raise RuntimeCode.NO_RUNNER(f"this platform runs {languages}, and not {path}")
        if runner.missing:
            raise RuntimeCode.NO_RUNNER(runner.missing)
        if runner.language not in self._workers:
            started, tenant = time.monotonic(), (runner.language, *self._tenant)
            self._workers[runner.language] = warmth.take(runner, tenant) if runner.stays_warm else Worker(runner)
            self._deadline += time.monotonic() - started  # Starting a JVM is not the component's time.
        return self._workers[runner.language]

    def _collect_output(self) -> None:
        for worker in self._workers.values():
            self.traces.output += self.redactor.text(worker.output[-KEPT_OUTPUT:].decode(errors="replace"))
            worker.output.clear()

    def _dismiss_workers(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()
