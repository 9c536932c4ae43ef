"""Follows a page of the manual as its reader does: it writes the files, and types each line at a shell."""

import os
import re
import select
import signal
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
MARK = "\x1e"
TYPED = "made-up-value-4711"
"""The answer to whatever asks."""
UNTIL_STOPPED = re.compile(
    r"remits-cli (test watch|agent serve(?!.*--until-idle)|token .*--watch|webhook .*stream|logs --follow)"
)
PRINTED = {
    "TASK": r"task_[0-9a-f]{12}",
    "FILE": r"file_[0-9a-f]{20}",
    "SUBSCRIPTION": r"sub_[0-9a-f]{12}",
    "DOCUMENT": r"\b[0-9a-f]{20}\b",
    "URL": r"http://\S+/t/\S+",
}
"""What each placeholder stands for. It is the latest that was printed, or with `EARLIER_` the one before."""


class File(NamedTuple):
    path: str
    text: str


class Line(NamedTuple):
    text: str
    shown: tuple[str, ...] = ()


def steps_of(page):
    """A block is a file if a path stands above it. In a `console` block, a line is followed by what it prints."""
    blocks = re.findall(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    for path, kind, body in blocks:
        if path:
            yield File(path, body)
        elif kind == "sh":
            yield from map(Line, filter(None, body.replace("\\\n", " ").splitlines()))
        elif kind == "console":
            for line, *shown in map(str.splitlines, re.split(r"^\$ ", body, flags=re.M)[1:]):
                yield Line(line, tuple(shown))


class Following:
    """One shell, so `cd` and `export` last. `instead` replaces what only the reader has, such as their host."""

    def __init__(self, page, user, instead=()):
        self.ahead, self.instead, self.said = deque(steps_of(page)), dict(instead), ""
        self._env = user.with_env(PATH=f"{Path(sys.executable).parent}:{user.env['PATH']}", REMITS_WARM=1).env
        self._started, self.browser = [], None
        self._shell = self._start(user.cwd, "bash")

    def follow(self, until=None, *, exits=0):
        """Up to the first line that has this text, or to the end. Returns what was printed meanwhile."""
        before = len(self.said)
        while self.ahead and not self._is_at(until):
            self.step(exits=exits)
        assert self.ahead or not until, f"no line has {until!r}"
        return self.said[before:]

    def skip(self, until=None):
        """What another test runs."""
        while self.ahead and not self._is_at(until):
            self.ahead.popleft()

    def step(self, *, exits=0):
        step = self.ahead.popleft()
        if isinstance(step, File):
            (file := self._folder / step.path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(step.text)
            return ""
        line = step.text
        status, output = self.run(line)
        for each in step.shown:
            assert re.search(f"^{re.escape(each).replace('…', '.*')}$", output, re.M), f"{line}\n{output}"
        is_right = status != 0 if any(each.startswith("Error") for each in step.shown) else status == exits
        assert is_right, f"{line}\nexits {status}\n{output}"
        return output

    def run(self, line):
        """As `type`, with its placeholders filled in, and in another terminal if it goes on until it is stopped."""
        line = self._filled(re.sub(" +# .*", "", line))
        status, output = self._begin(line) if UNTIL_STOPPED.match(line) else self.type(line)
        self.said += output
        return status, output

    def type(self, line):
        """Its exit status, and all that it has printed."""
        print(f"{{ {line}\n}} <<< {TYPED}; printf '\\n{MARK}%s\\n' $?", file=self._shell.stdin, flush=True)
        lines = []
        while not (heard := self._shell.stdout.readline()).startswith(MARK):
            assert heard, f"the shell has ended:\n{''.join(lines)}"
            lines.append(heard)
            self._approve(heard)
        return int(heard.removeprefix(MARK)), "".join(lines)

    def close(self):
        for process in reversed(self._started):
            with process, suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)

    def _approve(self, heard):
        """The reader's browser approves each sign-in that a command asks for."""
        if asked := re.search(r"(http\S+/signin/(authorize|device)\S*).*", heard):
            code = {"user_code": asked[0].split()[-1]}
            page = self.browser.post(asked[1], data=code) if asked[2] == "device" else self.browser.get(asked[1])
            self.browser.press(page)

    def _is_at(self, text):
        return text and isinstance(self.ahead[0], Line) and text in self.ahead[0].text

    def _begin(self, line):
        """As in another terminal. It has begun once it says something, or has run for a while in silence."""
        process = self._start(self._folder, "bash", "-c", f"exec {line}")
        said = process.stdout.readline() if select.select([process.stdout], [], [], 5)[0] else ""
        return process.poll() or int("Error" in said), said

    def _start(self, folder, *argv):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._started.append(subprocess.Popen(argv, cwd=folder, env=self._env, start_new_session=True, **pipes))
        return self._started[-1]

    def _filled(self, line):
        def printed(name):
            return [*dict.fromkeys(reversed(re.findall(PRINTED[name[2]], self.said)))][bool(name[1])]

        for theirs, ours in self.instead.items():
            line = line.replace(theirs, str(ours))
        return re.sub(rf"(?<= )(EARLIER_)?({'|'.join(PRINTED)})\b", printed, line)

    @property
    def _folder(self):
        return Path(self.type("pwd")[1].strip())
