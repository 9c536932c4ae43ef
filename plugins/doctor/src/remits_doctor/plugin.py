from collections.abc import Iterator

from remits_cli import Command, HealthCheck, HelpSection, RequestObserver, hookimpl

_COMMANDS = "remits_doctor.commands"


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("status", "Show the session and what is running.", f"{_COMMANDS}.doctor:status", HelpSection.SETUP)
    yield Command("doctor", "Check that everything works.", f"{_COMMANDS}.doctor:doctor", HelpSection.SETUP)
    yield Command("doctor bundle", "Gather what a maintainer needs, without secrets.", f"{_COMMANDS}.bundle:bundle")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    for name in ("session", "plugins", "checkout"):
        yield HealthCheck(name, f"remits_doctor.checks:{name}")
    for name in ("git", "state", "connection", "repository"):
        yield HealthCheck(name, f"remits_doctor.checks:{name}", in_status=False)


@hookimpl
def remits_request_observers() -> Iterator[RequestObserver]:
    yield RequestObserver("remits_doctor.request_log:log_exchange")
