"""The order of stages."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from remits_tickets.api import did_you_mean, overlapping
from remits_workloads.plans.model import PlannedStage

Dependencies = Mapping[str, Sequence[str]]


class StageError(ValueError):
    """What is wrong with the stage at this place of a plan."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def dependencies_of(stages: Iterable[PlannedStage]) -> Dependencies:
    return {each.id: each.depends_on for each in stages}


def in_order(stages: Sequence[PlannedStage]) -> list[PlannedStage]:
    """Each after those that it depends on, and otherwise as written."""
    names = [each.id for each in stages]
    for index, stage in enumerate(stages):
        if names.index(stage.id) != index:
            raise StageError(index, f"another stage is called {stage.id} too")
        for unknown in (each for each in stage.depends_on if each not in names):
            hint = did_you_mean(unknown, names)
            raise StageError(index, f"{stage.id} depends on {unknown}, which is no stage. {hint}")
    try:
        depth = depths(dependencies_of(stages))
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise StageError(names.index(cycle[0]), f"these wait for each other: {' -> '.join(cycle)}") from None
    return sorted(stages, key=lambda each: depth[each.id])


def depths(graph: Dependencies) -> dict[str, int]:
    """How many stages come before each, on its longest chain."""
    found: dict[str, int] = {}
    for name in TopologicalSorter(graph).static_order():
        found[name] = max((found[each] + 1 for each in graph[name]), default=0)
    return found


def ancestors(graph: Dependencies) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for name in TopologicalSorter(graph).static_order():
        found[name] = set(graph[name]).union(*(found[each] for each in graph[name]))
    return found


def last_of(graph: Dependencies) -> list[str]:
    """Those that nothing depends on."""
    needed = set[str]().union(*graph.values())
    return [name for name in graph if name not in needed]


def parallel_overlaps(stages: Sequence[PlannedStage], editing: Collection[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Pairs of editing stages, of which neither comes before the other, with the paths that they share."""
    before = ancestors(dependencies_of(stages))
    for one, other in combinations((each for each in stages if each.id in editing), 2):
        is_parallel = one.id not in before[other.id] and other.id not in before[one.id]
        if is_parallel and (shared := overlapping(one.paths, other.paths)):
            yield one.id, other.id, shared
