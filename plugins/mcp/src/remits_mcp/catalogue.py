"""The tools, from the commands. An agent pays for every byte of their list in every conversation."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from remits_cli import Effect
from remits_cli.hosting import CATALOG, CommandEntry, PluginIndex
from remits_sdk.api import Signature, signature_of

BUDGET_BYTES = 24_000
MOST_FAMILIES = 5
OTHER = "other"
OPERATIONS = ("ops", "secrets", "notifications")
"""The plugins whose commands are one family."""
MAIN_LOOP = (
    "whoami",
    "components stage",
    "components status",
    "components sync",
    "components commit",
    "test run",
    "test status",
    "tool",
    "verify start",
    "verify claim",
    "verify test",
    "verify report",
    "ticket read",
    "ticket queue",
)
"""These, and third parties' commands, are the last to be folded into their family."""

READING_WITHOUT_FLAGS = ("run",)
"""Where only reading is allowed, these are offered although some of their options write."""

Group = tuple[bool, str, bool]
"""Whether its commands are among the last to be folded, their family, and whether they only read."""

# The host is the server's to choose, and a stream has no place in a result.
_WITHHELD = ("base_url", "timeout_ms", "watch")


@dataclass(frozen=True)
class Offer:
    entry: CommandEntry
    signature: Signature

    @property
    def family(self) -> str:
        """Its first word or, in a plugin with many first words, the plugin."""
        plugin = "ops" if self.entry["plugin"] in OPERATIONS else str(self.entry["plugin"])
        is_wide = plugin in CATALOG and len(CATALOG[plugin].commands) > MOST_FAMILIES
        return plugin if is_wide else self.entry["name"].partition(" ")[0]

    @property
    def reads(self) -> bool:
        return not Effect(self.entry["effect"]).writes

    def input_schema(self, *, described: bool = False) -> dict[str, Any]:
        properties = self.signature.options["properties"]
        return self.signature.options | {
            "properties": {
                key: {facet: value for facet, value in schema.items() if described or facet != "description"}
                for key, schema in properties.items()
                if key not in _WITHHELD
            }
        }


@dataclass(frozen=True)
class McpTool:
    """One command, or several of a family that `command` chooses among."""

    name: str
    offers: Mapping[str, Offer]
    """By the command's name. A tool for one command has it under the empty text."""
    described: bool = False

    def to_json(self) -> dict[str, Any]:
        offers = list(self.offers.values())
        hints: dict[str, bool] = {"readOnlyHint": offers[0].reads}
        if not offers[0].reads:
            hints["destructiveHint"] = any(
                each.entry["effect"] == Effect.PROD_WRITE or each.entry["discovers"] for each in offers
            )
        if single := self.offers.get(""):
            about, schema = (
                single.entry["description" if self.described else "summary"],
                single.input_schema(described=self.described),
            )
        else:
            about = "Runs a command. `help` gives its options."
            schema = {
                "type": "object",
                "properties": {"command": {"enum": list(self.offers)}, "options": {"type": "object"}},
                "required": ["command"],
            }
        return {"name": self.name, "description": about, "inputSchema": schema, "annotations": hints}


def offered(plugins: PluginIndex, only: Collection[str], *, read_only: bool) -> list[Offer]:
    usable = (
        each
        for each in plugins.commands.values()
        if each["name"] and each["runs"] and not (each["attended"] or each["rivals"])
    )
    offers = (
        Offer(entry, signature_of(plugins, entry))
        for entry in usable
        if not only or entry["name"].partition(" ")[0] in only
    )
    if not read_only:
        return list(offers)
    readable = (
        each for each in offers if each.reads or each.entry["discovers"] or each.entry["name"] in READING_WITHOUT_FLAGS
    )
    return [replace(each, entry={**each.entry, "effect": Effect.READ}) for each in readable]


def arrange(offers: list[Offer]) -> dict[str, McpTool]:
    """The richest list that fits the budget: described tools, else bare ones, else the largest families folded."""
    groups = _grouped(offers)
    queue = sorted((key for key in groups if len(groups[key]) > 1), key=lambda key: (key[0], -len(groups[key])))
    # Before any of the main loop is folded, the commands that have no family to join make one together.
    strays = [key for key in groups if not key[0] and len(groups[key]) == 1]
    steps = [[key] for key in queue if not key[0]] + [strays] + [[key] for key in queue if key[0]]
    for done in range(-1, len(steps) + 1):
        folded = {key: OTHER if step is strays else key[1] for step in steps[: max(done, 0)] for key in step}
        tools = {tool.name: tool for tool in _tools(groups, folded, described=done < 0)}
        if len(json.dumps([tool.to_json() for tool in tools.values()], separators=(",", ":"))) <= BUDGET_BYTES:
            break
    return tools


def unlisted(offers: list[Offer]) -> dict[str, McpTool]:
    """Each command by itself and in its family. So a program's call works, however the list happens to be folded."""
    groups = _grouped(offers)
    ways: list[dict[Group, str]] = [{key: key[1] for key in groups}, dict.fromkeys(groups, OTHER), {}]
    return {tool.name: tool for folded in ways for tool in _tools(groups, folded, described=False)}


def _grouped(offers: list[Offer]) -> dict[Group, list[Offer]]:
    groups = defaultdict(list)
    for offer in offers:
        is_favoured = offer.entry["name"] in MAIN_LOOP or offer.entry["plugin"] not in CATALOG
        groups[is_favoured, offer.family, offer.reads].append(offer)
    return groups


def _tools(
    groups: Mapping[Group, list[Offer]],
    folded: Mapping[Group, str],
    *,
    described: bool,
) -> Iterator[McpTool]:
    together: dict[str, dict[str, Offer]] = defaultdict(dict)
    for key, offers in groups.items():
        for offer in offers:
            if key in folded:
                together[f"{folded[key]}_{'queries' if offer.reads else 'changes'}"][offer.entry["name"]] = offer
            else:
                yield McpTool(offer.entry["name"].replace(" ", "_"), {"": offer}, described)
    yield from (McpTool(name, offers) for name, offers in together.items())
