from typing import Any

import click

from remits_cli import App, Effect, command
from remits_cli.options import RESOLVING_FLAGS, limit, offset
from remits_components.commands.parameters import component_type
from remits_components.contract import Changes
from remits_components.contract.inspection import (
    DIFF,
    EXPLAIN,
    LIST,
    SHOW,
    ComponentList,
    ComponentQuery,
    Diff,
    DiffRequest,
    DiffSide,
    ExplainRequest,
    Explanation,
    ShownComponent,
    ShowRequest,
)
from remits_components.edits import with_changes
from remits_components.names import Family
from remits_components.render import inspection as render


@command(
    effect=Effect.READ,
    render=render.diff,
    world=RESOLVING_FLAGS,
    examples=["", "'Post Invoice' --from trunk --to lane"],
)
@click.argument("component", required=False)
@click.option(
    "--from", "base", type=click.Choice(DiffSide, False), help="What to compare from (default: what has landed)."
)
@click.option(
    "--to",
    "head",
    type=click.Choice(DiffSide, False),
    default="working",
    help="What to compare to (default: your working files).",
)
@component_type
def diff(app: App, component: str | None, base: DiffSide | None, head: DiffSide, component_type: Family | None) -> Diff:
    """Compare two of the working tree, the lane, the variant and trunk, as a unified diff.

    COMPONENT is a name or an id. Without it, every component is compared.
    """

    def ask(changes: Changes | None) -> Diff:
        return app.client.call(
            DIFF, DiffRequest(base=base, head=head, component=component, component_type=component_type, changes=changes)
        )

    return with_changes(app, ask) if DiffSide.WORKING in (base, head) else ask(None)


@command(
    effect=Effect.READ,
    render=render.explanation,
    world=RESOLVING_FLAGS,
    examples=["'Post Invoice' --as-account 900003"],
)
@click.argument("component")
@component_type
def explain(app: App, component: str, component_type: Family | None) -> Explanation:
    """Show which layer a run takes COMPONENT from, and what that layer hides. COMPONENT is a name or an id."""
    found = with_changes(
        app,
        lambda changes: app.client.call(
            EXPLAIN, ExplainRequest(component=component, component_type=component_type, changes=changes)
        ),
    )
    app.suggest("Compare it with what has landed", "components", "diff", "--to", "lane", "--", component)
    return found


@command("list", effect=Effect.READ, render=render.components, world=RESOLVING_FLAGS)
@click.option("--search", metavar="TEXT", help="Only those with this in their name.")
@component_type
@limit(100)
@offset
def list_components(app: App, **options: Any) -> ComponentList:
    """List the components that a run would meet, and the layer of each. On prod data, that is what has landed."""
    found = app.client.call(LIST, ComponentQuery(**options))
    if found.components:
        app.suggest("See the first", "components", "show", found.components[0].path)
    else:
        app.suggest("See how to make one", "components", "new", "--help")
    return found


@command(effect=Effect.READ, render=render.component, world=RESOLVING_FLAGS, examples=["'Post Invoice'"])
@click.argument("component")
@component_type
@click.option("--run", metavar="ID", help="Show it as this run or test run had it, whatever has changed since.")
def show(app: App, **options: Any) -> ShownComponent:
    """Show a component's source, which components it uses, and which use it. COMPONENT is a name, an id or a path.

    A use is an import, or a call that spells the name out.
    """
    found = app.client.call(SHOW, ShowRequest(**options))
    app.suggest("See which layer it comes from", "components", "explain", "--", found.name)
    return found
