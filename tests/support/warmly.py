"""`pytest -p support.warmly`: what a test would run in process is run as a program, with the warm server on.

Each is in the foreground of a terminal, with its output piped, as an agent at a terminal runs it.
"""

import fcntl
import json
import os
import pty
import tempfile
import termios
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from remits_cli import Exit, invoke
from remits_fixtures.driver import Cli, Ran
from remits_sdk.client import envelope_from

WITNESS = Path(__file__).with_name("witness")
in_new_home, in_process, runs = Cli.in_new_home, Cli.__call__, Counter()


@contextmanager
def terminal():
    ours, theirs = pty.openpty()
    try:
        yield lambda: fcntl.ioctl(theirs, termios.TIOCSCTTY)
    finally:
        os.close(theirs)
        os.close(ours)


def as_a_program(user, *argv):
    words = list(map(str, argv))
    # No process can be given the first two, and completion has no envelope.
    if (
        not user.cwd.is_dir()
        or words[:1] == ["__complete"]
        or any("\0" in word or len(word) > 30_000 for word in words)
    ):
        return in_process(user, *argv)
    with tempfile.NamedTemporaryFile("r") as file, terminal() as take_it:
        watched = user.with_env(WITNESS_FILE=file.name, PYTHONPATH=WITNESS)
        with watched.spawn(*words, text=False, preexec_fn=take_it) as process:
            # In text mode a CRLF would arrive as LF.
            stdout, stderr = (each.decode() for each in process.communicate(timeout=240))
        document = json.load(file)
    runs["cold" if document["pid"] == process.pid else "warm"] += 1
    return Ran(envelope_from(document, Exit(process.returncode)), stdout, stderr)


@pytest.fixture(scope="session", autouse=True)
def warm_servers(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cli, "in_new_home", lambda folder: in_new_home(folder).with_env(REMITS_WARM=1))
        patch.setattr(Cli, "__call__", as_a_program)
        yield
    for record in tmp_path_factory.getbasetemp().rglob("warm/*/process.json"):
        invoke(["warm", "stop"], {"REMITS_HOME": str(record.parents[2])})
    print(f"\nCommands: {dict(runs)}")
    assert runs["warm"] or runs["cold"] < 50, "the warm server served nothing"
