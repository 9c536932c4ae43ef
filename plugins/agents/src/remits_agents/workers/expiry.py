"""Removes the clones that are finished or have long been idle, unless one holds work that is nowhere else."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from remits_agents.workers.folder import FOLDER, LAST_RUN, RUN, WorkerFolder, is_held
from remits_cli import App, Git, RemitsError
from remits_cli.hosting import CONFIG
from remits_tickets.contract import READ, TicketRef, TicketStatus

DEFAULT_DAYS = 14
FINISHED_SECONDS = 900
"""How long the clone of a resolved ticket stays, for whoever wants a look."""
_ASIDE = ".removing-"
_LITTER = {".remits-cli", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"}
_STORED = "refs/remits/stored/*"


class SandboxState(StrEnum):
    """How a sandbox's ticket stands. It is `active` until it is resolved or has used up its tries."""

    ACTIVE = "active"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class WorkerSandbox:
    """A worker's folder on this machine, with its clone."""

    def __init__(self, app: App, path: Path) -> None:
        self._app, self._folder, self.path = app, WorkerFolder(path), path
        self._run = self._folder.read(RUN) or self._folder.read(LAST_RUN)
        self.ticket_id: int | None = self._run.get("ticketId")

    @property
    def clones(self) -> list[Path]:
        """Its clone, and any that its ticket has gone on without."""
        return list(self.path.glob("clone*"))

    @property
    def idle_seconds(self) -> float | None:
        """None while it runs. A person's commit or checkout counts as use, and so does a new run's beginning."""
        if self._folder.is_alive or is_held(self._folder.agent_lock):
            return None
        signs = self.path, self.path / LAST_RUN, self._folder.clone / ".git/logs/HEAD"
        return time.time() - max((each.stat().st_mtime for each in signs if each.exists()), default=0)

    @cached_property
    def state(self) -> SandboxState:
        """Where its platform cannot be asked, it counts as active."""
        with suppress(RemitsError):
            if self.ticket_id and self.idle_seconds is not None:
                there = self._app.elsewhere(self._app.home.root, **self._run["place"])
                ticket = there.client.call(READ, TicketRef(ticket_id=self.ticket_id))
                if ticket.status is TicketStatus.RESOLVED:
                    is_withdrawn = any(entry.kind == "withdrawn" for entry in ticket.history[-1:])
                    return SandboxState.CANCELLED if is_withdrawn else SandboxState.COMPLETED
                return SandboxState.FAILED if ticket.has_failed else SandboxState.ACTIVE
        return SandboxState.ACTIVE

    @property
    def is_expired(self) -> bool:
        """Whether it is due to be removed."""
        if (idle := self.idle_seconds) is None or idle < FINISHED_SECONDS:
            return False
        finished = SandboxState.COMPLETED, SandboxState.CANCELLED
        return idle > _longest_idle(self._app) or (bool(self.clones) and self.state in finished)

    def why_it_stays(self) -> str | None:
        """None if removing it would lose nothing."""
        if self.idle_seconds is None:
            return "its worker is running"
        try:
            is_only_copy = any(_has_own_work(Git(each, self._app.env)) for each in self.clones)
        except (RemitsError, OSError) as error:
            return f"git cannot say whether its work is stored elsewhere: {error}"
        return "it has work that is nowhere else" if is_only_copy else None

    def remove(self) -> str | None:
        """Returns why it stays, if it does. The worker's output is kept until the folder has long been idle."""
        began, idle = time.time(), self.idle_seconds or 0
        if reason := self.why_it_stays():
            return reason
        with self._app.home.lock(f"{FOLDER}/{self.path.name}"):
            if (self.idle_seconds or 0) < time.time() - began:
                return "it is in use again"
            for each in [self.path] if idle > _longest_idle(self._app) else self.clones:
                remove_folder(each, self._app.home.root)
        return None


def sandboxes(app: App) -> Iterator[WorkerSandbox]:
    """Those of this machine."""
    return (WorkerSandbox(app, path) for path in sorted(app.home.root.glob(f"{FOLDER}/*/")))


def expire_clones(app: App, log: Callable[[str], None]) -> None:
    for left in app.home.root.glob(f"{_ASIDE}*"):  # By a process that ended while it removed one.
        shutil.rmtree(left, ignore_errors=True)
    for sandbox in sandboxes(app):
        with suppress(RemitsError, OSError):
            if sandbox.is_expired and not sandbox.remove():
                log(f"removed the clone in {sandbox.path}: it was idle, and all its work is stored elsewhere")
    for spare in app.home.root.glob("spares/[!.]*"):
        with suppress(RemitsError, OSError), app.home.lock(f"spares/{spare.name}"):
            if time.time() - spare.stat().st_mtime > _longest_idle(app):
                remove_folder(spare, app.home.root)


def remove_folder(path: Path, home: Path) -> None:
    """It is moved aside first, so that nobody takes half a clone for a whole one."""
    with TemporaryDirectory(dir=home, prefix=_ASIDE, ignore_cleanup_errors=True) as aside:
        path.rename(Path(aside, path.name))


def _longest_idle(app: App) -> float:
    days = app.home.read(CONFIG).get("cloneDays")
    return 86400 * (days if isinstance(days, int) and days > 0 else DEFAULT_DAYS)


def _has_own_work(git: Git) -> bool:
    """An ignored file, a stash, another worktree, or edits or a commit that neither the remote nor a ticket has."""
    store = git.folder / ".git"
    if not store.is_dir() or (store / "worktrees").exists() or (store / "modules").exists():
        return True
    git.options = "-c", "core.fsmonitor=false"
    listed = git.records("status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal")
    marks = {entry[:2] for entry in listed if not entry.startswith("!! ") or _LITTER.isdisjoint(Path(entry[3:]).parts)}
    # With two marks, the index has a third version of the file.
    if any(" " not in mark and mark != "??" for mark in marks) or (marks and not _are_edits_stored(git)):
        return True
    git.run("fetch", "--quiet", "--prune", "--all")
    return bool(git.text("rev-list", "--max-count=1", "--all", "--not", "--remotes", f"--glob={_STORED}"))


def _are_edits_stored(git: Git) -> bool:
    """Whether the working tree is just what a ticket was given."""
    with TemporaryDirectory() as scratch:
        trial = git.with_env(GIT_INDEX_FILE=f"{scratch}/index")
        trial.run("read-tree", "HEAD")
        trial.run("add", "--all", "--", ".", ":(exclude,glob)**/__pycache__/**")
        return trial.text("write-tree") in git.text("for-each-ref", "--format=%(tree)", _STORED).split()
