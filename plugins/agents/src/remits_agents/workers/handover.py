"""Keeps a worker's clone and its ticket's change the same, so that the work goes on wherever the ticket does."""

import time
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from remits_agents.roles.files import WorkerRole
from remits_agents.roles.trunk import STANDING, TrunkRoles
from remits_agents.workers.briefing import Brief
from remits_agents.workers.clones import Clones
from remits_agents.workers.folder import BRIEF, HANDED_IN, OUTCOME, WorkerFolder
from remits_cli import App, Git
from remits_tickets.contract import READ, TicketDetail, TicketRef, WorkOrder
from remits_tickets.contract.agents import WorkerReport


def prepare_clone(app: App, clones: Clones, folder: WorkerFolder, ticket: TicketDetail) -> Brief:
    """A clone stays as it is, unless the platform has all its work and the ticket has since gone on without it."""
    wanted = ticket.change.head if ticket.change and ticket.change.state.is_open else None
    if folder.clone.exists() and folder.read(HANDED_IN).get("head", wanted) != wanted:
        folder.clone.rename(folder.path / f"clone-until-{time.time_ns()}")
    if folder.clone.exists():
        return Brief.model_validate(folder.read(BRIEF))
    draft, order, conflicts = folder.path / "next-clone", ticket.work_order or WorkOrder(), []
    clones.provide(draft)
    # Now it is trunk, and nothing else.
    role, standing = _instructions(Git(draft / clones.subfolder, app.env), order.role)
    if wanted or ticket.earlier_changes:
        git = Git(draft, app.env)
        trunk = git.text("symbolic-ref", "--short", "HEAD")
        done = app.invoke(["ticket", "checkout", "--ticket", ticket.ticket_id], cwd=draft / clones.subfolder).unwrap()
        conflicts = done["conflicts"]
        git.run("checkout", "--quiet", "-B", trunk)
        git.run("branch", "--quiet", "-D", done["branch"])
    folder.write(BRIEF, (brief := Brief(role=role, standing=standing, conflicts=conflicts)).model_dump(mode="json"))
    draft.rename(folder.clone)
    return brief


def _instructions(git: Git, role: str | None) -> tuple[WorkerRole | None, str | None]:
    if not (role or (git.folder / STANDING).exists()):
        return None, None
    trunk = TrunkRoles(git, "HEAD")
    return trunk.get(role) if role else None, trunk.standing_instructions


def submitting(ticket_id: int) -> list[str]:
    """The command that stores a clone's work, on whichever branch the agent has left it."""
    return ["ticket", "submit", "--ticket", str(ticket_id), "--any-branch", "--allow-empty"]


def hand_in_late(app: App, folder: WorkerFolder, run: Mapping[str, Any]) -> None:
    """For a monitor that could not. If the ticket has had another run since, its work stays in the clone."""
    if not run.get("edits") or (folder.path / HANDED_IN).exists() or not folder.clone.exists():
        return
    if app.client.call(READ, TicketRef(ticket_id=run["ticketId"])).runs == run["runs"]:
        folder.note_handed_in(app.invoke(submitting(run["ticketId"]), cwd=folder.clone / run["subfolder"]).unwrap())


def last_report(folder: WorkerFolder, ticket_id: int, run_id: str, reason: str) -> WorkerReport:
    """The end of a run, as its monitor has written it down, or else for this reason."""
    plain = WorkerReport(ticket_id=ticket_id, run_id=run_id, ended=reason)
    try:
        written = WorkerReport.model_validate(folder.read(OUTCOME))
    except ValidationError:
        return plain
    return written if written.run_id == run_id else plain
