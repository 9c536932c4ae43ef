"""A cold start, against the floor: a script that imports the same libraries and makes the same request."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import against, command, medians, new_account, program
from remits_kit.driver import Cli

# httpx loads its own command line where rich or pygments is installed. That would only flatter us.
FLOOR = """
    import sys
    sys.modules["httpx._main"] = None
    import click, httpx, pluggy, pydantic
    httpx.get(sys.argv[1], headers={"Authorization": "Bearer " + open(sys.argv[2]).read()}).raise_for_status()
"""
PLUGIN = """
    from remits_cli import Command, command, hookimpl

    @hookimpl
    def remits_commands():
        yield Command(__name__, "Stands in for a stranger's command.", __name__ + ":run")

    @command()
    def run(app): ...
"""
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(user: Cli) -> Iterator[str]:
    repo, crowded = new_account(user, "acme"), user.with_env(PYTHONPATH=user.cwd / "site")
    for name in (f"extra{number}" for number in range(50)):
        user.write(f"site/{name}.py", PLUGIN)
        user.write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        user.write(f"site/{name}-1.dist-info/entry_points.txt", f"[remits_cli]\n{name} = {name}\n")
    url = f"{user.ok('platform', 'status')['baseUrl']}/cli/whoami?repoAccountId={repo.account_id}"
    work = {
        "the floor": program(repo, "python", user.write("floor.py", FLOOR), url, user.state / "platform/owner-key"),
        "`whoami`, cold": command(repo, "whoami"),
        "`--help`, cold, 50 more plugins": command(crowded, "--help"),
        "`whoami` by `invoke`": lambda: repo.ok("whoami"),
    }
    yield from against(medians(work, rounds=40), "the floor")

    user.ok("init", "sample")
    peak = program(user.at("sample"), "python", "-c", PEAK, sys.executable, "-m", "remits_cli", "test", "run")().stdout
    user.ok("platform", "stop")
    user.at("sample").ok("test", "run")
    idle = subprocess.check_output(["ps", "-o", "rss=", "-p", str(user.ok("platform", "status")["pid"])])
    yield f"| Memory: one `test run` | {int(peak) >> 10} MB | | | |"
    yield f"| Memory: the platform, idle after a run | {int(idle) >> 10} MB | | | |"
