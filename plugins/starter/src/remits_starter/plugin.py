from collections.abc import Iterator

from remits_cli import Command, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("init", "Create a sample account, or adopt a repository.", "remits_starter.commands.init:init")
    yield Command("demo", "Watch the edit, stage and test loop once.", "remits_starter.commands.demo:demo")
