from collections.abc import Iterator

from remits_cli import Command, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("test", "Run Test components on the platform.", "remits_testing.commands:test")
