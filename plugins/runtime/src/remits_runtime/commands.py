"""`guides`: how each family is written. The calls are read from the binding itself, and the examples are tested."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

import remits
from remits_cli import App, Effect, Model, command
from remits_cli.text import table

FOLDER = Path(__file__).with_name("guides")
FAMILIES = (
    "schema",
    "reader",
    "action",
    "rule",
    "embeddable",
    "html-template",
    "prompt",
    "tool",
    "agent",
    "test",
    "module",
)
_FILE = re.compile(r"^`(components/[^`]+)`\n\n```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Guide(Model):
    family: str | None
    text: str
    calls: dict[str, str]
    files: dict[str, str]
    """The example, by path. `test run` passes on it."""


def render(guide: Guide) -> Iterator[str]:
    yield from guide.text.splitlines()
    yield from ("", "## Calls", "")
    for call, meaning in guide.calls.items():
        yield from (call, *(f"    {line}" for line in meaning.splitlines() if line))


def _family(text: str) -> str:
    plain = re.sub(r"[^a-z]", "", text.lower()).removesuffix("s")
    if found := next((each for each in FAMILIES if each.replace("-", "") == plain), None):
        return found
    raise ValueError(f"{text!r} is not one of {', '.join(FAMILIES)}")


@command(effect=Effect.READ, local=True, render=render)
@click.argument("family", required=False, type=_family)
def guides(app: App, family: str | None) -> Guide:
    """Show the calls on a component's context or, for FAMILY, how it is written, with an example that runs."""
    owners = {"ctx": remits.Context, "ctx.documents(collection)": remits.Collection, "ctx.files": remits.Files}
    calls = dict(call for owner, kind in owners.items() for call in _calls(owner, kind))
    if family is None:
        summaries = ((each, _page(each).splitlines()[2].partition(". ")[0]) for each in FAMILIES)
        app.suggest("See one family", "guides", "action")
        return Guide(family=None, text="\n".join(["# Components", "", *table(summaries)]), calls=calls, files={})
    text = _page(family)
    used = {call: meaning for call, meaning in calls.items() if _spelling(call) in text}
    app.suggest("See every call", "guides")
    return Guide(family=family, text=text, calls=used, files=dict(_FILE.findall(text)))


def _spelling(call: str) -> str:
    """How an example shows that it uses a call. Files and collections have calls of the same names."""
    owner, _, name = call.rpartition("(")[0].rpartition(".")
    return f"{owner if owner == 'ctx.files' else ''}.{name}("


def _page(family: str) -> str:
    return (FOLDER / f"{family}.md").read_text("utf-8")


def _calls(owner: str, kind: type) -> Iterator[tuple[str, str]]:
    for name, function in vars(kind).items():
        if inspect.isfunction(function) and function.__name__ == name and not name.startswith("_"):
            _, *parameters = inspect.signature(function).parameters.values()
            shown = ", ".join(str(each.replace(annotation=each.empty)) for each in parameters)
            yield f"{owner}.{name}({shown})", inspect.getdoc(function) or ""
