from datetime import timedelta

from sqlalchemy import delete, update

from remits_platform.server.database import now
from remits_platform.server.tasks import Task
from remits_runtime.server.tables import RunState
from support.backstage import database, eventually, follow, guest, mint
from support.operating import configured, documents, lines, reaches, send, with_work
from support.tickets import open_ticket
from support.tools import use


def test_an_event_is_sent_followed_and_found_again(account):
    repo = with_work(account)
    followed = lines(repo("send", "do.work", "-d", '{"n": 1, "password": "hunter22"}', "--follow", "--ndjson"))
    assert [each["type"] for each in followed] == ["start", "log", "result"]
    done = followed[-1]["result"]
    assert (done["status"], done["run"]["result"]) == ("completed", {"n": 1, "password": "[REDACTED]"})
    assert done["run"]["components"][0]["signature"].startswith("cli:")
    assert repo.ok("event", done["eventId"])["run"] == repo.ok("run", done["run"]["runId"])
    assert "hunter22" not in repo("event", done["eventId"], "--json").stdout

    failed = follow(repo, repo("queue", "emit", "Do Work", "-d", '{"fail": true}', "-p", "p1"))
    assert (failed.outcome, failed.result["run"]["priority"]) == ((1, "JOB_FAILED"), "P1")
    assert "out of paper" in repo.ok("run", failed.result["run"]["runId"])["error"]
    for status, found in {"FAILED": failed.result, "completed": done}.items():
        assert [each["runId"] for each in repo.ok("runs", "--status", status)["runs"]] == [found["run"]["runId"]]
    cut = repo.ok("runs", "--count", 1)
    assert (cut["count"], cut["total"], cut["truncated"]) == (1, 2, True)
    assert repo.ok("runs", "--data-mode", "prod")["total"] == repo.ok("runs", "--family", "cron")["total"] == 0

    open_ticket(repo)
    repo.land()
    summary = repo.ok("summary", "--hours", 1)
    assert (summary["runs"], summary["errors"]) == ({"completed": 1, "failed": 1}, 1)
    assert (summary["tickets"], summary["recentLandings"][0]["message"]) == ({"create": 1}, "Edit")
    assert follow(repo, repo("summary")).result["total"] == 1


def test_a_run_is_cancelled_once_and_only_by_its_user_or_an_operator(account):
    repo = with_work(account)
    later, hanging = send(repo, "--delay", "1h")["run"]["runId"], send(repo, hang=True, n=1)["run"]["runId"]
    reaches(repo, hanging, "running")
    assert eventually(lambda: repo.ok("otel", "search", "working")["total"]) == 1
    viewer = guest(repo, mint(repo, repo.account_id, role="viewer"))
    assert viewer("run", hanging, "--cancel").outcome == (4, "FORBIDDEN")
    assert viewer.ok("queue", "inspect", later)["status"] == "queued"

    for run_id in (later, hanging):
        assert repo.ok("run", run_id, "--cancel", "--wait-ms", 60_000)["status"] == "cancelled"
        again = repo("run", run_id, "--cancel")
        assert (again.outcome, again.result["status"]) == ((3, "JOB_FINISHED"), "cancelled")
        assert follow(repo, again).envelope.ok
    assert repo.ok("runs", "--status", "cancelled")["total"] == 2
    assert (documents(repo, "done"), repo.ok("otel", "stats")["errors"]) == ([], 0)
    assert follow(repo, repo("queue", "inspect", later)).result["status"] == "cancelled"
    assert repo("run", later, "--retry").outcome == (3, "JOB_NOT_REPEATABLE")
    assert follow(repo, repo("run", later, "--data-mode", "prod"), 1).result["runId"] == later

    repo.at("..").ok("init", "other", "--empty")
    stranger = guest(repo, mint(repo, repo.at("../other").account_id), "stranger").at("../other")
    assert (stranger("run", later).code, stranger.ok("runs", "--all-accounts")["total"]) == ("JOB_NOT_FOUND", 0)


def test_bad_input_gets_a_code_and_a_next_action_that_works(account):
    for line, outcome in {
        "run task_none": (2, "JOB_NOT_FOUND"),
        "run task_none --cancel": (2, "JOB_NOT_FOUND"),
        "event 999999": (2, "EVENT_NOT_FOUND"),
        "queue inspect task_none": (2, "QUEUE_MESSAGE_MISSING"),
        "queue pause nothing": (2, "UNKNOWN_FAMILY"),
        "queue resume event": (3, "NOT_PAUSED"),
        "notify wait task_none": (2, "MESSAGE_NOT_FOUND"),
        "messages trace none": (2, "MESSAGE_NOT_FOUND"),
        "webhook stream sub_none": (2, "SUBSCRIPTION_NOT_FOUND"),
        "webhook unsubscribe sub_none": (2, "SUBSCRIPTION_NOT_FOUND"),
        "secrets revoke lease_none": (2, "SECRET_LEASE_NOT_FOUND"),
        "heal run nothing": (2, "USAGE"),
        "queue pause event --ttl soon": (2, "USAGE"),
    }.items():
        ran = account(*line.split())
        assert (line, ran.outcome, follow(account, ran).envelope.ok) == (line, outcome, True)
    for line in (
        "runs --hours 0",
        "runs --hours nan",
        "runs --limit 1001",
        "runs sweep --older-than 1m",
        "run x --cancel --retry",
        "send x --data [1]",
        "event 99999999999999999999",
        "otel list --level loud",
        "otel emit",
        "logs --timeout 1",
        "webhook subscribe platform x --repo a/b",
        "webhook subscribe platform x --replay 1",
        "queue pause event --ttl 400d",
    ):
        assert (line, account(*line.split()).outcome) == (line, (2, "USAGE"))


def test_stale_runs_are_signalled_previewed_and_swept(account):
    repo = with_work(account)
    run_id = send(repo, hang=True, n=1)["run"]["runId"]
    eventually(lambda: documents(repo, "hung"))
    with database(repo) as db:
        db.execute(update(Task).filter_by(id=run_id).values(started_at=now() - timedelta(hours=2)))

    listed = repo("runs")
    assert listed.result["staleSignals"] == {"detected": 1, "likely": 0}
    assert listed.result["runs"][0]["staleSignal"]["reasons"] == ["long_running"]
    assert repo.ok("runs", "sweep", "--apply")["total"] == 0
    preview = follow(repo, listed)
    assert (preview.result["applied"], preview.result["runs"][0]["status"]) == (False, "running")
    assert follow(repo, preview).result["runs"][0]["status"] == "interrupted"
    assert repo.ok("jobs", "status")["overall"]["status"] == "degraded"
    assert follow(repo, repo("run", run_id), 1).result["status"] == "cancelled"
    assert repo.ok("jobs", "status")["overall"]["status"] == "healthy"


def test_heal_sweeps_runs_whose_process_is_gone_and_repeats_none_that_a_caller_waited_for(cli):
    repo = with_work(configured(cli, stalledSeconds=3600))
    event = send(repo, "--delay", "1h", n=1)["run"]["runId"]
    use(repo, "mcp_run_action", actionName="Do Work", actionInput={"n": 2})
    with database(repo) as db:
        db.execute(delete(RunState))
        db.execute(update(Task).values(status="running", node_id="node_gone", started_at=now()))

    assert [each["argv"] for each in repo.ok("heal", "list")["repairs"]] == [["runs", "sweep", "--apply"]]
    refused = guest(repo, mint(repo, repo.account_id, role="developer"))("heal", "run", "--apply")
    assert (refused.outcome, refused.result["repairs"][0]["status"]) == ((1, "NOT_HEALED"), "failed")
    preview = repo("heal", "run", "jobs")
    assert repo.ok("run", event)["status"] == "running"
    assert [each["status"] for each in follow(repo, preview).result["repairs"]] == ["applied"]
    reaches(repo, event, "completed")
    [left] = repo.ok("runs", "--status", "interrupted", "--family", "component_run")["runs"]
    assert "Its caller was waiting" in left["error"]
    assert sorted(each["n"] for each in documents(repo, "done")) == [1, 2]


def test_a_platform_that_cannot_be_reached_is_down(cli):
    repo = configured(cli)
    elsewhere = guest(repo)
    cli.ok("platform", "stop")
    ran = elsewhere("jobs", "status")
    assert (ran.outcome, ran.result["overall"]["status"]) == ((5, "UNREACHABLE"), "down")


def test_the_charts_of_a_past_period_follow_replays_and_a_run_shows_the_source_that_it_had(account):
    repo = with_work(account)
    runs = [follow(repo, repo("send", "Do Work", "-d", '{"fail": true}')).result["run"]["runId"] for _ in range(2)]
    with database(repo) as db:
        db.execute(update(Task).where(Task.id.in_(runs)).values(finished_at=now() - timedelta(hours=5)))

    def failed():
        return [each["failed"] for each in repo.ok("runs", "stats")["periods"] if each["total"]]

    def source(*flags):
        return repo.ok("components", "show", "Do Work", *flags)["files"][path]

    path = repo.ok("run", runs[0])["components"][0]["path"]
    faulty = source()
    repo.write(path, "def run(ctx): ...\n")
    repo.ok("components", "stage", "--workset")
    assert failed() == [2]
    repo.ok("run", runs[0], "--retry")
    reaches(repo, runs[0], "completed")
    assert failed() == [1, 0]
    repo.ok("run", runs[1], "--cancel")
    assert failed()[0] == 0

    assert [source("--run", each) for each in runs] == [source(), faulty] != [faulty, faulty]
    assert repo("components", "show", "Do Work", "--run", runs[1], "--data-mode", "prod").code == "COMPONENT_NOT_FOUND"
