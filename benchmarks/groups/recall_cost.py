"""Other commands with the recall plugin, against the same install without it.

Each install has a platform and a warm server of its own, and the two take turns. The account's index has been built,
so its chore runs too.
"""

import re
import sysconfig
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from json import loads
from pathlib import Path
from typing import Any

from benchmarks.groups.footprint import memory_of
from benchmarks.groups.tickets import AGENT
from benchmarks.harness import Row, Work, installed, medians, new_user, run
from remits_fixtures.driver import Cli

ROUNDS = 60
TARGET = 1.05, 1
WITHOUT = "without it"
WARM = (
    "whoami",
    "ticket create --subject Timed --type task",
    "ticket note --ticket 1 --message Timed",
    "ticket queue",
    "mail send --to ticket:1 --body Timed",
    "components stage",
    "test run",
)
COLD = "whoami", "--help"


class Install:
    """This environment's packages in another, with or without recall, and a user of it who has a sample account."""

    def __init__(self, user: Cli, *, has_recall: bool) -> None:
        venv.create(folder := user.cwd / "venv", symlinks=True)
        [site] = folder.glob("lib/*/site-packages")
        for each in Path(sysconfig.get_path("purelib")).iterdir():
            if has_recall or not re.search("remits_(cli_)?recall", each.name):
                (site / each.name).symlink_to(each)
        script = installed("remits-cli").read_text().partition("\n")[2]
        self._program = user.write("venv/bin/remits-cli", f"#!{folder}/bin/python\n{script}")
        self._program.chmod(0o755)
        self.user = user
        self.ok("init acme")
        self.user = user.at(Path("acme")).with_env(REMITS_WARM=1)
        self.ok(WARM[1])
        assert ("recall" in self.run("--help").decode()) == has_recall
        if has_recall:
            self.ok("recall invoice")

    def run(self, line: str, **variables: object) -> bytes:
        return run(self.user.with_env(**variables), self._program, *line.split()).stdout

    def ok(self, line: str) -> Any:
        return loads(self.run(f"{line} --json"))["result"]


def measure(_: Cli) -> Iterator[Row]:
    with _install(has_recall=True) as ours, _install(has_recall=False) as theirs:
        both = ours, theirs
        yield _dispatching(*both)
        for line in WARM:
            yield _compared(f"`{line.partition(' --')[0]}`, warm", [partial(each.run, line) for each in both])
        for line in COLD:
            yield _compared(f"`{line}`, cold", [partial(each.run, line, REMITS_WARM=0) for each in both], ROUNDS // 2)
        starts, stops = ([partial(each.run, f"platform {deed}") for each in both] for deed in ("start", "stop"))
        yield _compared("`platform start`", starts, ROUNDS // 6, stops)
        for each in both:
            each.ok("test run")
        time.sleep(1)
        memory = [memory_of(each.ok("platform status")["pid"]) for each in both]
        yield Row("Memory: the platform, idle after a run", memory[0], "MB", WITHOUT, memory[1])


def _compared(name: str, work: list[Work], rounds: int = ROUNDS, before: list[Work] | None = None) -> Row:
    names = name, WITHOUT
    times = medians(dict(zip(names, work, strict=True)), rounds, before and dict(zip(names, before, strict=True)))
    return Row(name, times[name], "ms", WITHOUT, times[WITHOUT], TARGET)


@contextmanager
def _install(*, has_recall: bool) -> Iterator[Install]:
    with ExitStack() as stack:
        user, sockets = stack.enter_context(new_user()), stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        user.write("bin/claude", AGENT).chmod(0o755)
        user.write(str(user.state / "platform/settings.json"), '{"embeddingModel": null}' if has_recall else "{}")
        user = user.with_env(PATH=f"{user.cwd}/bin:{user.env['PATH']}", STARTED=sockets, TMUX_TMPDIR=sockets, TMUX="")
        install = Install(user, has_recall=has_recall)
        stack.callback(install.ok, "warm stop")
        stack.callback(install.ok, "stop")
        yield install


def _dispatching(*both: Install) -> Row:
    for each in both:
        each.ok("start --port 0")
    dispatches, waits = [partial(_dispatch, each) for each in both], [partial(_until_idle, *both)] * 2
    row = _compared("`ticket create`, until its agent has started", dispatches, ROUNDS // 3, waits)
    _until_idle(*both)
    for each in both:
        each.ok("stop")
    return row


def _dispatch(install: Install) -> None:
    mark = Path(install.user.env["STARTED"], str(install.ok(WARM[1])["ticketId"]))
    while not mark.exists():
        time.sleep(0.001)


def _until_idle(*installs: Install) -> None:
    for install in installs:
        while any(each["running"] for each in install.ok("agent workers")["workers"]) or not any(
            install.user.state.glob("spares/[0-9a-f]*")
        ):
            time.sleep(0.1)
