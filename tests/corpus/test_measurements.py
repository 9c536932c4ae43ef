import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_corpus.contract.measurements import Measurement
from remits_corpus.server.intervals import critical_t, paired_change
from remits_corpus.server.pairing import pair
from support.partner import partner
from support.sources import ACTION, SUITE

DOUBLING = """
from remits import case

@case("doubles", corpus="sums", better={"error": "lower"})
def _(ctx, example):
    answer = ctx.action("Answer", example["input"])
    ctx.measure(error=abs(answer - example["expected"]), answer=answer)
    assert abs(answer - example["expected"]) < 5
"""


def measure(repo, formula, *flags):
    repo.write(ACTION, f"import random\ndef run(ctx):\n    n = ctx.input\n    return {formula}")
    return repo("test", "run", *flags).result


def with_sums(repo, expected):
    cases = (json.dumps({"caseKey": f"n{n}", "input": n, "expected": each}) for n, each in expected.items())
    repo.write("sums.jsonl", "\n".join(cases))
    repo.write(SUITE, DOUBLING)
    repo.ok("corpus", "import", "--manifest", "sums.jsonl", "--corpus", "sums")
    return lambda verb, *flags: repo("corpus", verb, "--corpus", "sums", *flags)


def between(base, head):
    return "--base", base["taskId"], "--head", head["taskId"]


def test_compare_tells_a_regression_from_a_changed_expectation_and_a_retired_case_still_reads(account):
    corpus = with_sums(account, {n: 2 * n for n in range(1000)})
    base = measure(account, "2 * n")
    with_sums(account, {3: 60})
    corpus("retire", "--case", "n4")
    head = measure(account, "2 * n + 9 * (n == 500)")
    ran = corpus("compare", *between(base, head), "--fail-on-regression", "--html", "page.html")
    assert (ran.outcome, ran.result["verdict"], ran.result["unchanged"]) == ((1, "CORPUS_REGRESSED"), "worse", 997)
    assert [(case["caseKey"], case["direction"], case["expectedChanged"]) for case in ran.result["cases"]] == [
        ("n500", "regressed", False),
        ("n3", "incomparable", True),
    ]
    assert ran.result["cases"][0]["metrics"]["error"] == {"base": 0, "head": 9, "delta": 9}
    assert ran.result["onlyInBase"] == [{"caseKey": "n4", "outcome": "passed", "retired": True}]
    assert "the expected value changed" in (account.cwd / "page.html").read_text()
    [past] = corpus("results", "--case", "n4").result["results"]
    assert (past["taskId"], past["outcome"], past["retired"]) == (base["taskId"], "passed", True)
    history = corpus("results", "--case", "n3").result["results"]
    assert [(each["revision"], each["expectedChanged"]) for each in history] == [(2, False), (1, True)]
    newest = corpus("results", "--limit", 2).result
    assert ([each["caseKey"] for each in newest["results"]], newest["total"]) == (["n3", "n500"], 999)
    assert [(run["passed"], run["total"]) for run in corpus("runs").result["runs"]] == [(997, 999), (1000, 1000)]
    assert account.ok("test", "compare", *between(base, head))["regressed"] == 1


def test_a_metric_gates_only_beyond_noise_and_in_its_declared_direction(account):
    corpus = with_sums(account, {n: 2 * n for n in range(20)})
    base, noisy, worse = (measure(account, f"2 * n + {error}") for error in ("1", "1 + (-1) ** n / 2", "2 + n / 20"))
    calm = corpus("compare", *between(base, noisy), "--fail-on-regression")
    assert (calm.code, calm.result["verdict"], "within noise" in calm.stdout) == (None, "same", True)
    assert (calm.result["regressed"], calm.result["changed"]) == (0, 20)
    gated = corpus("compare", *between(base, worse), "--fail-on-regression")
    assert (gated.code, gated.result["newlyFailing"], gated.result["regressed"]) == ("CORPUS_REGRESSED", 0, 20)
    assert [each["direction"] for each in gated.result["metrics"]] == ["unchanged", "changed", "regressed"]
    assert corpus("compare", *between(worse, base), "--fail-on-regression").result["verdict"] == "better"
    one, other = (measure(account, "2 * n", "--names", f"doubles [n{n}]") for n in (1, 2))
    assert corpus("compare", *between(one, other), "--fail-on-regression").outcome == (3, "CORPUS_NOT_COMPARABLE")
    assert corpus("compare", "--base", "none", "--head", "none").outcome == (2, "NOT_MEASURED")


def test_consistency_holds_a_case_to_its_own_revision(account):
    corpus = with_sums(account, {1: 2})
    measure(account, "2 * n")
    assert corpus("consistency", "--case", "n1").result["consistent"] is None
    measure(account, "2 * n", "--repeat", 2)
    assert corpus("consistency", "--case", "n1").result["consistent"] is True
    with_sums(account, {1: 20})
    assert not measure(account, "2 * n")["nondeterministic"]
    measure(account, "random.random()", "--repeat", 2)
    ran = corpus("consistency", "--case", "n1")
    assert (ran.result["consistent"], ran.result["leftOut"], len(ran.envelope.warnings)) == (False, 3, 1)


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.706), (6, 2.447), (10, 2.228), (30, 2.042), (1000, 1.962)])
def test_critical_values_are_the_textbooks(freedom, t):
    assert critical_t(freedom) == pytest.approx(t, abs=0.002)


def test_pure_noise_is_called_a_change_about_one_time_in_twenty():
    dice = random.Random(0)
    alarms = sum(not paired_change([dice.gauss() for _ in range(12)]).within_noise for _ in range(2000))
    assert 70 < alarms < 130


def test_ten_metrics_of_pure_noise_raise_no_more_false_alarms_than_one():
    dice, better = random.Random(0), {f"m{number}": "lower" for number in range(10)}

    def noise():
        return [
            each.model_copy(update={"metrics": {name: dice.gauss() for name in better}}) for each in measured([1] * 12)
        ]

    alarms = sum(not all(each.within_noise for each in pair(noise(), noise(), better).metrics) for _ in range(200))
    assert alarms < 20


def measured(values, expected="same"):
    facts = {"test": "t", "error": None, "ai_mode": "none", "input_hash": "i", "expected_hash": expected}
    return [
        Measurement.model_construct(
            case_key=str(key), outcome="passed" if value > 0 else "failed", metrics={"m": value}, **facts
        )
        for key, value in enumerate(values)
    ]


SCORES = st.lists(st.floats(-1e6, 1e6), max_size=12)


@given(SCORES, SCORES)
def test_swapping_the_runs_mirrors_every_direction(one, other):
    forth, back = (pair(measured(a), measured(b), {"m": "higher"}) for a, b in ((one, other), (other, one)))
    mirror = {"improved": "regressed", "regressed": "improved"}
    assert {case.case_key: mirror.get(case.direction, case.direction) for case in forth.cases} == {
        case.case_key: case.direction for case in back.cases
    }
    assert [mirror.get(each.direction, each.direction) for each in forth.metrics] == [
        each.direction for each in back.metrics
    ]


@given(SCORES, SCORES)
def test_changed_expectations_count_neither_way(one, other):
    paired = pair(measured(one), measured(other, "new"), {"m": "higher"})
    assert ({case.direction for case in paired.cases} <= {"incomparable"}, paired.metrics) == (True, [])


@pytest.mark.slow
def test_the_sample_measures_its_corpus_in_both_lanes(platform, language):
    platform.ok("init", "acme", "--language", {"py": "python"}.get(language, language))
    repo = platform.at("acme")
    for lane in ("prod", "test"):
        base = repo.ok("test", "run", "--test", "Expense Accuracy", "--data-mode", lane)
    action = repo.file("actions/*_CategorizeExpense.*")
    action.write_text(action.read_text().replace("lunch", "brunch"))
    head = repo("test", "run", "--test", "Expense Accuracy").result
    compared = repo.ok("corpus", "compare", "--corpus", "expenses", *between(base, head))
    assert (base["passed"], [case["caseKey"] for case in compared["cases"]]) == (8, ["lunch"])


ASKING = """
from remits import case, setup

@setup
def _(ctx):
    {}
    ctx.rest_mock("https://rates.example/eur", {{}}, status_code=503)

@case("asks", corpus="sums")
def _(ctx, example):
    ctx.ai("Double it")
    ctx.rest("https://rates.example/eur")
    assert 0
"""


def test_ai_mode_cost_and_http_signals_reach_verdicts_and_comparisons(cli):
    answer = {"choices": [{"message": {"role": "assistant", "content": "2"}}], "usage": {"cost": 0.25}}
    with partner(lambda _: answer) as (url, _):
        cli.write(str(cli.state / "platform/settings.json"), json.dumps({"aiUrl": url, "aiModel": "m"}))
        cli.ok("init", "acme", "--empty")
        corpus = with_sums(repo := cli.at("acme"), {1: 2, 2: 4})
        runs = []
        for mocking in ("ctx.ai_mock('2')", "pass"):
            repo.write(SUITE, ASKING.format(mocking))
            runs.append(repo("test", "run"))
    mocked, live = runs
    assert ("AI MOCKED" in mocked.stdout, "AI live, $0.5000" in live.stdout) == (True, True)
    assert "http: GET https://rates.example/eur -> 503 (mocked)" in live.stdout
    for history in (corpus("runs").result, repo.ok("test", "runs")):
        assert [(run["aiMode"], run["costUsd"]) for run in history["runs"]] == [("live", 0.5), ("MOCKED", 0)]
    pair = between(mocked.result, live.result)
    for ran in (corpus("compare", *pair), repo("test", "compare", *pair)):
        assert (ran.result["verdict"], ran.result["costDeltaUsd"]) == ("not_comparable", 0.5)
        assert "different AI modes" in ran.stderr
    assert "mixed AI modes" in corpus("consistency", "--case", "n1").stderr
