"""How a workload moves on, with the test as the agent session that works its stages."""

import json

from support.leading import leads_on
from support.tickets import actor, do, read
from support.workloads import CHECKS, planned, stage, standing, tickets_of


def take(user):
    ticket = user.ok("agent", "work")["ticketId"]
    if ticket:
        user.ok("ticket", "accept", "--ticket", ticket)
    return ticket


def finish(user, ticket, result="Done"):
    return user.ok("ticket", "complete", "--ticket", ticket, "--resolution", result)["status"]


def test_criteria_are_claims_that_must_be_proven_and_a_failure_blocks_only_what_depends_on_it(account):
    account.write("components/tests/new_Checks.py", CHECKS)
    stages = stage("a", acceptance=[{"text": "Adds", "test": "Checks"}]), stage("b", after="a"), stage("free")
    started = leads_on(account, "workload", "run", file := planned(account, *stages), run=False)
    number, tickets = started["workloadId"], tickets_of(started)
    assert account.ok("workload", "run", file)["workloadId"] == number
    assert account("workload", "status", number).outcome == (8, "WORKLOAD_RUNNING")
    assert account("workload", "status", number, "--data-mode", "prod").outcome == (2, "WORKLOAD_NOT_FOUND")
    assert [(take(account), finish(account, tickets["a"]))[1] for _ in range(3)] == [
        "open",
        "open",
        "awaiting_response",
    ]
    assert standing(account, number) == ("running", {"a": "failed", "b": "blocked", "free": "queued"})
    assert {do(account, "accept", each).code for each in (tickets["b"], number)} == {"STAGE_NOT_READY"}
    finish(account, take(account))
    assert (take(account), account("agent", "watch", number).outcome) == (None, (1, "WORKLOAD_STOPPED"))

    account.ok("workload", "run", number)
    [claim] = account.ok("verify", "start", "--ticket", take(account), "--summary", "Adds")["manifest"]["claims"]
    assert (claim["text"], account("verify", "claim", "c1", "--text", "Anything").code) == ("Adds", "USAGE")
    account.ok("verify", "test")
    finish(account, tickets["a"], "It is 20%")
    assert "It is 20%" in read(account, take(account))["description"]
    finish(account, tickets["b"])
    assert standing(account, number) == ("done", {"a": "verified", "b": "done", "free": "done"})
    leads_on(account, "agent", "watch", number)


def test_a_stage_is_dispatched_held_forced_and_cancelled(account):
    ada, other = actor(account, "ada"), actor(account, "other")
    ada.ok("agent", "register", "--label", "Ada", "--serves", "tax")
    file = planned(
        account, stage("rates", paths="lib"), stage("docs", after="rates"), stage("last", after="docs"), stage("aside")
    )
    misspelt = account("workload", "dispatch", file, "--to", "Adda")
    assert (misspelt.code, "Did you mean Ada" in misspelt.stderr) == ("AGENT_NOT_PRESENT", True)
    assert "Did you mean rates" in account("workload", "run", file, "--stage", "rate").stderr
    assert account("workload", "run", file, "--stage", "docs").outcome == (3, "STAGE_NOT_READY")
    started = account.ok("workload", "dispatch", file, "--to", "ada", "--send-mail")
    number, tickets = started["workloadId"], tickets_of(started)
    assert f"--ticket {tickets['rates']}" in ada.ok("mail", "read")["messages"][0]["body"]
    other.ok("mail", "reserve", "--paths", "lib/tax.py")
    assert (take(other), take(ada)) == (None, None)
    other.ok("mail", "release")
    assert (take(ada), other("mail", "reserve", "--paths", "lib/tax.py").code) == (tickets["rates"], "PATH_RESERVED")

    assert account("workload", "cancel", number, "--stage", "none").outcome == (2, "STAGE_NOT_FOUND")
    account.ok("workload", "run", number, "--stage", "docs", "--skip-dep-check")
    leads_on(account, "workload", "cancel", number, "--stage", "rates", run=False)
    assert standing(account, number)[1] == {
        "rates": "cancelled",
        "aside": "held",
        "docs": "queued",
        "last": "cancelled",
    }
    assert account.ok("mail", "locks")["total"] == 0
    assert leads_on(account, "workload", "cancel", number)["state"] == "cancelled"
    assert (account.ok("ticket", "queue")["total"], account("workload", "run", number).code) == (0, "WORKLOAD_OVER")


def test_a_planner_drafts_stages_which_a_person_accepts(account):
    number = account.ok("workload", "plan", "Add VAT", "--draft")["draft"]["workloadId"]
    assert account("workload", "plan", "--from-draft", number).code == "STAGE_NOT_READY"
    assert finish(account, ticket := take(account), json.dumps([stage("a", after="a")])) == "open"
    assert "wait for each other" in read(account, ticket)["history"][-1]["data"]["message"]
    finish(account, take(account), json.dumps([stage("a"), stage("b", after="a")]))
    leads_on(account, "agent", "watch", number)
    assert account.ok("ticket", "queue")["total"] == 0
    accepted = account.ok("workload", "run", account.ok("workload", "plan", "--from-draft", number)["path"])
    assert (accepted["intent"], list(tickets_of(accepted))) == ("Add VAT", ["a", "b"])


def test_stage_by_stage_each_lands_before_the_next_starts(account):
    stages = planned(account, stage("a"), stage("b", after="a"), land="Whole")
    plan = account.ok("workload", "plan", "--stages-from", stages, "--land", "stages")
    started = account.ok("workload", "run", plan["path"])
    number, ticket = started["workloadId"], take(account)
    account.write("a.txt", "A")
    do(account, "submit", ticket)
    finish(account, ticket)
    assert standing(account, number) == ("in_review", {"a": "in_review", "b": "waiting"})
    do(account, "review", ticket, "--approve")
    account.ok("ticket", "land", "--ticket", ticket)
    finish(account, take(account), "All done")
    assert account.ok("workload", "status", number)["result"] == "All done"


def test_a_reviewer_can_accept_a_stage_that_is_not_verified_and_a_session_goes_on_from_it(account):
    started = account.ok("workload", "run", planned(account, stage("a", acceptance="Adds"), stage("b", after="a")))
    ticket, other = take(account), account.clone("other")
    other.write("a.txt", "A")
    do(other, "submit", ticket)
    assert finish(account, ticket) == "open"
    do(account, "review", ticket, "--approve")
    assert standing(account, started["workloadId"])[1] == {"a": "done", "b": "queued"}
    assert (read(account, ticket)["change"]["state"], do(account, "land", ticket).code) == (
        "included",
        "CHANGE_NOT_APPROVED",
    )
    assert (do(account, "reopen", ticket).code, read(account, ticket)["status"]) == ("STAGE_NOT_READY", "resolved")
    do(account, "answer", ticket, "--message", "One more thing")
    assert read(account, ticket)["status"] == "resolved"
    account.ok("ticket", "checkout", "--ticket", take(account))
    assert (account.cwd / "a.txt").read_text() == "A"


def test_fail_fast_stops_what_does_not_depend_on_the_failure_too(account):
    started = account.ok("agent", "chain", "coder + scout", "--task", "Add VAT", "--acceptance", "Adds", "--fail-fast")
    for _ in range(3):
        finish(account, take(account))
    assert standing(account, started["workloadId"]) == ("stuck", {"coder": "failed", "scout": "blocked"})
    assert (take(account), account("agent", "chain", "scout,,coder", "--task", "x").code) == (None, "USAGE")
