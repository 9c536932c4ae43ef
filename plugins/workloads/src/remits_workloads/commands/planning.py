"""`workload plan`."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import click

from remits_agents.api import TrunkRoles
from remits_cli import App, Code, Effect, Model, command, destination, replacing
from remits_cli.options import given
from remits_cli.text import clip, count, some, table
from remits_tickets.api import paths_option, typed_paths
from remits_tickets.contract import READ, TicketRef
from remits_tickets.contract.agents import Mode
from remits_workloads import render
from remits_workloads.codes import WorkloadCode
from remits_workloads.commands.running import budget_options, new_workload, read_plan, submit
from remits_workloads.contract import STATUS, WorkloadRef, WorkloadState, WorkloadView
from remits_workloads.plans import graph
from remits_workloads.plans.model import Acceptance, LandingUnit, PlannedStage, WorkloadPlan

SHOWN_OVERLAPS = 10
_ACCEPTING = "Prove the whole, and mend what keeps it from passing."
_DRAFTING = """Split this job into stages for separate workers, and change nothing yourself:

{intent}

Your resolution must be nothing but a JSON list of the stages, on one line, such as
[{{"id": "rates", "task": "...", "dependsOn": [], "role": "coder", "paths": ["components/lib/rates.py"], \
"acceptance": [{{"text": "...", "test": "Rate Tests"}}]}}]
A stage starts from the changes of those in its dependsOn. Stages that can run side by side must not share paths.
The roles are: {roles}. A person accepts your plan before any of it runs."""

acceptance_option = click.option(
    "--acceptance", multiple=True, metavar="A|B", help="What must be proven in the end, separated by bars."
)


class PlanShape(StrEnum):
    AUTO = "auto"
    SERIAL = "serial"
    PARALLEL = "parallel"
    CHAINED = "chained"


class Planned(Model):
    """A plan and its file or, with --draft, the workload that is to draft one."""

    plan: WorkloadPlan | None = None
    shape: PlanShape | None = None
    longest_chain: int | None = None
    path: str | None = None
    draft: WorkloadView | None = None


def render_plan(found: Planned) -> Iterator[str]:
    if found.plan is None:
        assert found.draft
        yield from render.workload(found.draft)
        return
    stages = found.plan.stages
    yield f"{count(len(stages), 'stage')}, {found.shape}, {found.longest_chain} deep. Saved as {found.path}"
    rows = (
        (
            each.id,
            each.role,
            f"after {some(each.depends_on, 4)}" if each.depends_on else None,
            some(each.paths, 2) or None,
            count(len(each.acceptance), "criterion", "criteria"),
            clip(" ".join(each.task.split()), 50),
        )
        for each in stages
    )
    yield from table(rows, "  ")


def _narrow(options: Mapping[str, Any]) -> Effect:
    return Effect.WRITE if options["draft"] else Effect.DRY_RUN


@command(
    narrow=_narrow,
    render=render_plan,
    terminal=True,
    examples=["'Add VAT' --stages-from stages.json --write-plan plan.json", "'Add VAT' --draft"],
)
@click.argument("intent", required=False, metavar="[INTENT]")
@click.option("--stages-from", metavar="FILE", help="A JSON or YAML file with the stages. Without any, there is one.")
@click.option("--draft", is_flag=True, help="Have a worker in the planner role draft the stages.")
@click.option("--from-draft", type=click.IntRange(1, 2**31 - 1), metavar="ID", help="Take the stages from that draft.")
@acceptance_option
@paths_option("What each stage that names none will edit")
@click.option("--paths-from", metavar="status|head|recent:N", help="Add those of your edits, or of the last commits.")
@click.option(
    "--shape",
    type=click.Choice(PlanShape, False),
    default="auto",
    help="`serial` adds that each stage follows the one above, `parallel` refuses any order, and the rest keep it.",
)
@click.option("--land", type=click.Choice(LandingUnit, False), help="Land one change (the default), or each stage's.")
@budget_options
@click.option("--write-plan", metavar="PATH", help="The file or folder to save it in (default: .remits-cli/plans).")
def plan(
    app: App, intent: str | None, draft: bool, from_draft: int | None, stages_from: str | None, **options: Any
) -> Planned:
    """Check a job's stages, and save them as a plan for `workload run`. It starts nothing, except a --draft."""
    if sum(map(bool, (draft, from_draft, stages_from))) > 1:
        raise Code.USAGE("Give only one of --stages-from, --draft and --from-draft.")
    trunk = TrunkRoles.fetched(app)
    if stages_from:
        written = read_plan(app, stages_from, trunk, intent)
    elif from_draft:
        written = _drafted(app, from_draft, trunk, intent)
    elif not (intent and intent.strip()):
        raise Code.USAGE("Say what the job is.", fix="Such as: remits-cli workload plan 'Add VAT' --draft")
    elif draft:
        return Planned(draft=_start_draft(app, intent, trunk, **options))
    else:
        only = PlannedStage(id="work", task=intent, acceptance=criteria_of(options.pop("acceptance")))
        written = WorkloadPlan(intent=intent, stages=[only])
    target = options.pop("write_plan")
    made = _completed(app, written, **options)
    _warn_of_risks(app, made, trunk)
    depths = graph.depths(graph.dependencies_of(made.stages))
    longest, path = max(depths.values()) + 1, _save(app, made, target)
    shape = PlanShape.SERIAL if longest == len(depths) else PlanShape.PARALLEL if longest == 1 else PlanShape.CHAINED
    app.suggest("Start it", "workload", "run", path)
    return Planned(plan=made, shape=shape, longest_chain=longest, path=path)


def criteria_of(values: Sequence[str]) -> list[Acceptance]:
    return [Acceptance(text=each) for value in values for each in value.split("|") if each.strip()]


def _completed(
    app: App,
    written: WorkloadPlan,
    shape: PlanShape,
    paths: Sequence[str],
    paths_from: str | None,
    acceptance: Sequence[str] = (),
    **settings: object,
) -> WorkloadPlan:
    """With what the options add. Criteria for the whole get a last stage, which starts from all the others."""
    usual = [*typed_paths(app, paths), *(_paths_from(app, paths_from) if paths_from else ())]
    if shape is PlanShape.PARALLEL and (ordered := [each.id for each in written.stages if each.depends_on]):
        raise WorkloadCode.BAD_PLAN(f"--shape is parallel, but {some(ordered)} must wait for others.")
    stages: list[PlannedStage] = []
    for stage in written.stages:
        above = [each.id for each in stages[-1:] if shape is PlanShape.SERIAL and each.id not in stage.depends_on]
        added = {"paths": stage.paths or usual, "depends_on": [*stage.depends_on, *above]}
        stages.append(PlannedStage.model_validate(dict(stage) | added))
    if criteria := criteria_of(acceptance):
        last = graph.last_of(graph.dependencies_of(stages))
        stages.append(PlannedStage(id="acceptance", task=_ACCEPTING, depends_on=last, acceptance=criteria))
    try:
        return WorkloadPlan.model_validate(dict(written) | given(settings) | {"stages": graph.in_order(stages)})
    except graph.StageError as error:
        raise WorkloadCode.BAD_PLAN(f"With these options, {error}.") from None


def _paths_from(app: App, source: str) -> list[str]:
    git, word = app.require_checkout().git, source.strip().lower()
    if word == "status":
        found = git.records("diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD")
        found += git.records("ls-files", "-z", "--others", "--exclude-standard")
    elif recent := re.fullmatch(r"head|recent:([1-9]\d{0,3})", word, re.ASCII):
        found = git.records("log", f"-{recent[1] or 1}", "-z", "--name-only", "--no-renames", "--relative", "--format=")
    else:
        raise Code.USAGE("--paths-from takes status, head or recent:N.")
    if not found:
        app.warn(f"--paths-from {word} found no file.")
    return sorted(set(found))


def _warn_of_risks(app: App, made: WorkloadPlan, trunk: TrunkRoles) -> None:
    editing = [each.id for each in made.stages if trunk.get(each.role).mode is Mode.EDIT]
    overlaps = list(graph.parallel_overlaps(made.stages, editing))
    for one, other, shared in overlaps[:SHOWN_OVERLAPS]:
        app.warn(f"{one} and {other} can both edit {some(shared, 3)}. They take turns, and their changes may conflict.")
    if len(overlaps) > SHOWN_OVERLAPS:
        app.warn(f"{len(overlaps) - SHOWN_OVERLAPS} more pairs of stages share paths.")
    if unproven := [each.id for each in made.stages if each.id in editing and not each.acceptance]:
        app.warn(f"With no acceptance criteria, the worker's word is enough for {some(unproven)}.")
    if unprovable := [each.id for each in made.stages if each.id not in editing and each.acceptance]:
        app.warn(f"A role that only investigates proves nothing, so nobody checks the criteria of {some(unprovable)}.")


def _save(app: App, made: WorkloadPlan, target: str | None) -> str:
    text = json.dumps(made.model_dump(mode="json", exclude_defaults=True), indent=2, ensure_ascii=False) + "\n"
    name = f"{'-'.join(re.findall(r'[a-z0-9]+', made.intent.lower())[:6])[:60] or 'plan'}.json"
    if target is None:
        app.local_state.write_text(f"plans/{name}", text)
        return str(app.local_state.root / "plans" / name)
    is_folder = target.endswith("/") or (app.cwd / target).is_dir()
    with replacing(path := destination(app.cwd / target / (name if is_folder else ""))) as file:
        file.write(text.encode())
    return os.path.normpath(path)


def _start_draft(app: App, intent: str, trunk: TrunkRoles, **options: Any) -> WorkloadView:
    budget = {name: options.pop(name) for name in ("budget_time", "budget_usd")}
    if later := [f"--{name.replace('_', '-')}" for name, value in options.items() if value and value != PlanShape.AUTO]:
        raise Code.USAGE(f"{some(later)} goes with --from-draft, once the draft is there.")
    stage = PlannedStage(id="draft", role="planner", task=_DRAFTING.format(intent=intent, roles=", ".join(trunk)))
    return submit(app, new=new_workload(app, WorkloadPlan(intent=intent, stages=[stage]), trunk, drafts=True), **budget)


def _drafted(app: App, workload_id: int, trunk: TrunkRoles, intent: str | None) -> WorkloadPlan:
    from remits_workloads.plans.reading import PlanReader

    found = app.client.call(STATUS, WorkloadRef(workload_id=workload_id))
    if not (found.is_draft and found.state is WorkloadState.DONE):
        what = f"is {found.state}" if found.is_draft else "is no draft"
        raise WorkloadCode.STAGE_NOT_READY(f"Workload {workload_id} {what}.", fix="`agent watch` waits for a draft.")
    whole = app.client.call(READ, TicketRef(ticket_id=found.workload_id or workload_id))
    return PlanReader(f"draft {workload_id}", trunk.get).read(
        (found.result or "").encode(), intent or whole.description
    )
