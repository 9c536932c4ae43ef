import base64
import os

import pytest
from sqlalchemy import func, select

from remits_runtime.server.api import SEALED_TABLES
from support.backstage import database, guest, mint
from support.durable import settled
from support.operating import configured, set_secret
from support.partner import partner
from support.teams import administrator, new_account
from support.tools import post, url_of

READER = """
def run(ctx):
    oauth = {{"tokenUrl": "{0}/token", "clientId": "us", "clientSecret": "PARTNER"}}
    ctx.rest("{0}/ping", oauth=oauth)
    assert ctx.documents("switches").get("on")
"""


@pytest.mark.slow
def test_a_laptop_changes_its_key_while_it_runs_and_all_that_it_keeps_opens_without_the_old_one(cli):
    repo, file = configured(cli), cli.state / "platform/secrets-key"
    set_secret(repo, "PARTNER", "fine-value")
    with partner(lambda _: {"access_token": "an-access-token", "expires_in": 3600}) as (url, seen):
        repo.ok("accounts", "set", repo.account_id, "--test-hosts", url.removeprefix("http://"))
        repo.write("components/readers/new_Door.py", READER.format(url))
        assert post(url_of(repo, "Door"), files={"scan": ("scan.bin", bytes(11 << 20))}).status_code == 500
        with database(repo) as db:
            rows = [db.scalar(select(func.count()).select_from(table)) for table in SEALED_TABLES]
        assert all(rows)
        old = file.read_text().strip()

        assert guest(repo, mint(repo, repo.account_id, role="admin"))("secrets", "rotate-key").code == "FORBIDDEN"
        done = repo.ok("secrets", "rotate-key")
        assert (done["changed"], done["unreadable"]) == (sum(rows) + 1, 0)
        keys = file.read_text()
        assert keys.strip().split(",")[1:] == [old]

        file.write_text(keys.partition(",")[0])
        assert repo.ok("secrets", "lease", "PARTNER")["secret"] == "fine-value"
        repo.write("components/readers/new_Door.py", READER.format(url).replace("assert", "return"))
        repo.ok("components", "stage", "--workset")
        [failed] = repo.ok("runs", "--status", "failed")["runs"]
        repo.ok("run", failed["runId"], "--retry")
        assert settled(repo, failed["runId"])["status"] == "completed"
        assert len(seen) == 3  # The token was fetched once.

    file.write_text(old)
    assert (repo("secrets", "rotate-key").code, file.read_text()) == ("SECRETS_KEY_WRONG", old)


@pytest.mark.slow
def test_a_team_changes_its_key_in_the_steps_of_the_manual(team):
    def restarted(*keys):
        team.operator = team.operator.with_env(REMITS_SECRETS_KEY=",".join(keys))
        return repo.with_env(REMITS_BASE_URL=team.replica().url)

    def opens(user):
        return [user("secrets", "lease", name).code for name in ("ONE", "TWO")] == [None, None]

    old, new = (base64.b64encode(os.urandom(32)).decode() for _ in range(2))
    team.operator = team.operator.with_env(REMITS_SECRETS_KEY=old)
    set_secret(repo := new_account(administrator(team, team.replica())), "ONE", "first-value")
    assert "NEW,OLD" in repo("secrets", "rotate-key").envelope.error.fix

    knowing, using = restarted(old, new), restarted(new, old)
    set_secret(using, "TWO", "second-value")
    assert opens(knowing)
    assert [using.ok("secrets", "rotate-key")["changed"] for _ in range(2)] == [1, 0]
    assert (opens(restarted(new)), opens(repo)) == (True, False)
    assert using.ok("platform", "audit", "--all-accounts", "--kind", "secrets_key")["total"] == 2
