"""How other server halves add calls to a component's context, and languages to the platform."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from remits_cli import Effect, Model
from remits_platform.server.hooks import hookspec

if TYPE_CHECKING:
    from remits_runtime.server.runs import Run


@dataclass(frozen=True)
class ContextCall:
    """`answer(run, arguments)` returns JSON data. It is called only if the run is authorized for `effect`."""

    name: str
    arguments: type[Model]
    effect: Effect
    answer: Callable[["Run", Any], object]


@dataclass(frozen=True)
class Runner:
    """A program that speaks the worker protocol. It gets its three pipes and its memory limit as further arguments."""

    language: str
    extension: str
    argv: Sequence[str]
    reads: Sequence[str]
    """The files and folders that it needs to see when confined, beyond the system's own."""


class Hooks:
    @hookspec
    def remits_context_calls(self) -> Iterable[ContextCall]:
        """Add calls that components of every language can make."""
        raise NotImplementedError

    @hookspec
    def remits_runners(self) -> Iterable[Runner]:
        """Add a language."""
        raise NotImplementedError
