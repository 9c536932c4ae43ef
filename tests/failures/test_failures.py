"""Failed runs as tickets and as test cases."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_failures.cases import PythonCase
from remits_failures.server.recording import root_of
from remits_failures.server.stand_ins import Disguise
from remits_runtime.server.api import Failure, Sanitizer
from support.backstage import eventually, follow
from support.durable import settled, start
from support.fleet import ACCEPT, COMPLETE, equipped, traces
from support.landing import client_of
from support.loop import CUSTOMERS, IBAN
from support.operating import set_secret
from support.partner import partner
from support.tickets import do, read

CHARGE = {
    "py": """
        def run(ctx):
            [customer] = ctx.documents("customers").find({"iban": ctx.input["iban"]})
            ctx.documents("customers").update(customer["id"], {"tries": customer["tries"] + 1})
            rate = ctx.step("ask", lambda: ctx.rest(ctx.input["url"], headers={"X-Key": ctx.secret("BANK")})["body"])
            if customer["tries"] == 0 and rate["path"] == "/rate":
                raise KeyError(ctx.input["note"])
        """,
    "groovy": """
        def customer = documents('customers').find(iban: input.iban)[0]
        documents('customers').update(customer.id, [tries: customer.tries + 1])
        def rate = step('ask') { rest(input.url, headers: ['X-Key': secret('BANK')]).body }
        if (customer.tries == 0 && rate.path == '/rate') throw new IllegalStateException(input.note)
        """,
}
NOTE = 'Grace\'s \\u000a """ ${x}\n\u2028 note'


def send(live, action, *flags, **given):
    run_id = live("send", action, *flags, "--data", json.dumps(given)).result["run"]["runId"]
    eventually(lambda: live("run", run_id).result["status"] == "failed")
    return run_id


def test_a_captured_case_fails_as_the_run_did_with_nothing_secret_in_it(account, language):
    live = account.with_env(REMITS_DATA_MODE="prod")
    account.write(f"components/actions/new_Charge.{language}", CHARGE[language])
    account.write("components/schemas/new_Customers.json", CUSTOMERS)
    account.land()
    set_secret(live, "BANK", "the-real-key-1234")
    ada = json.dumps({"id": "ada", "email": "ada@example.com", "iban": IBAN, "tries": 0})
    live.ok("data", "import", "customers", account.write("../customers.jsonl", ada))
    with partner(lambda _: {"path": "/rate"}) as (bank, _):
        run_id = send(live, "Charge", iban=IBAN, url=f"{bank}/rate?n=1", note=NOTE)
    assert account("test", "capture", run_id).outcome == (2, "NOT_CAPTURED")
    captured = eventually(lambda: (ran := live("test", "capture", run_id)).result and ran)
    made = captured.result
    source = (account.cwd / made["path"]).read_text()
    assert (made["path"].endswith(language), IBAN in source, "the-real-key" in source) == (True, False, False)
    [case] = follow(live, captured).result["cases"]
    assert (case["status"], "Grace" in case["error"], "_Charge." in case["file"]) == ("failed", True, True), source
    assert live("test", "capture", run_id).outcome == (3, "CAPTURE_EXISTS")
    assert live.ok("ticket", "queue")["total"] == 0

    live.ok("data", "erase", "customers", "ada", "--yes")
    assert (
        "ada@example.com"
        not in (account.cwd / live.ok("test", "capture", run_id, "--name", "Erased")["path"]).read_text()
    )


SETTLE = {
    "py": """
        def run(ctx):
            ctx.sleep("rest", 0.01)
            asked = ctx.approval("pay", "Pay?", choices=["yes", "no"], timeout_seconds=600)
            if asked and asked["answer"] == "yes" and (told := ctx.wait_for("bank", "paid", timeout_seconds=600)):
                raise KeyError(told["reference"])
        """,
    "groovy": """
        sleep('rest', seconds: 0.01)
        if (approval('pay', 'Pay?', choices: ['yes', 'no'], timeoutSeconds: 600)?.answer != 'yes') return
        def told = waitFor('bank', 'paid', timeoutSeconds: 600)
        if (told) throw new IllegalStateException(told.reference)
        """,
}


@pytest.mark.slow
def test_a_captured_case_gets_the_approval_and_the_signal_that_the_run_got(account, language):
    live = account.with_env(REMITS_DATA_MODE="prod")
    account.write(f"components/actions/new_Settle.{language}", SETTLE[language])
    account.land()
    run_id = start(live, "Settle")
    [asked] = eventually(lambda: live.ok("ticket", "queue")["tickets"], 60)
    do(live, "answer", asked["ticketId"], "--message", "yes")
    live.ok("signal", "paid", "--data", '{"reference": "R-77"}')
    assert settled(live, run_id)["timeline"][1]["answer"] == f"yes, by {live.ok('whoami')['email']}"
    [case] = follow(live, eventually(lambda: (ran := live("test", "capture", run_id)).result and ran)).result["cases"]
    assert (case["status"], "R-77" in case["error"]) == ("failed", True)


def test_each_root_has_one_ticket_which_counts_its_runs_and_reopens(account):
    live = account.with_env(REMITS_DATA_MODE="prod")
    account.write("components/actions/new_Add.py", 'def run(ctx):\n    a = int(ctx.input["a"])\n    return a / 0\n')
    account.land()
    account.ok("accounts", "set", account.account_id, "--failure-tickets")

    def counted(*expected):
        def tickets():
            return [read(live, each["ticketId"]) for each in live.ok("ticket", "queue")["tickets"]]

        return eventually(
            lambda: (found := tickets()) and [each["failure"]["runs"] for each in found] == [*expected] and found
        )

    send(account, "Add", a="on test data")
    for value in ("x", "some other text", 1):
        send(live, "Add", a=value)
    first, second = counted(2, 1)
    assert [first["subject"], second["subject"]] == ["Add fails with ValueError", "Add fails with ZeroDivisionError"]
    assert account.ok("ticket", "queue")["total"] == 0
    do(live, "accept", first["ticketId"])
    do(live, "complete", first["ticketId"], "--resolution", "Gone, I think")
    again = send(live, "Add", a="y")
    reopened, _ = counted(3, 1)
    assert (reopened["status"], again in reopened["stepsToReproduce"]) == ("open", True)
    assert do(live, "replay", first["ticketId"]).result == {"applied": False, "total": 3, "skipped": {}}


def test_a_fault_that_clients_inherit_has_one_ticket_without_their_data_whose_worker_can_capture_it(platform):
    with equipped(platform) as user:
        user.ok("init", "acme", "--empty")
        live = user.at("acme").with_env(REMITS_DATA_MODE="prod")
        live.write("components/actions/new_Add.py", 'def run(ctx):\n    return int(ctx.input["a"])\n')
        live.land()
        clients = [client_of(live, name) for name in ("One", "Two", "Three")]
        uncounted = send(live, "Add", "--as-account", clients.pop(), a="Grace")
        eventually(lambda: live("test", "capture", uncounted).result)
        live.ok("accounts", "set", live.account_id, "--failure-tickets")
        runs = [send(live, "Add", "--as-account", each, a="Grace") for each in clients]
        [ticket] = (each["ticketId"] for each in eventually(lambda: live.ok("ticket", "queue")["tickets"]))
        eventually(lambda: read(live, ticket)["failure"]["runs"] == 2)
        assert "Grace" not in json.dumps(read(live, ticket))
        steps = [ACCEPT, f"! remits-cli test capture {uncounted}", f"remits-cli test capture {runs[1]}", COMPLETE]
        live.write(str(traces(live, ticket) / "script.json"), json.dumps([steps]))
        live.ok("agent", "serve", "--until-idle")
        assert "Grace" in do(live, "diff", ticket).result["diff"]
        assert do(live, "replay", ticket).result["total"] == 2


def test_a_failure_without_a_place_has_a_root_for_each_component():
    late = Failure(type="TIME_LIMIT", message="")
    assert root_of(late, "action:1") != root_of(late, "action:2")


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
)


@given(DATA)
def test_any_data_is_written_as_a_literal_of_itself(value):
    assert ast.literal_eval(PythonCase(None).literal(value)) == value


@given(st.from_regex(r"[A-Z]{2}[0-9]{12,20}", fullmatch=True))
def test_a_stand_in_has_the_shape_of_its_value_and_is_the_same_wherever_that_stood(iban):
    shown = Disguise(Sanitizer({"iban"})).of({"iban": iban, "key": iban, "note": f"to {iban}."})
    assert (shown["iban"] == shown["key"], len(shown["iban"]), shown["iban"][2:].isdigit()) == (True, len(iban), True)
    assert iban not in json.dumps(shown)
