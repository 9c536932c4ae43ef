import base64
import json
import subprocess
from urllib.parse import quote

import pytest
from sqlalchemy import inspect, select, update

from remits_platform.server.database import Table
from remits_platform.server.host.plugins import ServerPlugins
from remits_secrets.server.tables import Secret
from support.backstage import database, eventually, follow, guest, mint
from support.operating import configured, piped, set_secret
from support.partner import partner
from support.sources import SUITE, outcomes, suite
from support.teams import administrator
from support.tools import post, url_of, use

VALUE = 'sk/Zq7+"x9 &Wm4~äK2pR8vT1'
TRACES = [
    "Wm4~",
    "K2pR8vT1",
    VALUE.encode().hex()[8:-8],
    *(base64.b64encode(b"x" * shift + VALUE.encode()).decode()[8:-8] for shift in range(3)),
]

LEAK = """
import base64, json
from remits import ComponentError

def run(ctx):
    key = ctx.secret("partner key")
    basic = base64.b64encode(f"me:{key}".encode()).decode()
    ctx.log(f"using {key}", copy=key, hex=key.encode().hex(), json=json.dumps(key), basic=basic)
    print("printed", key)
    ctx.alert(f"about {key}", note=key)
    ctx.report(seen=key)
    ctx.call("ticket", subject=f"broken {key}", description=key, type="defect")
    sent = ctx.rest(ctx.input["url"], "POST", params={"k": key}, headers={"X-Login": basic}, body={"k": key})
    refused = []
    for store in (
        lambda: ctx.documents("notes").add({"text": f"it is {key}"}),
        lambda: ctx.documents("notes").set("one", {basic: 1}),
        lambda: ctx.event("Leak", {"later": key}),
        lambda: ctx.tool("mcp_support_ticket", {"action": "create", "subject": key}),
    ):
        try:
            store()
        except ComponentError as error:
            refused.append(error.type)
    if ctx.input.get("fail"):
        assert {"padding": "x" * 265, "k": key} == {}, f"bad {key}"
    return {"key": key, "echo": sent["body"], "refused": refused}
"""


def files_under(*folders):
    for file in (each for folder in folders for each in folder.rglob("*") if each.is_file()):
        yield str(file), file.read_bytes().decode(errors="replace")


def test_a_secret_that_is_logged_returned_and_sent_is_in_no_table_file_bundle_or_report(account):
    with partner(lambda body: body) as (url, seen):
        host = url.removeprefix("http://")
        use(account, "mcp_account_user_admin", action="account_update", enableHttpAudits=True, testHosts=[host])
        set_secret(account, "PARTNER_KEY", VALUE + "\n")
        account.write("components/actions/new_Leak.py", LEAK)
        account.write("components/readers/new_Door.py", "def run(ctx):\n    ctx.log('got', sent=ctx.input['body'])")
        given = {"url": url}
        account.write(
            SUITE, suite(passes=f"ctx.action('Leak', {given})", fails=f"ctx.action('Leak', {given | {'fail': True}})")
        )
        account.ok("verify", "start", "--summary", "It leaks")
        shown = [
            account("verify", "test", "--junit", "run.xml"),
            account("send", "leak", "--data", json.dumps(given), "--follow", "--json"),
            account("send", "leak", "--data", json.dumps(given | {"fail": True}), "--follow"),
            account(
                "tool", "--name", "mcp_run_action", "--input", json.dumps({"actionId": "Leak", "actionInput": given})
            ),
            account("log", "write", "--action", "a", "--tool", "b", "--detail", "plain"),
            account("otel", "list", "--json"),
            account("doctor", "bundle", "--summary", "leak"),
        ]
    # This one never asks for the secret: it only arrives in a request.
    assert post(url_of(account, "Door"), json={"signature": VALUE}).status_code == 200
    assert account.ok("secrets", "lease", "PARTNER_KEY")["secret"] == VALUE
    account("verify", "report", "--html", "run.html")
    account.ok("platform", "backup", "all.backup")

    assert [ran.code for ran in shown] == ["TEST_FAILED", None, "JOB_FAILED", None, None, None, None]
    assert [request["body"] for request in seen] == [{"k": VALUE}] * 5
    assert shown[1].result["run"]["result"] == {
        "key": "[REDACTED]",
        "echo": {"k": "[REDACTED]"},
        "refused": ["SECRET_NOT_STORED"] * 4,
    }
    ServerPlugins()
    with database(account) as db:
        stored = inspect(db.connection()).get_table_names()
        places = {
            name: repr(db.execute(select(table)).all())
            for name, table in Table.metadata.tables.items()
            if name in stored
        }
    assert all("[REDACTED]" in places[name] for name in ("system_logs", "records", "documents", "task_handles"))
    places |= dict(files_under(account.state, account.cwd))
    places |= {str(ran.envelope.command): ran.stdout + ran.stderr for ran in shown}
    assert all("[REDACTED]" in places[str(account.cwd / name)] for name in ("run.xml", "all.backup"))
    assert "It leaks" in places[str(account.cwd / "run.html")]
    key = (account.state / "platform/secrets-key").read_text().strip()
    assert [name for name, text in places.items() if key in text] == [str(account.state / "platform/secrets-key")]
    assert [(name, trace) for name, text in places.items() for trace in (*TRACES, quote(VALUE)) if trace in text] == []


def test_a_case_is_told_that_it_can_mock_a_secret_and_its_mock_ends_with_it(account):
    suite = """
        from remits import case

        @case("mocked")
        def mocked(ctx):
            ctx.secret_mock("bank-key")
            assert ctx.secret("BANK_KEY") == "made-up"

        @case("bare")
        def bare(ctx):
            ctx.secret("BANK_KEY")
        """
    account.write("components/tests/new_Keys.py", suite)
    mocked, bare = account("test", "run").result["cases"]
    assert (mocked["status"], "ctx.secret_mock('BANK_KEY')" in bare["error"]) == ("passed", True)


def test_a_secret_belongs_to_one_account_and_lane_and_each_use_is_audited(account, language):
    assert set_secret(account, "api-key", "first-value")["version"] == 1
    assert set_secret(account, "Api Key", "second-value\r\n")["version"] == 2
    set_secret(account, "ONLY_LIVE", "live-value", "--data-mode", "prod")
    source = {
        "py": "def run(ctx):\n    return ctx.secret(ctx.input['name'])[::-1]",
        "groovy": "secret(input.name).reverse()",
    }
    account.write(f"components/actions/new_Peek.{language}", source[language])

    assert account.ok("send", "peek", "-d", '{"name": "api.key"}', "--follow")["run"]["result"] == "eulav-dnoces"
    assert "SECRET_NOT_FOUND" in account("send", "peek", "-d", '{"name": "ONLY_LIVE"}', "--follow").stderr
    account.ok("secrets", "delete", "api_key")
    assert account.ok("secrets", "status")["secrets"] == []
    uses = account.ok("secrets", "audit", "--name", "api-key", "--tail", 3)
    assert [(each["action"], each["component"]) for each in uses["entries"]] == [
        ("delete", None),
        ("read", "[Action:new] Peek"),
        ("set", None),
    ]
    assert uses["truncated"]


def test_a_lease_gives_the_exact_value_and_revoking_or_healing_removes_its_file(account):
    values = {"DB": "postgres://me:it's$(x)@db/app", "PEM": "-----BEGIN-----\r\n\x1bab\n-----END-----"}
    for name, value in values.items():
        set_secret(account, name, f"\ufeff{value}\n")
        assert account("secrets", "lease", name).stdout == f"{value}\n"
        assert json.loads(account("secrets", "lease", name, "--json").stdout)["result"]["secret"] == value
    file = account.cwd / ".remits-cli/secrets.env"

    assert (account.ok("secrets", "env", "--dry-run")["names"], file.exists()) == (["DB", "PEM"], False)
    written = account("secrets", "env")
    sourced = subprocess.run(["sh", "-c", f'. {file}; printf %s "$DB$PEM"'], capture_output=True, check=True)
    assert (sourced.stdout.decode(), file.stat().st_mode & 0o777) == ("".join(values.values()), 0o600)
    assert (account.git("status", "--porcelain"), account("secrets", "env").code) == ("", "SECRETS_FILE_EXISTS")
    assert len(account.ok("secrets", "status")["leases"]) == 5
    assert (follow(account, written).result["total"], file.exists()) == (1, False)
    assert follow(account, written).outcome == (2, "SECRET_LEASE_NOT_FOUND")
    assert account.ok("secrets", "revoke", "--all")["total"] == 4

    account.ok("secrets", "env", "DB", "--ttl", "1ms")
    preview = eventually(lambda: (ran := account("heal", "run")).result["repairs"] and ran)
    assert file.exists()
    assert [each["status"] for each in follow(account, preview).result["repairs"]] == ["applied"]
    assert (file.exists(), account.ok("heal", "list")["repairs"]) == (False, [])


def test_a_value_keeps_its_bytes_in_any_locale(account):
    plain = account.with_env(LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    for content, code in (("Größe-€".encode("utf-16"), 2), ("Größe-€\n".encode("utf-8-sig"), 0)):
        with (
            account.write("../value", content).open() as file,
            plain.spawn("secrets", "set", "KEY", stdin=file) as process,
        ):
            process.communicate()
        assert process.returncode == code
    assert plain.process("secrets", "lease", "KEY").stdout == "Größe-€\n"


def test_a_value_is_never_taken_from_the_arguments_and_only_operators_handle_one(account):
    for text, argv in {
        "": ["KEY"],
        "short": ["KEY"],
        "a\0bcdefg": ["KEY"],
        "x" * 70_000: ["KEY"],
        "fine-value": ["9"],
    }.items():
        assert piped(account, text, "secrets", "set", *argv).outcome == (2, "USAGE")
    for argv in (["KEY", "hunter22"], ["KEY=hunter22"]):
        ran = piped(account, "fine-value", "secrets", "set", *argv)
        assert (ran.code, "hunter22" in ran.stderr) == ("USAGE", False)
    missing = account("secrets", "lease", "KEY")
    assert (missing.code, follow(account, missing).result["total"]) == ("SECRET_NOT_FOUND", 0)

    set_secret(account, "KEY", "fine-value")
    developer = guest(account, mint(account, account.account_id, role="developer"))
    assert developer.ok("secrets", "status")["total"] == 1
    for argv in (["set", "KEY"], ["lease", "KEY"], ["env"], ["delete", "KEY"], ["revoke", "--all"], ["audit"]):
        assert piped(developer, "other-value", "secrets", *argv).outcome == (4, "FORBIDDEN")


def test_an_account_keeps_200_secrets_and_can_still_change_them(account):
    for number in range(200):
        set_secret(account, f"KEY{number}", f"value-{number}")
    codes = [piped(account, "new-value", "secrets", "set", name).code for name in ("KEY200", "KEY0")]
    assert codes == ["TOO_MANY_SECRETS", None]


def test_a_missing_or_wrong_key_is_named_and_nothing_is_lost(cli):
    repo = configured(cli)
    set_secret(repo, "KEY", "fine-value")
    set_secret(repo, "OTHER", "other-value")
    file = cli.state / "platform/secrets-key"
    key = file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600

    file.unlink()
    assert piped(repo, "new-value", "secrets", "set", "NEW").outcome == (1, "SECRETS_KEY_MISSING")
    assert not file.exists()
    assert outcomes(repo, plain="pass")["plain"]["status"] == "passed"
    for wrong in (base64.b64encode(bytes(32)).decode(), "not a key"):
        file.write_text(wrong)
        assert repo("secrets", "lease", "KEY").code == "SECRETS_KEY_WRONG"
        assert follow(repo, repo("jobs", "status")).code == "SECRETS_KEY_WRONG"
    file.write_text(key)
    assert repo.ok("secrets", "lease", "KEY")["secret"] == "fine-value"

    with database(repo) as db:
        db.execute(
            update(Secret).filter_by(name="OTHER").values(sealed=db.scalar(select(Secret.sealed).filter_by(name="KEY")))
        )
    assert repo("secrets", "lease", "OTHER").code == "SECRETS_KEY_WRONG"


@pytest.mark.slow
def test_the_key_is_carried_to_a_team_beside_the_backup(cli, team):
    repo = configured(cli)
    set_secret(repo, "KEY", "fine-value")
    cli.ok("platform", "backup", "all.backup")
    team.operator.ok("platform", "restore", cli.cwd / "all.backup")
    keyless = team.replica()
    team.operator = team.operator.with_env(REMITS_SECRETS_KEY=(cli.state / "platform/secrets-key").read_text())
    admin = administrator(team, team.replica()).with_env(REMITS_ACCOUNT_ID=repo.account_id)

    assert admin.ok("secrets", "lease", "KEY")["secret"] == "fine-value"
    assert admin("secrets", "lease", "KEY", "--base-url", keyless.url).code == "SECRETS_KEY_MISSING"
