"""The `--html` reports in real browsers. `tox -e browser` runs it."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browsers import A4_WIDTH, faults_of
from support.proofs import edit, start, with_suite
from support.sources import SUITE, suite

pytestmark = pytest.mark.browser

PICTURE = Path(__file__).parents[2] / "docs/terminal.png"
MEASURING = """
from remits import case

@case("reads the total", corpus="receipts", better={{"total_tokens_of_the_answer": "lower", "confidence": "higher"}})
def _(ctx, example):
    size = example["input"]
    ctx.measure(total_tokens_of_the_answer=1025 + {0} * size, confidence=1 - {0} / size)
    assert {0} * size < 3
"""


def report(repo, page, *command):
    repo(*command, "--html", "report.html")
    page.goto((repo.cwd / "report.html").as_uri())


def two_runs(repo, *sources):
    flags = []
    for flag, source in zip(("--base", "--head"), sources, strict=True):
        repo.write(SUITE, source)
        flags += [flag, repo("test", "run").result["taskId"]]
    return flags


def colour(locator, style="color"):
    return locator.evaluate("(element, style) => getComputedStyle(element)[style]", style)


def fits_on_a4(page, name):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}-a4.png"), full_page=True)
    fits = page.evaluate("document.documentElement.scrollWidth") <= A4_WIDTH
    page.emulate_media(media="screen")
    return fits


def with_every_standing(repo):
    repo.write("components/tests/new_Refunds.py", suite(refunds_in_full="paid = 119\nassert paid == 120"))
    repo.write("components/tests/new_Rounding.py", suite(rounds_once='assert ctx.action("Other")'))
    claims = [
        {"id": "shown", "text": "The invoice desk lists the new invoice"},
        {"id": "refunds", "text": "A refund returns the whole amount", "suite": "Refunds"},
        {"id": "rounding", "text": "Tax is rounded once", "suite": "Rounding"},
        {"id": "mail", "text": "The customer gets a receipt"},
    ]
    start(with_suite(repo), manifest={"claims": claims, "requiredEvidence": [{"id": "r1", "suite": "Checks"}]})
    runs = {name: repo("verify", "test", "--test", name) for name in ("Checks", "Refunds", "Rounding")}
    edit(repo, "Other", 2)
    repo.ok(
        "verify", "attach", "--screenshot", repo.cwd / "../desk.png", "--label", "After posting", "--claim", "shown"
    )
    repo.ok("verify", "attach", "--note", "Checked with accounting <b>by phone</b>.")
    return runs["Checks"].result["taskId"]


def test_a_verification_shows_each_claim_in_words_and_colour_with_its_evidence(account, either):
    page = either
    page.set_viewport_size({"width": 1280, "height": 480})
    page.goto(PICTURE.as_uri())
    page.screenshot(path=account.cwd / "../desk.png")
    task = with_every_standing(account)
    report(account, page, "verify", "report")
    claim = {name: page.locator(f"[data-claim={name}]") for name in ("shown", "refunds", "rounding", "mail", "r1")}

    picture = claim["shown"].get_by_role("img")
    assert 1000 < picture.bounding_box()["width"] < 1280
    picture.click()
    assert picture.bounding_box()["width"] >= 1280
    claim["shown"].get_by_role("checkbox").press(" ")
    assert picture.bounding_box()["width"] < 1280
    expect(claim["r1"].get_by_role("heading")).to_have_text("A passing run of every case of Checks")
    expect(claim["r1"]).to_contain_text(task)
    expect(claim["r1"].locator("time")).to_contain_text("UTC")
    expect(claim["mail"]).to_contain_text("Nothing that fits has been attached")
    expect(claim["mail"]).not_to_contain_text("--claim")

    cards = [claim[name] for name in ("refunds", "rounding", "mail", "shown")]
    assert [each.locator(".badge").first.inner_text() for each in cards] == ["failed", "stale", "missing", "verified"]
    assert len({colour(each, "borderLeftColor") for each in cards}) == 4


def test_a_verification_is_accessible_and_fits_a_phone_and_paper(account, page):
    shutil.copy(PICTURE, account.cwd / "../desk.png")
    with_every_standing(account)
    report(account, page, "verify", "report")
    assert (faults_of(page, "report-verification"), fits_on_a4(page, "report-verification")) == ([], True)


def test_a_verdict_is_not_green_above_a_current_failure(account, page):
    account.write("components/tests/new_Refunds.py", suite(refunds="assert 119 == 120"))
    with_suite(account).ok("verify", "start", "--summary", "Nothing yet")
    report(account, page, "verify", "report")
    faults = faults_of(page, "report-verification-empty")
    account.ok("verify", "claim", "works", "--text", "It works", "--test", "Checks")
    account.ok("verify", "test", "--test", "Checks")
    report(account, page, "verify", "report")
    green = colour(page.locator(".verdict strong"))
    faults += faults_of(page, "report-verification-verified")
    account("verify", "test", "--test", "Refunds")
    report(account, page, "verify", "report")
    expect(page.locator(".verdict strong")).to_have_text("Verified, but with 1 current failure")
    expect(page.locator("section").first).to_contain_text("119 == 120")
    assert colour(page.locator(".verdict strong")) != green
    assert faults + faults_of(page, "report-verification-failure") == []


def test_a_corpus_page_has_the_digits_of_the_text_and_every_column_on_a_phone_and_on_paper(account, page):
    rows = "".join(f"receipts/2026/scanned_by_the_front_desk_{n},{n}\n" for n in range(1, 13))
    account.ok(
        "corpus", "import", "--manifest", account.write("c.csv", f"caseKey,input\n{rows}"), "--corpus", "receipts"
    )
    tasks = two_runs(account, MEASURING.format(0.33), MEASURING.format(0.13))
    report(account, page, "corpus", "compare", "--corpus", "receipts", *tasks)
    expect(page.locator("main")).to_contain_text("1,025.33 → 1,025.13")
    faults = faults_of(page, "report-corpus")
    assert fits_on_a4(page, "report-corpus")
    report(account, page, "corpus", "compare", "--corpus", "receipts", "--base", tasks[1], "--head", tasks[1])
    assert faults + faults_of(page, "report-corpus-same") == []


def test_a_comparison_shows_values_lines_and_what_fails_in_both_runs(account, page):
    def total(value):
        return f"total = {value}\nassert total == 120"

    before = suite(adds_tax=total(120), rounds=total(118), converts=total(1), mails="assert 0", old="pass")
    after = suite(adds_tax=total(125), rounds=total(119), converts="{}['CHF']", mails="pass", new=total(7))
    tasks = two_runs(account, before, after)
    report(account, page, "test", "compare", *tasks)
    regressed, both = (page.locator("section", has_text=each) for each in ("adds tax", "Failing in both runs"))
    for text in ("125", "new_Checks.py", "assert total == 120"):
        expect(regressed.first).to_contain_text(text)
    for text in ("rounds", "118", "119"):
        expect(both).to_contain_text(text)
    faults = faults_of(page, "report-comparison")
    assert fits_on_a4(page, "report-comparison")
    account.write("components/actions/new_Unused.py", "def run(ctx):\n    return 1\n")
    report(account, page, "test", "run", "--coverage")
    faults += faults_of(page, "report-run")
    report(account, page, "test", "compare", *two_runs(account, *[suite(adds="pass")] * 2))
    faults += faults_of(page, "report-comparison-same")
    report(account, page, "test", "run")
    assert faults + faults_of(page, "report-run-passed") == []
