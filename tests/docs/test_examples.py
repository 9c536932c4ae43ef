"""Each page's shell examples, typed in order. A test adds only what the page leaves to its reader, such as an edit."""

import json
import re
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest

from support.backstage import eventually
from support.fleet import ACCEPT, COMPLETE, equipped, reaches
from support.forge import merge, protect
from support.manual import ROOT, Following, Line, steps_of
from support.people import Browser, newcomer
from support.recall import pdf
from support.tickets import open_ticket, read
from support.transcripts import claude, keep
from support.wheels import add_wheel, use_index

PLAIN = {
    "accounts": "West",
    "activity": "fee-fix",
    "apis": "sandbox.bank.example",
    "components": "issued",
    "console": "http://127.0.0.1:",
    "corpora": "compare.html",
    "documents": "copy.md",
    "logs": "posting",
    "models": "aiMonthlyLimit",
    "notifications": "captured",
    "operations": "the partner is down",
    "pages": "/t/",
    "platform": "Stopped",
    "records": "ERROR",
    "schedules": "Morning Reminders",
    "tickets": "resolved",
    "tools": "Invoice Inbox",
    "variants": "no-tax",
    "verification": "Verified",
    "webhooks": "stripe",
}
"""The pages that need nothing but the sample, and something that their commands print."""
ELSEWHERE = {
    "contributing": "It installs this environment",
    "performance": "It runs the benchmarks",
    "plugins": "tests/packaging/test_plugins_alone.py",
}
ELSEWHERE_OR_INSTALLING = re.compile(r"example\.com/?\s|example\.com$|://db/|plugins (un)?install|mcp install|openpyxl")
PROD = "--data-mode", "prod"

slow = pytest.mark.slow


@pytest.fixture
def follow():
    with ExitStack() as stack:
        yield lambda name, *more: stack.enter_context(closing(Following(f"docs/{name}.md", *more)))


@pytest.fixture
def acme(cli, program):
    """The sample, on a platform of its own, so that its numbers are the manual's."""
    program("curl")
    cli.ok("init", "acme")
    return cli.at(Path("acme"))


@pytest.fixture
def staffed(acme):
    """With stand-ins for the coding agents."""
    with equipped(acme.at(Path(".."))) as user:
        yield user.at(Path("acme"))


def script(user, ticket, *turns):
    user.write(f"{user.env['STAND_IN']}/{ticket}/script.json", json.dumps(turns))


def edit(repo, pattern, old, new):
    file = repo.file(pattern)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_every_page_with_a_shell_example_is_followed():
    pages = {page.stem for page in ROOT.glob("docs/*.md") if Line in map(type, steps_of(page))}
    followed = set(re.findall(r'follow\(\s*"(\w+)", ', Path(__file__).read_text()))
    assert pages == {*PLAIN, *followed, *ELSEWHERE}


def test_the_tutorial_runs_and_prints_what_it_shows(staffed, follow):
    """Its reader has followed the README before."""
    capture = "remits-cli test capture $(remits-cli ticket read --ticket $T | grep -o 'task_[0-9a-f]*' | head -1)"
    mend = r"""sed -i 's/ctx.input\["kilos"\]/str(&).replace(",", ".")/' components/actions/1_*"""
    script(staffed, 2, [ACCEPT, capture, mend, "remits-cli test run --data-mode test", COMPLETE])
    page = follow("tutorial", staffed.with_env(TMPDIR=staffed.cwd.parent))
    try:
        assert "Landed" in page.follow()
    finally:
        for state in staffed.cwd.parent.glob("tmp.*/state"):
            for server in ("platform", "warm"):
                staffed.with_env(REMITS_HOME=state).ok(server, "stop")


@slow
@pytest.mark.parametrize("name", PLAIN)
def test_a_page_works_in_the_sample(acme, follow, name):
    assert PLAIN[name] in follow(name, acme).follow()


@slow
def test_worlds(acme, follow):
    page = follow("worlds", acme)
    page.follow("components stage")
    edit(acme, "actions/*_PostInvoice.py", '"0.2"', '"0.25"')
    assert "STAGED SOURCE ON PROD DATA" in page.follow()


@slow
def test_tests(acme, follow):
    page = follow("testing", acme)
    page.follow("--failed")
    assert "NO_FAILURES" in page.step(exits=2)
    page.follow()
    assert {each.name for each in acme.cwd.rglob("*.xml")} == {"tests.xml", "coverage.xml"}


@slow
def test_secrets(acme, follow):
    page = follow("secrets", acme.with_env(KEY="sk_made_up_4711"))
    page.follow()
    assert acme("secrets", "lease", "STRIPE_KEY", *PROD).stdout.strip() == "sk_made_up_4711"
    assert len(page.type("printf %s $REMITS_SECRETS_KEY")[1].strip()) == 44


@slow
def test_the_warm_server(acme, follow):
    page = follow("warm", acme)
    eventually(lambda: "pid" in page.type("remits-cli whoami; remits-cli warm status")[1])
    assert "Stopped 1 warm server" in page.follow()


@slow
def test_landing(acme, follow):
    page = follow("landing", acme)
    for line, text in (("components commit", "adding tax"), ("git commit", "rounding tax")):
        page.follow(line)
        acme.write("components/prompts/1_HouseStyle.md", text)
        page.step()
    page.follow("Log tax")
    acme.git("pull", "--quiet", "--ff-only")
    edit(acme, "actions/*_PostInvoice.py", '"posting"', '"taxing"')
    acme.ok("test", "run")
    protect(acme)
    merge(acme, re.search(r"land/log-tax-\w+", page.step())[0])
    assert "updated" in page.follow()


@slow
def test_data(acme, follow):
    acme.ok("send", "Post Invoice", "--data", '{"amount": 7, "customer": "Live"}', "--follow", *PROD)
    page = follow("data", acme)
    page.follow("data get")
    page.instead["DOCUMENT"] = acme.ok("data", "query", "invoices")["documents"][0]["id"]
    page.follow()
    assert acme.ok("data", "query", "invoices")["total"] == 2


@slow
def test_changing_a_schema(acme, follow):
    acme.ok("send", "Post Invoice", "--data", '{"amount": 7}', "--follow", *PROD)
    edit(acme, "schemas/*_Invoices.json", '"required": [', '"required": ["currency", ')
    edit(acme, "actions/*_PostInvoice.py", '"status": "posted",', '"status": "posted", "currency": "EUR",')
    follow("migrations", acme).follow()
    assert acme.ok("data", "query", "invoices", "--where", "currency=EUR", *PROD)["total"] == 1


@slow
def test_erasing(acme, follow):
    acme.ok("data", "import", "customers", acme.write("../customers.csv", "id,name\nada,Ada Lovelace\n"), *PROD)
    follow("erasing", acme).follow()
    assert (acme("data", "get", "customers", "ada", *PROD).envelope.ok, acme.ok("accounts", "list")["total"]) == (
        False,
        3,
    )


@slow
def test_replaying(acme, follow):
    acme("send", "Record Payment", "--data", '{"invoice": "late", "amount": 1}', "--follow", *PROD)
    invoice = acme.write("../invoices.jsonl", '{"id": "late", "amount": 5, "balance": 5, "status": "posted"}')
    acme.ok("data", "import", "invoices", invoice, *PROD)
    follow("durable", acme).follow()
    eventually(lambda: acme.ok("data", "query", "payments", *PROD)["total"] == 1)


@slow
def test_packages(cli, follow):
    """With an index of its own, whose packages have only the names."""
    (index := cli.cwd / "index").mkdir()
    add_wheel(index, "openpyxl", "3.1", files={"openpyxl/__init__.py": "load_workbook = None"})
    add_wheel(index, "pypdf", "5.0")
    use_index(cli, f'no-index = true\nfind-links = ["{index}"]')
    cli.ok("init", "acme")
    page = follow("packages", cli.at(Path("acme")), {"pip install": f"pip install --dry-run --no-index -f {index}"})
    assert "Would install openpyxl-3.1 pypdf-5.0" in page.follow()


@slow
def test_reports(acme, follow):
    acme.ok("verify", "start", "--summary", "Invoices carry tax")
    follow("reports", acme).follow()
    assert "Invoices carry tax" in (acme.cwd / "proof.html").read_text()


@slow
def test_coming_from_the_npm_cli(acme, follow, tmp_path):
    acme.clone("your-account-repository")
    page = follow("npm", acme.at(tmp_path).with_env(REMITS_HOME=tmp_path / "another"))
    try:
        assert " 0 failed" in page.follow()
    finally:
        page.type("remits-cli platform stop; remits-cli warm stop")


@slow
def test_skills_and_mcp(acme, follow):
    acme.write("../bin/claude", '#!/bin/sh\necho "$@" >> "$HOME/told"').chmod(0o755)
    follow("sdk", acme.with_env(PATH=f"{acme.cwd.parent}/bin:{acme.env['PATH']}")).follow()
    home = Path(acme.env["HOME"])
    assert ("mcp serve" in (home / "told").read_text(), (home / ".claude/skills/remits-cli").is_dir()) == (True, True)


@slow
def test_coding_agents(staffed, follow):
    script(staffed, 1, [ACCEPT, COMPLETE])
    page = follow("agents", staffed)
    page.follow("canary")
    reaches(staffed, open_ticket(staffed), "resolved")
    assert "in_sync" in page.follow()


@slow
def test_mail(acme, follow):
    bo = acme.with_env(REMITS_ACTOR="bo")
    page = follow("mail", acme, {"ticket:7": f"ticket:{open_ticket(acme)}"})
    page.follow("mail inbox")
    bo.ok("mail", "send", "--reply-to", 1, "--body", "It is yours")
    assert "It is yours" in page.follow()


@slow
def test_recall(acme, follow):
    """The extra for embeddings is left to tests/recall/test_meaning.py."""
    open_ticket(acme, subject="Tax is rounded twice")
    acme.write("handbook.pdf", pdf([("Closing the month", 18), ("Book every payout first.", 10)]))
    acme.write("runbooks/outage.md", "# Outage\n\nPause the queue.")
    page = follow("recall", acme, {"9cc0bc3f": keep(acme, claude, "/home/ada/shop")})
    assert "Book every payout first." in page.follow("docs context")
    [hit] = acme.ok("docs", "search", "closing the month", "--limit", 1)["hits"]
    page.instead |= {"context 5:4": hit["command"].partition("docs ")[2], "show 5": "show 1"}
    assert "I decided to round once" in page.follow("pip install")


@slow
def test_workloads(staffed, follow):
    suite = "from remits import case\n@case('has')\ndef has(ctx): assert ctx.input is not None"
    prove = ["remits-cli verify start --ticket $T --summary Works", "remits-cli verify test --claim c1"]
    script(staffed, 2, [ACCEPT, f'echo "{suite}" > components/tests/new_RateTests.py', *prove, COMPLETE])
    script(staffed, 3, [ACCEPT, *prove, COMPLETE])
    for ticket in range(4, 15):
        script(staffed, ticket, [ACCEPT, *prove[: 2 * (ticket > 10)], COMPLETE])
    follow("workloads", staffed).follow()
    assert read(staffed, 1)["status"] == "resolved"


@slow
def test_from_a_failure_to_a_reviewed_fix(staffed, follow):
    live = staffed.with_env(REMITS_DATA_MODE="prod")
    staffed.write("components/readers/new_Orders.py", 'def run(ctx):\n    return float(ctx.input["body"]["amount"])')
    staffed.land()
    mend = r"sed -i 's/float(.*/float({}.replace(chr(44), chr(46)))/' components/readers/*_Orders.py"
    amount = 'ctx.input["body"]["amount"]'
    script(staffed, 1, *([ACCEPT, mend.format(each), COMPLETE] for each in (amount, f"str({amount})")))
    url = live.ok("token", "--path", "reader/Orders", "--live")["url"]
    assert httpx.post(url, json={"amount": "12,50"}, trust_env=False, timeout=60).status_code == 500
    page = follow("review", staffed, {"TASK": live.ok("runs", "--status", "failed")["runs"][0]["runId"]})
    for _ in range(2):
        page.follow("ticket diff")
        eventually(lambda: (read(live, 1).get("change") or {}).get("state") == "pending", 60)
        page.step()
    assert "1 passed" in page.follow()  # The captured run has been mended by then.


def appointed(team, url):
    """The browser of the first administrator."""
    browser = Browser()
    browser.post(team.operator.ok("platform", "admin", "ada@example.com", "--public-url", url)["invitationUrl"])
    return browser


@slow
def test_signing_in(team, follow, tmp_path):
    url, ada = team.replica().url, newcomer(tmp_path, "ada")
    ada.git("init", "--quiet", "--bare", "acme.git")
    page = follow(
        "signin", ada, {"https://remits.example.com": url, "postgresql://db/remits": f"'{team.database_url}'"}
    )
    with closing(appointed(team, url)) as page.browser:
        assert page.type(f"remits-cli init acme --empty --base-url {url} --repository $PWD/acme.git && cd acme")[0] == 0
        page.follow("sessions active")
        page.type("remits-cli auth --all-accounts")
        page.browser.sign_in(laptop := newcomer(tmp_path, "laptop"), "--base-url", url)
        [lost] = [each["id"] for each in laptop.ok("sessions", "active")["sessions"] if each["current"]]
        page.instead["end KEY_ID"] = f"end {lost}"
        page.follow("tokens create")
        page.instead["KEY_ID"] = re.search(r"key_\w+", page.step())[0]
        page.follow()
    assert laptop("whoami").envelope.exit_code == 4
    page.type("remits-cli warm stop")


@slow
def test_moving_up_to_a_team(acme, team, follow, tmp_path):
    """How a team starts is in tests/team/test_starting.py. The lines for Docker Compose are not run."""
    other = newcomer(tmp_path, "other")
    other.ok("init", "billing", "--empty")
    other.ok("platform", "stop")
    acme.git("init", "--quiet", "--bare", tmp_path / "acme.git")
    acme.git("clone", "--quiet", "--bare", other.cwd / "billing", tmp_path / "billing.git")
    acme.git("clone", "--quiet", tmp_path / "billing.git", tmp_path / "billing")
    instead = {"git@git.example.com:team": tmp_path, "postgresql://db.example.com/empty": f"'{team.database_url}'"}
    page = follow("team", acme.with_env(BROWSER="true"), instead | {"900007": 900005})
    page.skip("platform backup")
    page.follow("--all-accounts")
    url = page.instead["https://remits.example.com"] = team.replica().url
    with closing(appointed(team, url)) as page.browser:
        page.follow("accounts create")
        page.step()
        page.type("cd ../billing")
        page.follow()
    assert acme.at(tmp_path / "billing")("components", "history").envelope.world["accountId"] == 900005


@slow
def test_the_reference(staffed, follow):
    """Its lines stand alone, so what one names may not be there. Each must get past its arguments to a coded answer.

    Left out are those that reach another machine or change the install, which the other pages' tests run.
    """
    staffed.write("invoices.csv", "amount,status\n5,posted")
    for name in ("roles/tax-expert.md", "invoices.jsonl", "before.png"):
        staffed.write(name, '{"amount": 5, "status": "posted"}')
    instead = {"--wait 60": "--wait 1", "--timeout 1h": "--timeout 1s", '"$URL"': "rmp_unknown"}
    page, wrong = follow("commands", staffed, instead), []
    page.type('remits-cli() { timeout 30 remits-cli "$@"; }')
    for line in (each.text for each in list(page.ahead) if not ELSEWHERE_OR_INSTALLING.search(each.text)):
        status, said = page.run(line)
        if status and not (status in (1, 8) or re.search(r"^Error (?!USAGE|INTERNAL)", said, re.M)):
            wrong.append(f"{line}\n{said}")
    page.type("remits-cli stop")
    assert not wrong, "\n".join(wrong)
