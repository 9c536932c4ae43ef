from collections.abc import Iterator

from remits_cli import Command, HelpSection, Panel, hookimpl
from remits_components.declarations import FAMILIES, LANGUAGES, ComponentFamily, Language
from remits_components.hookspecs import ClientHooks


@hookimpl
def remits_hookspecs() -> object:
    return ClientHooks


@hookimpl
def remits_component_families() -> Iterator[ComponentFamily]:
    yield from FAMILIES


@hookimpl
def remits_languages() -> Iterator[Language]:
    yield from LANGUAGES


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command(
        "components",
        "Stage, inspect and land components.",
        "remits_components.commands:components",
        HelpSection.MAIN_LOOP,
    )
    yield Command(
        "workspace",
        "Show or name this checkout's lane.",
        "remits_components.commands.workspace:workspace",
        HelpSection.MAIN_LOOP,
    )


@hookimpl
def remits_panels() -> Iterator[Panel]:
    columns = {
        "Lane": "laneId",
        "Branch": "gitBranch",
        "Workspace": "workspace",
        "Entries": "overlay",
        "Staged": "stagedAt",
    }
    yield Panel("Lanes", ("components", "lanes"), "lanes", columns, "components/lanes?lane-id={laneId}")


@hookimpl(optionalhook=True)
def remits_pages() -> Iterator[object]:
    from remits_console.api import ConsolePage

    yield ConsolePage("/components", "remits_components.pages:components", "Components", 70)
    yield ConsolePage("/components/lanes", "remits_components.pages:lanes")
    yield ConsolePage("/components/variants", "remits_components.pages:variants")
    yield ConsolePage("/components/history", "remits_components.pages:history")
    yield ConsolePage("/components/source/{path:path}", "remits_components.pages:source")
