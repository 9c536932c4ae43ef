import json
import os
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from support.backstage import base_url, eventually, owner_key, shell
from support.operating import configured
from support.sources import ACTION, outcomes, returning

SLEEP = "import time\ndef run(ctx): time.sleep(50)"


def post(url, body, **headers):
    """A request whose answer nobody waits for."""
    parts, content = urlsplit(url), json.dumps(body)
    headers |= {"Host": parts.netloc, "Content-Type": "application/json", "Content-Length": len(content)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection = socket.create_connection((parts.hostname, parts.port), timeout=20)
    connection.sendall(f"POST {parts.path}?{parts.query} HTTP/1.1\r\n{head}\r\n{content}".encode())
    return connection


@pytest.mark.slow
def test_slow_readers_and_tools_hold_up_no_command_and_too_many_are_turned_away(cli):
    repo = configured(cli, runsPerAccount=1)
    repo.write("components/readers/new_Slow.py", SLEEP)
    repo.write(ACTION, SLEEP)
    repo.land()
    door, url = repo.ok("token", "--path", "reader/Slow")["url"], base_url(repo)
    tool = f"{url}/cli/tools/call?repoAccountId={repo.account_id}"
    with ExitStack() as held:
        held.callback(os.kill, repo.ok("platform", "status")["pid"], 9)
        for number in range(42):
            held.enter_context(post(door, {}))
            call = {"name": "mcp_run_action", "input": {"actionId": "Answer"}, "callId": f"c{number}"}
            held.enter_context(post(tool, call | {"announced": "write"}, Authorization=f"Bearer {owner_key(repo)}"))
        for family in ("reader", "tool_call"):
            running = "runs", "--status", "running", "--family", family, "--timeout-ms", 10_000
            eventually(lambda running=running: repo.ok(*running)["total"] == 9)
        assert httpx.get(f"{url}/cli/ready", trust_env=False).status_code == 200
        assert repo.ok("jobs", "status")["overall"]["status"] == "healthy"
        surplus = [held.enter_context(post(door, {})) for _ in range(220)]
        assert surplus[-1].recv(12) == b"HTTP/1.1 429"


def test_a_component_can_start_threads_but_cannot_fill_memory_through_files(account, program):
    program("bwrap")
    fill = """
        with open({!r}, "wb") as file:
            for _ in range(300):
                file.write(bytes(1 << 20))
    """
    threads = """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        together = threading.Barrier(32, timeout=5)
        assert len(set(ThreadPoolExecutor(32).map(lambda _: together.wait(), range(32)))) == 32
    """
    null = "open('/dev/null', 'w').write('x'); import multiprocessing; multiprocessing.Lock()"
    ran = outcomes(account, null=null, dev=fill.format("/dev/heap"), shm=fill.format("/dev/shm/heap"), threads=threads)
    assert {name: case["error"][:7] for name, case in ran.items() if case["error"]} == {
        "dev": "OSError",
        "shm": "OSError",
    }


@pytest.mark.slow
def test_a_platform_under_a_memory_limit_runs_python_and_names_the_limit_to_groovy(cli, program):
    program("groovy")
    assert shell(cli, "ulimit -v 900000; remits-cli init acme --empty").returncode == 0
    repo = cli.at("acme")
    repo.write(ACTION, returning(42))
    repo.write("components/actions/new_Other.groovy", "42")
    assert repo.ok("send", "Answer", "--follow")["run"]["result"] == 42
    assert "ulimit -v 900000" in repo("send", "Other", "--follow").stderr
    assert "ulimit -v 900000" in repo("doctor").stdout


def test_a_report_that_is_cut_says_so(account):
    [case] = outcomes(account, many="ctx.report(**{f'v{n}': n for n in range(60)})").values()
    assert (case["report"]["v49"], "first 50" in case["report"]["(cut)"]) == (49, True)
