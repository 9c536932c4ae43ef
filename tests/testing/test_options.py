"""`--failed`, `--jobs`, `--repeat`, `--junit`, `cancel` and `watch`."""

import json
import signal

import pytest
from junitparser import JUnitXml

from remits_platform.server.calls import Receipt
from support.backstage import database, eventually
from support.sources import ACTION, SUITE, returning, suite

OTHER = "components/tests/new_Others.py"
SHARED = "data: shared"


def statuses(ran):
    return {case["name"]: case["status"] for case in ran.result["cases"]}


def test_failed_reruns_whatever_failed_when_it_last_ran_here(account):
    account.write(SUITE, suite(a="assert 0", b="assert 0", c="pass"))
    account.write(OTHER, suite(d="pass"))
    assert account("test", "run", "--failed").outcome == (2, "NO_FAILURES")
    account("test", "run")
    assert account("test", "run", "--failed", "--workspace", "other").code == "NO_FAILURES"
    account.write(SUITE, suite(a="pass", b="assert 0", c="pass"))
    account.ok("test", "run", "--names", "a")
    assert statuses(account("test", "run", "--failed")) == {"b": "failed"}
    account.write(SUITE, suite(a="pass", renamed="assert 0", c="pass"))
    assert statuses(account("test", "run", "--failed")) == {"a": "passed", "renamed": "failed", "c": "passed"}
    account.write(SUITE, "__import__('nowhere')")
    account("test", "run", "--failed")
    account.write(SUITE, suite(a="pass", renamed="pass"))
    assert account.ok("test", "run", "--failed")["passed"] == 2
    assert account("test", "run", "--failed").code == "NO_FAILURES"


def test_jobs_run_suites_side_by_side_and_report_them_in_order(account):
    meeting = 'ctx.documents("here").add({})\nwhile ctx.documents("here").count() < 2: pass'
    for path, name in ((SUITE, "first"), (OTHER, "second")):
        account.write(path, suite(**{name: meeting}))
        account.write(path.replace(".py", ".meta.yml"), SHARED)
    assert list(statuses(account("test", "run", "--jobs", 2)).items()) == [("first", "passed"), ("second", "passed")]


def test_repeat_starts_afresh_each_time_and_shows_a_flaky_case(account):
    counting = 'ctx.documents("runs").add({})\nassert ctx.documents("runs").count() != 2'
    account.write(SUITE, suite(counts=counting))
    assert account.ok("test", "run", "--repeat", 3)["cases"][0]["attempts"] == 3
    account.write(SUITE.replace(".py", ".meta.yml"), SHARED)
    ran = account("test", "run", "--repeat", 3)
    assert (ran.code, ran.result["total"], ran.result["nondeterministic"]) == ("TEST_FAILED", 1, True)
    assert "failed 1 of 3" in ran.stdout


def test_a_flip_is_nondeterministic_only_while_the_sources_stay(account):
    account.write(ACTION, returning(2))
    account.write(
        SUITE, suite(a='ctx.documents("n").add({})\nassert ctx.documents("n").count() != ctx.action("Answer")')
    )
    account.write(SUITE.replace(".py", ".meta.yml"), SHARED)
    assert not account.ok("test", "run")["nondeterministic"]
    account.write("components/actions/new_Unrelated.py", returning(0))
    flipped = account("test", "run")
    assert (flipped.result["cases"][0]["nondeterministic"], "Nondeterministic" in flipped.stdout) == (True, True)
    account.write(ACTION, returning(0))
    assert not account.ok("test", "run")["nondeterministic"]
    assert account("test", "status", "--task-id", flipped.result["taskId"]).result["nondeterministic"]


def test_the_receipt_says_what_ran(account):
    account.write(SUITE, suite(a="pass", b='ctx.skip("no")'))
    for flags, whole, cases in (((), True, ["passed", "skipped"]), (("--names", "a"), False, ["passed"])):
        receipt = account.ok("test", "run", *flags)["receiptId"]
        with database(account) as db:
            facts = db.get_one(Receipt, receipt).provenance
        [ran] = facts["suites"]
        assert (ran["name"], ran["whole"], [case["status"] for case in ran["cases"]]) == ("Checks", whole, cases)
        assert (facts["aiMode"], facts["nondeterministic"]) == ("none", False)
    assert account("test", "run", "--names", "b").outcome == (1, "TEST_FAILED")


def test_an_action_cannot_skip_or_grade_its_test(account):
    account.write(ACTION, "def run(ctx):\n    ctx.skip('no')")
    account.write(SUITE, suite(a='ctx.action("Answer")', b='ctx.measure(score="high")'))
    assert [case["error"][:8] for case in account("test", "run").result["cases"]] == ["BAD_CALL"] * 2


def test_an_independent_parser_reads_the_junit_file(account):
    name = '<b> & "é" \x1b[0m'
    account.write(SUITE, suite(good="print(']]>\\0')", off='ctx.skip("why")', **{name: "x = 1\nassert x == 2"}))
    task = account("test", "run", "--junit", "out/run.xml").result["taskId"]
    [parsed] = report = JUnitXml.fromfile(str(account.cwd / "out/run.xml"))
    assert (parsed.name, report.tests, report.failures, report.skipped, report.errors) == ("Checks", 3, 1, 1, 0)
    good, off, bad = parsed
    assert (good.is_passed, good.system_out.strip(), off.is_skipped) == (True, "]]>\\x00", True)
    assert (bad.name, bad.result[0].message) == (name.replace("\x1b", "\\x1b"), "assert x == 2")
    account("test", "status", "--task-id", task, "--junit", "again.xml")
    assert (account.cwd / "again.xml").read_text() == (account.cwd / "out/run.xml").read_text()
    account("test", "run", "--names", "good|typo", "--junit", "again.xml")
    assert JUnitXml.fromfile(str(account.cwd / "again.xml")).errors == 1
    assert account("test", "run", "--junit", "out").outcome == (2, "FILE_NOT_WRITTEN")
    assert account.ok("test", "runs")["total"] == 2


def test_cancel_stops_a_case_in_the_middle_and_leaves_no_verdict(account):
    account.write(SUITE, suite(quick="pass", endless="while True: pass", never="pass"))
    task = account.ok("test", "run", "--wait", "false")["taskId"]
    eventually(lambda: account("test", "status", "--task-id", task).result["passed"])
    cancelled = account("test", "cancel", "--task-id", task)
    assert (cancelled.code, cancelled.result["status"], statuses(cancelled)) == (None, "cancelled", {"quick": "passed"})
    assert account("test", "status", "--task-id", task).outcome == (1, "RUN_CANCELLED")
    assert account("test", "compare", "--base", task, "--head", task).outcome == (3, "NOT_COMPARABLE")
    finished = account.ok("test", "run", "--names", "quick")["taskId"]
    assert account.ok("test", "cancel", "--task-id", finished)["status"] == "passed"


@pytest.mark.slow
def test_a_queued_run_is_cancelled_without_waiting_for_its_turn(cli):
    cli.write(str(cli.state / "platform/settings.json"), '{"concurrentTasks": 1}')
    cli.ok("init", "acme", "--empty")
    (repo := cli.at("acme")).write(SUITE, suite(waits="import time; time.sleep(25)"))
    running, queued = (repo.ok("test", "run", "--wait", "false")["taskId"] for _ in range(2))
    assert repo.ok("test", "cancel", "--task-id", queued)["status"] == "cancelled"
    assert [run["status"] for run in repo.ok("test", "runs")["runs"]] == ["cancelled", "running"]
    repo.ok("test", "cancel", "--task-id", running)


def test_watch_runs_once_for_each_save(account):
    account.write(SUITE, suite(a="assert 0"))
    reset = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with account.spawn("test", "watch", "--ndjson", **reset) as process:
        try:
            first = json.loads(process.stdout.readline())
            account.write("components/tests/.new_Checks.py.swp", "litter")
            account.write("components/tests/draft.tmp", suite(a="pass")).replace(account.cwd / SUITE)
            second = json.loads(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGINT)
        [last] = map(json.loads, process.communicate()[0].splitlines())
    assert (first["ok"], second["ok"], second["saved"]) == (False, True, [SUITE])
    assert (process.returncode, last["result"]["passed"]) == (130, 1)
