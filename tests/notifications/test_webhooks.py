import hmac
import json
from urllib.parse import urlencode

from remits_platform.server.accounts import Account
from support.backstage import base_url, database, eventually, follow
from support.operating import documents, lines, send, set_secret, with_work
from support.tickets import open_ticket
from support.tools import post


def workflow_run(number, branch="main", conclusion="failure"):
    run = {"id": number, "name": "CI", "head_branch": branch, "conclusion": conclusion}
    return json.dumps({"action": "completed", "workflow_run": run, "repository": {"full_name": "Acme/app"}})


def deliver(url, body, key="shared-key", event="workflow_run"):
    signature = hmac.new(key.encode(), body.encode(), "sha256").hexdigest()
    return post(url, content=body, headers={"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"})


def test_only_signed_deliveries_are_taken_each_once_and_filtered(account):
    filters = "--repo", "acme/APP", "--workflow", "ci", "--branch", "main", "--conclusion", "failure"
    made = account("webhook", "subscribe", "github", "workflow_run", *filters)
    assert "GITHUB_WEBHOOK_SECRET" in made.stderr
    url = base_url(account) + made.result["path"]
    assert deliver(url, workflow_run(1)).status_code == 403
    set_secret(account, "GITHUB_WEBHOOK_SECRET", "shared-key")

    refused = [
        deliver(url, workflow_run(1), key="other-key"),
        post(url, content=workflow_run(1)),
        deliver(url.replace("/test", "/prod"), workflow_run(1)),
        deliver(url.replace(str(account.account_id), "9" * 30), workflow_run(1)),
    ]
    assert {(each.status_code, each.json()["error"]["code"]) for each in refused} == {(403, "BAD_SIGNATURE")}
    assert [deliver(url, "[1]").status_code, deliver(url, "{}", event="").status_code] == [400, 400]
    bodies = [
        *[workflow_run(1)] * 2,
        workflow_run(2, branch="Main"),
        workflow_run(3, conclusion="success"),
        urlencode({"payload": workflow_run(4)}),
    ]
    assert [deliver(url, body).status_code for body in bodies] == [202, 200, 202, 202, 202]

    def ids(*flags):
        found = account.ok("webhook", "stream", made.result["subscriptionId"], "--timeout", "100ms", *flags)
        return [each["data"]["payload"]["workflow_run"]["id"] for each in found["events"]]

    assert (ids(), ids("--replay", 1), ids("--replay", 0), ids("--count", 1)) == ([1, 4], [4], [], [1])
    first = account("webhook", "stream", made.result["subscriptionId"], "--count", 1)
    assert ids("--after", first.result["cursor"]) == [4]

    statuses = account.ok("webhook", "subscribe", "github", "status", *filters[2:])["subscriptionId"]
    chosen = ("--provider", "github"), ("--provider", "platform"), ("--event", "status")
    assert [account.ok("webhook", "list", *flags)["total"] for flags in chosen] == [2, 0, 1]
    for state, names in (("failure", ["next", "main"]), ("pending", ["main"]), ("failure", ["next"])):
        status = {"context": "ci", "state": state, "branches": [{"name": each} for each in names]}
        deliver(url, json.dumps(status), event="status").raise_for_status()
    [found] = account.ok("webhook", "stream", statuses, "--timeout", "100ms")["events"]
    assert found["data"]["branches"] == ["next", "main"]


def test_a_stream_gives_platform_events_as_they_come_until_it_is_unsubscribed(account):
    repo = with_work(account)
    with repo.spawn("webhook", "subscribe", "platform", "task.*", "--session", "s1", "--stream", "--ndjson") as process:
        try:
            start = json.loads(process.stdout.readline())
            open_ticket(repo)
            run_id = send(repo, fail=True)["run"]["runId"]
            event = json.loads(process.stdout.readline())
            assert [repo.ok("webhook", "list", "--session", name)["total"] for name in ("s1", "s2")] == [1, 0]
            repo.ok("webhook", "unsubscribe", start["subscriptionId"])
            end = json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert (start["type"], event["type"], event["event"]) == ("start", "event", "task.finished")
    assert event["data"] == {"taskId": run_id, "status": "completed", "outcome": "failed"}
    assert (end["type"], end["result"]["total"], end["result"]["ended"]) == ("result", 1, "unsubscribed")


def test_a_subscription_expires(account):
    open_ticket(account)
    replaying = "--stream", "--replay", 5, "--ndjson"
    *_, event, end = lines(account("webhook", "subscribe", "platform", "tickets", "--ttl", "3s", *replaying))
    assert (event["event"].partition(".")[0], end["result"]["ended"]) == ("tickets", "expired")
    eventually(lambda: account.ok("webhook", "list")["total"] == 0)

    open_ticket(account, "--subject", "later")
    subscription = end["result"]["subscriptionId"]
    assert account.ok("webhook", "stream", subscription, "--after", end["result"]["cursor"])["events"] == []
    late = account("webhook", "stream", subscription)
    assert (late.outcome, follow(account, late).result["event"]) == ((3, "SUBSCRIPTION_EXPIRED"), "tickets")


def test_a_large_delivery_is_streamed_and_replayed_whole(account):
    set_secret(account, "GITHUB_WEBHOOK_SECRET", "shared-key")
    made = account.ok("webhook", "subscribe", "github", "push")
    payloads = [{"n": number, "text": "x" * size} for number, size in enumerate([1, 300_000, 300_000, 1])]
    for each in payloads:
        assert deliver(base_url(account) + made["path"], json.dumps(each), event="push").status_code == 202
    for flags in ((), ("--replay", 4)):
        found = account.ok("webhook", "stream", made["subscriptionId"], "--timeout", "100ms", *flags)
        assert [each["data"]["payload"] == payloads[place] for place, each in enumerate(found["events"])] == [True] * 4


def test_an_audited_request_is_an_http_event_in_the_audits_own_shape(account):
    repo = account
    with database(repo) as db:
        db.get_one(Account, repo.account_id).settings = {"enableHttpAudits": True}
    repo.write("components/readers/new_Inbox.py", "def run(ctx): return 'thanks'")
    made = repo.ok("webhook", "subscribe", "platform", "http")
    post(repo.ok("token", "--path", "reader/Inbox")["url"], json={"amount": 5, "password": "hunter2hunter2"})
    [event] = repo.ok("webhook", "stream", made["subscriptionId"], "--timeout", "200ms")["events"]
    [audit] = documents(repo, f"http-audits/http-audits-{event['data']['month']}/entries")
    assert (event["event"], event["data"]["request"]["body"]["amount"]) == ("http.inbound", 5)
    assert event["data"].items() <= audit.items()
    assert "hunter2" not in json.dumps(event)
