import json

from remits_runtime.commands import FAMILIES
from support.backstage import eventually, guest, member
from support.partner import partner
from support.sources import ACTION, outcomes, returning
from support.tools import call, use

CONTEXT = f"<policy>{'Be brief. ' * 5}</policy>"


def errors(repo, **cases):
    return {name: case["error"] and case["error"].partition(":")[0] for name, case in outcomes(repo, **cases).items()}


def test_the_example_of_every_guide_passes(account):
    for family in FAMILIES:
        guide = account.ok("guides", family)
        assert guide["calls"]
        for path, text in guide["files"].items():
            account.write(path, text)
    assert account.ok("test", "run")["passed"] >= len(FAMILIES)
    listed = account("guides")
    assert (all(listed.result["calls"].values()), "\\n" in listed.stdout) == (True, False)


def test_rules_fire_on_their_changes_and_a_cascade_is_cut_off(account):
    account.write("components/rules/new_Grow.py", "def run(ctx):\n    ctx.documents('weeds').add({})")
    assert "collection: Field required" in account("components", "stage", "--workset").stderr
    account.write("components/rules/new_Grow.meta.yml", "collection: Weeds")
    account.write("components/rules/new_Gone.py", "def run(ctx):\n    ctx.alert(ctx.input['before']['id'])")
    account.write("components/rules/new_Gone.meta.yml", "collection: notes\non: Delete")
    deleting = (
        'n = ctx.documents("notes"); n.set("a", {}); n.delete("a")'
        '; assert [a["description"] for a in ctx.records("alert")] == ["a"]'
    )
    assert errors(account, cascade='ctx.documents("weeds").add({})', deleting=deleting) == {
        "cascade": "RULE_CASCADE",
        "deleting": None,
    }


def test_templates_and_patterns_cannot_escape_or_hold_the_platform(account):
    for name, text in {
        "Escapes": "{{ ''.__class__.__mro__ }}",
        "Hoards": "{{ 'x' * 2 ** 32 }}",
        "Self": "{% include 'Self' %}",
    }.items():
        account.write(f"components/html-templates/new_{name}.html", text)
    account.write(
        "components/schemas/new_Words.json",
        '{"patternProperties": {"^(a+)+$": {}}, "additionalProperties": {"pattern": "^(a+)+$"}}',
    )
    assert errors(
        account,
        escapes='ctx.render("Escapes")',
        hoards='ctx.render("Hoards")',
        loops='ctx.render("Self")',
        pattern='ctx.documents("words").add({"a" * 99 + "!": "a" * 99 + "!"})',
    ) == {"escapes": "SecurityError", "hoards": "MemoryError", "loops": "RecursionError", "pattern": "SCHEMA_VIOLATION"}
    account.write("components/schemas/new_Words.json", '{"pattern": "(?=a)"}')
    assert "not an RE2 pattern" in account("components", "stage", "--workset").stderr


def test_an_event_runs_later_on_the_source_that_was_pinned(account):
    account.write(ACTION, "def run(ctx):\n    ctx.alert('pinned')")
    account.write("components/actions/new_Plan.py", "def run(ctx):\n    return ctx.event('Answer', delay_seconds=1)")
    assert use(account, "mcp_run_action", actionId="Plan")["result"]["status"] == "SCHEDULED"
    account.write(ACTION, returning("changed"))
    account.ok("components", "stage", "--workset")
    [event] = eventually(
        lambda: use(account, "mcp_record_listing", recordType="event", filters={"status": "COMPLETED"})["records"]
    )
    [alert] = use(account, "mcp_record_listing", recordType="alert")["records"]
    assert (alert["upstream_source_bcd"], alert["threadGroupingId"]) == ("[Action:new] Plan", event["threadGroupingId"])


def test_rest_writes_nowhere_unasked_and_is_audited_without_its_secrets(account):
    with partner(lambda body: {"echo": body}) as (url, seen):
        account.write(
            ACTION,
            f"def run(ctx):\n    return ctx.rest({url!r} + '/orders?token=abcdef123', ctx.input"
            f", body={{'password': 'hunter22'}})",
        )
        assert use(account, "mcp_run_action", actionId="Answer", actionInput="GET")["result"]["ok"]
        assert "HOST_REFUSED" in call(account, "mcp_run_action", actionId="Answer", actionInput="POST").stderr
        use(account, "mcp_account_user_admin", action="account_update", testHosts=["127.0.0.1"])
        account.ok("accounts", "set", account.account_id, "--http-audits")
        use(account, "mcp_run_action", actionId="Answer", actionInput="POST")
        assert [(each["method"], each["body"]["password"]) for each in seen] == [
            ("GET", "hunter22"),
            ("POST", "hunter22"),
        ]
    month = use(account, "mcp_system_logs")["entries"][0]["timestamp"][:7]
    [audit] = use(account, "mcp_firestore_search", collection=f"http-audits/http-audits-{month}/entries")["documents"]
    assert (audit["direction"], audit["success"], audit["request"]["path"]) == ("OUTBOUND", True, "/orders")
    assert [secret for secret in ("hunter22", "abcdef123") if secret in json.dumps(audit)] == []


def test_a_component_reaches_no_further_through_tools(sample):
    parent = use(sample, "mcp_account_view")["parentIds"][0]
    assert (
        errors(
            sample,
            reads='assert ctx.tool("mcp_account_view")["name"] == "acme"',
            above=f'ctx.tool("mcp_account_view", {{"accountId": {parent}}})',
            admin='ctx.tool("mcp_account_user_admin", {"action": "account_update", "name": "x"})',
            audits='ctx.documents("http-audits/http-audits-2026-01/entries").add({})',
            unconfigured='ctx.ai("hello")',
            exhausted='ctx.ai_mock("one"); ctx.ai("1"); ctx.ai("2")',
            endless='ctx.ai_mock(*[{"tool": "nothing"}] * 9); ctx.agent("Billing Assistant", "hello")',
        ).items()
        >= {
            "reads": None,
            "above": "FORBIDDEN",
            "admin": "FORBIDDEN",
            "audits": "BAD_CALL",
            "unconfigured": "AI_NOT_CONFIGURED",
            "exhausted": "AI_FAILED",
            "endless": "AI_FAILED",
        }.items()
    )


def test_an_agent_speaks_to_a_provider_and_its_turns_are_kept(cli):
    def model(body):
        function = {"name": body["tools"][0]["function"]["name"], "arguments": '{"customer": "Ada"}'}
        last = body["messages"][-1]
        message = (
            {"content": last["content"]}
            if last["role"] == "tool"
            else {"tool_calls": [{"id": "1", "function": function}]}
        )
        return {"choices": [{"message": {"role": "assistant", **message}}], "usage": {"total_tokens": 10, "cost": 0.25}}

    with partner(model) as (url, seen):
        cli.write(
            str(cli.state / "platform/settings.json"),
            json.dumps({"aiUrl": f"{url}/v1", "aiKey": "sk-123456", "aiModel": "m"}),
        )
        cli.ok("init", "acme")
        repo = cli.at("acme")
        started = use(
            repo, "mcp_run_agent", agentId="Billing Assistant", message=f"Ada? {CONTEXT}", executionMode="async"
        )
        poll = {"controlAction": "status", "agentRunId": started["agentRunId"]}
        answer = eventually(lambda: use(repo, "mcp_run_agent", **poll).get("result"))
        repo.ok("capabilities", "set", "model-provider", "none")
        asking = json.dumps({"agentId": "Billing Assistant", "message": "And now?"})
        refused = repo("tool", "--name", "mcp_run_agent", "--input", asking)
        assert "only aiMock can answer" in refused.stdout + refused.stderr
        assert len(seen) == 2
    assert answer == {
        "text": '{"balance": 0}',
        "sessionId": started["sessionId"],
        "turns": 2,
        "tokens": 20,
        "cost": 0.5,
    }
    assert (seen[0]["path"], seen[0]["headers"]["Authorization"]) == ("/v1/chat/completions", "Bearer sk-123456")
    [grouping] = use(repo, "mcp_ai_session_search", scope="agents", account="acme", search=started["sessionId"][4:])[
        "groupings"
    ]
    assert (grouping["turns"], grouping["cost"]) == (2, 0.5)
    export = use(
        repo, "mcp_ai_session_search", action="detail", groupingKey=grouping["groupingKey"], sections="system,response"
    )["export"]
    whole = use(repo, "mcp_ai_session_search", action="detail", sessionId=started["sessionId"], consolidateContext=True)
    assert (whole["export"].count(CONTEXT), whole["export"].count("[context 1]")) == (1, 2)
    assert ["polite sentences" in export, "calls Open_Balance" in export, "user: Ada?" in export] == [True, True, False]


def test_only_the_owners_components_reach_a_private_address(account, program):
    program("bwrap")
    token = member(account, f"{account.account_id}@example.com")
    with partner(lambda _: {}) as (url, seen):
        account.write(ACTION, f"def run(ctx):\n    return ctx.rest({url!r})")
        assert "HOST_REFUSED" in call(guest(account, token), "mcp_run_action", actionId="Answer").stderr
    assert seen == []
