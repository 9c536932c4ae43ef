"""Keeps a state folder and checkout that this version wrote, with what it says of them, for later versions to open.

Usage: python scripts/keep_store.py    (at each release; never replace an archive that has been released)
"""

import json
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from remits_cli import __version__
from remits_fixtures.driver import Cli

ARCHIVE = Path(__file__).resolve().parent.parent / f"tests/stored/{__version__}.tar.xz"
FOLDER = Path("/tmp/remits-stored")  # noqa: S108 - it is recorded in the store, so it says nothing of the machine.
PROD = "--data-mode", "prod"
PASSING = {"cache", "locks", "hooks", "logs", "mirrors", "platform.log", "process.json", "process.lock"}
SHIPPING = """
def run(ctx):
    label = ctx.step("label", lambda: ctx.files.add("label.txt", "To Köln"))
    ctx.step("note", lambda: ctx.documents("parcels").set("p1", {"label": label}))
    return ctx.wait_for("delivery", "delivered:p1")
"""


def use_everything(repo: Cli) -> list[list[object]]:
    """Returns the commands that read it back."""
    invoice = {"actionId": "Post Invoice", "actionInput": {"customer": "Größe & Co", "amount": 12.5}}
    repo.ok("config", "set", "--agent", "codex")
    repo.ok("tool", "--name", "mcp_run_action", "--input", json.dumps(invoice), *PROD)
    ticket = "--ticket", repo.ok("ticket", "create", "--type", "defect", "--subject", "Totals are off")["ticketId"]
    repo.ok("ticket", "accept", *ticket)
    repo.ok("ticket", "artifact", *ticket, "--type", "log", "--label", "Trace", "--content", "It went wrong")
    verification = repo.ok("verify", "start", "--summary", "Totals are right", *ticket)["envelopeId"]
    repo.ok("verify", "claim", "totals", "--text", "They add up", "--test", "Invoice Tests")
    repo.ok("verify", "test", "--test", "Invoice Tests", "--claim", "totals")
    repo.ok("verify", "clear")
    run = repo.ok("test", "run")["taskId"]
    repo.ok("platform", "users", "set", "grace@example.com", "--role", "operator")
    with repo.spawn("secrets", "set", "PARTNER_KEY", stdin=subprocess.PIPE) as process:
        process.communicate("an invented value")
    return [
        ["evidence"],
        ["config"],
        ["sessions"],
        ["accounts", "list"],
        ["components", "history"],
        ["components", "branch", "reduced-tax"],
        ["tool", "--name", "mcp_firestore_search", "--input", '{"collection": "invoices"}', *PROD],
        ["tool", "--name", "mcp_index_search", "--input", '{"query": "Größe"}', *PROD],
        ["tool", "--name", "mcp_record_listing", "--input", '{"recordType": "object"}'],
        ["test", "status", "--task-id", run],
        ["corpus", "cases", "--corpus", "expenses", "--include-values"],
        ["corpus", "results", "--corpus", "expenses", "--task-id", run],
        ["ticket", "read", *ticket],
        ["verify", "show", "--envelope", verification],
        ["platform", "users"],
        *leave_work_unfinished(repo),
    ]


def leave_work_unfinished(repo: Cli) -> list[list[object]]:
    """A run that waits, a change in review, a workload, and what people have told each other."""
    repo.write("components/actions/new_Ship.py", SHIPPING)
    repo.ok("components", "commit", "--yes")
    run = repo.ok("send", "Ship", *PROD)["run"]["runId"]
    while not repo.ok("run", run, *PROD)["waiting"]:
        time.sleep(0.1)

    ticket = "--ticket", repo.ok("ticket", "create", "--type", "task", "--subject", "Say how we ship")["ticketId"]
    repo.ok("ticket", "accept", *ticket)
    repo.write("SHIPPING.md", "By post.")
    repo.ok("ticket", "submit", *ticket)
    repo.ok("ticket", "complete", *ticket, "--resolution", "Written")
    repo.git("clean", "--quiet", "--force")

    workload = repo.ok("agent", "chain", "scout,coder", "--task", "Add VAT")["workloadId"]
    repo.ok("mail", "send", "--to", "grace@example.com", "--body", "The label is printed")
    repo.ok("knowledge", "note", "--summary", "Parcels go by post", "--component", "Ship")
    repo.ok("docs", "add", repo.write("../carriers.md", "# Carriers\n\nThe post comes at noon."))
    return [
        ["run", run, *PROD],
        ["data", "get", "parcels", "p1", *PROD],
        ["ticket", "diff", *ticket],
        ["ticket", "read", "--ticket", workload],
        ["workload", "list"],
        ["mail", "search", "label"],
        ["knowledge", "list"],
        ["docs", "show", 1],
    ]


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if Path(entry.name).name in PASSING else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    if ARCHIVE.exists():
        sys.exit(f"{ARCHIVE} exists.")
    FOLDER.mkdir()
    user = Cli.in_new_home(FOLDER).with_env(REMITS_ACTOR="ada")
    try:
        user.ok("init", "acme")
        repo = user.at(Path("acme"))
        results = [(argv, repo.ok(*argv)) for argv in use_everything(repo)]
        results[0] = results[0][0], repo.ok(*results[0][0])  # Reading has added to the evidence.
        answers = [(argv, result["result"] if argv[0] == "tool" else result) for argv, result in results]
        user.write("answers.json", json.dumps({"folder": str(FOLDER), "answers": answers}, indent=1))
        user.ok("platform", "stop")
        with tarfile.open(ARCHIVE, "x:xz") as archive:
            archive.add(FOLDER, ".", filter=anonymous)
    finally:
        user("platform", "stop")
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
