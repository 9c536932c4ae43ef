"""Workloads in the console."""

from itertools import pairwise
from statistics import mean
from typing import Any

from remits_console.api import Visit
from remits_workloads.plans.graph import depths

WIDTH, HEIGHT, COLUMN, ROW = 150, 54, 194, 70
TONES = {
    **dict.fromkeys(("verified", "done"), "good"),
    **dict.fromkeys(("failed", "stuck"), "bad"),
    **dict.fromkeys(("asking", "blocked", "in_review", "over_budget"), "warn"),
    "running": "info",
}

Json = dict[str, Any]
Slot = tuple[int, str]
"""A column, and the stage whose box or line is in it."""


def listing(visit: Visit) -> str:
    return visit.render("pages/workloads.html", found=visit.read("workload", "list", *visit.paging()), tones=TONES)


def workload(visit: Visit, workload_id: int) -> str:
    found = visit.read("workload", "status", workload_id)
    added = visit.slot("workload", workload=found)
    return visit.render("pages/workload.html", workload=found, graph=layout(found["stages"]), tones=TONES, added=added)


def part_of(visit: Visit, ticket: Json) -> str | None:
    if not (ticket["workOrder"] and ticket["workOrder"]["role"]):
        return None
    found = visit.read("workload", "status", ticket["ticketId"])
    return visit.render("pages/part-of.html", workload=found, ticket=ticket, tones=TONES)


def layout(stages: list[Json]) -> Json:
    """A column for each step of the longest chain. A line that passes a column gets a row there, and so hits no box."""
    depth = depths({each["id"]: each["dependsOn"] for each in stages})
    sources: dict[Slot, list[Slot]] = {(depth[each["id"]], each["id"]): [] for each in stages}
    for stage in stages:
        for before in stage["dependsOn"]:
            passed = ((column, before) for column in range(depth[before], depth[stage["id"]]))
            for left, right in pairwise([*passed, (depth[stage["id"]], stage["id"])]):
                sources.setdefault(right, []).append(left)
    columns = [[slot for slot in sources if slot[0] == index] for index in range(max(depth.values()) + 1)]
    rows, places = max(map(len, columns)), dict[Slot, tuple[float, float]]()
    for index, column in enumerate(columns):
        column.sort(key=lambda slot: mean(places[each][1] for each in sources[slot]) if sources[slot] else 0)
        for row, slot in enumerate(column):
            places[slot] = 1 + index * COLUMN, 1 + (row + (rows - len(column)) / 2) * ROW
    return {
        "size": (len(columns) * COLUMN - COLUMN + WIDTH + 2, rows * ROW - ROW + HEIGHT + 2),
        "box": (WIDTH, HEIGHT),
        "places": {name: places[column, name] for name, column in depth.items()},
        "edges": [_curve(places[left], places[right]) for right in sources for left in dict.fromkeys(sources[right])],
    }


def _curve(start: tuple[float, float], end: tuple[float, float]) -> str:
    """It goes on through the slot that it reaches, where a box covers it."""
    (left, top), (right, bottom) = (start[0] + WIDTH, start[1] + HEIGHT / 2), (end[0], end[1] + HEIGHT / 2)
    middle = (left + right) / 2
    return f"M{left} {top}C{middle} {top} {middle} {bottom} {right} {bottom}h{WIDTH}"
