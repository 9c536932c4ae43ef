"""Every command through the warm CLI, the SDK and MCP, on an account and on one with ten times as much. Slowest first.

The large account has 2,000 components, 10,000 documents, 5,000 tickets and 50 test runs. The commands are in `day.txt`.
"""

import json
import re
import shlex
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.groups.components import land_actions
from benchmarks.groups.documents import stocked
from benchmarks.groups.tickets import with_tickets
from benchmarks.harness import installed, mcp_session, new_user, run, warmed
from remits_cli import Client, StateFolder
from remits_cli.hosting import PluginIndex
from remits_fixtures.driver import Cli
from remits_sdk.api import signature_of

COLUMNS = "Command", "CLI", "SDK", "MCP", "CLI, large", "SDK, large", "MCP, large", "SDK, large to small"
SCRIPT = Path(__file__).parents[1] / "day.txt"
ROUNDS = 3
SHOWN = 20

Interface = Callable[[list[str]], dict[str, Any]]
"""Runs a command line, and gives its envelope."""


def measure(user: Cli) -> Iterator[str]:
    times: dict[str, dict[tuple[int, str], list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        repos = {1: _account(stack.enter_context(new_user()), 1), 10: _account(user, 10)}
        plugins = PluginIndex.load(StateFolder(user.state, print))
        interfaces = {
            (scale, name): interface
            for scale, repo in repos.items()
            for name, interface in _interfaces(stack, repo, plugins)
        }
        rounds = count()
        for _ in range(ROUNDS):
            for name in ("CLI", "SDK", "MCP"):
                days = (_day(repo, interfaces[scale, name], next(rounds)) for scale, repo in repos.items())
                # The two accounts take turns, a command each.
                for step in zip(*days, strict=True):
                    for scale, (argv, milliseconds) in zip(repos, step, strict=True):
                        times[plugins.route(argv)[0]["name"]][scale, name].append(milliseconds)

    medians = {name: {key: statistics.median(each[key]) for key in interfaces} for name, each in times.items()}
    growth = {name: each[10, "SDK"] / each[1, "SDK"] for name, each in medians.items()}
    ranked = sorted(medians, key=lambda name: -medians[name][10, "CLI"])
    for name in (each for rank, each in enumerate(ranked) if rank < SHOWN or growth[each] > 1.5):
        yield _row(f"`{name}`", medians[name].values(), growth[name])
    middle = (statistics.median(each[key] for each in medians.values()) for key in interfaces)
    yield _row(f"The median of all {len(medians)}", middle, statistics.median(growth.values()))
    offered = (name for name, entry in plugins.commands.items() if name and entry["runs"] and not entry["attended"])
    # A group that runs by itself does what one of its commands does.
    if missed := [f"`{name}`" for name in offered if name not in times and not plugins.children(name)]:
        yield f"\nNot in the script: {', '.join(missed)}."


def _row(name: str, times: Iterable[float], growth: float) -> str:
    return f"| {name} | {' | '.join(f'{each:.0f} ms' for each in times)} | {growth:.2f} |"


def _account(user: Cli, scale: int) -> Cli:
    user.ok("init", "acme")
    repo = user.at(Path("acme")).with_env(REMITS_WORKSTREAM_ID="sweep")
    land_actions(repo, 200 * scale)
    repo.git("switch", "--quiet", "--create", "variant")
    repo.file("actions/*_Action7.py").write_text("def run(ctx): ...\n")
    repo.land("--create-variant-branch")
    repo.git("switch", "--quiet", "main")
    for _ in range(5 * scale):
        repo.ok("test", "run", "--test", "Invoice Tests")
    return with_tickets(stocked(repo, 1000 * scale), 500 * scale)


def _day(repo: Cli, interface: Interface, round: int) -> Iterator[tuple[list[str], float]]:
    [first, *_] = json.loads((repo.cwd / "corpus/expenses.json").read_bytes())["cases"]
    known = {"round": round, "repo": repo.account_id, "case": first["caseKey"]}
    interface(["whoami"])
    for prepares, line, alias in re.findall(r"^(! )?([a-z].*?)(?: > (\w+))?$", SCRIPT.read_text("utf-8"), re.M):
        argv, started = shlex.split(line.format(**known)), time.perf_counter()
        if argv[0] == "git":
            repo.git(*argv[1:])
            continue
        envelope = repo(*argv).envelope.to_json() if prepares else interface(argv)
        if not prepares:
            yield argv, (time.perf_counter() - started) * 1000
        assert envelope["ok"], (line, envelope["error"])
        result = envelope["result"]
        fields = (result["run"] if isinstance(result.get("run"), dict) else {}) | result
        fields |= next(iter(result["stages"]), {}) if "workloadId" in result else {}
        fields |= result["docs"][0] if argv[:2] == ["docs", "add"] else {}
        known |= {name: value for name, value in fields.items() if name.endswith(("Id", "Key")) and value}
        if alias:
            known[alias] = next(value for name, value in result.items() if name.endswith("Id"))


def _interfaces(stack: ExitStack, repo: Cli, plugins: PluginIndex) -> Iterator[tuple[str, Interface]]:
    warm, sdk = warmed(repo), Client(repo.cwd, env=repo.env)
    ask = stack.enter_context(mcp_session(repo, "--structured", "--allow-prod", "write"))
    tools = {
        name: tool["name"]
        for tool in ask("tools/list", {})["tools"]
        for name in tool["inputSchema"]["properties"].get("command", {}).get("enum", ())
    }
    signatures: dict[str, Any] = {}

    def by_mcp(argv: list[str]) -> dict[str, Any]:
        entry, words = plugins.route(argv)
        name = entry["name"]
        if name not in signatures:
            signatures[name] = signature_of(plugins, entry)
        options = _as_options(signatures[name], words)
        call = (
            (tools[name], {"command": name, "options": options}) if name in tools else (name.replace(" ", "_"), options)
        )
        return ask("tools/call", {"name": call[0], "arguments": call[1]})["structuredContent"]

    yield "CLI", lambda argv: json.loads(run(warm, installed("remits-cli"), "--json", *argv, check=False).stdout)
    yield "SDK", lambda argv: sdk.run(*argv).to_json()
    yield "MCP", by_mcp


def _as_options(signature: Any, words: list[str]) -> dict[str, object]:
    options: dict[str, Any] = {}
    pending, positional = list(words), iter(signature.arguments)
    while pending:
        flagged = pending[0].startswith("--")
        key = pending.pop(0)[2:].replace("-", "_") if flagged else next(positional, signature.arguments[-1])
        kind = signature.options["properties"].get(key, {}).get("type")
        if kind == "array":
            options.setdefault(key, []).append(pending.pop(0))
        elif kind == "boolean" or not pending:
            options[key] = True
        else:
            options[key] = json.loads(pending.pop(0)) if kind in ("integer", "number") else pending.pop(0)
    return options
