import hashlib
import json
import signal
from pathlib import Path

import pytest

from remits_components.server.plugin import remits_tools as source_tools
from remits_platform.server.accounts import Account, Edge
from remits_platform.server.calls import Receipt
from remits_runtime.server.plugin import remits_tools as runtime_tools
from support.backstage import database, eventually, follow, guest, mint, request, shell
from support.sources import ACTION, returning
from support.tools import call, post, url_of, use

PROD = ("--data-mode", "prod")


def test_a_response_is_saved_whole_with_its_receipt_and_banner(account):
    account.write(ACTION, "def run(ctx):\n    return ctx.documents('notes').add({'text': 'x' * 9000})")
    ran = call(account, "mcp_run_action", actionId="Answer")
    saved = Path(ran.result["responseFile"]).read_bytes()
    assert (len(saved), hashlib.sha256(saved).hexdigest()) == (
        ran.result["responseBytes"],
        ran.result["responseSha256"],
    )
    assert len(json.loads(saved)["result"]["result"]["text"]) == 9000 > len(ran.stdout)
    assert "TEST DATA WRITE" in ran.stderr
    with database(account) as db:
        receipt = db.get(Receipt, ran.result["receiptId"])
    assert (receipt.kind, receipt.outcome, receipt.provenance["collectionsWritten"]) == (
        "tool_call",
        "passed",
        ["notes"],
    )
    assert receipt.provenance["components"][0]["signature"].startswith("cli:")

    read = call(account, "mcp_account_view", *PROD)
    assert "PROD DATA READ" in read.stderr
    assert account.ok("tool", "status", "--call-id", read.result["callId"], *PROD)["result"] == read.result["result"]
    assert "PROD DATA WRITE" in call(account, "mcp_account_user_admin", action="account_update", name="New").stderr
    assert call(account, "mcp_account_user_admin", action="account_read").stderr == ""


def test_both_ways_of_running_in_the_background(account):
    account.write(ACTION, "import time\ndef run(ctx):\n    time.sleep(0.7)\n    return ctx.documents('n').add({})")
    started = call(account, "mcp_run_action", "--async", "true", actionId="Answer")
    assert (started.result["status"], started.result["result"]) == ("running", None)
    assert account("tool", "status", "--call-id", started.result["callId"]).outcome == (8, "CALL_RUNNING")
    own = {"actionId": "Answer", "executionMode": "async", "actionRunId": "mine"}
    assert [use(account, "mcp_run_action", **own)["actionRunId"] for _ in range(2)] == ["mine"] * 2
    assert call(account, "mcp_run_action", **own, actionInput={"other": 1}).outcome == (2, "BAD_TOOL_INPUT")
    assert follow(account, started).result["result"]["status"] == "completed"
    eventually(
        lambda: use(account, "mcp_run_action", controlAction="status", actionRunId="mine")["status"] == "completed"
    )
    elsewhere = call(account, "mcp_run_action", "--workspace", "other", controlAction="status", actionRunId="mine")
    assert elsewhere.envelope.world["laneId"] == started.envelope.world["laneId"]
    assert use(account, "mcp_firestore_search", "--async", "--wait", collection="n")["total"] == 2


def test_bad_input_is_named_and_a_tool_error_is_a_500(account):
    account.write(ACTION, "def run(ctx):\n    raise ValueError('no')")
    account.write("in.json", '\ufeff{"collection": "a"}\r\n'.encode("utf-16-le"))
    assert account("tool", "--name", "mcp_firestore_search", "--input", "@in.json").envelope.ok
    with account.spawn("tool", "--name", "mcp_firestore_search", "--input", "-", stdin=-1) as process:
        assert "completed" in process.communicate('{"collection": "a"}')[0]
    unknown = call(account, "mcp_firestore_search", collection="a", limt=1)
    assert unknown.outcome == (2, "BAD_TOOL_INPUT")
    assert "limt: unknown parameter" in unknown.stderr
    assert "filters?: [{field, operation, value}]" in unknown.stderr
    assert "Did you mean mcp_cache?" in call(account, "mcp_cash").stderr
    assert call(account, "mcp_component_grep", componentType="Action", pattern="(?=a)").code == "BAD_TOOL_INPUT"
    for text in ("{a}", "[]", '{"a": NaN}', "@none.json", '{"a": 1, "a": 2}'):
        assert account("tool", "--name", "mcp_cache", "--input", text).outcome == (2, "USAGE")

    failed = call(account, "mcp_run_action", actionId="Answer")
    assert (failed.outcome, failed.result["failureClass"]) == ((1, "TOOL_ERROR"), "tool_error")
    assert f"{ACTION}:2" in failed.stderr
    again = request(account, "tools/status", {"callId": failed.result["callId"]}, repoAccountId=account.account_id)
    assert again.status_code == 500
    assert account("tool", "status", "--call-id", "never").outcome == (2, "CALL_NOT_FOUND")
    sneaking = {
        "name": "mcp_firestore_patch",
        "callId": "c",
        "input": {"collection": "a", "documentId": "b", "updates": {"c": 1}},
    }
    assert (
        request(account, "tools/ask", sneaking, repoAccountId=account.account_id).json()["error"]["code"]
        == "TOOLS_STALE"
    )


@pytest.mark.slow
def test_a_call_cut_off_by_a_restart_is_a_retryable_503(cli):
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme")
    repo.write(ACTION, "import time\ndef run(ctx):\n    ctx.documents('n').add({}), ctx.commit(), time.sleep(50)")
    call_id = call(repo, "mcp_run_action", "--async", actionId="Answer").result["callId"]
    eventually(lambda: use(repo, "mcp_firestore_search", collection="n")["total"])
    repo.ok("platform", "stop", "--force")
    ran = repo("tool", "status", "--call-id", call_id)
    assert (ran.outcome, ran.result["failureClass"], ran.result["retryable"]) == (
        (5, "TRANSIENT"),
        "transient_infrastructure",
        True,
    )
    assert "TRANSIENT INFRASTRUCTURE FAILURE (retryable)" in ran.stderr
    assert request(repo, "tools/status", {"callId": call_id}, repoAccountId=repo.account_id).status_code == 503


def test_scope_execution_and_target_accounts_are_kept_apart(sample):
    root = sample.account_id
    north, south = use(sample, "mcp_account_view")["childIds"]
    posting = {"actionId": "Post Invoice", "actionInput": {"amount": 100}}
    targeted = call(sample, "mcp_run_action", "--target-account", north, **posting)
    world, invoice = targeted.envelope.world, targeted.result["result"]["result"]
    assert (world["accountId"], world["targetAccountId"], invoice["account_id"], invoice["total"]) == (
        root,
        north,
        north,
        120,
    )
    assert use(sample, "mcp_run_action", "--as-account", north, **posting)["result"]["total"] == 110
    assert "only the data target" in call(sample, "mcp_account_view", accountId=south).stderr

    def total(*flags):
        return use(sample, "mcp_firestore_search", *flags, collection="invoices")["total"]

    assert [
        total(),
        total("--scope", "children"),
        total("--account-ids", south),
        total("--scope", "children", "--anchor-account-id", south),
    ] == [0, 2, 0, 0]
    assert (
        call(sample, "mcp_firestore_search", collection="invoices", documentId=invoice["id"]).result[
            "resolvedTargetAccountId"
        ]
        == north
    )
    above = guest(sample, mint(sample, use(sample, "mcp_account_view")["parentIds"][0]))
    spans = [call(who, "mcp_cache", "--scope", "hierarchy", action="summary").result for who in (sample, above)]
    assert [len(each["accountIds"]) for each in spans] == [3, 4]
    assert call(sample, "mcp_run_action", "--scope", "children", **posting).code == "BAD_TOOL_INPUT"
    with database(sample) as db:
        many = range(1000 + root % 1000 * 200, 1101 + root % 1000 * 200)
        db.add_all(Account(id=number, name="One of many", type="CLIENT") for number in many)
        db.flush()
        db.add_all(Edge(child_id=number, parent_id=south) for number in many)
    broad = call(sample, "mcp_firestore_search", "--scope", "children", collection="invoices")
    assert (broad.code, broad.result) == ("SCOPE_TOO_BROAD", {"scopeTooBroad": True})
    assert use(sample, "mcp_firestore_search", collection="invoices", documentId=invoice["id"])["total"] == 1


def test_no_tool_reaches_another_account_or_lane(sample):
    invoice = post(url_of(sample, "reader/Invoice Inbox", *PROD), json={"customer": "Marker", "amount": 99999}).json()[
        "invoice"
    ]
    [anchor] = use(sample, "mcp_record_listing", *PROD, recordType="object")["records"]
    use(sample, "mcp_run_test", *PROD, testId="Workflow Tests", testNames=["the assistant looks a balance up"])
    action = {"componentType": "Action", "componentId": "Post Invoice"}
    reads = {
        "mcp_firestore_search": {"collection": "invoices", "documentId": invoice},
        "mcp_firestore_patch": {"collection": "invoices", "documentId": invoice, "updates": {"amount": 1}},
        "mcp_index_search": {"query": "Marker"},
        "mcp_bigquery_query": {"query": "FROM documents"},
        "mcp_object_activity": {"objectId": anchor["id"]},
        "mcp_record_listing": {"recordType": "alert"},
        "mcp_record_view": {"recordType": "object", "recordId": anchor["id"]},
        "mcp_system_logs": {"threadGroupingId": anchor["threadGroupingId"]},
        "mcp_ai_session_search": {"agent": "billing"},
    }
    others = {
        "mcp_account_view": {},
        "mcp_account_user_admin": {"action": "user_create", "email": "a@example.com"},
        "mcp_cache": {"action": "scan"},
        "mcp_component_view": action,
        "mcp_component_grep": action | {"pattern": "TAX"},
        "mcp_component_edit": action | {"field": "source", "editMode": "replace", "newContent": returning(1)},
        "mcp_component_commit": {"action": "commit"},
        "mcp_run_action": {"actionId": "Post Invoice"},
        "mcp_run_agent": {"agentId": "Billing Assistant", "message": "Hello"},
        "mcp_run_test": {"testId": "Invoice Tests"},
        "Open Balance": {"customer": "Marker"},
    }
    listed = {tool["name"] for tool in sample.ok("tools")["tools"]}
    # Other plugins test their own tools.
    assert listed >= {*reads, *others} >= {tool.name for tool in (*source_tools(), *runtime_tools())}
    other = sample.ok("accounts", "create", "--name", "Other")["accountId"]
    outsider = guest(sample, mint(sample, other), "outsider")
    tester = guest(sample, mint(sample, sample.account_id, prod="none"), "tester")
    ours = {"accountId": sample.account_id}
    for tool, given in (reads | others).items():
        refusals = [
            call(outsider, tool, *PROD, **given),
            call(outsider, tool, "--account-id", other, *PROD, **given | ours),
            call(sample, tool, "--account-id", other, *PROD, **given | ours),
            call(tester, tool, *PROD, **given),
        ]
        assert {each.code for each in refusals} <= {"FORBIDDEN", "TOOL_NOT_FOUND"}, tool
    marks = (invoice, "Marker", anchor["threadGroupingId"], "Billing Assistant")
    for tool, given in reads.items():
        shown = [
            json.dumps(call(sample, tool, *flags, **given).result["result"])
            for flags in (PROD, (), ("--account-id", other, *PROD))
        ]
        assert [any(mark in each for mark in marks) for each in shown] == [True, False, False], tool
    reader = guest(sample, mint(sample, sample.account_id, prod="read"), "reader")
    assert call(reader, "mcp_index_search", *PROD, query="Marker").envelope.ok
    assert call(reader, "mcp_firestore_patch", *PROD, **reads["mcp_firestore_patch"]).code == "FORBIDDEN"
    assert call(tester, "mcp_component_commit", action="commit").code == "FORBIDDEN"


def test_accounts_edges_and_users_are_administered(sample):
    def admin(action, *flags, **given):
        return use(sample, "mcp_account_user_admin", *flags, action=action, **given)

    child = admin("account_create", name="West", enableHttpAudits=True)
    there = ("--target-account-id", child["accountId"])
    assert (child["parentIds"], child["enableHttpAudits"]) == ([sample.account_id], True)
    assert (
        admin("edge_update", *there, componentBranch="reduced-tax")["subscriptions"][0]["componentBranch"]
        == "reduced-tax"
    )
    assert admin("edge_update", *there, componentBranch="none")["subscriptions"] == []
    sibling = admin("account_read")["childIds"][0]
    assert admin("edge_create", *there, parentAccountId=sibling)["parentIds"] == [sample.account_id, sibling]
    admin("user_create", *there, email="Ada@example.com")
    [user] = admin("user_update", *there, email="ada@example.com", prod="read")["users"]
    assert (user["test"], user["prod"]) == ("write", "read")
    assert call(sample, "mcp_account_user_admin", action="user_list", name="x").code == "BAD_TOOL_INPUT"


def test_only_an_administrator_lists_an_accounts_users(account):
    account.ok("platform", "users", "set", "grace@example.com")
    listing = {"tool": "mcp_account_user_admin", "action": "user_list"}
    assert "grace@example.com" in call(account, **listing).stdout
    assert call(guest(account), **listing).code == "FORBIDDEN"


def test_the_account_view_has_all_that_account_info_has(sample):
    info, view = json.loads((sample.cwd / "account-info.json").read_text()), use(sample, "mcp_account_view")
    assert {key: view[key] for key in info} == info
    assert all(parent["name"] for parent in view["parents"])
    [schema] = (each for each in view["components"] if each["type"] == "schema")
    assert {"name": "amount", "required": True, "type": "number", "format": "decimal"} in schema["fields"]


def test_a_flat_response_that_another_program_saved_is_read(account):
    account.write(".remits-cli/tool-responses/abc-1.json", json.dumps({"tool": "mcp_cache", "result": {"keys": 3}}))
    ran = account("tool", "status", "--call-id", "abc-1")
    assert (ran.result["result"], "proves nothing" in ran.stderr) == ({"keys": 3}, True)
    account.write(".remits-cli/tool-responses/abc-2.json", json.dumps({"tool": "mcp_cache", "error": "No"}))
    assert account("tool", "status", "--call-id", "abc-2").outcome == (1, "SAVED_FAILURE")


@pytest.mark.parametrize(
    "argv", [["tool", "--name", "mcp_run_action", "--input", '{"actionId": "Nap"}'], ["send", "Nap", "--follow"]]
)
def test_ctrl_c_names_the_work_that_goes_on(account, argv):
    account.write("components/actions/new_Nap.py", "import time\n\ndef run(ctx):\n    time.sleep(3)\n")
    with account.spawn(*argv, "--json") as process:
        eventually(lambda: account.ok("runs", "--status", "running")["total"])
        process.send_signal(signal.SIGINT)
        said = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, "goes on" in said["error"]["message"]) == (130, True)
    assert shell(account, said["next_actions"][0]["command"]).returncode == 0


def test_an_event_can_be_sent_as_a_descendant_account(sample):
    north = use(sample, "mcp_account_view")["childIds"][0]
    sample.ok("send", "Post Invoice", "--data", '{"amount": 100}', "--as-account", north, "--follow")
    found = [use(sample, "mcp_firestore_search", collection="invoices", accountId=north)["total"]]
    assert found == [1]
