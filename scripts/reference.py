"""Writes docs/commands.md and docs/errors.md from the commands and codes themselves. `--check` only compares."""

import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from remits_cli import ErrorCode
from remits_cli.plugins.catalog import CATALOG
from remits_cli.plugins.index import PluginIndex
from remits_cli.state import StateFolder

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTICE = "<!-- Written by scripts/reference.py. Change the code, then run that. -->\n"


def row(*cells: object) -> str:
    return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"


def commands() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        index = PluginIndex.load(StateFolder(Path(folder), print))
    entries = [
        each for name, each in sorted(index.commands.items()) if name and each["runs"] and each["plugin"] in CATALOG
    ]
    shared = {spelling: meaning for each in entries for spelling, meaning in each["sharedOptions"]}
    yield from ("# Commands\n", NOTICE, "## Shared options\n", row("Option", "Meaning"), row("---", "---"))
    yield from (row(f"`{spelling}`", meaning) for spelling, meaning in sorted(shared.items()))
    for each in entries:
        yield f"\n## {each['name']}\n"
        usage = " ".join(["remits-cli", each["name"], *each["usage"]])
        effect = each["effect"] + (", on this machine" if each["local"] else "")
        yield f"`{usage}` (plugin {each['plugin']}; effect: {effect})\n"
        yield f"{each['description']}\n"
        yield "\n".join(["```sh", *each["examples"], "```\n"])
        if each["options"]:
            yield from (row("Option", "Meaning"), row("---", "---"))
            yield from (*(row(f"`{spelling}`", meaning) for spelling, meaning in each["options"]), "")
        yield "Shared options: " + " ".join(f"`{spelling.split()[0]}`" for spelling, _ in each["sharedOptions"])


def errors() -> Iterator[str]:
    yield from (
        "# Error codes\n",
        NOTICE,
        "A failure has one of these in `error.code`. [Output](output.md) explains the exit codes.",
    )
    for plugin in CATALOG:
        module = f"remits_{'cli' if plugin == 'core' else plugin}.codes"
        if find_spec(module):
            import_module(module)
            yield from (f"\n## {plugin}\n", row("Code", "Exit", "Meaning"), row("---", "---", "---"))
            codes = (code for kind in ErrorCode.__subclasses__() if kind.__module__ == module for code in kind)
            yield from (row(f"`{code.name}`", code.exit_code, code.meaning) for code in codes)


if __name__ == "__main__":
    for page, lines in {DOCS / "commands.md": commands(), DOCS / "errors.md": errors()}.items():
        text = "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            page.write_text(text, encoding="utf-8")
        elif page.read_text(encoding="utf-8") != text:
            sys.exit(f"docs/{page.name} is out of date. Run: python scripts/reference.py")
