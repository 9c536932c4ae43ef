import hashlib
import json
from pathlib import Path

import httpx

from support.backstage import eventually, follow
from support.landing import client_of
from support.proofs import CLAIM, edit, packets, stands, start, with_suite


def run_action(**given):
    return "--name", "mcp_run_action", "--input", json.dumps(given or {"actionId": "Answer"})


def with_page(repo):
    repo.write("components/embeddables/new_Page.html", "<p>{{ answer }}</p>")
    repo.write("components/embeddables/new_Page.py", 'def run(ctx):\n    return {"answer": ctx.action("Answer")}\n')
    return with_suite(repo)


def test_a_tool_call_proves_a_claim_until_what_it_ran_changes(account):
    child = client_of(with_suite(account))
    start(account, shape=())
    account.ok("verify", "tool", *run_action(), "--as-account", child, *CLAIM)
    stands(account, "verified", f"ran as account {child}")
    [packet] = packets(account)
    saved = Path(packet["details"]["responseFile"]).read_bytes()
    assert packet["details"]["responseSha256"] == hashlib.sha256(saved).hexdigest()
    assert (packet["summary"], packet["details"]["responseBytes"]) == ("mcp_run_action: action Answer", len(saved))
    edit(account, "Other", 2)
    stands(account, "verified")
    edit(account, "Answer", "1 / 0")
    stands(account, "stale", "action Answer")
    assert account("verify", "tool", *run_action(), *CLAIM).code == "TOOL_ERROR"
    stands(account, "failed")


def test_either_kind_of_asynchronous_call_is_pending_until_its_status_is_collected(account):
    with_suite(account).write("components/actions/new_Slow.py", "import time\ndef run(ctx):\n    time.sleep(0.5)\n")
    for call in ([*run_action(actionId="Slow"), "--async"], run_action(actionId="Slow", executionMode="async")):
        start(account, shape=())
        account.ok("verify", "tool", *call, *CLAIM)
        stands(account, "pending")
        eventually(lambda: follow(account, account("verify", "status")).result["result"]["status"] == "completed")
        stands(account, "verified")
        assert len(packets(account)) == 1


def test_asking_after_a_run_of_another_workspace_does_not_make_it_ours(account):
    with_suite(account).ok("tool", *run_action(actionId="Answer", actionRunId="mine"), "--workspace", "spike")
    start(account, shape=())
    account.ok("verify", "tool", *run_action(controlAction="status", actionRunId="mine"), *CLAIM)
    stands(account, "wrong_world", "workspace expected none got spike")


def test_a_suite_that_a_tool_ran_is_a_test_run(account):
    start(with_suite(account))
    account.ok("verify", "tool", "--name", "mcp_run_test", "--input", '{"testId": "Checks"}')
    stands(account, "verified")
    edit(account, "Answer", 10)
    account("tool", "--name", "mcp_run_test", "--input", '{"testId": "Checks"}')
    stands(account, "failed", "is small")


def test_a_new_rule_stales_only_a_run_that_wrote_its_collection(account):
    def rule(name, sidecar):
        account.write(f"components/rules/new_{name}.py", "def run(ctx): ...")
        account.write(f"components/rules/new_{name}.meta.yml", sidecar)

    rule("OnDelete", "collection: notes\non: [delete]")
    start(with_suite(account, writes='ctx.documents("notes").add({"a": 1})'))
    account.ok("test", "run")
    rule("Elsewhere", "collection: letters")
    stands(account, "verified")
    rule("Watcher", "collection: Notes")
    stands(account, "stale", "rule Watcher now watches Notes, which the run wrote in this checkout")
    account.ok("components", "stage", "--workset")
    stands(account, "stale", "rule Watcher")
    account.ok("test", "run")
    stands(account, "verified")


def test_a_token_is_not_a_browser_step_and_a_step_depends_on_what_was_served(account):
    start(with_page(account), shape=("--packet-type", "browser_step"))
    minted = account.ok("verify", "token", "--path", "Page", *CLAIM)
    stands(account, "missing", "a token is not browser proof")
    account.ok("verify", "browser-start", "--url", minted["url"])
    step = ("verify", "browser-step", "--action", "reload", *CLAIM)
    account.ok(*step)
    stands(account, "verified", "saw no visit")

    assert "<p>1</p>" in httpx.get(minted["url"], trust_env=False).text
    account.ok(*step)
    edit(account, "Other", 2)
    stands(account, "verified", "rests on the word")
    edit(account, "Answer", 2)
    account.ok("components", "stage", "--workset")
    account.ok(*step)
    stands(account, "stale", "action Answer has changed")
    stored = [file.read_text() for file in account.cwd.glob(".remits-cli/**/*.jsonl")]
    assert minted["token"] not in f"{packets(account)}{stored}"


def test_a_browser_step_is_in_the_world_of_its_token(account):
    def step(*flags):
        url = account.ok("token", "--path", "Page", "--no-verify-envelope", *flags)["url"]
        httpx.get(url, trust_env=False)
        account.ok("verify", "browser-step", "--url", url, *CLAIM)

    start(with_page(account), shape=("--source-layer", "committed"))
    step("--data-mode", "prod")
    stands(account, "wrong_world", "dataMode expected test got prod")
    edit(account, "Answer", 2)
    step()
    stands(account, "missing", "sourceLayer expected committed got staged")
    step("--live")
    stands(account, "stale", "action Answer")
    account.land()
    step("--live")
    stands(account, "verified")
    assert account("verify", "browser-start", "--url", "http://example.com/t/rmp_madeup/").code == "WRONG_WORLD"


def test_mocked_ai_is_labelled(account):
    start(with_suite(account, asks='ctx.ai_mock("Yes"); assert ctx.ai("Is it?")'))
    account.ok("verify", "test")
    stands(account, "verified", "AI MOCKED")
