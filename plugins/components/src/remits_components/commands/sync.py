from typing import Any

import click

from remits_cli import App, Effect, command
from remits_cli.options import BRANCH, limit, offset
from remits_components.commands import evidence, gating
from remits_components.commands.parameters import dry_run
from remits_components.contract.landing import (
    HISTORY,
    PLAN,
    SYNC,
    Gates,
    HistoryRequest,
    RevisionList,
    Rollback,
    SyncRequest,
    SyncResult,
)
from remits_components.render import landing as render


@command(
    terminal=True,
    effect=Effect.PROD_WRITE,
    narrow=gating.dry_run_narrows,
    render=render.sync,
    world=[BRANCH],
    examples=["--dry-run", "--safe", "--expected-removed action:5"],
    evidence=evidence.of_sync,
)
@dry_run
@gating.safe
@click.option("--names-only", is_flag=True, help="A dry run that prints one line for each planned write.")
@click.option("--summary", is_flag=True, help="Leave unchanged components out of the result.")
@click.option("--changed-only", is_flag=True, help="Refuse writes to components that this checkout did not change.")
@click.option(
    "--changed-since", metavar="REF", help="As --changed-only, but your commits since this one count as changes too."
)
@click.option("--fail-on-removed", is_flag=True, help="Refuse any deletion that --expected-removed does not name.")
@click.option("--fail-on-errors", is_flag=True, help="Refuse if a component has an error, rather than leave it out.")
@click.option("--no-push", is_flag=True, help="Write nothing to the remote. `new_` files are left out.")
@gating.create_variant
@gating.approvals
def sync(
    app: App, safe: bool, summary: bool, changed_only: bool, changed_since: str | None, no_push: bool, **flags: Any
) -> SyncResult:
    """Make committed source follow the branch as it is on the git remote.

    On trunk that changes what live traffic runs; on a variant branch, what its subscribers run. The platform numbers
    `new_` files and pushes that commit, so pull afterwards; a protected branch that refuses it goes live all the
    same. A deletion is refused unless you name it.
    """
    gating.require_branch(app)
    gates = Gates.model_validate(flags)
    if safe:
        gates = gating.made_safe(app, gates, changed_since)
    elif changed_only or changed_since:
        gates = gates.model_copy(update={"changed_only": gating.changed_set(app, changed_since)})
    request = SyncRequest(gates=gates, **gating.origin_of(app), push=not no_push, summary=summary or safe)
    if safe and app.effect.writes and not gates.yes:
        request = _shown_first(app, request)
    return _land(app, request)


@command(
    terminal=True,
    effect=Effect.PROD_WRITE,
    narrow=gating.dry_run_narrows,
    render=render.sync,
    world=[BRANCH],
    examples=["--yes", "--to 12 --dry-run"],
)
@click.option(
    "--to", type=int, metavar="REVISION", help="The revision to go back to. By default, undo the latest change."
)
@dry_run
@gating.approvals
def rollback(app: App, to: int | None, **flags: Any) -> SyncResult:
    """Take the branch's source back to an earlier revision.

    The platform pushes a commit that reverts the files, and syncs it, so a later landing does not undo the rollback.
    On a protected branch the rollback holds without that commit.
    """
    gating.require_branch(app)
    gates = Gates.model_validate(flags | {"trunk_needs_yes": True})
    return _land(app, SyncRequest(gates=gates, rollback=Rollback(to=to), summary=True))


@command(effect=Effect.READ, render=render.history, world=[BRANCH])
@limit(20)
@offset
@click.option("--all-branches", is_flag=True, help="List trunk and every variant, not only what this branch runs.")
@click.option("--revision", type=int, metavar="N", help="Show only this revision, on whichever branch it is.")
def history(app: App, limit: int, offset: int, all_branches: bool, revision: int | None) -> RevisionList:
    """List what has landed, newest first."""
    asked = HistoryRequest(limit=limit, offset=offset, all_branches=all_branches, revision=revision)
    found = app.client.call(HISTORY, asked)
    if found.total > 1 and not all_branches:
        app.suggest("See what undoing the latest would change", "components", "rollback", "--dry-run")
    return found


def _shown_first(app: App, request: SyncRequest) -> SyncRequest:
    lenient = request.gates.model_copy(update={"trunk_needs_yes": False})
    plan = gating.send(app, PLAN, request.model_copy(update={"gates": lenient}))
    if not plan.trunk:
        app.output.note("Planned writes:", *(f"  {line}" for line in render.names(plan)))
    return gating.held_to(plan, request)


def _land(app: App, request: SyncRequest) -> SyncResult:
    endpoint = SYNC if app.effect.writes else PLAN
    result, _ = gating.with_confirmation(app, request, lambda each: gating.send(app, endpoint, each))
    git = app.checkout.git if app.checkout and app.checkout.git_root and app.checkout.branch == result.branch else None
    # git fails, and lists nothing, if this checkout lacks the commit.
    beyond = "rev-list", "--max-count=1", "--end-of-options", f"{result.commit}..HEAD"
    if git and result.commit and git.run(*beyond, accept=(0, 128)).stdout:
        app.warn(
            f"This checkout has commits that are not pushed, and the platform sees only the remote's {result.branch}."
        )
    if result.push_refused:
        app.suggest("On your next branch, make the edits that were refused", "components", "reconcile")
    if result.synced:
        app.suggest("See what has landed", "components", "history")
    elif result.writes() and not request.rollback:
        app.suggest("Land it, with the gates on", "components", "sync", "--safe")
    return result
