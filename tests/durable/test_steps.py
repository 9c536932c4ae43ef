"""A step is committed with its result, and is never done again."""

import time

import pytest

from support.backstage import eventually
from support.contention import actions, allow_posts, failure, run, stored
from support.durable import finished, moments, settled, sidecar, start, total, waiting
from support.partner import partner
from support.sources import outcomes

BOTH = {
    "py": """
        def run(ctx):
            things = ctx.documents("things")
            ids = [ctx.step("add", lambda: things.add({"n": n})["id"]) for n in range(3)]
            key = ctx.step("key", lambda step: step.key)
            ctx.sleep("nap", seconds=0.2)
            return [len(set(ids)), things.count(), len(key), ctx.wait_for("paid", "paid:7")["by"]]
    """,
    "groovy": """
        def things = documents('things')
        def ids = (0..2).collect { n -> step('add') { things.add([n: n]).id } }
        def key = step('key') { it.key }
        sleep('nap', seconds: 0.2)
        [ids.toSet().size(), things.count(), key.size(), waitFor('paid', 'paid:7').by]
    """,
}


def test_steps_in_a_loop_are_done_once_across_a_sleep_and_a_wait(account, language):
    account.write(f"components/actions/new_Flow.{language}", BOTH[language])
    account.ok("signal", "paid:7", "--data", '{"by": "card"}')
    done = finished(account, "Flow")
    assert (done["result"], done["error"]) == ([3, 3, 32, "card"], None)
    steps = [("step", "add", "done")] * 3 + [("step", "key", "done")]
    assert moments(done) == [*steps, ("sleep", "nap", "done"), ("wait", "paid", "done")]
    assert "sleep  nap" in account("run", done["runId"]).stdout


def test_what_a_run_does_outside_steps_is_not_repeated_when_it_resumes(account):
    body = """
        import time, uuid
        made = things.add({"at": time.time(), "name": uuid.uuid4().hex})
        ctx.rest(given["url"], "POST", body={"at": time.time()})
        ctx.log("before")
        ctx.alert("once")
        ctx.sleep("one", 0.05)
        ctx.sleep("two", 0.05)
        return made["id"]
    """
    actions(account, Flow=body)
    allow_posts(account)
    with partner(lambda _: {}) as (url, seen):
        done = finished(account, "Flow", url=url)
    assert (list(stored(account)), len(seen)) == ([done["result"]], 1)
    assert account("logs").stdout.count("before") == 1


def test_a_step_is_retried_with_the_same_key_and_its_failed_attempts_leave_nothing(account):
    body = """
        def pay(step):
            answer = ctx.rest(given["url"], "POST", body={"key": step.key, "attempt": step.attempt})
            things.add({"attempt": step.attempt})
            if not answer["body"]["ok"]:
                raise OSError("the bank is down")
            return step.attempt
        return ctx.step("pay", pay, retries=3, backoff_seconds=0.05)
    """
    actions(account, Flow=body)
    allow_posts(account)
    with partner(lambda body: {"ok": body["attempt"] == 3}) as (url, seen):
        done = finished(account, "Flow", url=url)
        assert run(account, "Flow", url=url) == 3
    assert (done["result"], done["timeline"][0]["attempts"]) == (3, 3)
    assert [each["name"] for each in done["exchanges"]] == [f"POST {url}"] * 3
    assert list(stored(account).values()) == [{"attempt": 3}] * 2
    keys = [each["body"]["key"] for each in seen]
    assert keys == [keys[0]] * 3 + [keys[3]] * 3
    assert keys[0] != keys[3]


def test_a_failed_step_can_be_caught_and_stays_failed_when_the_run_resumes(account):
    body = """
        from remits import FinalError
        def charge():
            ctx.rest(given["url"], "POST", body={})
            raise FinalError("declined")
        try:
            ctx.step("charge", charge, retries=5)
        except ComponentError as error:
            ctx.sleep("cool off", 0.05)
            return error.type
    """
    actions(account, Flow=body)
    allow_posts(account)
    with partner(lambda _: {}) as (url, seen):
        done = finished(account, "Flow", url=url)
    assert (done["result"], len(seen)) == ("FinalError", 1)
    assert moments(done)[0] == ("step", "charge", "failed")


def test_a_decimal_comes_back_exact_from_a_stored_step(account):
    actions(account, Flow='n = ctx.step("n", lambda: Decimal("0.10"))\nctx.sleep("s", 0.01)\nreturn repr(n)')
    assert finished(account, "Flow")["result"] == "Decimal('0.10')"


def test_a_write_that_rests_on_a_read_from_before_a_wait_never_overwrites(account):
    body = 'n = things.get("a")["n"]\nctx.wait_for("go", "go")\nthings.update("a", {"n": n + 1})'
    actions(account, Flow=body, Set='things.set("a", given)')
    run(account, "Set", n=1)
    run_id = waiting(account, start(account, "Flow"))["runId"]
    run(account, "Set", n=10)
    account.ok("signal", "go")
    assert "CONFLICT" in settled(account, run_id)["error"]
    assert stored(account) == {"a": {"n": 10}}


def test_a_step_whose_worker_dies_is_retried(account):
    body = 'import os\nreturn ctx.step("s", lambda s: s.attempt > 1 or os._exit(1), retries=1, backoff_seconds=0)'
    actions(account, Flow=body)
    assert finished(account, "Flow")["result"] is True


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('ctx.step("big", lambda: "x" * (2 << 20))', "BAD_STEP_RESULT"),
        ('ctx.step("odd", lambda: object())', "BAD_STEP_RESULT"),
        ('ctx.step("nan", lambda: float("nan"))', "BAD_STEP_RESULT"),
        ('ctx.step("s", 5)', "TypeError"),
        ('ctx.step("", lambda: 1)', "BAD_CALL"),
        ('ctx.sleep("s", -1)', "BAD_CALL"),
        ('ctx.sleep("s")', "BAD_CALL"),
        ('ctx.wait_for("s", "k", -1)', "BAD_CALL"),
        ('ctx.signal("approval:x")', "BAD_CALL"),
        ('ctx.map("m", "Nobody", [1])', "COMPONENT_NOT_FOUND"),
        ("ctx.travel(days=1)", "BAD_CALL"),
    ],
)
def test_bad_input_is_a_coded_error_at_its_line(account, line, code):
    actions(account, Flow=line)
    error = finished(account, "Flow")["error"]
    assert error.startswith(code), error
    assert error.endswith("new_Flow.py:7)")


def test_a_wait_is_refused_where_a_caller_waits_with_the_way_to_do_it(account):
    actions(account, Flow='ctx.step("s", lambda: things.set("a", {}))\nctx.sleep("s", 1)')
    assert "CANNOT_WAIT" in (message := failure(account, "Flow"))
    assert "ctx.event" in message
    assert stored(account) == {"a": {}}


@pytest.mark.slow
def test_a_run_past_ten_thousand_steps_is_stopped(account):
    actions(account, Flow='for n in range(10_001): ctx.step("s", lambda: n)')
    sidecar(account, "Flow", "timeoutSeconds: 120")
    run_id = start(account, "Flow")
    eventually(lambda: time.sleep(1) or total(account, "failed"), 150)
    done = settled(account, run_id)
    assert (done["error"].split(":")[0], len(done["timeline"])) == ("STEP_LIMIT", 10_001)


def test_a_case_can_make_a_step_fail_or_crash(account):
    body = """
        def pay(step):
            things.add({"attempt": step.attempt})
            return step.attempt
        return ctx.step("pay", pay, retries=2, backoff_seconds=60)
    """
    actions(account, Flow=body)
    results = outcomes(
        account,
        fails="""
            ctx.fail_step("pay", times=2)
            ctx.event("Flow")
            assert ctx.travel(seconds=30) == []
            assert ctx.travel(minutes=5) == [3]
        """,
        crashes="""
            before = ctx.documents("things").count()
            ctx.crash_step("pay")
            ctx.event("Flow")
            assert ctx.run_events() == [1]
            assert ctx.documents("things").count() == before + 1
        """,
        in_place='ctx.fail_step("pay")\nassert ctx.action("Flow") == 2',
    )
    assert {name: each["error"] for name, each in results.items()} == dict.fromkeys(results)
