"""Failed work is done again after a fix, each piece once."""

import hashlib
import json

import httpx
from sqlalchemy import delete

from remits_runtime.server.tables import KeptChunk
from support.backstage import database, eventually, follow, guest, member
from support.contention import actions, at_once, failure, run, stored
from support.durable import PROD, finished, settled, start, total, waiting
from support.tools import post, refusal_in, url_of
from support.web import reader, vendor

FLOW = """
    ctx.step("note", lambda: ctx.documents("notes").add({"n": given["n"]}))
    assert not "bug"
    things.add({"n": given["n"], "card": len(given["password"])})
"""
READER = """
    import hashlib

    def run(ctx):
        body, things = ctx.input["body"], ctx.documents("things")
        if ctx.input["headers"].get("x-token") == "wrong":
            return {"statusCode": 401, "body": "who?"}
        ctx.step("note", lambda: ctx.documents("notes").add({}))
        assert not "bug"
        secret = hashlib.sha256(body["password"].encode()).hexdigest()
        return things.add({"digest": secret, "files": [each["sha256"] for each in ctx.input["files"]]})["id"]
"""


def mend(repo, pattern):
    path = repo.file(pattern)
    path.write_text(path.read_text().replace('"bug"', '""'))
    repo.land()


def test_one_landing_and_one_replay_finish_what_failed_each_once(account):
    actions(account, Flow=FLOW, Other="assert False", Good="pass")
    account.land()
    failed = [finished(account, "Flow", *PROD, n=n, password="hunter22") for n in range(3)]
    good = finished(account, "Good", *PROD)["runId"]
    finished(account, "Other", *PROD)
    failure(account, "Flow", *PROD, n=9, password="by hand")
    assert failed[0]["input"]["password"] != "hunter22"
    mend(account, "actions/*_Flow.py")

    preview = account("runs", "replay", "--action", "flow", "--since", "1h", *PROD)
    assert (preview.result["total"], stored(account, "things", *PROD)) == (3, {})
    assert follow(account, preview).result["total"] == 3
    assert [settled(account, each["runId"], *PROD)["status"] for each in failed] == ["completed"] * 3
    assert sorted((each["n"], each["card"]) for each in stored(account, "things", *PROD).values()) == [
        (n, 8) for n in range(3)
    ]
    assert len(stored(account, "notes", *PROD)) == 4
    assert account.ok("runs", "replay", "--action", "flow", "--apply", *PROD)["total"] == 0
    refused = account("runs", "replay", good, "--apply", *PROD)
    assert (refused.code, refused.result["skipped"]) == ("JOB_NOT_REPEATABLE", {good: "it is completed"})


def test_a_replay_on_test_data_takes_what_is_staged_now_and_a_run_can_be_given_up(account):
    actions(account, Flow=FLOW)
    first, second = (finished(account, "Flow", n=n, password="x")["runId"] for n in range(2))
    actions(account, Flow=FLOW.replace('"bug"', '""'))
    account.ok("components", "stage")
    developer = guest(account, member(account, "dev@example.com"))
    assert developer("runs", "replay", "--apply").code == "FORBIDDEN"
    assert developer("runs", "replay", first, "--apply").code == "FORBIDDEN"
    account.ok("runs", "cancel", second, "--apply")
    assert [each["runId"] for each in account.ok("runs", "replay", "--apply")["runs"]] == [first]
    assert settled(account, first)["status"] == "completed"


def test_a_reader_is_replayed_with_its_own_request_which_is_kept_encrypted(account):
    account.write("components/readers/new_Inbox.py", READER)
    account.land()
    url, content = url_of(account, "Inbox", "--live", *PROD), bytes(range(256))
    answer = post(url, data={"password": "only-in-a-request"}, files={"scan": ("a.bin", content)})
    assert answer.status_code == 500, answer.text
    assert post(url, json={}, headers={"X-Token": "wrong"}).status_code == 401
    [failed] = account.ok("runs", "--status", "failed", *PROD)["runs"]
    shown = account.ok("run", failed["runId"], *PROD)
    assert "Inbox.py:8" in shown["error"]
    assert (shown["input"]["method"], "only-in-a-request" in json.dumps(shown)) == ("POST", False)
    assert not any(b"only-in-a-request" in each.read_bytes() for each in (account.state / "platform").glob("*.sqlite*"))
    mend(account, "readers/*_Inbox.py")
    account.ok("runs", "replay", "--apply", *PROD)
    assert settled(account, failed["runId"], *PROD)["status"] == "completed"
    sums = [hashlib.sha256(each).hexdigest() for each in (b"only-in-a-request", content)]
    assert list(stored(account, "things", *PROD).values()) == [{"digest": sums[0], "files": sums[1:]}]
    assert len(stored(account, "notes", *PROD)) == 1


def test_repeated_deliveries_run_once_and_get_the_first_answer(account):
    account.write("components/readers/new_Inbox.py", READER)
    account.write("components/readers/new_Inbox.meta.yml", "idempotencyKey: headers.Idempotency-Key")
    account.land()
    url = url_of(account, "Inbox", "--live", *PROD)

    def deliver(key, **headers):
        return post(url, json={"password": "p"}, headers={"Idempotency-Key": key, **headers})

    assert [deliver("a").status_code for _ in range(2)] == [500, 500]
    mend(account, "readers/*_Inbox.py")
    assert deliver("b", **{"X-Token": "wrong"}).status_code == 401
    answers = at_once(lambda key: deliver(key).json(), "ababab")
    assert (len(set(answers[::2])), len(set(answers[1::2]))) == (1, 1)
    assert sorted(stored(account, "things", *PROD)) == sorted(answers[:2])
    assert len(stored(account, "notes", *PROD)) == 2
    assert account.ok("runs", "replay", *PROD)["total"] == 0
    case = """
        from remits import case

        @case("once")
        def _(ctx):
            sent = {"body": {"password": "p"}, "headers": {"Idempotency-Key": "a"}}
            assert ctx.reader("Inbox", **sent) == ctx.reader("Inbox", **sent)
    """
    account.write("components/tests/new_Checks.py", case)
    account.ok("test", "run")


def test_a_repeated_delivery_sends_nothing_again_that_may_have_arrived(account):
    def deliver(key, bank):
        return post(url, json=bank, headers={"Idempotency-Key": key})

    paying = "return ctx.rest(given['body'], 'POST')['statusCode']"
    reader(account, paying, "idempotencyKey: headers.Idempotency-Key").land()
    url, answers = url_of(account, "Inbox", "--live", *PROD), iter([None, httpx.Response(201), httpx.Response(202)])
    with vendor(lambda _: next(answers)) as (bank, seen):
        refusals = [refusal_in(deliver("a", bank)) for _ in range(2)]
        assert (refusals, len(seen)) == ([(500, "HTTP_FAILED"), (503, "DELIVERY_UNDER_WAY")], 1)
        [failed] = account.ok("runs", "replay", "--apply", *PROD)["runs"]
        settled(account, failed["runId"], *PROD)
        assert deliver("a", bank).json() == 201
        with vendor(None) as (closed, _):
            pass
        assert (deliver("b", closed).status_code, deliver("b", bank).json()) == (500, 202)


def test_a_reader_is_not_replayed_with_a_part_of_its_request(account):
    post(url_of(reader(account, "assert False"), "Inbox"), content=bytes(20 << 20))
    [failed] = account.ok("runs", "--status", "failed")["runs"]
    with database(account) as db:
        db.execute(delete(KeptChunk).filter_by(task_id=failed["runId"], number=1))
    account.ok("runs", "replay", failed["runId"], "--apply")
    assert settled(account, failed["runId"])["error"].startswith("REQUEST_NOT_KEPT")


def test_erasing_reaches_step_results_and_kept_requests_and_ends_the_runs_that_need_them(account):
    email = "ann.lee@example.org"
    flow = 'who = ctx.step("find", lambda: things.get("c-1007"))\nctx.wait_for("w", "k")\nthings.add(who)'
    actions(account, Set='things.set("c-1007", given)', Flow=flow)
    account.write("components/readers/new_Inbox.py", "def run(ctx):\n    assert False")
    run(account, "Set", email=email)
    run_id = waiting(account, start(account, "Flow"))["runId"]
    url = url_of(account, "Inbox")
    for body in ({"from": email}, {"from": "somebody else"}):
        post(url, json=body)
    erased = account.ok("data", "erase", "things", "c-1007", "--yes")
    assert (erased["copies"]["kept requests"], erased["copies"]["steps"] > 0) == (1, True)
    assert account.ok("run", run_id)["status"] == "cancelled"
    assert account.ok("runs", "replay")["total"] == 1
    assert not any(email.encode() in each.read_bytes() for each in (account.state / "platform").glob("*.sqlite*"))


def test_a_suite_that_failed_says_so_as_a_run(account):
    account.write("components/tests/new_Checks.py", "from remits import case\n@case('a')\ndef _(ctx): assert 0")
    account("test", "run")
    eventually(lambda: account.ok("runs", "--status", "failed")["runs"])
    [failed] = account.ok("runs", "--status", "failed")["runs"]
    assert (failed["error"], failed["repeatable"], total(account, "failed")) == ("1 case failed.", False, 0)
