"""An account with something on every page of the console."""

import json
import re
from html import unescape
from pathlib import Path

import httpx

from support.backstage import eventually
from support.loop import break_in_prod
from support.tickets import do, open_ticket

MARKUP = "<script>alert(1)</script> <img src=x onerror=alert(2)>"
PICTURE = Path(__file__).parents[2] / "docs/terminal.png"
RATES = """
def run(ctx):
    ctx.log("fetching rates", currency="EUR")
    ctx.rest("%s/cli/meta")
    ctx.step("load rates", lambda step: {"EUR": 1})
    rates = {"EUR": 1}
    return rates[ctx.input["currency"]]
"""
TICKETS = [
    ("Tax is rounded twice on credit notes", "defect", "critical", "billing"),
    ("Export invoices as UBL", "enhancement", "medium", "export"),
    ("Reminder emails go out on weekends", "defect", "high", "email"),
    ("Add Swiss francs", "task", "low", "currency"),
]


def browser_of(repo):
    """An HTTP client that has the console's cookie."""
    url = repo.ok("console", "--port", 0)["url"]
    origin = url.partition("/?")[0]
    client = httpx.Client(base_url=origin, trust_env=False, timeout=60, headers={"Origin": origin})
    client.cookies = httpx.get(url, trust_env=False).cookies
    return client


def path_of(repo, mode="test"):
    return f"/embedded/{repo.account_id}/{mode}"


def ask(repo, question, *flags, subject="Rounding of credit notes"):
    ticket = open_ticket(repo, subject=subject)
    assert do(repo, "ask", ticket, "--question", question, *flags).envelope.ok
    return ticket


def form_in(page, label):
    """The hidden fields of the form whose button has this label."""
    [form] = [each for each in re.findall(r"(?s)<form method=.post.*?</form>", page) if f">{label}</button>" in each]
    return {name: unescape(value) for name, value in re.findall(r'name="(_\w+)" value="([^"]*)"', form)}


def ended(user, event):
    return eventually(lambda: (run := user.ok("run", event["run"]["runId"]))["finishedAt"] and run)


def furnish(repo):
    """Returns the address of each page, by a name."""
    live, test, prod = repo.with_env(REMITS_DATA_MODE="prod"), path_of(repo), path_of(repo, "prod")
    repo.write("components/actions/new_ConvertCurrency.py", RATES % repo.ok("platform", "status")["baseUrl"])
    broken = break_in_prod(repo)
    failed = ended(repo, repo.ok("send", "Convert Currency", "--data", '{"currency": "CHF"}'))
    for number, customer in enumerate(["Ada Lovelace", "Grace Hopper", MARKUP]):
        invoice = {"amount": 120 + 35 * number, "customer": customer, "number": f"INV-100{number}"}
        posted = ended(repo, repo.ok("send", "Post Invoice", "--data", json.dumps(invoice)))
    live.ok("send", "Refund Customer", "--data", '{"customer": "Ada Lovelace", "amount": 480}')

    for subject, kind, priority, tag in TICKETS:
        repo.ok("ticket", "create", "--subject", subject, "--type", kind, "--priority", priority, "--tags", tag)
    do(repo, "accept", open_ticket(repo, subject="Payments are matched to the wrong invoice"))
    do(repo, "accept", resolved := open_ticket(repo, "--description", MARKUP, subject="Totals lose a cent"))
    do(repo, "artifact", resolved, "--type", "screenshot", "--label", "Before", "--file", PICTURE)
    do(repo, "complete", resolved, "--resolution", "Rounds once, at the end.")
    asked = ask(repo, "Round half up, or to even?", "--context", "The ledger rounds to even today.")

    repo.ok("corpus", "import", "--manifest", "corpus/expenses.json")
    base, action = repo.ok("test", "run")["taskId"], repo.file("actions/*_PostInvoice.py")
    source = action.read_text()
    action.write_text(source.replace('"0.2"', '"0.25"'))
    head = repo("test", "run").result["taskId"]
    guarded = source.replace(
        "    total =", '    if amount > 10**9:\n        raise ValueError("too large")\n    total =', 1
    )
    change = open_ticket(repo, subject="Refuse absurd amounts")
    do(repo, "accept", change)
    action.write_text(guarded)
    envelope = repo.ok("verify", "start", "--ticket", change, "--summary", "Absurd amounts are refused")["envelopeId"]
    repo.ok("verify", "claim", "posts", "--text", "Ordinary invoices still post", "--test", "Invoice Tests")
    repo.ok("verify", "test", "--test", "Invoice Tests", "--coverage")
    repo.ok("ticket", "submit", "--ticket", change)
    repo.ok("ticket", "complete", "--ticket", change, "--resolution", "Amounts over a billion are refused.")
    eventually(lambda: live.ok("ticket", "queue", "--awaiting-response")["total"])

    workload = half_done_workload(repo)
    lesson = ["--summary", f"Totals are rounded once. {MARKUP}", "--component", "Post Invoice", "--ticket", resolved]
    note = repo.ok("knowledge", "note", *lesson)["noteId"]
    lane = repo.ok("components", "lanes")["lanes"][0]["laneId"]
    return lists_of(repo) | {
        "prod-board": f"{prod}/tickets",
        "prod-ticket": f"{prod}/tickets/{broken['ticketId']}",
        "prod-run": f"{prod}/runs/{broken['failure']['latestRun']}",
        "ticket": f"{test}/tickets/{resolved}",
        "question": f"{test}/tickets/{asked}",
        "handed-in": f"{test}/tickets/{change}",
        "workload": f"{test}/workloads/{workload['workloadId']}",
        "thread": f"{test}/mail/1",
        "stage": f"{test}/tickets/{workload['stages'][0]['ticketId']}",
        "review": f"{test}/reviews/{change}",
        "run": f"{test}/runs/{failed['runId']}",
        "documents": f"{test}/data/invoices",
        "document": f"{test}/data/invoices?id={posted['result']['id']}",
        "test-run": f"{test}/tests/{head}",
        "test-comparison": f"{test}/tests/compare?base={base}&head={head}",
        "verification": f"{test}/verifications/{envelope}",
        "corpus": f"{test}/corpora/expenses",
        "corpus-comparison": f"{test}/corpora/expenses?base={base}&head={head}",
        "source": f"{test}/components/source/components/actions/{action.name}",
        "search-hits": f"{test}/search?q=rounded+totals",
        "search-note": f"{test}/search/note/{note}",
        "search-doc": f"{test}/search/doc/{repo.ok('docs', 'list')['docs'][0]['docId']}",
        "search-guide": f"{test}/search/guide/rule",
        "lane": f"{test}/components/lanes?lane-id={lane}",
    }


def half_done_workload(repo):
    stages = [
        {"id": "survey", "task": "Find where tax is used", "role": "scout"},
        {"id": "rates", "task": "Keep the rates", "dependsOn": "survey", "paths": "components/lib/rates.py"},
        {"id": "credit-notes", "task": MARKUP, "dependsOn": "survey", "paths": "components/actions/*Credit*"},
        {"id": "wording", "task": "Reword the letters", "dependsOn": "survey", "paths": "docs"},
        {"id": "invoices", "task": "Add the rate", "dependsOn": "rates"},
        {"id": "check", "task": "Check it", "dependsOn": "invoices, credit-notes, wording", "role": "reviewer"},
    ]
    plan = repo.write("../plan.json", json.dumps({"intent": "Charge VAT by country", "stages": stages}))
    started, ada = repo.ok("workload", "run", plan, "--budget-usd", 20), repo.with_env(REMITS_ACTOR="ada")
    ada.ok("agent", "register", "--label", "Ada", "--serves", "vat", "--max-concurrent", 3)
    for name in ("survey", "rates", "credit-notes", "wording"):
        repo.ok("workload", "dispatch", started["workloadId"], "--stage", name, "--to", "Ada")
        do(ada, "accept", ticket := ada.ok("agent", "work")["ticketId"])
        if name in ("survey", "wording"):
            do(ada, "complete", ticket, "--resolution", "Tax is in two Actions and one letter.")
    asked = ada.ok("mail", "send", "--to", repo.ok("whoami")["email"], "--body", f"Is 19% right for Germany? {MARKUP}")
    repo.ok("mail", "send", "--reply-to", asked["messageId"], "--body", "Yes, and 7% for books.")
    repo.ok("mail", "reserve", "--shared", "--paths", "CHANGELOG.md", "--reason", MARKUP)
    return started


def lists_of(repo):
    """The pages that an empty account has too."""
    ours = "tickets tickets/list tickets/new reviews runs data tests verifications corpora components"
    ours += " components/lanes components/variants components/history workloads mail search"
    pages = {"inbox": "/", "overview": f"{path_of(repo)}/", "service": "/service", "repositories": "/repositories"}
    return pages | {"files": "/files"} | {each.replace("/", "-"): f"{path_of(repo)}/{each}" for each in ours.split()}
