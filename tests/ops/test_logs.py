import json
import socket
from datetime import timedelta

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from sqlalchemy import update

from remits_platform.server.database import now
from remits_runtime.server.api import LogEntry, Record
from support.backstage import database, eventually, follow
from support.operating import configured, piped, send, set_secret, with_work
from support.partner import partner
from support.tools import use


def messages(repo, *argv):
    return [each["message"] for each in repo.ok(*argv)["entries"]]


def test_notes_events_and_components_lines_are_one_log(account):
    repo = with_work(account).with_env(REMITS_ACTOR="ada")
    send(repo, "--follow", n="INV_7")
    set_secret(repo, "KEY", "fine-value")
    repo.ok(
        "log",
        "write",
        "--action",
        "rotate",
        "--tool",
        "Stripe",
        "--detail",
        "Größe 100% fine-value",
        "--reason",
        "leak",
    )
    event = {
        "action": "deploy",
        "success": False,
        "error": "no\0room",
        "metadata": {"token": "abcdefgh", "user": "eve"},
    }
    emitted = piped(repo, json.dumps(event), "otel", "emit", "--session", "ci-9", "--system", "runner").result
    assert (emitted["level"], emitted["sessionId"], "abcdefgh" in str(emitted)) == ("error", "ci-9", False)
    assert emitted["metadata"]["user"] != "eve"
    note, deploy = "rotate: Größe 100% [REDACTED]", "deploy: no\ufffdroom"

    for argv, found in {
        "list --level info": [deploy, note, "working"],
        "list --level WARN": [deploy],
        "list --session ci-9": [deploy],
        "list --system runner": [deploy],
        "list --component stripe": [note],
        "list --data-mode prod": [],
        "search GRÖSSE": [note],
        "search inv_7": ["working"],
        "search in__7": [],
        "search 100%": [note],
        "search fine-value": [],
    }.items():
        assert (argv, messages(repo, "otel", *argv.split())) == (argv, found)
    assert messages(repo, "otel", "search", "leak rotate") == [note]
    assert messages(repo, "logs", "-n", 2) == [note, deploy]
    cut = repo.ok("otel", "list", "--limit", 1)
    assert (cut["total"], cut["truncated"]) == (4, True)
    stats = repo.ok("otel", "stats")
    assert (stats["byLevel"], stats["errorRate"]) == ({"debug": 1, "info": 1, "notice": 1, "error": 1}, 0.25)
    assert use(repo, "mcp_system_logs", filter='jsonPayload.action="rotate"')["entries"][0]["textPayload"] == note
    assert [each["summary"] for each in repo.ok("o11y", "system", "runner")["entries"]] == [f"ERROR {deploy}"]
    assert len(repo.ok("o11y", "system", socket.gethostname())["entries"]) == 3
    assert {each["source"] for each in repo.ok("o11y", "session", "ada")["entries"]} == {"request", "task", "log"}
    assert repo.ok("o11y", "session", "bob")["entries"] == []


def test_a_commands_trace_id_follows_it_through_request_task_and_component(account):
    repo = with_work(account)
    repo.write("components/actions/new_Chain.py", "def run(ctx):\n    ctx.event('Do Work')")
    trace_id = repo.ok("send", "chain", "--follow")["run"]["traceId"]
    assert trace_id in (repo.cwd / ".remits-cli/sessions/requests.jsonl").read_text()
    eventually(lambda: repo.ok("runs", "--status", "completed")["total"] == 2)

    story = follow(repo, repo("otel", "search", "working")).result["entries"]
    assert {each["traceId"] for each in story} == {trace_id}
    steps = [each["summary"] for each in story if "Do Work" in each["summary"] and "DEBUG" not in each["summary"]]
    assert steps == ["event Do Work started", "INFO [Action:new] Do Work working", "event Do Work completed"]
    assert story[0]["source"] == "request"


def test_following_shows_each_line_once_as_it_comes(account):
    account.ok("otel", "emit", "before")
    with account.spawn("logs", "--follow", "--ndjson", "--level", "info") as process:
        try:
            seen = [json.loads(process.stdout.readline()) for _ in range(2)]
            for action, level in (("quiet", "debug"), ("one", "info"), ("two", "error")):
                account.ok("otel", "emit", action, "--level", level)
            seen += [json.loads(process.stdout.readline()) for _ in range(2)]
        finally:
            process.terminate()
    assert [each.get("message") for each in seen] == [None, "before", "one", "two"]
    account.ok("otel", "emit", "escape", "--message", "\x1b[2J")
    assert "\\x1b[2J" in account("logs", "--follow", "--timeout", "50ms").stdout


@pytest.mark.slow
def test_old_lines_expire_and_records_only_if_asked(cli):
    repo = with_work(configured(cli))
    done, waiting = send(repo, "--follow")["eventId"], send(repo, "--delay", "1d")["eventId"]
    for settings, kept in (({}, None), ({"recordDays": 7}, "EVENT_NOT_FOUND")):
        repo.ok("otel", "emit", "old")
        with database(repo) as db:
            db.execute(update(LogEntry).values(timestamp=now() - timedelta(days=31)))
            db.execute(update(Record).values(updated_at=now() - timedelta(days=400)))
        repo.ok("otel", "emit", "new")
        cli.ok("platform", "stop")
        cli.write(str(cli.state / "platform/settings.json"), json.dumps(settings))
        eventually(lambda: messages(repo, "otel", "list", "--hours", 1000) == ["new"])
        eventually(lambda kept=kept: repo("event", done).code == kept)
    assert repo.ok("event", waiting)["status"] == "scheduled"


def test_spans_and_lines_are_exported_over_otlp_under_the_commands_trace_id(cli):
    def posted(signal, message):
        return [message.FromString(each["raw"]) for each in seen if each["path"] == f"/v1/{signal}"]

    def exported():
        batches = (each.resource_spans[0].scope_spans[0] for each in posted("traces", ExportTraceServiceRequest))
        return {span.name: span for batch in batches for span in batch.spans if span.trace_id.hex() == trace_id}

    with partner(lambda _: {}) as (url, seen):
        repo = configured(cli, otlpEndpoint=url, otlpHeaders={"X-Team": "acme"})
        set_secret(repo, "KEY", "fine-value")
        repo.write("components/actions/new_Fail.py", "def run(ctx):\n    raise ValueError(ctx.secret('KEY'))")
        trace_id = repo("send", "fail", "--follow").result["run"]["traceId"]
        cli.ok("platform", "stop")
        # The last batches leave as the process exits, which `platform stop` does not wait for.
        eventually(lambda: {"/cli/ops/events/send", "task event", "[Action:new] Fail"} <= exported().keys())
        eventually(lambda: any(b"ValueError" in each["raw"] for each in seen if each["path"] == "/v1/logs"))

    spans = exported()
    assert spans["[Action:new] Fail"].parent_span_id == spans["task event"].span_id
    assert [spans[name].status.message for name in ("/cli/ops/events/send", "task event")] == ["", "failed"]
    *_, last = posted("logs", ExportLogsServiceRequest)[-1].resource_logs[0].scope_logs[0].log_records
    assert (last.trace_id.hex(), last.severity_text) == (trace_id, "ERROR")
    assert last.body.string_value.startswith("ValueError: [REDACTED]")
    assert all(each["headers"]["x-team"] == "acme" and b"fine-value" not in each["raw"] for each in seen)


def test_logs_leaves_out_debug_lines_and_an_unknown_trace_points_to_prod(account):
    repo = with_work(account)
    repo.ok("send", "do work", "--follow")
    assert ["Using Cached BCD" in repo("logs", *flags).stdout for flags in ((), ("--level", "debug"))] == [False, True]
    assert follow(repo, repo("o11y", "trace", "0" * 32)).envelope.world["dataMode"] == "prod"


def test_a_line_is_filed_under_a_trace_and_found_by_it(account):
    trace = "ab" * 16
    told = "--success", "false", "--error", "No room", "--metadata", '{"build": 7}'
    emitted = account.ok("otel", "emit", "deploy", *told, "--trace", trace)
    account.ok("otel", "emit", "unrelated")
    assert (emitted["level"], emitted["metadata"]["build"]) == ("error", 7)
    assert messages(account, "logs", "--trace", trace) == ["deploy: No room"]
