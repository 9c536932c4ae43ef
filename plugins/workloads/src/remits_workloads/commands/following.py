"""`workload status`, `workload list` and `agent watch`."""

import click

from remits_cli import App, Code, Effect, command, poll
from remits_cli.fields import MAX_ID
from remits_cli.options import duration_option, limit, offset
from remits_workloads import render
from remits_workloads.codes import WorkloadCode
from remits_workloads.contract import (
    CONTINUE,
    LIST,
    STATUS,
    StageState,
    WorkloadList,
    WorkloadQuery,
    WorkloadRef,
    WorkloadState,
    WorkloadView,
)


def workload_number(text: str) -> int | None:
    """Of `7` or `#7`."""
    digits = text.strip().removeprefix("#")
    return int(digits) if digits.isdecimal() and len(digits) < 20 and 0 < int(digits) <= MAX_ID else None


def _required_number(text: str) -> int:
    if number := workload_number(text):
        return number
    raise ValueError("it must be a workload's number")


workload_argument = click.argument("workload_id", type=_required_number, metavar="ID")


@command(effect=Effect.READ, render=render.workload, examples=["7"])
@workload_argument
def status(app: App, workload_id: int) -> WorkloadView:
    """Show a workload's stages. Exits 8 while it runs, and 1 if it has stopped short."""
    found = app.client.call(STATUS, WorkloadRef(workload_id=workload_id))
    suggest_next(app, found)
    if found.state is WorkloadState.RUNNING:
        raise WorkloadCode.WORKLOAD_RUNNING(f"Workload {found.workload_id} is still running.", result=found)
    return _verdict(found)


@command("list", effect=Effect.READ, render=render.workloads)
@limit(20, most=100)
@offset
def listing(app: App, limit: int, offset: int) -> WorkloadList:
    """List the account's workloads, the newest first."""
    found = app.client.call(LIST, WorkloadQuery(limit=limit, offset=offset))
    if found.workloads:
        app.suggest("See the newest", "workload", "status", found.workloads[0].workload_id)
    else:
        app.suggest("See the roles that a stage can have", "agent", "roles")
    return found


@command(effect=Effect.READ, render=render.workload, follows=True, examples=["7 --timeout 1h"])
@workload_argument
@duration_option("--timeout", "15m", "How long to wait")
def watch(app: App, workload_id: int, timeout: float) -> WorkloadView:
    """Follow a task, chain or workload until it needs a person or is over. It goes on if you stop watching."""
    seen: dict[str, StageState] = {}
    for _ in poll(timeout, 0.5):
        found = app.client.call(STATUS, WorkloadRef(workload_id=workload_id))
        if not seen:
            app.emit("start", workloadId=found.workload_id)
        for stage in (each for each in found.stages if seen.get(each.id) is not each.state):
            app.emit("progress", stage=stage.id, state=stage.state, finished=found.finished, total=len(found.stages))
            if stage.id in seen or stage.state is StageState.RUNNING:
                app.output.note(f"{found.finished}/{len(found.stages)} {stage.id}: {stage.state}")
            seen[stage.id] = stage.state
        if found.state is not WorkloadState.RUNNING:
            break
    suggest_next(app, found)
    if found.state is WorkloadState.RUNNING:
        raise Code.TIMEOUT(f"Workload {found.workload_id} still runs after {timeout:g} seconds.", result=found)
    return _verdict(found)


def suggest_next(app: App, found: WorkloadView) -> None:
    number, state = found.workload_id, found.state

    def first(*states: StageState) -> int | None:
        return next((each.ticket_id for each in found.stages if each.state in states), number)

    if state is WorkloadState.RUNNING:
        app.suggest("Follow it", "agent", "watch", number)
    elif state is WorkloadState.OVER_BUDGET:
        app.suggest("Grant its budget again", "ticket", "answer", "--ticket", number, "--message", CONTINUE)
    elif state is WorkloadState.STUCK:
        app.suggest("See what it needs", "ticket", "read", "--ticket", first(StageState.FAILED, StageState.ASKING))
    elif state is WorkloadState.HELD:
        app.suggest("Run the other stages", "workload", "run", number)
    elif state is WorkloadState.IN_REVIEW:
        app.suggest("See the change", "ticket", "read", "--ticket", first(StageState.IN_REVIEW))
    elif state is WorkloadState.DONE and found.is_draft:
        app.suggest("Check the draft, and save it as a plan", "workload", "plan", "--from-draft", number)
    else:
        app.suggest("See the others", "workload", "list")


def _verdict(found: WorkloadView) -> WorkloadView:
    if found.state in (WorkloadState.OVER_BUDGET, WorkloadState.STUCK, WorkloadState.CANCELLED):
        said = found.state.replace("_", " ")
        raise WorkloadCode.WORKLOAD_STOPPED(f"Workload {found.workload_id} is {said}.", result=found)
    return found
