from collections.abc import Iterator

from importlib_metadata import entry_points

from remits_cli import Guard, Observer, Options, hookimpl

PAGES = "remits_cli.pages"
"""The entry-point group in which a plugin gives one of its commands a page, without importing this one."""


def _commands() -> tuple[str, ...]:
    return tuple(sorted(entry_points(group=PAGES).names))


@hookimpl
def remits_options() -> Iterator[Options]:
    yield Options("remits_reports.option:OPTIONS", _commands())


@hookimpl
def remits_guards() -> Iterator[Guard]:
    yield Guard("remits_reports.option:check", _commands())


@hookimpl
def remits_observers() -> Iterator[Observer]:
    yield Observer("remits_reports.option:write", _commands())
