from collections.abc import Iterator

from remits_cli import Command, DefaultHost, HealthCheck, HelpSection, SessionKeeper, SignIn, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command(
        "platform",
        "Run and manage a platform: this machine's, or a team's.",
        "remits_platform.commands.lifecycle:platform",
        HelpSection.OPERATING,
    )
    yield Command(
        "platform users", "List users, and give and take their roles.", "remits_platform.commands.users:users"
    )
    yield Command("platform admin", "Appoint a team's administrator.", "remits_platform.commands.admin:admin")
    yield Command("platform tokens", "List, create and revoke tokens.", "remits_platform.commands.tokens:tokens")
    yield Command("platform audit", "List prod writes and administrative acts.", "remits_platform.commands.audit:audit")
    yield Command(
        "accounts",
        "List, create, link, export and delete accounts.",
        "remits_platform.commands.accounts:accounts",
        HelpSection.OPERATING,
    )


@hookimpl
def remits_default_hosts() -> Iterator[DefaultHost]:
    yield DefaultHost("remits_platform.embedded:ensure_running")


@hookimpl
def remits_sign_ins() -> Iterator[SignIn]:
    yield SignIn("remits_platform.owner:sign_in")


@hookimpl
def remits_session_keepers() -> Iterator[SessionKeeper]:
    yield SessionKeeper("remits_platform.owner:KEEPER")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("platform", "remits_platform.commands.lifecycle:health")
    yield HealthCheck("server", "remits_platform.commands.lifecycle:server_health", in_status=False)
    for name in ("settings", "machine", "database"):
        yield HealthCheck(f"server-{name}", f"remits_platform.commands.server_checks:{name}", in_status=False)
