"""Schemathesis, from the platform's own OpenAPI description and its tools' schemas. The platform may call no host."""

import json
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

import httpx
import pytest

from support.backstage import base_url, member
from support.surface import furnish
from support.teams import administrator, new_account

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3000)]

HOOKS = Path(__file__).parents[1] / "support/fuzzing_hooks.py"
# With these the fuzzer can lock itself out, so they come last.
LAST = "/cli/platform/(users/(set|remove)|tokens/revoke)"


@pytest.fixture(params=["team", "embedded"])
def target(request, program):
    """A furnished account, the platform's URL, and an administrator's token."""
    if request.param == "team":
        team = request.getfixturevalue("team")
        team.settings |= {"requestsPerMinute": 1_000_000, "secretsKey": b64encode(bytes(32)).decode()}
        replica, _ = team.replica(), team.worker()
        sample = new_account(administrator(team, replica), empty=False)
        return sample, replica.url, sample.env["REMITS_TOKEN"]
    program("bwrap")
    owner = request.getfixturevalue("cli")
    owner.write(str(owner.state / "platform/settings.json"), json.dumps({"allowedHosts": []}))
    sample = new_account(owner, empty=False)
    return sample, base_url(sample), member(sample, "fuzzer@example.com", "admin")


def with_tools(description, tools):
    """The same description, in which a call's `input` has the shape that its tool declares."""
    calls, components = [], description["components"]["schemas"]
    for tool in (each for each in tools if each["origin"] == "platform"):
        schema = json.loads(
            json.dumps(tool["inputSchema"]).replace("#/$defs/", f"#/components/schemas/{tool['name']}_")
        )
        components |= {f"{tool['name']}_{name}": part for name, part in schema.pop("$defs", {}).items()}
        fixed = {"name": {"const": tool["name"]}, "announced": {"const": "prod write"}, "input": schema}
        fields = fixed | {"callId": {"type": "string", "format": "uuid"}}
        calls.append({"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False})
    components["ToolRequest"] = {"anyOf": calls}
    return description


def test_no_request_makes_the_platform_fail(target):
    sample, url, token = target
    things, failures = furnish(sample), []
    del things["callId"]  # A known one would only be answered again.
    world = {"repoAccountId": sample.account_id, "gitBranch": "main"}
    env = {"SCHEMATHESIS_HOOKS": str(HOOKS), "FUZZ_THINGS": json.dumps(things), "FUZZ_WORLD": json.dumps(world)}
    description = httpx.get(f"{url}/cli/openapi.json", trust_env=False).json()
    routes = sample.write("../routes.json", json.dumps(description))
    tools = sample.write("../tools.json", json.dumps(with_tools(description, sample.ok("tools")["tools"])))

    def fuzz(schema, check, *options):
        assert httpx.get(f"{url}/cli/whoami", headers={"Authorization": f"Bearer {token}"}, trust_env=False).is_success
        command = [sys.executable, "-m", "schemathesis.cli", "run", schema, "--url", url, "--checks", check, *options]
        command += ["--header", f"Authorization: Bearer {token}", "--seed", "9", "--suppress-health-check", "all"]
        command += ["--request-timeout", "60", "--generation-database", "none", "--continue-on-failure"]
        done = subprocess.run(command, cwd=schema.parent, env=sample.env | env, check=False)
        failures.extend([options] if done.returncode else [])

    fuzz(tools, "no_failure_of_the_platform", "--include-path", "/cli/tools/call", "--phases", "fuzzing", "-n", "3000")
    for selection in ("--exclude-path-regex", "--include-path-regex"):
        fuzz(routes, "not_a_server_error", selection, LAST, "--phases", "coverage,fuzzing", "-n", "60")
    assert failures == []
