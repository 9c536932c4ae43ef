from collections.abc import Iterator

from remits_cli import Command, HealthCheck, HelpSection, hookimpl


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("secrets", "Keep secrets for components.", "remits_secrets.commands:secrets", HelpSection.OPERATING)


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("secrets-file", "remits_secrets.health:secrets_file")
    yield HealthCheck("secrets-key", "remits_secrets.health:secrets_key", in_status=False)
