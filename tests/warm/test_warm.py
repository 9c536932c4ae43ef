import json
import os
import pty
import re
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from remits_cli import StateFolder
from remits_cli.hosting import PluginIndex
from remits_warm.identity import address
from remits_warm.rehearsal import rehearse
from support.backstage import at_terminal, eventually, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is served")

PROBE = """
    import os, subprocess, sys, time
    import click, remits_cli
    from remits_cli import Command, command, hookimpl

    @hookimpl
    def remits_commands():
        yield Command("probe", "", "probe:probe")
        yield Command("quiet-probe", "", "probe:quiet")

    @command(local=True)
    @click.option("--hold", help="Say so in this folder, and wait there for a file named go.")
    @click.option("--file")
    def probe(app, hold, file):
        remits_cli.runs = getattr(remits_cli, "runs", 0) + 1
        if hold:
            child = subprocess.Popen(["sleep", "300"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            with open(f"{hold}/started", "a") as started:
                print(os.getpid(), child.pid, file=started)
            while not os.path.exists(f"{hold}/go"):
                time.sleep(0.01)
            child.kill()
        return {
            "warm": "remits_warm.fork" in sys.modules,
            "version": 1,
            "runs": remits_cli.runs,
            "cwd": os.getcwd(),
            "umask": os.umask(0),
            "env": dict(app.env),
            "stdin": "" if sys.stdin.isatty() else app.streams.stdin.read(),
            "file": file and open(file).read(),
            "columns": sys.stderr.isatty() and os.get_terminal_size(2).columns,
        }

    quiet = command(local=True, terminal=False)(probe.callback.__wrapped__)
    quiet.params = probe.params
"""


def servers(user):
    return user.ok("warm", "status")["servers"]


def probe(user, *argv, stdin="", **options):
    with user.spawn("probe", "--json", *argv, stdin=subprocess.PIPE, **options) as process:
        return json.loads(process.communicate(stdin, timeout=120)[0])["result"]


def warmed(user):
    eventually(lambda: probe(user)["warm"], seconds=60)
    return user


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def held(user, **options):
    """A command in mid-run, and the pids of its fork and of a child of that."""
    process, started = user.spawn("probe", "--json", "--hold", user.cwd, **options), user.cwd / "started"
    pids = list(map(int, eventually(lambda: started.exists() and started.read_text().split())))
    assert process.pid not in pids
    return process, pids


@pytest.fixture
def user(cli):
    cli.write("site/probe.py", PROBE)
    cli.write("site/probe-1.dist-info/METADATA", "Name: probe\nVersion: 1\n")
    cli.write("site/probe-1.dist-info/entry_points.txt", "[remits_cli]\nprobe = probe\n")
    return cli.with_env(REMITS_WARM=1, PYTHONPATH=cli.cwd / "site", PYTHONDONTWRITEBYTECODE=1)


def test_commands_answer_warm_as_they_do_cold(user):
    user.ok("init", "acme")
    repo = warmed(user.at("acme"))
    repo.write("components/tests/new_Größe.py", "from remits import case\n@case('ü')\ndef _(ctx): assert 1 == 2\n")
    repo.ok("components", "stage", "--workset")
    for line in (
        "whoami",
        "whoami --json --data-mode prod",
        "--help",
        "whoam",
        "components status --bogus",
        "ticket queue --jq .result",
        "test run --test Größe",
        "components entries --lane-id none",
    ):
        warm, cold = (
            (done.returncode, re.sub(r"[0-9a-f-]{8,}|[\d.]+ ?m?s\b", "", done.stdout), done.stderr)
            for done in (repo.with_env(REMITS_WARM=on).process(*line.split()) for on in (1, 0))
        )
        assert warm == cold


def test_the_rehearsal_gets_to_the_end_of_its_command(cli):
    assert rehearse(PluginIndex.load(StateFolder(cli.state, print)))


@pytest.mark.slow
def test_twenty_callers_at_once_start_one_server_and_each_gets_its_own_surroundings(user):
    def call(number):
        (folder := user.cwd / f"é {number}").mkdir(exist_ok=True)
        caller = user.at(folder).with_env(**{f"ONLY_{number}": "\udcff" + "x" * 100_000})
        found = probe(caller, stdin=f"text {number}\r\n", umask=number)
        assert (found["runs"], found["cwd"], found["umask"]) == (1, str(folder), number)
        assert found["stdin"] == f"text {number}\r\n"
        assert {name: value for name, value in found["env"].items() if name != "LC_CTYPE"}.items() <= caller.env.items()
        assert caller.env.keys() <= found["env"].keys()
        return found["warm"]

    user.process("warm", "status")
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(call, range(20)))
        [server] = servers(warmed(user))
        assert all(pool.map(call, range(20)))
    assert b"ONLY_" not in Path(f"/proc/{server['pid']}/environ").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("change", ["edit", "install"])
def test_an_upgrade_in_mid_run_lets_that_command_finish_once_and_is_seen_by_the_next(user, change):
    [old] = servers(warmed(user))
    process, _ = held(user)
    with process:
        if change == "edit":
            user.write("site/probe.py", PROBE.replace('"version": 1', '"version": 2'))
        else:
            user.write("site/other-1.dist-info/METADATA", "Name: other\nVersion: 1\n")
        after = probe(user)
        assert (after["warm"], after["version"]) == (False, 2 if change == "edit" else 1)
        eventually(lambda: not alive(old["pid"]))
        assert probe(warmed(user))["version"] == after["version"]
        user.write("go", "")
        assert json.loads(process.communicate()[0])["result"]["version"] == 1
    assert (process.returncode, len((user.cwd / "started").read_text().splitlines())) == (0, 1)


def test_signals_reach_the_command_and_either_ones_death_ends_the_other(user):
    warmed(user)
    for target, sent, exit_code in [
        ("caller", signal.SIGINT, 130),
        ("caller", signal.SIGTERM, -signal.SIGTERM),
        ("caller", signal.SIGKILL, -signal.SIGKILL),
        ("fork", signal.SIGKILL, -signal.SIGKILL),
    ]:
        process, pids = held(user)
        with process:
            os.kill(process.pid if target == "caller" else pids[0], sent)
            stdout, _ = process.communicate(timeout=60)
        assert (process.returncode, "INTERRUPTED" in stdout) == (exit_code, exit_code == 130)
        eventually(lambda pids=pids: not any(map(alive, pids)))
        assert len((user.cwd / "started").read_text().splitlines()) == 1
        (user.cwd / "started").unlink()


@pytest.mark.slow
def test_a_command_outlives_the_server_and_a_signal_that_its_caller_ignores(user):
    [server] = servers(warmed(user))
    process, _ = held(user, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    with process:
        process.send_signal(signal.SIGHUP)
        assert user.process("warm", "stop").stdout == "Stopped 1 warm server.\n"
        eventually(lambda: not alive(server["pid"]))
        user.write("go", "")
        assert json.loads(process.communicate()[0])["ok"]
    assert servers(user) == []


def test_at_a_terminal_it_serves_what_cannot_prompt_and_follows_its_keys_and_size(user, program):
    warmed(user)
    ours, theirs = pty.openpty()
    path = f"{Path(sys.executable).parent}:{user.env['PATH']}"
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    bash = [program("setsid"), "--ctty", program("bash"), "--norc", "-i"]
    screen = bytearray()

    def shows(text):
        while text.encode() not in screen:
            assert select.select([ours], [], [], 30)[0], screen
            screen.extend(os.read(ours, 4096))
        screen.clear()

    def held():
        os.write(ours, b"rm -f started go; remits-cli quiet-probe --hold . --jq '.result | [.warm, .columns]'\n")
        eventually(lambda: (user.cwd / "started").exists() and (user.cwd / "started").read_text())
        pids = (user.cwd / "started").read_text().split()
        (user.cwd / "started").unlink()
        return pids

    def state(pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]

    with subprocess.Popen(bash, cwd=user.cwd, env={**user.env, "PATH": path}, **streams) as terminal:
        try:
            pids = held()
            os.write(ours, b"\x1a")
            shows("Stopped")
            eventually(lambda: list(map(state, pids)) == ["T", "T"])
            termios.tcsetwinsize(ours, (24, 77))
            user.write("go", "")
            os.write(ours, b"fg\n")
            shows("77")
            pids = held()
            assert "remits_warm.server" in Path(f"/proc/{pids[0]}/cmdline").read_text()
            os.write(ours, b"\x03")
            eventually(lambda: not any(map(alive, pids)))
            os.write(ours, b'echo "status $?"\n')
            shows("status 130")
        finally:
            terminal.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.slow
def test_other_callers_run_cold(user, program):
    warmed(user)
    assert not probe(user.with_env(REMITS_WARM=0))["warm"]
    assert at_terminal(user, "probe", "--jq", ".result.warm") == (0, "false\r\n")
    answer = "remits-cli probe --jq '[.result.warm, .result.file]' </dev/null"
    assert shell(user, f'{program("bash")} -c "{answer} --file <(printf hi)"').stdout == '[false,"hi"]\n'
    for sandbox in (f"{program('setpriv')} --no-new-privs", f"{program('bwrap')} --dev-bind / /"):
        assert shell(user, f"{sandbox} {answer}").stdout == "[false,null]\n"
    assert len(servers(user)) == 1

    assert not probe(user, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))["warm"]
    assert len(servers(user)) == 2
    user.ok("warm", "stop")
    user.ok("plugins", "disable", "warm")
    assert not probe(user)["warm"]
    user.ok("plugins", "enable", "warm")
    assert servers(user) == []


def test_neither_side_talks_to_a_process_that_is_confined_otherwise(user, program):
    warmed(user)
    [record] = user.state.glob("warm/*/process.json")
    name, confined = address(record.parent.name), [program("setpriv"), "--no-new-privs", sys.executable, "-c"]
    head = f"import socket; end = socket.socket(socket.AF_UNIX); name = {name!r}\n"
    # The server would wait for the rest of this request, if it read any of it.
    knock = (
        "end.connect(name); end.settimeout(60)\ntry: end.send(b'\\0\\1\\0\\0'); end.recv(1)\nexcept ConnectionError: 0"
    )
    subprocess.run([*confined, head + knock], check=True)

    user.ok("warm", "stop")

    def free():
        with socket.socket(socket.AF_UNIX) as end:
            return end.connect_ex(name) != 0

    eventually(free)
    listen = "end.bind(name); end.listen(); print(flush=True); print(end.accept()[0].recv(1))"
    with subprocess.Popen([*confined, head + listen], stdout=subprocess.PIPE, text=True) as stranger:
        stranger.stdout.readline()
        assert not probe(user)["warm"]
        assert stranger.stdout.read() == "b''\n"


@pytest.mark.slow
def test_a_server_that_hangs_costs_a_cold_run_and_one_without_its_folder_leaves(user):
    [server] = servers(warmed(user))

    def forks():
        return Path("/proc/{0}/task/{0}/children".format(server["pid"])).read_text().split()

    eventually(lambda: len(forks()) == 1)
    [spare] = map(int, forks())
    os.kill(spare, signal.SIGSTOP)
    try:
        assert not probe(user)["warm"]
    finally:
        os.kill(spare, signal.SIGCONT)
    warmed(user)
    shutil.rmtree(user.state)
    eventually(lambda: not alive(server["pid"]))
