"""How server halves describe recent work, for whichever command or page shows it."""

import shlex
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from remits_cli.envelope import PROGRAM
from remits_cli.wire import Model


class Item(Model):
    id: str
    at: datetime
    user: str
    world: dict[str, Any]
    summary: str
    facts: dict[str, Any] = {}


class Smell(Model):
    """A sign that work is going in circles. It is a heuristic, never a verdict."""

    code: str
    subject: str
    """The id of the item that it is about."""
    message: str
    command: str
    """What clears it."""


class Section(Model):
    name: str
    title: str
    items: list[Item]
    truncated: bool
    smells: list[Smell]


def command_in(world: Mapping[str, Any], *argv: object, lane: bool = False, acting: bool = False) -> str:
    """A shell line for that world. `lane` is for commands that take `--workspace`, `acting` for `--as-account`."""
    flags = {
        "--account-id": world["repoAccountId"],
        "--data-mode": world.get("dataMode"),
        "--workspace": lane and world["workspace"],
        "--as-account": acting and world["accountId"] != world["repoAccountId"] and world["accountId"],
    }
    chosen = (word for flag, value in flags.items() if value for word in (flag, value))
    return shlex.join(map(str, [PROGRAM, *argv, *chosen]))
