"""Panes of the session `remits-listener`. Nothing of a ticket but its number reaches tmux, and nothing is typed."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence

SESSION = "remits-listener"
TAG = "@remits_run"


class Tmux:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self.available = bool(shutil.which("tmux", path=env.get("PATH")))

    def open_pane(self, argv: Sequence[str], *, title: str, run_id: str) -> str:
        """Split the session's window if there is room, else open a window, else the session."""
        # With several words tmux uses no shell. A final `;` would end its command.
        program = [
            "-P",
            "-F",
            "#{pane_id}",
            "--",
            *(word.removesuffix(";") + r"\;" if word.endswith(";") else word for word in argv),
        ]
        window = f"={SESSION}:"
        attempts = (
            ["split-window", "-t", window],
            ["new-window", "-t", window],
            ["new-session", "-d", "-s", SESSION, "-x", "200", "-y", "50"],
        )
        for attempt in attempts:
            if pane := (done := self._run(*attempt, *program)).stdout.strip():
                tag, name = ["set-option", "-p", "-t", pane, TAG, run_id], ["select-pane", "-t", pane, "-T", title]
                self._run(*tag, ";", *name, ";", "select-layout", "-t", pane, "tiled")
                return pane
        raise OSError(f"tmux made no pane: {done.stderr.strip()}")

    def panes(self) -> dict[str, str]:
        """Pane ids by run. Ids start again when tmux does, so only the tag says that a pane is ours."""
        listed = (
            self._run("list-panes", "-s", "-t", f"={SESSION}:", "-F", f"#{{{TAG}}} #{{pane_id}}").stdout
            if self.available
            else ""
        )
        return {run: pane for run, _, pane in (line.rpartition(" ") for line in listed.splitlines()) if run}

    def _run(self, *args: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            ["tmux", "-u", *args],
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
