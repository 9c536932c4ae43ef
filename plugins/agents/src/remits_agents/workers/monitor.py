"""Stays with one agent process: starts it, shows its output, sends its heartbeat, hands in its work, and reports.

It outlives the service, and it kills the agent once the platform may have given the ticket to another.
Little is imported before the agent has started. Usage: python -m remits_agents.workers.monitor FOLDER
"""

import fcntl
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from remits_agents.workers.folder import LAUNCH, OUTCOME, WorkerFolder

LARGEST_LOG = 8 << 20
LONGEST_LINE = 1 << 20
LAST_LINES = 30


class WorkerMonitor:
    def __init__(self, folder: WorkerFolder, launch: dict[str, Any]) -> None:
        self._folder, self._launch = folder, launch
        self._conversation = launch["conversation"]
        self._over, self._reason = threading.Event(), ""
        self._reported = threading.Event()
        self._last_lines: deque[str] = deque(maxlen=LAST_LINES)
        self._failed = self._timed_out = False

    def run(self) -> None:
        folder = self._folder
        folder.end_agent()
        for each in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda number, _: self._end(f"the worker got {signal.Signals(number).name}"))
        try:
            agent = self._start()
        except OSError as error:
            self._failed = True
            self._end(f"the agent did not start: {error.strerror}")
            return
        assert agent.stdout
        showing = threading.Thread(target=self._show, args=[agent.stdout], daemon=True)
        showing.start()
        threading.Thread(target=lambda: self._end(f"the agent exited with status {agent.wait()}"), daemon=True).start()
        self._watch()
        self._failed = bool(agent.returncode and agent.returncode > 0)
        if agent.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(agent.pid, signal.SIGKILL)
        folder.end_agent()
        showing.join(1)
        # An agent that crashed may have left no conversation, and resuming none would fail for ever.
        folder.write(folder.conversation, {self._launch["agent"]: self._conversation} if agent.returncode == 0 else {})

    def finish(self) -> None:
        """The heartbeat goes on meanwhile. What cannot be reported now is left in the folder, for a supervisor."""
        from remits_agents.workers.handover import submitting
        from remits_agents.workers.outcome import outcome_of
        from remits_cli import invoke

        folder, launch = self._folder, self._launch
        outcome = {"ticket_id": launch["ticketId"], "run_id": launch["runId"], "ended": self._reason}
        outcome["timed_out"] = self._timed_out
        outcome |= outcome_of(folder, launch, self._last_lines, failed=self._failed)
        folder.write(OUTCOME, outcome)
        if launch["edits"]:
            if error := (stored := invoke(submitting(launch["ticketId"]), launch["env"], launch["cwd"])).error:
                outcome["details"] = f"Its work is only in {folder.clone}: {error.message}".replace("\0", "")
            else:
                folder.note_handed_in(stored.result)
            folder.write(OUTCOME, outcome | {"handed_in": not error})
        self._reported.set()
        self.report("release")

    def report(self, *argv: str) -> int:
        from remits_cli import invoke

        return invoke(["agent", *argv, "--timeout-ms", "10000"], self._launch["env"], self._folder.path).exit_code

    def tidy_up(self) -> None:
        """The worker's state folder is its own, so nobody else would use or stop a warm server that it started."""
        from remits_cli import invoke

        invoke(["warm", "stop"], self._launch["env"], self._folder.path)

    def _start(self) -> "subprocess.Popen[bytes]":
        folder, launch = self._folder, self._launch
        with folder.holding_prompt(), folder.prompt.open("rb") as prompt, folder.agent_lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            agent = subprocess.Popen(
                launch["argv"],
                cwd=launch["cwd"],
                env=launch["env"],
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            lock.write(str(agent.pid))
        return agent

    def _watch(self) -> None:
        """Until the run is over. The heartbeat has its own thread, so a hung request cannot delay the kill."""
        seconds, self._heard_at = self._launch["claimSeconds"], self._launch["claimedAt"]
        threading.Thread(target=self._beat, args=[seconds / 6], daemon=True).start()
        limit, began = self._launch.get("seconds"), time.monotonic()
        while not self._over.wait(0.2):
            if limit and time.monotonic() - began > limit:
                self._timed_out = True
                self._end(f"it reached its time limit of {limit:g} seconds")
            if time.time() - self._heard_at > seconds * 0.9:
                self._end("the platform could not be reached")

    def _beat(self, pause: float) -> None:
        while not self._reported.wait(pause):
            asked_at, exit_code = time.time(), self.report("status")
            if exit_code == 0:
                self._heard_at = asked_at
            elif exit_code in (3, 4):
                self._end("the platform had ended the run")

    def _end(self, reason: str) -> None:
        self._reason = self._reason or reason
        self._over.set()

    def _show(self, output: IO[bytes]) -> None:
        from remits_cli.text import printable

        pattern = self._launch["conversationPattern"]
        with self._folder.log.open("a", encoding="utf-8", buffering=1) as log:
            for raw in iter(lambda: output.readline(LONGEST_LINE), b""):
                self._last_lines.append(raw.decode(errors="replace").rstrip("\r\n"))
                line = printable(self._last_lines[-1])
                if pattern and not self._conversation and (found := re.search(pattern, line)):
                    self._conversation = found[1]
                with suppress(OSError):
                    if log.tell() > LARGEST_LOG:
                        log.truncate(0)
                    log.write(f"{line}\n")
                    os.write(1, f"{line}\n".encode())


def main(folder: WorkerFolder) -> None:
    with folder.monitor_lock.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        launch = folder.read(LAUNCH)
        if not launch:
            return
        (folder.path / LAUNCH).unlink()
        monitor = WorkerMonitor(folder, launch)
        monitor.run()
        # Reported under the lock: a supervisor that found it free would report a death.
        monitor.finish()
        monitor.tidy_up()


if __name__ == "__main__":
    main(WorkerFolder(Path(sys.argv[1])))
