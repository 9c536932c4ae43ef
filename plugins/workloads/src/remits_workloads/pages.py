"""Workloads in the console."""

from collections import defaultdict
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
    """A column for each step of the longest chain. Within one, a stage stands near those that it depends on."""
    depth, columns, places = (
        depths({each["id"]: each["dependsOn"] for each in stages}),
        defaultdict(list),
        dict[str, Any](),
    )
    for stage in stages:
        columns[depth[stage["id"]]].append(stage)
    rows = max(map(len, columns.values()))
    for index, column in sorted(columns.items()):
        column.sort(key=lambda stage: mean(places[each][1] for each in stage["dependsOn"]) if index else 0)
        for row, stage in enumerate(column):
            places[stage["id"]] = 1 + index * COLUMN, 1 + (row + (rows - len(column)) / 2) * ROW
    return {
        "size": (len(columns) * COLUMN - COLUMN + WIDTH + 2, rows * ROW - ROW + HEIGHT + 2),
        "box": (WIDTH, HEIGHT),
        "places": places,
        "edges": [_curve(places[before], places[each["id"]]) for each in stages for before in each["dependsOn"]],
    }


def _curve(start: tuple[float, float], end: tuple[float, float]) -> str:
    (left, top), (right, bottom) = (start[0] + WIDTH, start[1] + HEIGHT / 2), (end[0], end[1] + HEIGHT / 2)
    middle = (left + right) / 2
    # One that passes other columns dips, so that it is not taken for a line between their boxes.
    dip = HEIGHT * 0.9 if right - left > COLUMN and top == bottom else 0
    return f"M{left} {top}C{middle} {top + dip} {middle} {bottom + dip} {right} {bottom}"
