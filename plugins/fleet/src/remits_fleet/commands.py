import platform
import socket
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import click

from remits_cli import App, Code, Effect, Health, Model, __version__, command, group
from remits_cli.text import clip, count, parts_of, some, table, timestamp
from remits_fleet.contract import MACHINES, REPORT, MachineFacts, MachineList, MachineView
from remits_fleet.differences import ComparedMachine, Conformity, compare

Machine = TypeVar("Machine", MachineView, ComparedMachine)

host_option = click.option("--host", metavar="NAME", help="Only the machine of this name.")


class FleetDiff(Model):
    in_sync: bool
    machines: list[ComparedMachine]
    total: int


def render_machine(machine: MachineView) -> Iterator[str]:
    yield from table([_row(machine)])


def render_status(found: MachineList) -> Iterator[str]:
    yield count(found.total, "machine")
    for machine, line in zip(found.machines, table(map(_row, found.machines), "  "), strict=True):
        yield from (line, *(f"    ! {each}" for each in machine.problems))


def render_diff(found: FleetDiff) -> Iterator[str]:
    yield "In sync." if found.in_sync else "Not in sync."
    rows = ((each.host, each.kind, each.runs, each.status) for each in found.machines)
    for machine, line in zip(found.machines, table(rows, "  "), strict=True):
        yield from (line, *(f"    {each.fact} is {each.value}, not {each.usual}" for each in machine.differences))


@command(effect=Effect.READ, render=render_status)
@host_option
def status(app: App, host: str | None) -> MachineList:
    """List the platform's processes, and the machines that have run this account's agents in the last week."""
    found = app.client.call(MACHINES, None)
    chosen = _only(host, found.machines)
    app.suggest("See what differs", "fleet", "diff")
    return found.model_copy(update={"machines": chosen, "total": len(chosen)})


@command(effect=Effect.READ, render=render_diff, examples=["--expect 'plugin:notes,skill:*'"])
@host_option
@click.option("--expect", multiple=True, metavar="FACT,FACT", help="Differences that are no drift, as patterns.")
def diff(app: App, host: str | None, expect: tuple[str, ...]) -> FleetDiff:
    """Show where a machine's version is not the platform's, or its plugins, skill or health not the others'."""
    found = app.client.call(MACHINES, None)
    chosen = _only(host, list(compare(found, parts_of(*expect))))
    app.suggest("See each machine", "fleet", "status")
    in_sync = all(each.status is not Conformity.DRIFT for each in chosen)
    return FleetDiff(in_sync=in_sync, machines=chosen, total=len(chosen))


@command(render=render_machine)
def report(app: App) -> MachineView:
    """Tell the platform how this machine is. One that runs agents does so by itself, every ten minutes."""
    checks = _result(app, "status").get("checks", {})
    worrying = {name: each for name, each in checks.items() if each["health"] != Health.OK}
    copies = (each for each in _result(app, "skills", "audit").get("copies", ()) if Path(each["directory"]).exists())
    facts = MachineFacts(
        host=socket.gethostname(),
        version=__version__,
        python=platform.python_version(),
        plugins={each["name"]: each["version"] for each in app.plugins.plugins if not each["disabled"]},
        skill={
            each["target"]: "outdated" if each["stale"] else "edited" if each["edited"] else "current"
            for each in copies
        },
        health=max((Health(each["health"]) for each in checks.values()), key=list(Health).index, default=Health.OK),
        problems=[clip(" ".join(f"{name}: {each['summary']}".split()), 200) for name, each in worrying.items()][:50],
    )
    app.suggest("See the others", "fleet", "status")
    return app.client.call(REPORT, facts)


def _result(app: App, *argv: str) -> dict[str, Any]:
    """Empty where the command's plugin is not installed."""
    return app.invoke(argv).result or {}


def _only(host: str | None, machines: list[Machine]) -> list[Machine]:
    if (chosen := [each for each in machines if host is None or each.host.casefold() == host.casefold()]) or not host:
        return chosen
    known = sorted({each.host for each in machines})
    raise Code.USAGE(f"No machine is called {host!r}. Did you mean {some(get_close_matches(host, known) or known)}?")


def _row(machine: MachineView) -> tuple[object, ...]:
    skill = ", ".join(f"{agent} {state}" for agent, state in machine.skill.items())
    return (
        machine.host,
        machine.kind,
        machine.runs,
        machine.health if machine.available else "unavailable",
        machine.version,
        count(len(machine.plugins), "plugin"),
        f"skill: {skill}" if skill else None,
        f"seen {timestamp(machine.seen_at)}" if machine.seen_at else "",
    )


fleet = group(status, diff, report)
