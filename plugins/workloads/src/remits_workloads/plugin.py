from collections.abc import Iterator

from remits_cli import Command, HelpSection, hookimpl

_COMMANDS = "remits_workloads.commands"


@hookimpl
def remits_commands() -> Iterator[Command]:
    about = "Split a large job into stages for several workers."
    yield Command("workload", about, f"{_COMMANDS}.workload:workload", HelpSection.TICKETS)
    yield Command("workload sandboxes", "List and remove workers' clones.", f"{_COMMANDS}.sandboxes:sandboxes")
    yield Command("agent run", "Give one task to a worker in a role.", f"{_COMMANDS}.chains:run")
    yield Command("agent chain", "Pass a task through several roles.", f"{_COMMANDS}.chains:chain")
    yield Command("agent watch", "Follow a task, chain or workload.", f"{_COMMANDS}.following:watch")


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/workloads", "remits_workloads.pages:listing", "Workloads", 25)
    yield ConsolePage("/workloads/{workload_id:int}", "remits_workloads.pages:workload")


@hookimpl(optionalhook=True)
def remits_page_parts() -> Iterator[object]:
    from remits_console.api import PagePart

    yield PagePart("ticket", "remits_workloads.pages:part_of", 5)
