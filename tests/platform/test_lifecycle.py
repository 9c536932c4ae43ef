import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from remits_platform.embedded import supersedes
from support.backstage import base_url, eventually, request
from support.operating import configured, documents
from support.sources import SUITE, suite


def status(cli):
    return cli.ok("platform", "status")


def kill(cli):
    os.kill(status(cli)["pid"], signal.SIGKILL)
    eventually(lambda: not status(cli)["running"])


def rewrite_record(cli, change):
    file = cli.state / "platform/process.json"
    file.write_text(json.dumps(change(json.loads(file.read_text()))))


@pytest.mark.slow
def test_racing_commands_start_one_platform_and_their_output_ends_with_them(cli):
    with ThreadPoolExecutor(10) as pool:
        urls = {each.stdout for each in pool.map(lambda _: cli.process("whoami", "--jq", ".world.baseUrl"), range(10))}
    assert urls == {f"{base_url(cli)}\n"}
    assert sum("Serving at" in line for line in cli.ok("platform", "logs")["lines"]) == 1


@pytest.mark.slow
def test_stop_keeps_the_data_and_the_next_need_starts_it_again(cli):
    account = cli.ok("init", "acme", "--empty")["accountId"]
    assert cli.ok("platform", "stop")["running"] is False
    assert account == cli.at("acme").ok("whoami")["accountId"] == 900001


@pytest.mark.slow
def test_after_a_crash_neither_its_pid_nor_its_port_is_trusted(cli):
    cli.ok("init", "acme", "--empty")
    before = status(cli)
    kill(cli)
    with (
        subprocess.Popen(["sleep", "60"]) as bystander,
        socket.create_server(("127.0.0.1", urlsplit(before["baseUrl"]).port)) as squatter,
    ):
        rewrite_record(cli, lambda record: record | {"pid": bystander.pid})
        cli.ok("platform", "stop")
        assert cli.at("acme").ok("whoami")["accountName"] == "acme"
        survived = bystander.poll() is None
        bystander.kill()
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()
    assert survived
    assert status(cli)["platformId"] == before["platformId"]


@pytest.mark.slow
def test_a_checkout_is_not_taken_for_an_account_of_a_new_platform(cli):
    cli.ok("init", "old", "--empty")
    cli.ok("platform", "stop")
    shutil.rmtree(cli.state / "platform")
    cli.ok("init", "new", "--empty")
    assert cli.at("old")("whoami").outcome == (3, "PLATFORM_REPLACED")


@pytest.mark.slow
def test_a_run_cut_off_by_a_crash_ends_as_interrupted_and_its_waiter_says_so(cli):
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme")
    repo.write(SUITE, suite(quick="pass", endless="while True: pass"))
    with repo.spawn("test", "run", "--ndjson") as waiter:
        task = json.loads(waiter.stdout.readline())["taskId"]
        assert json.loads(waiter.stdout.readline())["name"] == "quick"
        os.kill(status(cli)["pid"], signal.SIGKILL)
        last = json.loads(waiter.communicate(timeout=60)[0].splitlines()[-1])
    assert (waiter.returncode, last["result"]["status"], last["result"]["passed"]) == (5, "interrupted", 1)
    assert task in last["error"]["message"]
    assert last["next_actions"][0]["command"] == "remits-cli test run --test Checks"


@pytest.mark.slow
def test_one_that_started_by_itself_leaves_when_idle_and_one_started_by_hand_stays(cli):
    cli.write(str(cli.state / "platform/settings.json"), '{"idleMinutes": 0.01}')
    cli.ok("whoami")
    eventually(lambda: not status(cli)["running"])
    pid = cli.ok("platform", "start")["pid"]
    with pytest.raises(AssertionError):
        eventually(lambda: status(cli)["pid"] != pid, seconds=2.5)


@pytest.mark.slow
def test_newer_server_code_replaces_the_platform_once_it_is_idle(cli):
    cli.ok("init", "acme", "--empty")
    repo, old = cli.at("acme"), status(cli)["pid"]
    repo.write(SUITE, suite(slow="import time; time.sleep(1.5)"))
    task = repo.ok("test", "run", "--wait", "false")["taskId"]
    rewrite_record(cli, lambda record: record | {"build": {name: [0] for name in record["build"]}})
    assert repo.ok("test", "status", "--task-id", task, "--wait")["passed"] == 1
    eventually(lambda: repo.ok("whoami") and status(cli)["pid"] != old)


def test_a_thin_or_older_install_never_replaces_it():
    running = {"platform": [0, 2, 0, 5], "testing": [0, 2, 0, 5]}
    assert supersedes(running | {"testing": [0, 2, 0, 6]}, running)
    assert not supersedes(running, running)
    assert not supersedes({"platform": [0, 3, 0, 9]}, running)
    assert not supersedes({name: [0, 1, 0, 9] for name in running}, running)


@pytest.mark.slow
def test_bad_settings_are_named(cli):
    cli.write(str(cli.state / "platform/settings.json"), '{"laneMinuts": 5}')
    ran = cli("whoami")
    assert ran.outcome == (5, "START_FAILED")
    assert "laneMinuts" in ran.stderr
    cli.write(str(cli.state / "platform/settings.json"), '{"aiUrl": "http://models.example.com", "aiKey": "k"}')
    assert "in clear" in cli("whoami").stderr


def test_it_answers_only_under_its_loopback_name_and_keeps_its_files_private(cli):
    cli.ok("platform", "start")
    assert request(cli, "whoami", headers={"Host": "rebound.example"}).status_code == 400
    assert {file.stat().st_mode & 0o077 for file in (cli.state / "platform").iterdir()} == {0}


@pytest.mark.slow
def test_it_leaves_when_its_state_folder_is_deleted_even_with_work_to_do(cli):
    repo = configured(cli)
    repo.write("components/actions/new_Nap.py", "import time\ndef run(ctx): time.sleep(50)")
    repo.ok("send", "Nap", "--delay", "1h")
    run = repo.ok("send", "Nap")["run"]["runId"]
    eventually(lambda: repo.ok("run", run)["status"] == "running")
    process = Path("/proc", str(status(cli)["pid"]))
    shutil.rmtree(cli.state)
    try:
        eventually(lambda: not process.exists(), seconds=10)
    finally:
        if process.exists():
            os.kill(int(process.name), signal.SIGKILL)
    assert not cli.state.exists()


def test_a_damaged_record_is_mended_by_the_running_platform(cli):
    pid = cli.ok("platform", "start")["pid"]
    file = cli.state / "platform/process.json"
    whole = file.read_bytes()
    try:
        for damage in (b'{"pid": 1', b"", b"[1]", b"{}", b"\xff\x00"):
            file.write_bytes(damage)
            assert cli("whoami").outcome == (0, None)
            assert status(cli)["pid"] == pid
    finally:
        file.write_bytes(whole)


@pytest.mark.slow
def test_stop_gives_a_running_event_time_to_finish_and_force_does_not(cli):
    repo = configured(cli)
    nap = "import time\ndef run(ctx):\n    time.sleep(ctx.input['s'])\n    ctx.documents('done').add({})"
    repo.write("components/actions/new_Nap.py", nap)

    def stopped_during(seconds, *flags):
        run = repo.ok("send", "Nap", "--data", json.dumps({"s": seconds}))["run"]["runId"]
        eventually(lambda: repo.ok("run", run)["status"] == "running")
        assert cli.ok("platform", "stop", *flags)["stopped"]
        return [each["status"] for each in repo.ok("run", run)["timeline"]]

    assert stopped_during(2) == []
    assert stopped_during(15, "--force") == ["interrupted"]
    assert len(documents(repo, "done")) == 1
