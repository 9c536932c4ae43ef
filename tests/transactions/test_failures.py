"""A run that fails leaves nothing but what an investigation needs."""

import pytest

from support.contention import actions, allow_posts, failure, records, run, stored
from support.partner import partner
from support.sources import outcomes
from support.tools import call, post, url_of, use

EVERYTHING = """
    things.set("a", {"n": 1})
    ctx.event("Nothing", delay_seconds=3600)
    ticket = ctx.call("ticket", type="task", subject="Look")["ticketId"]
    ctx.tool("mcp_support_ticket", {"action": "create", "type": "task", "subject": "Look again"})
    ctx.alert("Heads up")
    ctx.log("so far")
    if given["fail"]:
        raise ValueError("no")
    return ticket
"""


def left(repo):
    lines = [each["textPayload"] for each in use(repo, "mcp_system_logs")["entries"]]
    return {
        "documents": len(stored(repo)),
        "events": len(records(repo, "event")),
        "queued": repo.ok("runs", "--status", "queued")["total"],
        "tickets": repo.ok("ticket", "queue")["total"],
        "alerts": len(records(repo, "alert")),
        "logged": lines.count("so far"),
    }


@pytest.mark.parametrize("name", ["Everything", "Catching"])
def test_a_failed_action_leaves_its_alerts_and_logs_alone_even_if_its_caller_goes_on(account, name):
    catching = """
        try:
            return ctx.action("Everything", given)
        except ComponentError:
            assert things.count() == 0 and ctx.records("event") == [] and len(ctx.records("alert")) == 1
    """
    actions(account, Everything=EVERYTHING, Catching=catching, Nothing="pass")
    assert call(account, "mcp_run_action", actionName=name, actionInput={"fail": True}).envelope.ok is (
        name == "Catching"
    )
    assert left(account) == {"documents": 0, "events": 0, "queued": 0, "tickets": 0, "alerts": 1, "logged": 1}
    ticket = run(account, name, fail=False)
    assert left(account) == {"documents": 1, "events": 1, "queued": 1, "tickets": 2, "alerts": 2, "logged": 2}
    assert account.ok("ticket", "read", "--ticket", ticket)["subject"] == "Look"


def test_a_run_that_is_killed_for_its_time_leaves_nothing_either(account):
    actions(account, Slow='things.add({}); ctx.alert("Heads up")\nwhile True: pass')
    account.write("components/actions/new_Slow.meta.yml", "timeoutSeconds: 1")
    assert "TIME_LIMIT" in failure(account, "Slow")
    assert (stored(account), len(records(account, "alert"))) == ({}, 1)


def test_a_failed_rule_undoes_the_write_that_fired_it(account):
    account.write("components/rules/new_Guard.meta.yml", "collection: things")
    account.write(
        "components/rules/new_Guard.py",
        """
        def run(ctx):
            ctx.documents("seen").add({})
            assert ctx.input["document"]["n"] < 10
        """,
    )
    body = """
        things.set("a", {"n": 1})
        try:
            things.update("a", {"n": 10})
        except ComponentError:
            return things.get("a")["n"]
    """
    actions(account, Write=body)
    assert run(account, "Write") == 1
    refused = call(account, "mcp_firestore_patch", collection="things", documentId="a", updates={"n": 11})
    assert "was not stored" in refused.envelope.error.message
    assert (stored(account), len(stored(account, "seen"))) == ({"a": {"n": 1}}, 1)


def test_a_reader_that_fails_keeps_its_object_and_a_page_whose_template_fails_stores_nothing(account):
    source = "def run(ctx):\n    ctx.documents('things').add({})\n"
    account.write("components/readers/new_Inbox.py", source + "    raise ValueError('no')\n")
    account.write("components/embeddables/new_Form.py", source)
    account.write("components/embeddables/new_Form.html", "{{ missing }}")
    assert post(url_of(account, "Inbox"), json={}).status_code == 500
    assert post(url_of(account, "Form"), data={"a": "b"}).status_code == 500
    assert (stored(account), [each["status"] for each in records(account, "object")]) == ({}, ["FAILED"])


def test_what_precedes_a_commit_or_a_request_that_writes_stays(account, language):
    python = """
        def run(ctx):
            things = ctx.documents("things")
            things.set("committed", {})
            ctx.commit()
            things.set("posted", {})
            ctx.rest(ctx.input["url"], "POST", body={})
            things.set("fetched", {})
            ctx.rest(ctx.input["url"])
            raise ValueError("no")
    """
    groovy = """
        def things = documents('things')
        things.set('committed', [:])
        commit()
        things.set('posted', [:])
        rest(input.url, method: 'POST', body: [:])
        things.set('fetched', [:])
        rest(input.url)
        throw new IllegalStateException('no')
    """
    allow_posts(account)
    account.write(f"components/actions/new_Pay.{language}", python if language == "py" else groovy)
    with partner(lambda _: sorted(stored(account))) as (url, _):
        failure(account, "Pay", url=url)
    assert sorted(stored(account)) == ["committed", "posted"]
    month = use(account, "mcp_bigquery_query", query="SELECT strftime(last_modified_at, '%Y-%m') m FROM {table}")
    audits = stored(account, f"http-audits/http-audits-{month['rows'][0]['m']}/entries").values()
    assert [each["response"]["body"] for each in audits] == [["committed", "posted"]] * 2


@pytest.mark.parametrize("data", ["isolated", "shared"])
def test_a_case_sees_what_a_run_would_leave_and_keeps_its_own_writes(account, data):
    account.write("components/tests/new_Checks.meta.yml", f"data: {data}")
    halfway = """
        things.set(given["id"] + "-intent", {})
        if given["post"]:
            ctx.rest("https://bank.example.com/pay", "POST")
        things.set(given["id"] + "-done", {})
        ctx.event("Halfway")
        raise ValueError("no")
    """
    actions(account, Halfway=halfway)
    results = outcomes(
        account,
        fails='ctx.documents("things").set("own", {}); assert False',
        sees="""
            ctx.rest_mock("https://bank.example.com/*", {})
            for id, post in (("a", False), ("b", True)):
                with raises("ValueError"):
                    ctx.action("Halfway", {"id": id, "post": post})
            assert [each["id"] for each in ctx.documents("things").find()] == ["own", "b-intent"]
            assert ctx.run_events() == []
        """,
    )
    assert results["sees"]["error"] is None
    assert sorted(stored(account)) == ["b-intent", "own"]


def test_a_platform_tool_sees_the_runs_own_writes_and_commits_none(account):
    body = """
        things.add({"name": "Ada"})
        ctx.alert("Heads up")
        found = [
            ctx.tool("mcp_firestore_search", {"collection": "things"})["total"],
            ctx.tool("mcp_index_search", {"query": "ada"})["total"],
            len(ctx.tool("mcp_bigquery_query", {"query": "SELECT * FROM {table}"})["rows"]),
            ctx.tool("mcp_record_listing", {"recordType": "alert"})["total"],
        ]
        first, again = (ctx.call("ticket", type="task", subject="Look", referenceId="r") for _ in "12")
        read = ctx.tool("mcp_support_ticket", {"action": "read", "ticketId": first["ticketId"]})
        raise ValueError([*found, again["ticketId"] == first["ticketId"], again["created"], read["subject"]])
    """
    actions(account, Look=body)
    assert "[1, 1, 1, 1, True, False, 'Look']" in failure(account, "Look")
    assert (stored(account), account.ok("ticket", "queue")["total"]) == ({}, 0)


@pytest.mark.slow
def test_a_transaction_that_is_too_large_names_the_way_out(account):
    body = """
        for n in range(260):
            things.add({"text": " " * 1_040_000})
    """
    actions(account, Hoard=body)
    assert "TRANSACTION_TOO_LARGE" in (said := failure(account, "Hoard"))
    assert "ctx.commit()" in said
    assert stored(account) == {}
