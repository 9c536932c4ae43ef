"""Schemathesis, from the platform's own OpenAPI description. The platforms under test may call no host."""

import json
import subprocess
import sys

import pytest

from support.backstage import base_url, member
from support.surface import furnish
from support.teams import administrator, new_account

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3000)]


def fuzz(repo, url, token, *, in_account):
    # Left to chance, hardly a request would name an account, and so get as far as its rule.
    world = {"repoAccountId": repo.account_id, "executionAccountId": repo.account_id, "gitBranch": "main"}
    pinned = [f'"query.{name}" = "{value}"' for name, value in world.items() if in_account]
    repo.write("../schemathesis.toml", "\n".join(["[parameters]", *pinned]))
    command = ["run", f"{url}/cli/openapi.json", "--url", url, "--header", f"Authorization: Bearer {token}"]
    command += ["--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--max-examples", "50", "--seed", "9"]
    command += ["--suppress-health-check", "all", "--request-timeout", "60", "--generation-database", "none"]
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", *command],
        cwd=repo.cwd.parent,
        env=repo.env,
        capture_output=True,
        text=True,
        check=False,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0


@pytest.mark.parametrize("in_account", [True, False])
def test_no_request_makes_a_team_platform_fail(team, in_account):
    team.settings["requestsPerMinute"] = 1_000_000
    replica, _ = team.replica(), team.worker()
    sample = new_account(administrator(team, replica), empty=False)
    furnish(sample)
    fuzz(sample, replica.url, sample.env["REMITS_TOKEN"], in_account=in_account)


def test_no_request_makes_an_embedded_platform_fail(cli, program):
    program("bwrap")
    cli.write(str(cli.state / "platform/settings.json"), json.dumps({"allowedHosts": []}))
    furnish(sample := new_account(cli, empty=False))
    fuzz(sample, base_url(sample), member(sample, "fuzzer@example.com", "admin"), in_account=True)
