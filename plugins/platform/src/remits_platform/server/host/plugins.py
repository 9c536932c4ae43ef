"""The installed server halves. One that is broken costs only itself."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

import pluggy
from importlib_metadata import entry_points
from sqlalchemy.exc import DBAPIError

from remits_cli import Code, RemitsError
from remits_cli.hosting import distribution_of, is_first_party
from remits_cli.text import describe_error

log = logging.getLogger(__name__)

GROUP = "remits_cli.server"


hookspec = pluggy.HookspecMarker("remits_cli.server")
"""Marks a method as a hook that other server halves may implement."""
hookimpl = pluggy.HookimplMarker("remits_cli.server")
"""Marks a function of a server half as a hook."""
SAFEGUARDS = (
    "remits_source_checks",
    "remits_secret_values",
    "remits_copies",
    "remits_live_checks",
    "remits_account_deletion",
    "remits_needed_receipts",
    "remits_needed_snapshots",
)
"""Going on without a plugin's answer to one of these could land, show, keep or delete the wrong thing."""


class ExtensionHooks:
    @hookspec
    def remits_hookspecs(self) -> object:
        """Return a class of further hooks, through which other server halves extend this one."""


class ServerPlugins:
    """A third party's half is left out whole if it cannot declare what it offers."""

    def __init__(self, disabled: Collection[str] = ()) -> None:
        self.problems: dict[str, str] = {}
        """The latest of each half that has one, by its name."""
        self._plugins = plugins = pluggy.PluginManager(GROUP)
        self._third_party: set[str] = set()
        plugins.add_hookspecs(ExtensionHooks)
        points = sorted(entry_points(group=GROUP), key=lambda point: not is_first_party(distribution_of(point)))
        self._versions = {point.name: point.dist.version for point in points if point.dist}
        for point in (each for each in points if distribution_of(each) not in disabled):
            with self.or_left_out(point.name):
                if not is_first_party(distribution_of(point)):
                    self._third_party.add(point.name)
                plugins.register(half := point.load(), point.name)
                if hasattr(half, "remits_hookspecs") and (specs := half.remits_hookspecs()):
                    plugins.add_hookspecs(specs)
        for name in self._third_party:
            with self.or_left_out(name):
                self._check(name)

    def gather(self, hook: str, **arguments: object) -> list[Any]:
        """Everything that they yield for a hook."""
        return [each for answer in self.answers(hook, **arguments).values() for each in answer]

    def answers(self, hook: str, **arguments: object) -> dict[str, list[Any]]:
        """What each yields. A third party that crashes yields nothing, unless the hook is a safeguard."""
        caller, found = getattr(self._plugins.hook, hook), {}
        for each in reversed(caller.get_hookimpls()):
            try:
                found[each.plugin_name] = self._ask(caller, each, arguments)
            except (RemitsError, DBAPIError):
                raise
            except (Exception, SystemExit) as error:
                if each.plugin_name not in self._third_party:
                    raise
                problem = self._blame(each.plugin_name, f"failed in {hook}", error)
                if hook in SAFEGUARDS:
                    fix = f"Mend it, or turn it off: remits-cli plugins disable {each.plugin_name}"
                    raise Code.GUARD_FAILED(problem, fix=fix) from error
        return found

    def leave_out(self, name: str, error: BaseException) -> None:
        self._blame(name, "did not load", error)
        self._plugins.unregister(name=name)

    def is_third_party(self, name: str) -> bool:
        return name in self._third_party

    def has_hook(self, hook: str) -> bool:
        """False where the half that owns it is not installed."""
        return hasattr(self._plugins.hook, hook)

    def versions(self) -> dict[str, str]:
        """Of the halves that are loaded."""
        return {name: version for name, version in self._versions.items() if self.is_loaded(name)}

    def is_loaded(self, name: str) -> bool:
        return self._plugins.has_plugin(name)

    @contextmanager
    def or_left_out(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.leave_out(name, error)

    def _check(self, name: str) -> None:
        for caller in self._plugins.get_hookcallers(self._plugins.get_plugin(name)) or ():
            [theirs, *_] = (each for each in caller.get_hookimpls() if each.plugin_name == name)
            if caller.spec is None and not theirs.optionalhook:
                self.problems[name] = f"The server half of {name} has the unknown hook {caller.name}."
            elif caller.spec and not caller.spec.argnames and caller.name != "remits_hookspecs":
                self._ask(caller, theirs, {})

    def _ask(self, caller: pluggy.HookCaller, half: pluggy.HookImpl, arguments: Mapping[str, object]) -> list[Any]:
        answer: Any = half.function(*(arguments[name] for name in half.argnames))
        found = list(answer or ())
        if half.plugin_name in self._third_party and (kind := _kind_yielded(caller)):
            for each in found:
                if kind not in (base.__name__ for base in type(each).__mro__):
                    raise TypeError(f"{caller.name} must yield {kind} objects")
        return found

    def _blame(self, name: str, deed: str, error: BaseException) -> str:
        problem = f"The server half of {name} {deed}: {describe_error(error)}."
        if self.problems.get(name) != problem:
            log.error(problem, exc_info=error)
        self.problems[name] = problem
        return problem


def _kind_yielded(caller: pluggy.HookCaller) -> str | None:
    """The class that one of our hooks declares. By name, since most are imported only for type checking."""
    if caller.spec is None or not is_first_party(caller.spec.function.__module__.split(".")[0].replace("_", "-cli-")):
        return None
    for kind in get_args(caller.spec.function.__annotations__.get("return")):
        return str(getattr(kind, "__name__", kind)).partition("[")[0]
    return None
