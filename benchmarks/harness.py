"""Times pieces of work against each other, in turns, so that noise falls on all alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from remits_kit.driver import Cli

Work = Callable[[], object]


def medians(work: Mapping[str, Work], rounds: int = 15, before: Mapping[str, Work] | None = None) -> dict[str, float]:
    """Milliseconds by name. `before` is what to do, untimed, ahead of each turn. A first round warms up."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds + 1):
        for name, step in work.items():
            if before and name in before:
                before[name]()
            started = time.perf_counter()
            step()
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def against(times: Mapping[str, float], peer: str, *names: str) -> Iterator[str]:
    for name in names or [name for name in times if name != peer]:
        yield f"| {name} | {times[name]:.1f} ms | {peer} | {times[peer]:.1f} ms | {times[name] / times[peer]:.2f} |"


def program(user: Cli, name: str, *argv: object) -> Work:
    """A program of this environment, started cold."""
    line = [Path(sys.executable).with_name(name), *map(str, argv)]
    return lambda: subprocess.run(line, cwd=user.cwd, env=user.env, check=True, capture_output=True)


def command(user: Cli, *argv: object) -> Work:
    return program(user, "remits-cli", *argv)


def new_account(user: Cli, name: str) -> Cli:
    user.ok("init", name, "--empty")
    return user.at(Path(name))


def gh_api(user: Cli) -> Work:
    """GitHub's CLI, asking the user's platform who they are."""
    url, key = user.ok("platform", "status")["baseUrl"], (user.state / "platform/owner-key").read_text()
    line = ["gh", "api", f"{url}/cli/whoami", "--header", f"Authorization: Bearer {key}"]
    env = {**user.env, "GH_TOKEN": "unused", "GH_NO_UPDATE_NOTIFIER": "1"}
    return lambda: subprocess.run(line, env=env, check=True, capture_output=True)
