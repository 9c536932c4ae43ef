import click

from remits_cli import App, Effect, NextAction, command
from remits_cli.options import AS_ACCOUNT, BRANCH, VARIANT_BRANCH, WORKSPACE
from remits_cli.text import some
from remits_cli.world import Source
from remits_components.contract import RunSource
from remits_components.edits import with_run_source
from remits_testing import render
from remits_testing.codes import SuiteCode
from remits_testing.commands.waiting import keep_waiting, wait_for
from remits_testing.contract import RUN, RUN_STATUS, SUITE_ITSELF, RunQuery, RunRequest, RunStatus, SuiteRun

watch = click.option("--watch", is_flag=True, default=True, help="Follow progress live. `--watch false` only waits.")
wait_timeout = click.option(
    "--wait-timeout",
    type=click.FloatRange(0, 86400),
    default=1800,
    metavar="SECONDS",
    help="When to stop waiting (1800).",
)


@command(
    render=render.verdict, world=[BRANCH, WORKSPACE, AS_ACCOUNT, VARIANT_BRANCH], follows=True, prod_by_flag_only=True
)
@click.option("--test", metavar="ID|NAME", help="The suite. Without it, every suite runs.")
@click.option("--names", multiple=True, metavar="A|B", help="Only these cases. It may be repeated.")
@click.option("--no-stage", is_flag=True, help="Run the lane as it is, and only name the edits that it lacks.")
@click.option("--wait", is_flag=True, default=True, help="Wait for the verdict. `--wait false` returns the task id.")
@watch
@wait_timeout
def run(
    app: App, test: str | None, names: tuple[str, ...], no_stage: bool, wait: bool, watch: bool, wait_timeout: float
) -> SuiteRun:
    """Stage this checkout's edits, run suites on the platform, and group the failures by root.

    Nothing is staged with --no-stage, --branch, --variant-branch or prod.
    The data lane is test unless --data-mode says prod.
    """

    def launch(source: RunSource | None) -> SuiteRun:
        flagged = app.claim.sources["data_mode"] is Source.FLAG
        request = RunRequest(
            test=test, names=list(names), source=source, data_mode_source="explicitFlag" if flagged else "cliDefault"
        )
        return app.client.call(RUN, request)

    launched = with_run_source(app, launch, no_stage=no_stage)
    app.emit("start", taskId=launched.task_id, suites=[suite.name for suite in launched.suites])
    if not wait:
        app.next_actions.append(keep_waiting(launched))
        return launched
    finished = wait_for(app, launched, watch=watch, seconds=wait_timeout)
    return _judged(app, finished.model_copy(update={"staged": launched.staged}))


@command(effect=Effect.READ, render=render.verdict, world=[BRANCH], follows=True)
@click.option("--task-id", required=True, metavar="ID", help="The run, as `test run` named it.")
@click.option("--wait", is_flag=True, help="Wait for the verdict if the run has not finished.")
@watch
@wait_timeout
def status(app: App, task_id: str, wait: bool, watch: bool, wait_timeout: float) -> SuiteRun:
    """Give the verdict of a run, in the world that it ran in. Exits 8 while it is still running."""
    found = app.client.call(RUN_STATUS, RunQuery(task_id=task_id))
    app.emit("start", taskId=task_id, suites=[suite.name for suite in found.suites])
    if app.options["branch"] not in (None, app.world.git_branch):
        app.warn(f"This run used the lane of branch {app.world.git_branch}, not {app.options['branch']}.")
    if wait and found.status.pending:
        found = wait_for(app, found, watch=watch, seconds=wait_timeout)
    return _judged(app, found)


def _judged(app: App, run: SuiteRun) -> SuiteRun:
    if run.status.pending:
        raise SuiteCode.STILL_RUNNING(f"Task {run.task_id} has not finished.", keep_waiting(run), result=run)
    if run.status is RunStatus.INTERRUPTED:
        suite = ["--test", run.suites[0].name] if len(run.suites) == 1 else []
        again = _rerun(app, "Run it again", *suite, *(word for name in run.names for word in ("--names", name)))
        raise SuiteCode.RUN_INCOMPLETE(f"Task {run.task_id} has no verdict. {run.problem}", again, result=run)
    if run.status is RunStatus.PASSED:
        return run
    reasons = [f"{run.failed} of {run.total} cases failed."] if run.failed else []
    reasons += [f"No case is called {some(map(repr, run.unmatched))}."] if run.unmatched else []
    actions = [
        _rerun(
            app,
            "Largest root first",
            "--test",
            root.suite,
            *([] if root.example == SUITE_ITSELF else ["--names", root.example]),
        )
        for root in run.failure_roots[:1]
    ]
    fix = (
        "Mend the largest root against one case, then run everything again."
        if run.failed
        else "Check --names against the suite."
    )
    raise SuiteCode.TEST_FAILED(" ".join(reasons), *actions, fix=fix, result=run)


def _rerun(app: App, description: str, *argv: str) -> NextAction:
    """A `test run` in the run's own world, which `test status` may not have been asked in."""
    ran, here = app.world, app.claim
    differences = {
        "--account-id": (ran.repo_account_id, here.repo_account_id),
        "--as-account": (ran.execution_account_id, ran.repo_account_id),
        "--data-mode": (ran.data_mode, here.data_mode if here.sources["data_mode"] is Source.FLAG else "test"),
        "--branch": (ran.git_branch, here.git_branch),
        "--workspace": (ran.workspace, here.workspace),
    }
    flags = [
        word for flag, (value, usual) in differences.items() if value not in (None, usual) for word in (flag, value)
    ]
    return NextAction.of(
        description, "test", "run", *argv, *flags, *(["--no-stage"] if app.options.get("no_stage") else [])
    )
