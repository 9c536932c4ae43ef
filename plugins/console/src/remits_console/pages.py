"""The two pages that are the console's own. Plugins fill them."""

import re
from functools import reduce
from typing import Any
from urllib.parse import quote

from remits_cli import Effect, Exit, RemitsError
from remits_console.visits import Visit

MOST_ROWS = 8


def inbox(visit: Visit) -> str:
    return visit.render("inbox.html", needs=visit.slot("inbox"))


def overview(visit: Visit) -> str:
    identity = visit.read("whoami")
    declared = (each.fields for each in visit.plugins.extensions("panels"))
    panels = [
        _panel(visit, **each) for each in declared if visit.plugins.route(each["command"])[0]["effect"] == Effect.READ
    ]
    return visit.render("overview.html", identity=identity, added=visit.slot("overview"), panels=panels)


def _panel(
    visit: Visit, title: str, command: list[str], rows: str, columns: dict[str, str], page: str | None
) -> dict[str, Any]:
    try:
        result, problem = visit.read(*command), None
    except RemitsError as error:
        if error.exit_code is Exit.UNAVAILABLE:
            raise
        result, problem = None, error.message
    found = result.get(rows, [])[:MOST_ROWS] if isinstance(result, dict) else []
    cells = [
        (page and visit.url() + _filled(page, row), [_field(row, path) for path in columns.values()]) for row in found
    ]
    return {"title": title, "headings": list(columns), "rows": cells, "problem": problem}


def _filled(page: str, row: object) -> str:
    return re.sub(r"\{([\w.]+)\}", lambda name: quote(str(_field(row, name[1])), safe=""), page)


def _field(row: object, path: str) -> object:
    def step(value: object, key: str) -> object:
        if isinstance(value, list):
            return ", ".join(str(step(each, key)) for each in value)
        return value.get(key) if isinstance(value, dict) else None

    found = reduce(step, path.split("."), row)
    return ", ".join(map(str, found)) if isinstance(found, list) else found
