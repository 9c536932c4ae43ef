"""What people do in the console, in real browsers. `tox -e browser` runs it."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from support.browsers import faults_of
from support.console import MARKUP, ask, ended, lists_of, path_of
from support.fleet import ACCEPT, PAUSE, equipped, paused, scripted, traces, turns
from support.reviewing import handed_in, standing
from support.tickets import do, kinds, open_ticket, read

pytestmark = pytest.mark.browser
expect.set_options(timeout=20_000)


def enter(page, repo, path):
    page.goto(repo.ok("console", "--port", 0)["url"].replace("/?", f"{path}?"))
    return page.locator("main")


def test_a_ticket_is_created_asked_about_answered_by_keyboard_and_read_to_its_resolution(repo, either):
    page, main = either, enter(either, repo, f"{path_of(repo)}/tickets")
    page.get_by_role("link", name="New ticket").click()
    page.get_by_label("Subject").fill("Totals are off")
    page.get_by_label("Description").fill(MARKUP)
    page.get_by_role("button", name="Create the ticket").click()
    expect(page.get_by_role("heading", name="Totals are off")).to_be_visible()
    expect(main).to_contain_text(MARKUP)

    do(repo, "ask", 1, "--question", "Up or down?", "--context", "The ledger rounds to even.")
    expect(page.locator("[data-key=question]")).to_contain_text("The ledger rounds to even.")
    page.get_by_label("Up or down?").fill("  ")
    page.get_by_role("button", name="Answer").click()
    expect(main.get_by_role("alert")).to_contain_text("must not be blank")
    page.get_by_label("Up or down?").fill("Up")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("[data-key=question]")).to_have_count(0)
    do(repo, "accept", 1)
    do(repo, "complete", 1, "--resolution", "Rounds up now")
    expect(page.locator("[data-key=Resolution]")).to_contain_text("Rounds up now")
    expect(page.locator(".timeline b")).to_have_text(["Create", "Ask", "Answer", "Accept", "Complete"])


def test_a_change_is_sent_back_approved_and_landed(repo, either):
    page, action = either, repo.file("actions/*_PostInvoice.py")
    edit = {action.relative_to(repo.cwd): action.read_text() + "# Checked.\n"}
    unwanted, wanted = (handed_in(repo, edit, subject=subject) for subject in ("Unwanted", "Wanted change"))
    main = enter(page, repo, "/")
    page.get_by_role("link", name="Unwanted").click()
    page.get_by_text("Request changes").click()
    page.get_by_label("What its worker should change").fill("Say who checked")
    page.get_by_role("button", name="Send it back").click()
    expect(main).to_contain_text("changes requested")
    assert standing(repo, unwanted) == ("open", "changes_requested")

    page.get_by_role("link", name="What needs me").click()
    page.get_by_role("link", name="Wanted change").click()
    expect(page.locator(".listing .good")).to_contain_text("# Checked.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("form", has=page.get_by_role("button", name="Land"))).to_contain_text("Writes PROD")
    page.get_by_role("button", name="Land").click()
    expect(page.locator(".heading")).to_contain_text("landed", timeout=90_000)
    assert standing(repo, wanted) == ("resolved", "landed")


def test_a_failed_run_leads_to_its_line_and_is_replayed_and_a_waiting_one_is_cancelled(repo, either):
    page = either
    failed = ended(repo, repo.ok("send", "Record Payment", "--data", '{"invoice": "late", "amount": 5}'))
    main = enter(page, repo, f"{path_of(repo)}/runs")
    page.get_by_label("Status").select_option("failed")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url(re.compile("status=failed"))
    page.get_by_role("link", name="Record Payment").click()
    repo.file("actions/*_RecordPayment.py").write_text("def run(ctx):\n    return 'mended'\n")
    repo.ok("components", "stage", "--workset")
    page.locator("[data-key=error] a").click()
    expect(page.locator(":target")).to_contain_text("raise ValueError")

    enter(page, repo, f"{path_of(repo)}/runs/{failed['runId']}")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("[data-key=Result]")).to_contain_text("mended")
    assert repo.ok("runs", "stats")["failed"] == 0

    waiting = repo.ok("send", "Refund Customer", "--data", '{"customer": "Ada", "amount": 5}')["run"]["runId"]
    enter(page, repo, f"{path_of(repo)}/runs/{waiting}")
    page.get_by_role("button", name="Cancel").click()
    expect(main.locator(".heading")).to_contain_text("cancelled")


def test_a_verification_goes_stale_with_an_edit_and_is_listed_only_in_its_own_data_mode(repo, page):
    ticket = open_ticket(repo)
    envelope = repo.ok("verify", "start", "--ticket", ticket, "--summary", "Invoices post")["envelopeId"]
    repo.ok("verify", "claim", "posts", "--text", "It posts", "--test", "Invoice Tests")
    repo.ok("verify", "test", "--test", "Invoice Tests")
    main = enter(page, repo, f"{path_of(repo)}/verifications")
    expect(main.locator(".badge")).to_have_text(["verified"])
    action = repo.file("actions/*_PostInvoice.py")
    action.write_text(action.read_text() + "# Edited, and not staged.\n")
    assert repo("verify", "report").result["requirements"][0]["status"] == "stale"
    expect(main.locator(".badge")).to_have_text(["unverified", "stale"])
    for path in (f"verifications/{envelope}", f"tickets/{ticket}", ""):
        expect(enter(page, repo, f"{path_of(repo)}/{path}")).to_contain_text("unverified")
        expect(main.get_by_text("verified", exact=True)).to_have_count(0)
    for path in ("verifications", ""):
        expect(enter(page, repo, f"{path_of(repo, 'prod')}/{path}")).not_to_contain_text("Invoices post")


def test_every_ticket_is_counted_and_can_be_reached(repo, page):
    for number in range(237):
        ticket = open_ticket(repo, subject=f"Chore {number}")
        if number < 7:
            do(repo, "accept", ticket)
            do(repo, "complete", ticket, "--resolution", "Done")
    ask(repo, "Anybody there?")
    main = enter(page, repo, f"{path_of(repo)}/tickets")
    expect(page.locator(".board h2")).to_have_text(["Open 230", "In progress 0", "Waiting for you 1", "Resolved 7"])
    expect(page.locator("[data-status=resolved]")).to_have_count(7)
    expect(page.get_by_label("Anybody there?")).to_be_visible()
    page.get_by_role("link", name="See all 230").click()
    for _ in range(9):
        page.get_by_role("link", name="Next").click()
    expect(main).to_contain_text("Chore 236")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.get_by_label("Text").fill("chore 201")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_failed_test_run_shows_its_cases_and_causes_and_a_crashed_worker_its_output(cli, page):
    with equipped(cli) as user:
        user.ok("init", "home/acme")
        repo = user.at("home/acme")
        action = repo.file("actions/*_PostInvoice.py")
        action.write_text(action.read_text().replace('"0.2"', '"0.25"'))
        run = repo("test", "run", "--test", "Invoice Tests").result
        main = enter(page, repo, f"{path_of(repo)}/tests")
        page.get_by_role("link", name="Invoice Tests").click()
        for shown in (run["taskId"], run["failureRoots"][0]["root"], run["failureRoots"][0]["example"], "125.00"):
            expect(main).to_contain_text(shown)

        ticket = scripted(repo, [ACCEPT, PAUSE])
        repo.ok("start")
        paused(repo, ticket)
        faults = []
        for name, path in {"service": "/service", "ticket": f"{path_of(repo)}/tickets/{ticket}"}.items():
            enter(page, repo, path)
            faults += faults_of(page, f"working-{name}")
        assert faults == []
        repo.ok("stop")
        os.kill(turns(repo, ticket)[0]["pid"], signal.SIGKILL)
        (traces(repo, ticket) / "go").touch()
        enter(page, repo, f"{path_of(repo)}/tickets/{ticket}")
        expect(page.locator("[data-key=worker] h2")).to_contain_text("ended")
        expect(page.get_by_role("region", name="The worker's output")).to_contain_text("thread.started")


def test_a_draft_the_focus_and_the_scroll_position_outlast_everything_and_a_double_click_answers_once(repo, either):
    page, tickets = either, [ask(repo, f"Question {number}?") for number in range(8)]
    enter(page, repo, "/")
    page.get_by_label("Question 1?").fill("Half a thou")
    page.get_by_label("Question 0?").fill("Yes")
    page.get_by_role("button", name="Answer").first.dblclick()
    expect(page.get_by_label("Question 0?")).to_have_count(0)
    assert kinds(repo, tickets[0]).count("answer") == 1

    draft = page.get_by_label("Question 6?")
    draft.fill("Still typ")
    position = draft.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0
    ask(repo, "A new one?")
    do(repo, "answer", tickets[2], "--message", "From elsewhere")
    repo.ok("listen", "repositories", "--rescan")
    expect(page.get_by_label("Question 2?")).to_have_count(0)
    expect(page.get_by_label("A new one?")).to_have_count(1)
    expect(draft).to_be_focused()
    assert draft.bounding_box()["y"] == pytest.approx(position, abs=2)

    repo.ok("console", "stop")
    expect(page.locator("#pulse")).to_have_text("Out of date")
    page.keyboard.type("ing")
    repo.ok("console", "--port", 0)
    expect(page.locator("#pulse")).to_have_text("Live")
    page.reload()
    expect(page.get_by_label("Question 1?")).to_have_value("Half a thou")
    expect(draft).to_have_value("Still typing")

    do(repo, "answer", tickets[6], "--message", "From elsewhere")
    do(repo, "ask", tickets[6], "--question", "The next one?")
    expect(page.get_by_label("The next one?").last).to_have_value("")
    expect(draft).to_have_value("Still typing")
    page.locator("form", has=draft).get_by_role("button").click()
    expect(page.get_by_role("alert").filter(has_text="no longer waits")).to_be_visible()
    assert read(repo, tickets[6])["question"] == "The next one?"


def test_it_says_when_it_is_out_of_date_and_recovers_from_any_restart(cli, page):
    with equipped(cli) as user:
        user.ok("init", "home/acme")
        repo, pulse = user.at("home/acme"), page.locator("#pulse")
        page.goto(repo.ok("start", "--port", 0)["dashboardUrl"])
        page.get_by_role("link", name="Service").click()
        main = page.locator("main")
        expect(main).to_contain_text("WebSocket connected")
        repo.ok("stop")
        expect(pulse).to_have_text("Out of date")
        repo.ok("start", "--port", 0)
        expect(pulse).to_have_text("Live")

        os.kill(platform := repo.ok("platform", "status")["pid"], signal.SIGSTOP)
        try:
            expect(pulse).to_have_text("Out of date")
            expect(main).not_to_contain_text("connected", timeout=40_000)
        finally:
            os.kill(platform, signal.SIGCONT)
        expect(pulse).to_have_text("Live")

        page.get_by_role("link", name="Tickets").click()
        repo.ok("platform", "stop")
        expect(page.locator("#stale")).to_contain_text("Out of date since")
        expect(page.locator(".board")).to_be_visible()
        open_ticket(repo, subject="Back again")
        expect(main).to_contain_text("Back again")
        expect(pulse).to_have_text("Live")


def test_the_account_and_the_data_mode_are_never_in_doubt(repo, page):
    repo.ok("init", "../other/acme", "--empty")
    other, live = repo.at("../other/acme"), repo.with_env(REMITS_DATA_MODE="prod")
    ask(live, "Pay it out?")
    page.emulate_media(color_scheme="dark")
    main = enter(page, repo, f"{path_of(repo, 'prod')}/tickets")
    expect(page.locator("form", has=page.get_by_role("button", name="Answer"))).to_contain_text("Writes PROD acme")
    chosen, beside = page.locator(".modes [aria-current]"), page.locator(".modes")
    red = [
        int(re.findall(r"\d+", each.evaluate("e => getComputedStyle(e).backgroundColor"))[0])
        for each in (chosen, beside)
    ]
    assert red[0] - red[1] > 150
    names = page.locator(".accounts a").all_text_contents()
    assert len(set(names)) == len(names) >= 2

    enter(page, repo, f"{path_of(other)}/tickets")
    other.ok("accounts", "delete", other.account_id, "--yes")
    expect(page.locator("#pulse")).to_have_text("Out of date")
    assert page.reload().status in (403, 404)
    expect(main).not_to_contain_text("Pay it out?")


@pytest.mark.parametrize("state", ["full", "empty"])
def test_every_page_is_accessible_and_fits_a_phone_in_both_themes(state, page, request):
    if state == "full":
        repo, pages = (furnished := request.getfixturevalue("furnished")).repo, furnished.pages
    else:
        cli = request.getfixturevalue("cli")
        cli.ok("init", "blank", "--empty")
        repo = cli.at("blank")
        pages = lists_of(repo) | {"not-found": "/nothing"}
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    enter(page, repo, "/")
    origin = page.url.removesuffix("/")
    for name, path in pages.items():
        page.goto(origin + path)
        faults += faults_of(page, f"{state}-{name}")
    assert faults == []
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(origin + pages["files"])
    expect(page.get_by_role("link", name="State files")).to_be_in_viewport()
