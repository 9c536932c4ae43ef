from collections.abc import Iterator

from remits_cli import Guard, hookimpl

REMITS_API = 1


@hookimpl
def remits_guards() -> Iterator[Guard]:
    yield Guard("remits_office_hours.policy:check", writes_only=True)
