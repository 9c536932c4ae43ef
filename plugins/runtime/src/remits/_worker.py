"""The Python runner. It obeys the platform over two pipes, one JSON object a line, and knows nothing else of it.

The platform sends `{"op": "run" | "collect" | "case" | "function"}` and gets `{"value": …}` or `{"failure": …}` back.
Meanwhile the worker may send `{"call": …, "arguments": …}`, which is answered in the same way, after any nested ops.
An op brings its component's source the first time, with the shared modules that this may import as its `library`.
"""

from __future__ import annotations

import _thread
import json
import os
import re
import resource
import select
import sys
from time import monotonic
from types import CoroutineType, GeneratorType, ModuleType

from remits import _cases
from remits._asserts import FailedAssertion
from remits._context import Context
from remits._errors import ComponentError, FinalError
from remits._http import with_packed_body
from remits._sources import Sources
from remits._state import ModuleState, process_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from remits._debugger import Debugger, Place

    Message = dict[str, Any]

MOST_FRAMES = 100
QUICK_SECONDS, STREAK = 0.0005, 8
_DECIMAL = r"(?a)[-+]?(\d{1,1000}(\.\d{0,1000})?|\.\d{1,1000})([eE][-+]?\d{1,3})?"


class Waiter:
    """How either side waits for the other. Waking a processor takes longer than most context calls do.

    So in a streak of quick answers it looks for the next for a moment before it sleeps, and gives way to other work.
    """

    def __init__(self, *descriptors: int) -> None:
        self.watched, self._streak = select.poll(), 0
        for each in descriptors:
            self.watched.register(each, select.POLLIN)

    def ready(self, seconds: float | None = None) -> list[tuple[int, int]]:
        """As `poll`."""
        soon = monotonic() + QUICK_SECONDS
        while self._streak >= STREAK and monotonic() < soon:
            if events := self.watched.poll(0):
                return events
            os.sched_yield()
        events = self.watched.poll(seconds and seconds * 1000)
        self._streak = self._streak + 1 if monotonic() < soon else 0
        return events


class Worker:
    def __init__(self, orders: int, answers: int) -> None:
        self._orders, self._answers = os.fdopen(orders, "rb"), os.fdopen(answers, "wb")
        self._waiter = Waiter(orders)
        self._sources = Sources(self._watch)
        self._states: dict[ModuleType, ModuleState] | None = None
        """Kept once a suite runs here."""
        self._scratch = os.getcwd()
        self._process_state: list[object] = []
        self._entered: set[ModuleType] = set()
        self._debugging: str | None = None
        self._debugger: Debugger | None = None
        self._raised: tuple[list[object], list[Place]] = [], []
        """The lines and the frames of the latest failure, while debugging."""
        self._main_thread = _thread.get_ident()
        self._functions: list[Callable[[Message], object]] = []
        self._clock = 0.0
        sys.breakpointhook = self._breakpoint

    def serve(self) -> Message:
        """Carry out ops, and return the first message that is none: the answer to our own call."""
        while "op" in (message := self._receive()):
            try:
                answer = _encode({"value": self._carry_out(message)})
            except BaseException as error:
                answer = _encode({"failure": self._failure(error, message)}, errors="replace")
            if news := self._news(message):
                answer = answer[:-2] + b", " + _encode(news)[1:]
            self._send(answer)
        return dict(message)

    def close(self) -> None:
        self._orders.close()
        self._answers.close()

    def ask(self, call: str, arguments: Message) -> Any:
        if _thread.get_ident() != self._main_thread:
            raise RuntimeError("the context can only be used from the thread that it was given to")
        known = len(self._functions)
        if callable(arguments.get("function")):
            self._functions.append(arguments["function"])
            arguments = arguments | {"function": known}
        try:
            self._send(_encode({"call": call, "arguments": arguments}))
            answer = self.serve()
        finally:
            del self._functions[known:]
        if "failure" in answer:
            raise ComponentError(answer["failure"])
        return answer["value"]

    def _receive(self) -> Message:
        self._waiter.ready()
        message: Message = _decode(self._orders.readline())
        if (clock := message.get("clock", 0)) != self._clock:
            from remits import _clock

            _clock.travel(clock, [*self._sources.components.values(), *self._sources.shared])
            self._clock = clock
        return message

    def _carry_out(self, order: Message) -> object:
        if order["op"] == "function":
            return _storable(self._functions[order["function"]](order["input"]))
        if order["op"] != "run":
            self._states, self._debugging = self._states or {}, order.get("debug")
            self._process_state = self._process_state or process_state(self._scratch)
        module, context = self._sources.component(order), Context(self.ask, order.get("input"))
        self._entered.add(module)
        if order["op"] == "collect":
            return _cases.declarations()
        function = _cases.function_for(order) if order["op"] == "case" else getattr(module, "run", None)
        if not callable(function):
            raise TypeError(f"{order['path']} has no function run(ctx)")
        value = function(context)
        if isinstance(value, CoroutineType | GeneratorType):
            value.close()
            raise TypeError("an async function or a generator would never run; write a plain function")
        if order.get("answers"):
            return with_packed_body(value)
        return value if order["op"] != "case" or (order.get("returns") and isinstance(value, dict)) else None

    def _watch(self, module: ModuleType) -> None:
        if self._states is not None:
            self._states[module] = ModuleState(module)

    def _news(self, order: Message) -> Message:
        """What the platform is told beside an op's outcome: the lines that ran, and whether a case left state."""
        news: Message = {"executed": lines} if (lines := self._sources.newly_executed()) else {}
        if order["op"] in ("collect", "case") and self._states is not None:
            if self._debugger:
                self._debugger.detach()
            changed = [each for each in (*self._entered, *self._sources.shared) if self._states[each].has_changed()]
            self._entered.clear()
            for module in changed:
                self._watch(module)
            before, self._process_state = self._process_state, process_state(self._scratch)
            news |= {"keepsState": True} if changed or before != self._process_state else {}
        return news

    def _breakpoint(self, *_: object, **__: object) -> None:
        frame = sys._getframe(1)
        if self._debugging and _thread.get_ident() == self._main_thread:
            self._attached().set_trace(frame)
        else:
            place = f"{frame.f_code.co_filename}:{frame.f_lineno}"
            sys.stderr.write(f"The breakpoint at {place} was passed: only `test run` at a terminal stops there.\n")

    def _attached(self) -> Debugger:
        if not self._debugger:
            from remits._debugger import Debugger

            self._debugger = Debugger(lambda output: self.ask("debugger", {"output": output}), self._sources.texts)
        return self._debugger

    def _failure(self, error: BaseException, order: Message) -> Message:
        places, step = [], error.__traceback__
        while step:
            if step.tb_frame.f_code.co_filename in self._sources.texts:
                places.append((step.tb_frame, step.tb_lineno))
            step = step.tb_next
        inner = error.failure["trace"] if isinstance(error, ComponentError) else []
        trace = [*map(self._frame, places[-MOST_FRAMES:]), *inner][-MOST_FRAMES:]
        failure: Message = _described(error) | {"trace": trace}
        if self._debugging == "failures":
            places += self._raised[1] if self._raised[0] == [each["line"] for each in inner] else []
            self._raised = [each["line"] for each in trace], places
            if places and order["op"] in ("collect", "case") and failure["type"] != "SKIPPED":
                said = ": ".join(filter(None, [failure.get("expression") or failure["type"], failure["message"]]))
                self._attached().examine(places, f"{order.get('name', order['path'])}: {said}")
        return failure

    def _frame(self, place: Place) -> Message:
        code, line = place[0].f_code, place[1]
        text = "".join(self._sources.texts[code.co_filename].split("\n", line)[line - 1 : line]) if line else ""
        return {"path": code.co_filename, "line": line, "function": code.co_name, "code": text.strip()[:200]}

    def _send(self, line: bytes) -> None:
        self._answers.write(line)
        self._answers.flush()


def _described(error: BaseException) -> Message:
    if isinstance(error, ComponentError):
        return error.failure
    failure: Message = {"type": type(error).__name__, "message": str(error)[:2000]}
    failure["final"] = isinstance(error, FinalError)
    if isinstance(error, SystemExit):
        failure["message"] = f"the component tried to exit the process, with {error.code!r}"
    if isinstance(error, FailedAssertion):
        failure |= {"type": "AssertionError", "expression": error.expression, "values": error.values}
    return failure


def _encode(message: Message, errors: str = "strict") -> bytes:
    return _ENCODER.encode(message).encode(errors=errors) + b"\n"


def _storable(result: object) -> object:
    try:
        _encode({"value": result})
    except (TypeError, ValueError, RecursionError) as error:
        raise ComponentError({"type": "BAD_STEP_RESULT", "message": str(error), "trace": [], "final": True}) from None
    return result


def _decode(line: bytes) -> Any:
    return json.loads(line, object_hook=_decimal if b'"$remits.' in line else None)


def _decimal(members: Message) -> object:
    """The second spelling is a Groovy number that only keeps its trailing zeros."""
    from decimal import Decimal

    for name, kind in (("$remits.decimal", Decimal), ("$remits.number", float)):
        if len(members) == 1 and isinstance(text := members.get(name), str) and re.fullmatch(_DECIMAL, text):
            return kind(text)
    return members


def _plain(value: Any) -> object:
    if isinstance(value, getattr(sys.modules.get("decimal"), "Decimal", ())):
        if not re.fullmatch(_DECIMAL, str(value)):
            raise ValueError(
                f"the decimal {str(value)[:30]} cannot be passed on; it must be finite, within 1,000 digits"
            )
        return {"$remits.decimal": str(value)}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} cannot be passed on; use text, numbers, dates, lists and dicts")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)


def _leave_with_platform(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def main(orders: int, answers: int, lifeline: int, memory: int) -> None:
    _thread.start_new_thread(_leave_with_platform, (lifeline,))
    limit_resources(memory)
    Worker(orders, answers).serve()


def limit_resources(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # A limit that was inherited cannot be raised.
        most = min({memory, resource.getrlimit(resource.RLIMIT_AS)[1]} - {resource.RLIM_INFINITY})
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
