"""What a run costs besides time: memory, and the bytes that an agent has to read."""

import json
from collections.abc import Iterator
from pathlib import Path
from time import sleep

from benchmarks.harness import Row, installed, mcp_session, new_account, program, run, warmed
from remits_fixtures.driver import Cli

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
FIELDS = """amount tax currency status due customer total discount lines terms rate
    fee note payee ledger period region unit owner batch code"""
CASE = """
@case("invoice {number} keeps its {field} after it is posted")
def _(ctx):
    invoice = {{"{field}": {found}}}
    assert invoice["{field}"] == 100
"""


def measure(user: Cli) -> Iterator[Row]:
    yield _verdict(new_account(user, "failing"))
    yield _verdict_by_mcp(new_account(user, "passing"))
    user.ok("init", "sample")
    user.ok("platform", "stop")
    repo = user.at(Path("sample"))
    repo.ok("test", "run")
    peak = program(repo, "python", "-c", PEAK, installed("remits-cli"), "test", "run")().stdout
    yield Row("Memory: one `test run`, cold", int(peak) / 1024, "MB", target=(50, 35))
    sleep(1)
    platform = memory_of(user.ok("platform", "status")["pid"])
    yield Row("Memory: the platform and its children, idle after a run", platform, "MB", target=(150, 100))
    [server] = warmed(user).ok("warm", "status")["servers"]
    yield Row("Memory: the warm server and its spare fork", memory_of(server["pid"]), "MB")


def _write_cases(repo: Cli, *, failing: int) -> None:
    fields = FIELDS.split()
    cases = (CASE.format(number=n, field=fields[n % 21], found=99 if n < failing else 100) for n in range(92))
    repo.write("components/tests/new_InvoiceTests.py", "from remits import case\n" + "".join(cases))


def _verdict_by_mcp(repo: Cli) -> Row:
    _write_cases(repo, failing=0)
    with mcp_session(repo) as ask:
        answer = ask("tools/call", {"name": "test_run", "arguments": {}})
    assert "92 passed" in answer["content"][0]["text"]
    return Row(
        "The whole answer to `test_run` by MCP, 92 cases passed", len(json.dumps(answer)) / 1024, "KB", target=(1, 0.5)
    )


def _verdict(repo: Cli) -> Row:
    _write_cases(repo, failing=33)
    assert len(repo("test", "run").result["failureRoots"]) == 21
    done = run(repo, installed("remits-cli"), "test", "run", check=False)
    return Row(
        "Text verdict of 92 cases, 33 failed, 21 roots", len(done.stdout + done.stderr) / 1024, "KB", target=(3, 2)
    )


def memory_of(pid: int, field: str = "Rss") -> float:
    """All that the process has resident, plus its descendants' share of the pages that they use."""
    process = Path(f"/proc/{pid}")
    own = process.joinpath("smaps_rollup").read_text().split(f"\n{field}:")[1].split()[0]
    children = (child for file in process.glob("task/*/children") for child in file.read_text().split())
    return int(own) / 1024 + sum(memory_of(int(child), "Pss") for child in children)
