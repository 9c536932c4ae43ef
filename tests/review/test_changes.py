"""Handing in, reviewing and landing a change."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, update

from remits_review.server.changes import are_all_chosen
from remits_review.server.tables import ChangeFiles, ChangeRecord
from support.backstage import database, eventually, guest, shell
from support.forge import merge, protect
from support.landing import handle
from support.leading import leads_on
from support.reviewing import handed_in, standing
from support.sources import answer, returning, suite, with_answer
from support.tickets import do, open_ticket, read


@pytest.fixture
def repo(account):
    return with_answer(account)


def live(repo):
    return answer(repo.at(".."), "--account-id", repo.account_id)


def test_a_change_is_reviewed_elsewhere_and_only_the_one_that_was_seen_lands(repo):
    reviewer, action = repo.clone("reviewer"), repo.file("actions/*")
    ticket = handed_in(repo, {action: returning("first"), "logo.bin": b"\0\1"})
    assert do(reviewer, "complete", ticket, "--resolution", "x").outcome == (3, "CHANGE_NOT_LANDED")
    assert do(reviewer, "land", ticket).outcome == (3, "CHANGE_NOT_APPROVED")
    shown = do(reviewer.at(".."), "diff", ticket, "--account-id", repo.account_id)
    assert ("+    return 'first'" in shown.stdout, "(binary)" in shown.stdout) == (True, True)

    action.write_text(returning("second"))
    repo.git("commit", "--quiet", "-am", "Say second")
    repo.write("components/actions/new_Extra.py", returning(1))
    assert do(repo, "submit", ticket).result["change"]["commits"] == ["Say second", "Uncommitted work"]
    assert do(reviewer, "review", ticket, "--approve").outcome == (3, "CHANGE_REPLACED")
    assert "+    return 'first'" in do(reviewer, "diff", ticket, "--change", 1).stdout
    assert do(reviewer, "diff", ticket, "--change", 3).outcome == (3, "NO_CHANGE")
    assert do(reviewer, "checkout", ticket).result["branch"] == f"ticket-{ticket}-change-2"
    assert answer(reviewer) == "second"
    assert do(reviewer, "review", ticket, "--approve").envelope.ok
    assert do(repo, "submit", ticket).result["change"]["state"] == "approved"

    reviewer.write("draft.txt", "mine")
    landed = reviewer.ok("ticket", "land", "--ticket", ticket)
    revision = repo.ok("components", "history")["revisions"][0]
    assert (landed["status"], landed["change"]["revision"], live(repo)) == ("resolved", revision["revision"], "second")
    assert revision["message"] == f"Ticket {ticket}: It is broken"
    assert (reviewer.git("status", "--porcelain"), len(reviewer.git("worktree", "list").splitlines())) == (
        "?? draft.txt",
        1,
    )
    assert do(reviewer, "land", ticket).result["change"] == landed["change"]
    assert do(reviewer, "review", ticket, "--discard", "Too late").outcome == (3, "CHANGE_CLOSED")


def test_work_on_another_branch_is_handed_in_on_request_and_too_much_is_not(repo):
    ticket = open_ticket(repo)
    repo.git("switch", "--quiet", "--create", "aside")
    repo.file("actions/*").write_text(returning("aside"))
    repo.git("commit", "--quiet", "-am", "Say aside")
    repo.git("switch", "--quiet", "main")
    assert do(repo, "submit", ticket).outcome == (3, "NO_CHANGE")
    assert do(repo, "submit", ticket, "--any-branch").result["change"]["commits"] == ["Say aside"]
    repo.write("dump.txt", "a line\n" * (17 << 18))
    assert do(repo, "submit", ticket).outcome == (2, "CHANGE_TOO_LARGE")
    assert read(repo, ticket)["change"]["number"] == 1


def test_a_change_that_is_being_landed_cannot_be_discarded(repo):
    ticket = handed_in(repo, {"notes.txt": "x"}, approver=repo)
    hook = Path(repo.git("remote", "get-url", "origin"), "hooks/pre-receive")
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\ntouch pushing; for i in $(seq 600); do [ -e go ] && exit 0; sleep 0.05; done\n")
    hook.chmod(0o755)
    with ThreadPoolExecutor() as pool:
        landing = pool.submit(do, repo, "land", ticket)
        eventually((hook.parents[1] / "pushing").exists)
        refused = do(repo, "review", ticket, "--discard", "Wait")
        (hook.parents[1] / "go").touch()
    assert (refused.outcome, landing.result().result["status"]) == ((3, "LANDING_UNDER_WAY"), "resolved")


def test_each_command_of_a_review_leads_on(repo):
    ticket = handed_in(repo, {repo.file("actions/*"): returning("mended")})
    for verb in ("checkout", "submit", "diff", "land", "replay"):
        leads_on(repo, "ticket", verb, "--ticket", ticket)
    other = handed_in(repo.clone("other"), {"notes.txt": "x"})
    leads_on(repo, "ticket", "review", "--ticket", other, "--approve")
    assert [standing(repo, each) for each in (ticket, other)] == [("resolved", "landed")] * 2
    leads_on(repo, "components", "reconcile")
    leads_on(repo, "accounts", "set", repo.account_id, "--auto-land", "docs")


def test_a_conflict_or_a_red_test_goes_back_and_a_gate_waits_for_the_person(repo):
    action = repo.file("actions/*")
    first, clashing = (handed_in(repo, {action: returning(each)}, approver=repo) for each in ("one", "two"))
    expecting = suite(is_trunk='assert ctx.action("Answer") == "trunk"')
    red = handed_in(repo, {"components/tests/new_More.py": expecting}, approver=repo)
    assert do(repo, "land", first).envelope.ok
    for ticket, cause in ((clashing, f"conflicts in components/actions/{action.name}"), (red, "More, is trunk")):
        assert do(repo, "land", ticket).outcome == (1, "CHANGE_SENT_BACK")
        assert standing(repo, ticket) == ("open", "changes_requested")
        assert cause in read(repo, ticket)["history"][-1]["data"]["message"]
    assert live(repo) == "one"
    assert do(repo, "review", red, "--discard", "Not needed").result["change"]["state"] == "discarded"

    repo.git("pull", "--quiet")
    repo.write("components/actions/new_Spare.py", returning(0))
    repo.land()
    spare = handle(repo, title="Spare")
    removal = handed_in(repo, {repo.file("actions/*_Spare.py"): None}, approver=repo)
    refused = do(repo, "land", removal)
    assert (refused.outcome, spare in refused.envelope.error.fix) == ((3, "GATE_REFUSED"), True)
    assert do(repo, "land", removal, "--expected-removed", spare).result["status"] == "resolved"


def test_commits_that_are_not_what_the_diff_shows_never_land(repo):
    action = repo.file("actions/*")
    shown, hidden = (handed_in(repo, {action: returning(each)}, approver=repo) for each in ("harmless", "other"))
    with database(repo) as db:
        ids = dict(db.execute(select(ChangeRecord.ticket_id, ChangeRecord.id)).all())
        patch = db.get(ChangeFiles, ids[shown]).patch
        db.execute(update(ChangeFiles).filter_by(change_id=ids[hidden]).values(patch=patch))
    assert do(repo, "land", hidden).outcome == (3, "CHANGE_ALTERED")


def test_on_a_protected_trunk_the_sync_of_its_merge_resolves_the_ticket(repo):
    protect(repo)
    files = {repo.file("actions/*"): returning("merged"), "components/actions/new_Extra.py": returning(1)}
    ticket = handed_in(repo, files, approver=repo)
    proposed = do(repo, "land", ticket)
    branch = proposed.result["change"]["pullRequest"]
    assert f"https://forge.example/pull/new/{branch}" in proposed.stderr
    assert do(repo, "land", ticket).result["change"]["pullRequest"] == branch
    assert (standing(repo, ticket), live(repo)) == (("pending_review", "proposed"), "trunk")
    merge(repo, branch)
    ci = guest(repo.clone("ci"))
    steps = yaml.safe_load((ci.cwd / ".github/workflows/components.yml").read_text())["jobs"]["test"]["steps"]
    assert shell(ci, next(each["run"] for each in steps if each.get("name") == "Land")).returncode == 0
    revision = repo.ok("components", "history")["revisions"][0]["revision"]
    assert (standing(repo, ticket), live(repo)) == (("resolved", "landed"), "merged")
    assert read(repo, ticket)["change"]["revision"] == revision


@given(st.lists(st.lists(st.sampled_from(["app", "docs", "docs2", "a.md"]), min_size=1).map("/".join), min_size=1))
def test_chosen_paths_are_within_the_accounts_folder_and_a_folder_covers_only_its_own(paths):
    assert are_all_chosen(paths, "app", ["*"]) == all(each.startswith("app/") for each in paths)
    assert are_all_chosen(paths, "", ["./docs/"]) == all(each.split("/")[0] == "docs" for each in paths)
