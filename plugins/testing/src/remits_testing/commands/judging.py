"""Turns a run into the command's outcome, with what to do next."""

from remits_cli import App, NextAction
from remits_cli.text import some
from remits_cli.world import Source
from remits_testing.codes import SuiteCode
from remits_testing.commands.waiting import keep_waiting
from remits_testing.contract import SUITE_ITSELF, RunStatus, SuiteRun


def judged(app: App, run: SuiteRun) -> SuiteRun:
    """The run if it passed. Anything else is an error that keeps it."""
    if run.status.pending:
        raise SuiteCode.STILL_RUNNING(f"Task {run.task_id} has not finished.", keep_waiting(run), result=run)
    suite = ["--test", run.suites[0].name] if len(run.suites) == 1 else []
    if not run.status.has_verdict:
        again = rerun(app, "Run it again", *suite, *(word for name in run.names for word in ("--names", name)))
        if run.status is RunStatus.CANCELLED:
            raise SuiteCode.RUN_CANCELLED(f"Task {run.task_id} was cancelled.", again, result=run)
        raise SuiteCode.RUN_INCOMPLETE(f"Task {run.task_id} has no verdict. {run.problem}", again, result=run)
    if run.status is RunStatus.PASSED:
        return run
    reasons = [f"{run.failed} of {run.total} cases failed."] if run.failed else []
    reasons += [f"No case is called {some(map(repr, run.unmatched))}."] if run.unmatched else []
    if not reasons:
        raise SuiteCode.TEST_FAILED("Every case was skipped, so nothing was tested.", result=run)
    if not run.failed:
        meant = [word for name in run.similar for word in ("--names", name)]
        again = rerun(app, "Did you mean" if meant else "Run every case, to see their names", *suite, *meant)
        raise SuiteCode.TEST_FAILED(reasons[0], again, result=run)
    root = run.failure_roots[0]
    case = [] if root.example == SUITE_ITSELF else ["--names", root.example]
    raise SuiteCode.TEST_FAILED(
        " ".join(reasons),
        rerun(app, "Largest root first", "--test", root.suite, *case),
        fix="Mend the largest root against one case, then run everything again.",
        result=run,
    )


def rerun(app: App, description: str, *argv: str) -> NextAction:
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
