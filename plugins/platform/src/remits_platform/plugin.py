from collections.abc import Iterator

from remits_cli import Command, DefaultHost, HealthCheck, SignIn, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command(
        "platform",
        "Run and manage a platform: this machine's, or a team's.",
        "remits_platform.commands.lifecycle:platform",
    )
    yield Command("accounts", "List, create and link accounts.", "remits_platform.commands.accounts:accounts")


@hookimpl
def remits_default_hosts() -> Iterator[DefaultHost]:
    yield DefaultHost("remits_platform.embedded:ensure_running")


@hookimpl
def remits_sign_ins() -> Iterator[SignIn]:
    yield SignIn("remits_platform.owner:sign_in")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("platform", "remits_platform.commands.lifecycle:health")
