from collections.abc import Iterator

from remits_cli import Command, HelpSection, Observer, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    about = "Compare the machines that run agents or the platform."
    yield Command("fleet", about, "remits_fleet.commands:fleet", HelpSection.OPERATING)


@hookimpl
def remits_observers() -> Iterator[Observer]:
    yield Observer("remits_fleet.sessions:report_now_and_then", ("agent register", "agent work"))
