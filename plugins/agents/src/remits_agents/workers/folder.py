"""A worker's folder. Locks say what is alive in it, so no stored pid is ever trusted alone."""

import fcntl
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

FOLDER = "workers"
RUN, LAST_RUN, LAUNCH = "run.json", "last-run.json", "launch.json"
OUTCOME, SPENT = "outcome.json", "spent.json"
HANDED_IN = "handed-in.json"
"""It is there while the platform has all of the clone's work, and names the change that this is, if any."""
BRIEF = "brief.json"
"""What the worker is told beyond its ticket. It is out of the worker's reach, and as old as its clone."""
STARTING_SECONDS = 30


class WorkerFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.clone, self.state = path / "clone", path / "state"
        self.prompt, self.log, self.conversation = path / "prompt.txt", path / "agent.log", path / "conversation.json"
        self.monitor_lock, self.agent_lock = path / "keeper.lock", path / "agent.lock"

    def read(self, file: str | Path) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads((self.path / file).read_bytes()))
        return {}

    def write(self, file: str | Path, content: object) -> None:
        """Atomic, and not synced to disk: after a power cut the run is over anyway."""
        draft = (self.path / file).with_suffix(".draft")
        with open(draft, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            out.write(content if isinstance(content, str) else json.dumps(content))
        draft.replace(self.path / file)

    @contextmanager
    def holding_prompt(self) -> Iterator[None]:
        """The monitor does not read the prompt while the supervisor may still add to it."""
        with (self.path / "prompt.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @property
    def is_alive(self) -> bool:
        """The monitor deletes the launch file only once it holds its lock."""
        with suppress(FileNotFoundError):
            if time.time() - (self.path / LAUNCH).stat().st_mtime < STARTING_SECONDS:
                return True
        return is_held(self.monitor_lock)

    def note_handed_in(self, result: dict[str, Any]) -> None:
        """With the result of `ticket submit`."""
        change = result["change"] or {}
        self.write(
            HANDED_IN,
            {"head": None if change.get("state") in ("landed", "discarded", "included") else change.get("head")},
        )

    def end_agent(self) -> None:
        """Kill an agent that has outlived its monitor. It inherited the lock, which names its process group."""
        if is_held(self.agent_lock) and (group := self.agent_lock.read_text()).isdecimal():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(int(group), signal.SIGKILL)
        self.agent_lock.unlink(missing_ok=True)


def is_held(lock: Path) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
