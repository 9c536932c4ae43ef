"""What each kind of receipt says about the work that it stands for."""

from typing import Any

from remits_cli.text import some
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.tables import Receipt
from remits_verify.contract import Evidence, Outcome
from remits_verify.contract.verifications import Case, Suite

KINDS = {
    "stage": "stage",
    "test_run": "test_run",
    "token_inspect": "token",
    "tool_call": "tool_call",
    "sync_mutation": "sync",
}
"""The packet types that the platform witnesses, each with the kind of its receipt."""

_SUCCESSES = ("done", "passed", "completed")
_SUITE_ITSELF = "(the suite itself)"


def work_of(db: Transaction, receipt: Receipt) -> Receipt:
    """A tool that starts a run, or asks after one, is evidence of that run: of its time, its world and its outcome."""
    run = receipt.provenance.get("runReceiptId")
    return db.get_one(Receipt, run) if run else receipt


def world_of(call: Call, receipt: Receipt) -> dict[str, Any]:
    """Live traffic has no lane. It is taken for the sender's, and is stale wherever that would meet other source."""
    lane = {"gitBranch": call.world.git_branch, "laneId": call.world.lane_id} if receipt.provenance.get("live") else {}
    return work_of(call.db, receipt).world | lane


def facts_of(receipt: Receipt, said: Evidence) -> dict[str, Any]:
    """The weaker of the two outcomes stands, so a packet sent while work was pending needs a later one."""
    if receipt.outcome == Outcome.PENDING:
        outcome = Outcome.PENDING
    else:
        outcome = said.outcome if receipt.outcome in _SUCCESSES else Outcome.FAILED
    ai_mode = "MOCKED" if receipt.provenance.get("mockedCases") else receipt.provenance.get("aiMode")
    facts: dict[str, Any] = {"outcome": outcome, "ai_mode": ai_mode}
    if receipt.kind == "test_run":
        facts |= _run(receipt, outcome)
    elif said.tool:
        ran = some(f"{each['componentType']} {each['name']}" for each in receipt.provenance.get("components", ()))
        facts["summary"] = f"{said.tool}: {ran}" if ran else said.tool
    return facts


def _run(receipt: Receipt, outcome: Outcome) -> dict[str, Any]:
    known = receipt.provenance
    suites = [Suite(name=each["name"], id=each["componentId"], whole=each["whole"]) for each in known["suites"]]
    cases = [
        Case(suite=suite["name"], name=case["name"], status=case["status"])
        for suite in ([] if outcome is Outcome.PENDING else known["suites"])
        for case in suite["cases"]
    ]
    judged = outcome is not Outcome.PENDING and receipt.outcome in ("passed", "failed") and "total" in known
    unjudged = outcome if outcome is Outcome.PENDING else receipt.outcome
    counted = f"{known['passed']} of {known['total']} cases passed" if judged else unjudged
    return {
        "packet_type": "test_run",
        "suites": suites,
        "cases": cases,
        "complete": judged and all(case.name != _SUITE_ITSELF for case in cases),
        "summary": f"{some(suite.name for suite in suites)}: {counted}",
        "nondeterministic": known.get("nondeterministic", False),
    }
