"""`workload sandboxes`: the clones of this machine's workers."""

from collections.abc import Iterable, Iterator

import click

from remits_agents.api import SandboxState, WorkerSandbox
from remits_agents.api import sandboxes as every_sandbox
from remits_cli import App, Code, Effect, Listing, Model, command, counts, group
from remits_cli.options import limit
from remits_cli.text import count, count_shown, table
from remits_tickets.api import ticket_option
from remits_workloads.commands.running import writes_unless_dry_run


class SandboxView(Model):
    sandbox_id: str
    ticket_id: int | None
    state: SandboxState
    expired: bool
    path: str
    stays_because: str | None = None


class SandboxList(Listing):
    sandboxes: list[SandboxView]


class SandboxCleanup(Model):
    removed: list[SandboxView]
    kept: list[SandboxView]
    dry_run: bool


def render_list(found: SandboxList) -> Iterator[str]:
    yield count_shown(len(found.sandboxes), found.total, "clone")
    yield from table(((s.sandbox_id, s.state, "expired" if s.expired else "", s.path) for s in found.sandboxes), "  ")


def render_cleanup(done: SandboxCleanup) -> Iterator[str]:
    yield f"{'Would remove' if done.dry_run else 'Removed'} {count(len(done.removed), 'clone')}."
    rows = (
        (s.sandbox_id, s.state, f"stays: {s.stays_because}" if s.stays_because else "")
        for s in (*done.removed, *done.kept)
    )
    yield from table(rows, "  ")


dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would be removed.")


@command("list", effect=Effect.READ, local=True, render=render_list)
@click.option("--state", type=click.Choice(SandboxState, False), help="Only those whose ticket stands so.")
@click.option("--expired", is_flag=True, help="Only those that are due to be removed.")
@limit(50)
def listing(app: App, state: SandboxState | None, expired: bool, limit: int) -> SandboxList:
    """List the clones of this machine's workers, the newest ticket first."""
    found = [
        each for each in _with_clones(app) if (not state or each.state is state) and (not expired or each.is_expired)
    ]
    app.suggest("See which could go now", "workload", "sandboxes", "cleanup", "--all-terminal", "--dry-run")
    return SandboxList(sandboxes=list(map(_view, found[:limit])), **counts(found[:limit], len(found)))


@command(narrow=writes_unless_dry_run, local=True, render=render_cleanup, terminal=True, examples=["--all-terminal"])
@click.option("--sandbox-id", metavar="ID", help="This one.")
@ticket_option(required=False)
@click.option("--expired", is_flag=True, help="Those that are due to be removed.")
@click.option("--all-terminal", is_flag=True, help="Those whose ticket is completed, cancelled or has failed.")
@dry_run_option
@click.option("--force", is_flag=True, help="Also one whose ticket is still active. Its next worker gets a new clone.")
def cleanup(
    app: App,
    sandbox_id: str | None,
    ticket_id: int | None,
    expired: bool,
    all_terminal: bool,
    dry_run: bool,
    force: bool,
) -> SandboxCleanup:
    """Remove workers' clones. One that is in use, or has work that is nowhere else, always stays."""
    if sum(map(bool, (sandbox_id, ticket_id, expired, all_terminal))) != 1:
        raise Code.USAGE("Give one of --sandbox-id, --ticket, --expired and --all-terminal.")
    found = _with_clones(app)
    if expired or all_terminal:
        chosen = [each for each in found if (each.is_expired if expired else each.state is not SandboxState.ACTIVE)]
    elif not (chosen := [s for s in found if (s.path.name == sandbox_id if sandbox_id else s.ticket_id == ticket_id)]):
        raise Code.USAGE("This machine has no such clone.", fix="`remits-cli workload sandboxes list` shows them.")
    return _remove(app, chosen, dry_run=dry_run, force=force)


@command(narrow=writes_unless_dry_run, local=True, render=render_cleanup, terminal=True)
@dry_run_option
def janitor(app: App, dry_run: bool) -> SandboxCleanup:
    """Remove the clones that are due, as `agent serve` and the service do every ten minutes."""
    return _remove(app, (each for each in every_sandbox(app) if each.is_expired), dry_run=dry_run)


def _with_clones(app: App) -> list[WorkerSandbox]:
    return sorted((each for each in every_sandbox(app) if each.clones), key=lambda each: -(each.ticket_id or 0))


def _remove(app: App, chosen: Iterable[WorkerSandbox], *, dry_run: bool, force: bool = False) -> SandboxCleanup:
    removed, kept = list[SandboxView](), list[SandboxView]()
    for sandbox in chosen:
        view = _view(sandbox)
        if view.state is SandboxState.ACTIVE and not (view.expired or force):
            reason: str | None = "its ticket is still active, and --force was not given"
        else:
            reason = sandbox.why_it_stays() if dry_run else sandbox.remove()
        (kept if reason else removed).append(view.model_copy(update={"stays_because": reason}))
    app.suggest("See what is left", "workload", "sandboxes", "list")
    return SandboxCleanup(removed=removed, kept=kept, dry_run=dry_run)


def _view(sandbox: WorkerSandbox) -> SandboxView:
    return SandboxView(
        sandbox_id=sandbox.path.name,
        ticket_id=sandbox.ticket_id,
        state=sandbox.state,
        expired=sandbox.is_expired,
        path=str(sandbox.path),
    )


sandboxes = group(listing, cleanup, janitor)
