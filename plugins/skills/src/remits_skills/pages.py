"""The skill's files, from the commands that are installed."""

import re
import shlex
from collections import defaultdict
from pathlib import Path

from remits_cli.hosting import CommandEntry, PluginIndex, help_lines


def pages(plugins: PluginIndex) -> dict[str, str]:
    by_plugin = defaultdict(list)
    for name, entry in sorted(plugins.commands.items()):
        if name and entry["runs"]:
            by_plugin[re.sub(r"[^\w-]", "-", entry["plugin"])].append(entry)
    families = {
        plugin: ", ".join(dict.fromkeys(each["name"].split()[0] for each in entries))
        for plugin, entries in sorted(by_plugin.items())
    }
    guide = [
        line for line in Path(__file__).with_name("SKILL.md").read_text("utf-8").splitlines() if _applies(plugins, line)
    ]
    links = {plugin: f"[{words}](references/{plugin}.md)" for plugin, words in families.items()}
    # Those that are named for their only command share a line.
    guide.append("- " + ", ".join(link for plugin, link in links.items() if families[plugin] == plugin))
    guide += [f"- {plugin}: {link}" for plugin, link in links.items() if families[plugin] != plugin]
    references = {
        f"references/{plugin}.md": _reference(plugins, plugin, entries) for plugin, entries in by_plugin.items()
    }
    return {"SKILL.md": "\n".join(guide) + "\n", **references}


def _applies(plugins: PluginIndex, line: str) -> bool:
    """A line about a command that is not installed is left out."""
    if not (mentioned := re.match(r"- `remits-cli ([^`]+)`", line)):
        return True
    entry, rest = plugins.route(shlex.split(mentioned[1]))
    return entry["runs"] and (entry["takesArguments"] or not rest or rest[0].startswith("-"))


def _reference(plugins: PluginIndex, plugin: str, entries: list[CommandEntry]) -> str:
    head, contents, body = [f"# Commands of the plugin {plugin}", "", "## Table of contents", ""], [], list[str]()
    for entry in entries:
        contents.append(f"- L{len(head) + len(entries) + len(body) + 2}  {entry['name']}")
        body += [
            "",
            f"## {entry['name']}",
            "",
            f"Effect: {entry['effect']}.",
            "",
            "```text",
            *help_lines(plugins, entry, 100),
            "```",
        ]
    return "\n".join([*head, *contents, *body]) + "\n"
