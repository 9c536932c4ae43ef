"""Worlds as packets and trails hold them: compared, grouped and named."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from remits_cli import World

T = TypeVar("T")

_IDENTITY = (
    "host",
    "repoAccountId",
    "executionAccountId",
    "targetAccountId",
    "dataMode",
    "gitBranch",
    "componentBranch",
    "workspace",
    "laneId",
)


def identity(world: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that tell two worlds apart. Who acted, and the embedded platform's port, do not."""
    return {field: world.get(field) for field in _IDENTITY}


def by_world(items: Iterable[T], world_of: Callable[[T], Mapping[str, Any]]) -> list[tuple[dict[str, Any], list[T]]]:
    """Groups in the order of their first items."""
    groups: dict[tuple[Any, ...], tuple[dict[str, Any], list[T]]] = {}
    for item in items:
        world = identity(world_of(item))
        groups.setdefault(tuple(world.values()), (world, []))[1].append(item)
    return list(groups.values())


def describe(world: Mapping[str, Any]) -> str:
    acting = {"executionAccountId": world["accountId"]} if "accountId" in world else {}
    target = f", target account {world['targetAccountId']}" if world.get("targetAccountId") else ""
    return f"{World().completed({**world, **acting})}{target}"
