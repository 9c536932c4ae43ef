"""Signals, approvals, and the clock of a test case."""

import time

import pytest

from remits_platform.contract import Access
from remits_platform.server.access.tokens import issue_token
from support.backstage import database, eventually, guest, member
from support.contention import actions, run
from support.durable import PROD, finished, settled, start, waiting
from support.sources import outcomes

APPROVE = """
    asked = ctx.approval("pay", "Pay 900 to <b>Acme</b>?", choices=["yes", "no"], timeout_seconds=given.get("within"))
    return asked and [asked["answer"], asked["by"]]
"""


def test_a_signal_wakes_every_run_that_waits_and_a_failed_run_sends_none(account):
    actions(account, Flow='return ctx.wait_for("w", "k")', Tell='ctx.signal("k", given)\nassert given["n"]')
    first, second = (waiting(account, start(account, "Flow")) for _ in range(2))
    assert account.ok("runs", "--status", "waiting")["total"] == 2
    shown = account("run", first["runId"])
    assert "is waiting" in shown.stdout
    assert "signal k" in shown.envelope.next_actions[0].command
    assert finished(account, "Tell", n=0)["status"] == "failed"
    run(account, "Tell", n=1)
    assert [settled(account, each["runId"])["result"] for each in (first, second)] == [{"n": 1}] * 2


def test_signals_that_come_first_are_taken_in_order_and_a_wait_times_out(account):
    actions(account, Flow='return [ctx.wait_for("w", "k", 0.2) for _ in range(3)]')
    assert account.ok("signal", "k", "--data", '{"n": 1}')["woken"] == []
    account.ok("signal", "k", "--data", '{"n": 2}')
    account.ok("signal", "k", "--data", '{"n": 3}', *PROD)
    assert finished(account, "Flow")["result"] == [{"n": 1}, {"n": 2}, None]


def test_a_cancelled_run_takes_no_signal(account):
    actions(account, Flow='return ctx.wait_for("w", "k")')
    run_id = waiting(account, start(account, "Flow"))["runId"]
    assert account.ok("run", run_id, "--cancel")["status"] == "cancelled"
    assert account.ok("signal", "k")["woken"] == []


def asking(repo, **given):
    run_id = waiting(repo, start(repo, "Flow", **given))["runId"]
    [ticket] = repo.ok("ticket", "queue")["tickets"]
    return run_id, ticket["ticketId"]


def test_an_approval_is_a_ticket_that_only_a_person_answers(account):
    actions(account, Flow=APPROVE)
    run_id, ticket = asking(account)
    with database(account) as db:
        scope = {"only_accounts": [account.account_id], "subject": "ticket:99"}
        token = issue_token(db, 1, account.account_id, Access.WRITE, Access.WRITE, None, **scope)
    worker = guest(account, token, "worker")
    assert account("ticket", "answer", "--ticket", ticket, "--message", "perhaps").code == "USAGE"
    assert worker("ticket", "answer", "--ticket", ticket, "--message", "yes").code == "FORBIDDEN"
    bo = guest(account, member(account, "bo@example.com"))
    bo.ok("ticket", "answer", "--ticket", ticket, "--message", "YES ")
    assert settled(account, run_id)["result"] == ["yes", "bo@example.com"]
    assert account.ok("ticket", "read", "--ticket", ticket)["status"] == "resolved"


@pytest.mark.parametrize(
    "verb", [("complete", "--resolution", "done"), ("status", "--status", "open"), ("release",), ("accept",)]
)
def test_an_approval_cannot_be_closed_or_handed_to_an_agent_around_its_answer(account, verb):
    actions(account, Flow=APPROVE)
    run_id, ticket = asking(account)
    refused = account("ticket", verb[0], "--ticket", ticket, *verb[1:])
    assert refused.code == "ILLEGAL_TRANSITION"
    account.ok("run", run_id, "--cancel")
    assert account.ok("ticket", "queue")["tickets"] == []


def test_an_approval_that_nobody_answers_in_time_gives_none_and_is_withdrawn(account):
    actions(account, Flow=APPROVE)
    done = finished(account, "Flow", within=0.2)
    assert (done["status"], done["result"], account.ok("ticket", "queue")["tickets"]) == ("completed", None, [])


def test_a_notification_goes_only_with_a_run_that_succeeds(account):
    actions(account, Flow='ctx.notify("Paid " + given["who"])\nassert given["who"] == "Ann"')
    finished(account, "Flow", who="Bo")
    finished(account, "Flow", who="Ann")
    [sent] = eventually(lambda: account.ok("runs", "--family", "notification", "--status", "completed")["runs"])
    assert account.ok("event", sent["runId"])["data"]["body"] == "Paid Ann"
    assert account.ok("runs", "--family", "notification")["total"] == 1


def test_a_case_travels_signals_and_answers(account):
    clock = """
        import time
        from datetime import UTC, date, datetime
        before = ctx.step("now", time.time)
        ctx.sleep("rest", until=datetime.fromtimestamp(before + 3 * 86400, UTC))
        things.set("woke", {"on": date.today().isoformat()})
        return round((datetime.now(UTC).timestamp() - before) / 86400)
    """
    actions(account, Flow=APPROVE, Clock=clock, Wait='return ctx.wait_for("w", "k", 3600)')
    results = outcomes(
        account,
        sleeps="""
            import datetime
            today = datetime.date.today()
            ctx.event("Clock")
            assert ctx.travel(days=2) == []
            assert ctx.travel(days=5) == [3]
            assert (datetime.date.today() - today).days == 7
        """,
        the_next_case_has_the_real_clock="import time\nctx.report(now=time.time())",
        answers='ctx.event("Flow")\nassert ctx.answer("pay", "no", by="cy@x.test") == [["no", "cy@x.test"]]',
        times_out='ctx.event("Flow", {"within": 3 * 86400})\nassert ctx.travel(days=3, seconds=1) == [None]',
        signals="""
            ctx.event("Wait")
            ctx.run_events()
            ctx.signal("k", {"n": 1})
            assert ctx.run_events() == [{"n": 1}]
        """,
        delays_and_cancels="""
            first = ctx.event("Wait", key="a", delay_seconds=60)
            assert ctx.event("Wait", key="a")["id"] == first["id"]
            assert ctx.cancel_event(key="a")
            assert not ctx.cancel_event(first["id"])
            assert ctx.travel(days=1) == []
        """,
    )
    assert {name: each["error"] for name, each in results.items()} == dict.fromkeys(results)
    assert abs(results["the_next_case_has_the_real_clock"]["report"]["now"] - time.time()) < 60
    assert account.ok("ticket", "queue")["tickets"] == []


@pytest.mark.slow
def test_groovy_has_the_same_clock_approvals_and_maps(account, program):
    program("groovy")
    flow = """
        import java.time.*
        def before = step('now') { System.currentTimeMillis() }
        def asked = approval('pay', 'Pay?', choices: ['yes'], timeoutSeconds: 3 * 86400)
        notify('Answered')
        def days = [Instant.now().toEpochMilli(), new Date().time].collect { Math.round((it - before) / 86400000) }
        def paid = step('pay', retries: 1, backoffSeconds: 0) { it.attempt }
        [asked?.answer, days, paid, map('m', 'Twice', [1, 2]).value]
    """
    checks = """
        test('travels') {
            failStep('pay')
            event('Flow', [:], key: 'one')
            assert travel(days: 2) == []
            assert answer('pay', 'yes') == [['yes', [2, 2], 2, [2, 4]]]
        }
    """
    account.write("components/actions/new_Flow.groovy", flow)
    account.write("components/actions/new_Twice.groovy", "input * 2")
    account.write("components/tests/new_Checks.groovy", checks)
    assert [each["error"] for each in account("test", "run").result["cases"]] == [None]
