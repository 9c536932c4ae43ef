"""Models as they really answer: busy, loosely, and at a price."""

import base64
import json

import httpx
import pytest

from support.contention import actions, failure, run
from support.operating import configured
from support.sources import outcomes
from support.tools import post, url_of, use
from support.web import reader, vendor

SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}, "password": {}}}


def said(content=None, cost=None, **message):
    usage = {"prompt_tokens": 1000, "total_tokens": 1500} | ({} if cost is None else {"cost": cost})
    return httpx.Response(200, json={"choices": [{"message": {"content": content, **message}}], "usage": usage})


def test_an_answer_is_held_to_its_schema_and_asked_for_three_times_at_most(account):
    results = outcomes(
        account,
        mended=f"""
            ctx.ai_mock("It is 5", '{{"total": "5"}}', '```json\\n{{"total": 5}}\\n```')
            answer = ctx.ai("Total?", schema={SCHEMA})
            assert (answer["data"], answer["turns"]) == ({{"total": 5}}, 3)
            last = ctx.ai_request_response(answer["sessionId"], last=True)["request"]
            assert "$.total" in last["messages"][-1]["content"]
            assert last["response_format"]["json_schema"]["schema"] == {SCHEMA}
        """,
        never=f'ctx.ai_mock(*["[]"] * 9); ctx.ai("Total?", schema={SCHEMA})',
        no_schema='ctx.ai_mock("1"); ctx.ai("Total?", schema={"type": "money"})',
        no_image='ctx.ai_mock("1"); ctx.ai("See", files=[ctx.files.add("a.zip", b"PK")])',
    )
    errors = [each["error"] and each["error"].partition(":")[0] for each in results.values()]
    assert errors == [None, "AI_INVALID", "BAD_CALL", "BAD_CALL"]


@pytest.mark.slow
def test_an_agent_takes_files_and_options_outlasts_a_busy_provider_and_keeps_to_the_limit(cli):
    replies = []
    with vendor(lambda _: replies.pop(0)) as (url, seen):
        repo = configured(cli, aiUrl=url, aiModel="small", aiPrices={"small": {"input": 100, "output": 200}})
        repo.write("components/tools/new_Rate.py", "def run(ctx):\n    return 2")
        repo.write("components/agents/new_Clerk.md", "Read invoices.")
        repo.write("components/schemas/new_Totals.json", json.dumps(SCHEMA))
        sidecar = "tools: Rate\noptions: {temperature: 0, seed: 1}\nanswerSchema: Totals"
        repo.write("components/agents/new_Clerk.meta.yml", sidecar)
        actions(repo, Ask='return ctx.ai("Hello", model=given.get("model"))["cost"]')
        reader(repo, 'return ctx.agent("Clerk", "Total?", files=given["files"], options={"seed": 2})')
        replies += [
            httpx.Response(429, headers={"Retry-After": "0"}),
            said(tool_calls=[{"id": "1", "function": {"name": "Rate"}}]),
            httpx.Response(503, headers={"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}),
            said("It is ten."),
            said('{"total": 10}'),
        ]
        files = [("f", ("a.png", b"\x89PNG")), ("f", ("b.pdf", b"%PDF", "application/octet-stream"))]
        answer = post(url_of(repo, "Inbox"), files=files).json()
        assert (answer["data"], answer["turns"], round(answer["cost"], 6)) == ({"total": 10}, 3, 0.6)
        first, *_, last = (json.loads(each.content) for each in seen)
        png, pdf = (base64.b64encode(each[1][1]).decode() for each in files)
        assert first["messages"][1]["content"][1:] == [
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}},
            {"type": "file", "file": {"filename": "b.pdf", "file_data": f"data:application/pdf;base64,{pdf}"}},
        ]
        assert [
            (each["temperature"], each["seed"], "tools" in each, "response_format" in each) for each in (first, last)
        ] == [
            (0, 2, True, False),
            (0, 2, False, True),
        ]
        export = use(repo, "mcp_ai_session_search", action="detail", sessionId=answer["sessionId"])["export"]
        assert ("[a.png] [b.pdf]" in export, png in export) == (True, False)

        replies += [httpx.Response(429, json={"error": {"code": "insufficient_quota"}})]
        assert "AI_FAILED" in failure(repo, "Ask")
        use(repo, "mcp_account_user_admin", action="account_update", aiMonthlyLimit=1)
        replies += [said("Hi"), said("Hi", cost=0.5), said("Hi")]
        assert run(repo, "Ask", model="other") == 0
        assert "setting aiPrices" in failure(repo, "Ask", model="other")
        assert run(repo, "Ask") == 0.5
        assert "AI_LIMIT: account 900" in failure(repo, "Ask")
        assert outcomes(repo, mocked='ctx.ai_mock("free"); ctx.ai("Hello")')["mocked"]["error"] is None
        use(repo, "mcp_account_user_admin", action="account_update", aiMonthlyLimit=None)
        assert (run(repo, "Ask"), replies) == (0.2, [])
