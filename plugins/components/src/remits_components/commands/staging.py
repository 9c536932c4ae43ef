import click

from remits_cli import App, Code, command
from remits_cli.options import BRANCH, WORKSPACE
from remits_components.commands import evidence
from remits_components.contract import STAGE, Changes, Staged, StageMode, StageRequest
from remits_components.edits import Edits, in_own_checkout, prepare_packages, with_edits
from remits_components.render import lanes as render


@command(
    render=render.staged,
    world=[BRANCH, WORKSPACE],
    examples=["--workset", "--changed-only --workspace fees"],
    evidence=evidence.of_stage,
)
@click.option(
    "--workset", is_flag=True, help="Stage the uncommitted changes, and take everything else out of the lane."
)
@click.option("--changed-only", is_flag=True, help="Stage what git says changed, and keep earlier entries.")
@click.option("--replace-lane", is_flag=True, help="With --changed-only: the same as --workset.")
@click.option(
    "--empty-workset",
    type=click.Choice(["keep", "clear"], False),
    help="Whether --workset empties the lane when nothing has changed (default: keep).",
)
def stage(app: App, workset: bool, changed_only: bool, replace_lane: bool, empty_workset: str | None) -> Staged:
    """Put this checkout's components in its lane, where runs find them before committed source.

    By default the lane becomes a snapshot of the whole repository. Live traffic never sees a lane.
    """
    if workset or (changed_only and replace_lane):
        mode = StageMode.WORKSET
    else:
        mode = StageMode.MERGE if changed_only else StageMode.FULL
    if mode is not StageMode.WORKSET and (replace_lane or empty_workset):
        raise Code.USAGE("--replace-lane goes with --changed-only, and --empty-workset with --workset.")
    if app.checkout and not in_own_checkout(app):
        app.warn(
            f"The files of account {app.checkout.info['accountId']} are staged for account {app.claim.repo_account_id}."
        )
    prepare_packages(app)
    staged = _stage_checkout(app, mode, clear_if_empty=empty_workset == "clear")
    app.suggest("Run the tests", "test", "run")
    return staged


def _stage_checkout(app: App, mode: StageMode, *, clear_if_empty: bool = False) -> Staged:
    def send(edits: Edits) -> Staged:
        worktree, edited = edits.worktree, None
        if mode is not StageMode.FULL:
            selected = workset = ahead = worktree.uncommitted()
        else:
            workset, ahead = worktree.since(worktree.head), edits.difference()
            edited = [stem.path for stem in ahead.changed]
            selected = ahead._replace(changed=worktree.everything())

        def ask(changes: Changes) -> Staged:
            request = StageRequest(
                mode=mode,
                changes=changes,
                workset=worktree.size_of(workset),
                edited=edited,
                clear_if_empty=clear_if_empty,
                on_purpose=True,
            )
            return app.client.call(STAGE, request)

        return edits.send(ask, selected, ahead=ahead)

    return with_edits(app, send)
