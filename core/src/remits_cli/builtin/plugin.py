from collections.abc import Iterator

from remits_cli.plugins.hooks import Adapter, Command, HealthCheck, hookimpl

_COMMANDS = "remits_cli.builtin.commands"


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("", "Say where you are and what to do next.", f"{_COMMANDS}.orientation:orientation")
    yield Command("auth", "Sign in to a platform.", f"{_COMMANDS}.sessions:auth")
    yield Command("sessions", "List or remove stored sessions.", f"{_COMMANDS}.sessions:sessions")
    yield Command("whoami", "Show who and where you are, and why.", f"{_COMMANDS}.whoami:whoami")
    yield Command("config", "Show or change your preferences.", f"{_COMMANDS}.config:config")
    yield Command("data-mode", "Show or change the data lane.", f"{_COMMANDS}.config:data_mode")
    yield Command("status", "Show the session and what is running.", f"{_COMMANDS}.doctor:status")
    yield Command("doctor", "Check that everything works.", f"{_COMMANDS}.doctor:doctor")
    yield Command("plugins", "See the installed plugins.", f"{_COMMANDS}.plugins:plugins")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    checks = "remits_cli.builtin.checks"
    yield HealthCheck("session", f"{checks}:session")
    yield HealthCheck("plugins", f"{checks}:plugins")
    yield HealthCheck("checkout", f"{checks}:checkout")
    yield HealthCheck("git", f"{checks}:git", in_status=False)
    yield HealthCheck("state", f"{checks}:state", in_status=False)
    yield HealthCheck("connection", f"{checks}:connection", in_status=False)


@hookimpl
def remits_adapters() -> Iterator[Adapter]:
    # `sessions.json` has the token beside the rest, so this adapter is only ever asked for its name.
    yield Adapter("token-store", "file", "remits_cli.sessions:Sessions", default=True)
