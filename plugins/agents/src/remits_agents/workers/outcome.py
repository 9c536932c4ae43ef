"""How a turn ended, from the agent's exit status and the end of its output."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from remits_agents.reports import TurnReport
from remits_agents.workers.folder import SPENT, WorkerFolder
from remits_cli import Redactor
from remits_cli.hosting import is_secret_name
from remits_cli.text import clip, printable

SHOWN_LINES = 5
_NUMBERS = ("input_tokens", "output_tokens", "cost_usd")


def outcome_of(
    folder: WorkerFolder, launch: Mapping[str, Any], lines: Iterable[str], *, failed: bool
) -> dict[str, Any]:
    """Fields of a `WorkerReport`."""
    events, plain = _sorted_out(lines)
    report = TurnReport()
    with suppress(AttributeError, TypeError, ValueError, ImportError):  # Another version may say other things.
        report = resolve_name(launch["report"])(events)
    usage = {name: value for name in _NUMBERS if isinstance(value := getattr(report, name), int | float)}
    if totals := {name: usage[name] for name in report.cumulative if name in usage}:
        before = folder.read(SPENT) if launch["resumed"] else {}
        folder.write(SPENT, totals)
        usage |= {name: max(0, round(value - before.get(name, 0), 8)) for name, value in totals.items()}
    if not failed:
        return {"usage": usage}
    mask = Redactor(value for name, value in launch["env"].items() if is_secret_name(name) or name.endswith("_KEY"))
    said = str(report.error).splitlines() if report.error else plain[-SHOWN_LINES:]
    details = clip("\n".join(map(printable, mask.text("\n".join(said)).split("\n"))), 2000).strip()
    was_answered = usage.get("output_tokens") or usage.get("cost_usd")
    return {"usage": usage, "details": details or None, "failed_early": not was_answered}


def _sorted_out(lines: Iterable[str]) -> tuple[list[dict[str, Any]], list[str]]:
    events, plain = [], []
    for line in filter(str.strip, lines):
        try:
            events.append({**json.loads(line)})
        except (ValueError, TypeError, RecursionError):
            plain.append(line)
    return events, plain
