"""`agent run` and `agent chain`: workloads that need no plan file."""

import re
from collections import Counter
from typing import Any

import click

from remits_agents.api import TrunkRoles
from remits_cli import App, Code, command
from remits_cli.options import duration_option, together
from remits_tickets.contract.agents import Mode
from remits_workloads import render
from remits_workloads.commands.planning import acceptance_option, criteria_of
from remits_workloads.commands.running import budget_options, new_workload, submit, tool_option
from remits_workloads.contract import WorkloadView
from remits_workloads.plans.model import PlannedStage, WorkloadPlan

_shared_options = together(
    duration_option("--timeout", None, "The time limit of a worker's turn, in place of its role's"),
    acceptance_option,
    tool_option,
    budget_options,
)


@command(render=render.workload, terminal=True, examples=["scout 'Where is tax rounded?' --timeout 5m"])
@click.argument("role")
@click.argument("task")
@_shared_options
def run(app: App, role: str, task: str, **options: Any) -> WorkloadView:
    """Give one task to a worker in a role. What it changes goes to review."""
    return _start(app, [[role]], task, **options)


@command(render=render.workload, terminal=True, examples=["scout,planner+reviewer,coder --task 'Round tax once'"])
@click.argument("steps")
@click.option("--task", required=True, metavar="TEXT", help="What every step is told, with the results before it.")
@click.option("--fail-fast", is_flag=True, help="Start nothing more once a step has failed, not even one beside it.")
@_shared_options
def chain(app: App, steps: str, task: str, **options: Any) -> WorkloadView:
    """Pass a task through roles. A comma puts them one after another, and a plus side by side."""
    groups = [[role.strip() for role in group.split("+")] for group in re.split(r"[,;]", steps.strip(" ,;"))]
    if not all(map(all, groups)):
        raise Code.USAGE(
            f"{steps!r} lacks a role beside a comma or plus.", fix="Write it as scout,planner+reviewer,coder"
        )
    return _start(app, groups, task, **options)


def _start(
    app: App,
    groups: list[list[str]],
    task: str,
    *,
    timeout: float | None,
    acceptance: tuple[str, ...],
    fail_fast: bool = False,
    **fields: Any,
) -> WorkloadView:
    trunk, uses, stages, before = TrunkRoles.fetched(app), Counter[str](), list[PlannedStage](), list[str]()
    for group in groups:
        for role in (trunk.get(each).name for each in group):
            uses[role] += 1
            name = role if uses[role] == 1 else f"{role}-{uses[role]}"
            stages.append(PlannedStage(id=name, task=task, role=role, depends_on=before, time_limit=timeout))
        before = [each.id for each in stages[-len(group) :]]
    editing = [index for index, each in enumerate(stages) if trunk.get(each.role).mode is Mode.EDIT]
    last = editing[-1] if editing else -1
    if acceptance and not editing:
        app.warn("A role that only investigates proves nothing, so --acceptance is only words for it to go by.")
    stages[last] = stages[last].model_copy(update={"acceptance": criteria_of(acceptance)})
    plan = WorkloadPlan(intent=task, stages=stages, fail_fast=fail_fast)
    return submit(app, new=new_workload(app, plan, trunk), **fields)
