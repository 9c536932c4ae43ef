from collections.abc import Iterator

from remits_cli import Adapter, Command, Guard, HealthCheck, HelpSection, Options, hookimpl

_SERVICE = "remits_agents.commands.service"
_MACHINE = "remits_agents.commands.machine"


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command(
        "agent", "Take tickets as an agent, or run workers.", "remits_agents.commands.agent:agent", HelpSection.TICKETS
    )
    yield Command("start", "Start the service and its control center.", f"{_SERVICE}:start", HelpSection.TICKETS)
    yield Command("stop", "Stop the service.", f"{_SERVICE}:stop", HelpSection.TICKETS)
    yield Command("listen", "Another name for `start`.", f"{_SERVICE}:listen", HelpSection.TICKETS)
    yield Command("listen repositories", "List this machine's account repositories.", f"{_MACHINE}:repositories")
    yield Command("listen files", "List the state files.", f"{_MACHINE}:files")
    yield Command("agent roles", "List the roles that a worker can be given.", "remits_agents.commands.roles:roles")
    yield Command("agent show", "Show a role's instructions.", "remits_agents.commands.roles:show")
    yield Command("agent output", "Show what a ticket's worker has printed.", f"{_MACHINE}:output")


@hookimpl
def remits_adapters() -> Iterator[Adapter]:
    for name in ("claude", "codex", "gemini"):
        yield Adapter("agent", name, f"remits_agents.launchers:{name}", default=name == "claude")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("service", f"{_SERVICE}:health")
    yield HealthCheck("dispatch", "remits_agents.commands.canary:health")


@hookimpl
def remits_options() -> Iterator[Options]:
    yield Options("remits_agents.commands.canary:OPTIONS", ("status",))


@hookimpl
def remits_guards() -> Iterator[Guard]:
    yield Guard("remits_agents.repository_index:note_checkout")


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/service", "remits_agents.pages:service", "Service", 80, per_account=False)
    yield ConsolePage("/repositories", "remits_agents.pages:repositories", "Repositories", 85, per_account=False)
    yield ConsolePage("/files", "remits_agents.pages:files", "State files", 90, per_account=False)


@hookimpl(optionalhook=True)
def remits_page_parts() -> Iterator[object]:
    from remits_console.api import PagePart

    yield PagePart("ticket", "remits_agents.pages:worker", 40)
    yield PagePart("overview", "remits_agents.pages:agents", 30)
