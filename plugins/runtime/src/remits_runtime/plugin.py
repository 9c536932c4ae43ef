from collections.abc import Iterator

from remits_cli import HealthCheck, hookimpl


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("workers", "remits_runtime.health:workers", in_status=False)
