"""What sets a machine apart from the others of its kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase

from remits_cli import Health, Model
from remits_fleet.contract import MachineKind, MachineList, MachineView

ABSENT = "absent"
_HARMLESS = ("python",)


class Conformity(StrEnum):
    IN_SYNC = "in_sync"
    EXPECTED_DIFFERENCE = "expected_difference"
    DRIFT = "drift"
    UNAVAILABLE = "unavailable"


class MachineDifference(Model):
    fact: str
    value: str
    usual: str
    expected: bool


class ComparedMachine(Model):
    host: str
    kind: MachineKind
    runs: str
    status: Conformity
    differences: list[MachineDifference]


def compare(fleet: MachineList, expected: Sequence[str]) -> Iterator[ComparedMachine]:
    """The usual version is the platform's, a skill is current, and all else is as most machines of the kind have it."""
    usual = {
        kind: _commonest([each for each in fleet.machines if each.kind is kind and each.available])
        for kind in MachineKind
    }
    for machine in fleet.machines:
        wanted = usual[machine.kind] | {"version": fleet.version, "health": Health.OK}
        own, wanted = _facts(machine), wanted | {f"skill:{agent}": "current" for agent in machine.skill}
        differences = [
            MachineDifference(
                fact=fact,
                value=own.get(fact, ABSENT),
                usual=wanted.get(fact, ABSENT),
                expected=any(fnmatchcase(fact, each.lower()) for each in (*_HARMLESS, *expected)),
            )
            for fact in sorted({*own, *wanted})
            if own.get(fact, ABSENT) != wanted.get(fact, ABSENT)
        ]
        yield ComparedMachine(
            host=machine.host,
            kind=machine.kind,
            runs=machine.runs,
            status=_status(machine, differences),
            differences=differences if machine.available else [],
        )


def _facts(machine: MachineView) -> dict[str, str]:
    # A plugin of the machine's own version differs only as that does.
    plugins = {name: "installed" if each == machine.version else each for name, each in machine.plugins.items()}
    return {
        "version": machine.version,
        "health": machine.health,
        **({"python": machine.python} if machine.python else {}),
        **{f"plugin:{name}": version for name, version in plugins.items()},
        **{f"skill:{agent}": state for agent, state in machine.skill.items()},
    }


def _commonest(machines: Sequence[MachineView]) -> dict[str, str]:
    """In a tie, having a thing beats lacking it."""
    described = list(map(_facts, machines))
    tallies = {fact: Counter(each.get(fact, ABSENT) for each in described) for fact in set().union(*described)}
    return {fact: max((n, value != ABSENT, value) for value, n in each.items())[2] for fact, each in tallies.items()}


def _status(machine: MachineView, differences: Sequence[MachineDifference]) -> Conformity:
    if not machine.available:
        return Conformity.UNAVAILABLE
    if not differences:
        return Conformity.IN_SYNC
    return Conformity.EXPECTED_DIFFERENCE if all(each.expected for each in differences) else Conformity.DRIFT
