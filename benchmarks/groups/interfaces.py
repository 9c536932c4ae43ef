"""One request by the SDK and by an open MCP session, against one `gh api` call to the same platform."""

import json
import subprocess
from collections.abc import Iterator

from benchmarks.harness import against, gh_api, medians, new_account
from remits_cli import Client
from remits_kit.driver import Cli

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def measure(user: Cli) -> Iterator[str]:
    repo = new_account(user, "acme")
    sdk = Client(repo.cwd, env=repo.env)
    with repo.spawn("mcp", "serve", stdin=subprocess.PIPE) as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method: str, params: object) -> None:
            send(id=1, method=method, params=params)
            assert not json.loads(server.stdout.readline())["result"].get("isError")

        ask("initialize", HELLO)
        send(method="notifications/initialized")
        work = {
            "`gh api`": gh_api(user),
            "`whoami` by SDK": lambda: sdk.run_or_raise("whoami"),
            "`whoami` by MCP": lambda: ask("tools/call", {"name": "whoami", "arguments": {}}),
        }
        yield from against(medians(work, rounds=60), "`gh api`")
