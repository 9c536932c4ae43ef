"""`workload run`, `dispatch` and `cancel`."""

from collections.abc import Mapping
from typing import Any

import click

from remits_agents.api import TrunkRoles
from remits_cli import App, Code, Effect, command
from remits_cli.hosting import not_installed
from remits_cli.options import duration_option, given, together
from remits_cli.text import parts_of
from remits_tickets.api import plain_name
from remits_tickets.contract.agents import Mode
from remits_workloads import render
from remits_workloads.codes import WorkloadCode
from remits_workloads.commands.following import suggest_next, workload_argument, workload_number
from remits_workloads.contract import (
    CANCELLATION,
    PREVIEW_RUN,
    RUN,
    STATUS,
    NewWorkload,
    RoleLimits,
    StageState,
    WorkloadCancellation,
    WorkloadRef,
    WorkloadRun,
    WorkloadView,
)
from remits_workloads.plans.model import CODER, WorkloadPlan

tool_option = click.option(
    "--tool",
    metavar="NAME",
    help="The coding agent, in place of the role's or the supervisor's: claude, codex or gemini.",
)
budget_options = together(
    duration_option("--budget-time", None, "Stop and ask once the workers' time adds up to this"),
    click.option("--budget-usd", metavar="DOLLARS", help="Stop and ask once the workers have cost this much."),
)
_plan_argument = click.argument("plan", metavar="PLAN|ID")
_skip_option = click.option(
    "--skip-dep-check", is_flag=True, help="Start the stage now, from whichever of those before it have passed."
)


def writes_unless_dry_run(options: Mapping[str, Any]) -> Effect:
    return Effect.DRY_RUN if options["dry_run"] else Effect.WRITE


@command(
    narrow=writes_unless_dry_run, render=render.workload, terminal=True, examples=["plan.json --budget-usd 20", "7"]
)
@_plan_argument
@click.option("--stage", multiple=True, metavar="A,B", help="Only these stages. The others are held.")
@tool_option
@_skip_option
@budget_options
@click.option("--dry-run", is_flag=True, help="Show what would start. It only uses up ticket numbers.")
def run(app: App, plan: str, stage: tuple[str, ...], dry_run: bool, **fields: Any) -> WorkloadView:
    """Make a ticket of each stage of a plan, and queue those that can start. `agent serve` or the service works them.

    Given a workload's number, or a plan that is under way, it goes on with that, and tries its failed stages again.
    """
    return submit(app, **_target(app, plan), stages=parts_of(*stage), dry_run=dry_run, **fields)


@command(render=render.workload, terminal=True, examples=["plan.json --stage tax --to Ada --send-mail"])
@_plan_argument
@click.option("--stage", metavar="NAME", help="The stage (default: the first that no worker has had).")
@click.option("--to", required=True, metavar="LABEL", help="The agent, as `agent list` shows it.")
@click.option("--send-mail", is_flag=True, help="Also write to that agent, with the commands that work the stage.")
@_skip_option
def dispatch(app: App, plan: str, stage: str | None, to: str, send_mail: bool, skip_dep_check: bool) -> WorkloadView:
    """Hand one stage to one agent. Nobody else is given it, until `workload run --stage` frees it."""
    if send_mail and "mail" not in app.plugins.commands:
        raise not_installed("mail", "--send-mail")
    target = _target(app, plan)
    name = plain_name(stage) if stage else _first_stage(app, target)
    found = submit(app, **target, stages=[name], for_agent=to, skip_dep_check=skip_dep_check)
    [ticket_id] = (each.ticket_id for each in found.stages if each.id == name)
    if send_mail:
        subject, body = f"Stage {name} of workload {found.workload_id}", _HANDOVER.format(id=ticket_id)
        if error := app.invoke(["mail", "send", f"--to={to}", f"--subject={subject}", f"--body={body}"]).error:
            app.warn(f"The stage is theirs, but the mail was not sent. {error.message}")
    return found


_HANDOVER = """Ticket {id} is yours. `remits-cli agent work --wait 60` gives it to you once it can start. Then:
remits-cli ticket accept --ticket {id}
remits-cli ticket checkout --ticket {id}    # if it starts from other stages
remits-cli verify start --ticket {id} --summary TEXT    # if it has criteria; prove each with `verify test --claim ID`
remits-cli ticket submit --ticket {id}    # if you changed anything
remits-cli ticket complete --ticket {id} --resolution TEXT"""


@command(render=render.workload, examples=["7", "7 --stage docs"])
@workload_argument
@click.option(
    "--stage", multiple=True, metavar="A,B", help="Only these, and those that wait for them. The rest goes on."
)
@click.option("--reason", metavar="TEXT", help="Your reason, which is kept in the tickets.")
def cancel(app: App, workload_id: int, stage: tuple[str, ...], reason: str | None) -> WorkloadView:
    """Give up a workload. Its workers are stopped, and what they had not handed in stays in their clones."""
    found = app.client.call(
        CANCELLATION, WorkloadCancellation(workload_id=workload_id, stages=parts_of(*stage), reason=reason)
    )
    suggest_next(app, found)
    return found


def submit(app: App, *, dry_run: bool = False, tool: str | None = None, **fields: Any) -> WorkloadView:
    """Start a workload, or go on with one."""
    request = WorkloadRun.model_validate(given(fields | {"tool": tool and app.adapters.choose("agent", tool).name}))
    found = app.client.call(PREVIEW_RUN if dry_run else RUN, request)
    if dry_run:
        app.suggest("See who would work it", "agent", "list")
    else:
        suggest_next(app, found)
    return found


def new_workload(app: App, plan: WorkloadPlan, trunk: TrunkRoles, *, drafts: bool = False) -> NewWorkload:
    """With what trunk says of its roles."""
    if app.require_checkout().info["accountId"] != app.claim.repo_account_id:
        raise Code.NOT_IN_CHECKOUT(f"A workload is started in a checkout of its account, {app.claim.repo_account_id}.")
    roles = {name: trunk.get(name) for name in {CODER, *(each.role for each in plan.stages)}}
    proven = (each for each in plan.stages if each.acceptance and roles[each.role].mode is Mode.EDIT)
    if any(proven) and "verify" not in app.plugins.commands:
        raise not_installed("verify", "Proving a stage's criteria")
    limits = {name: RoleLimits(mode=role.mode, seconds=role.seconds) for name, role in roles.items()}
    return NewWorkload(plan=plan, roles=limits, drafts=drafts)


def read_plan(app: App, name: str, trunk: TrunkRoles, intent: str | None = None) -> WorkloadPlan:
    from remits_workloads.plans.reading import MOST_BYTES, PlanReader

    try:
        with (app.cwd / name).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise WorkloadCode.BAD_PLAN(f"{name}: {error.strerror}.") from None
    return PlanReader(name, trunk.get).read(content, intent)


def _target(app: App, plan: str) -> dict[str, Any]:
    if number := workload_number(plan):
        return {"workload_id": number}
    trunk = TrunkRoles.fetched(app)
    return {"new": new_workload(app, read_plan(app, plan, trunk), trunk)}


def _first_stage(app: App, target: dict[str, Any]) -> str:
    if "new" in target:
        found = app.client.call(PREVIEW_RUN, WorkloadRun(**target))
    else:
        found = app.client.call(STATUS, WorkloadRef(**target))
    free = StageState.HELD, StageState.QUEUED, StageState.WAITING
    if name := next((each.id for each in found.stages if each.state in free and not (each.runs or each.agent)), None):
        return name
    raise WorkloadCode.STAGE_NOT_READY("Every stage has been given to somebody.", fix="Name one with --stage.")
