"""Sign-in in real browsers: by invitation, and through a real OIDC server and TLS proxy. `tox -e browser` runs it."""

import re
import socket
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from remits_fixtures.driver import Cli
from remits_fixtures.team import Team
from support.browsers import faults_of
from support.certificates import self_signed
from support.people import auth, newcomer
from support.relay import relay
from support.servers import caddy, free_port, running

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shows(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)


def invitation(ada, email=None):
    return ada.owner.ok("platform", "users", "invite", email or ada.email)["url"]


def accept(page, ada):
    page.goto(invitation(ada))
    press(page, "Accept")
    shows(page, "Invitation accepted")


def enter_code(page, address, code):
    """By keyboard alone."""
    page.goto(address)
    expect(page.get_by_label("The code")).to_be_focused()
    page.keyboard.type(code.lower())
    page.keyboard.press("Enter")


def test_a_person_signs_in_sees_their_sessions_and_ends_them_and_their_browser(ada, either):
    accept(page := either, ada)
    with auth(ada.cli, "--base-url", ada.url) as (_, address, _):
        page.goto(address)
        press(page, "Approve")
        shows(page, "Sign-in approved")
    page.get_by_role("link", name="See where you are signed in").click()
    press(page, f"Sign out {socket.gethostname()}")
    expect(page.locator("main")).to_contain_text("None is signed in")
    assert ada.cli("whoami").code == "NOT_SIGNED_IN"

    named = {"chromium": "Chrome on", "firefox": "Firefox on"}[page.context.browser.browser_type.name]
    expect(page.locator("li", has_text="this browser").first).to_contain_text(named)
    press(page, "Sign out this browser")
    expect(page.get_by_role("status")).to_have_text("This browser is signed out.")
    with auth(ada.cli, "--base-url", ada.url, "--device") as (process, address, code):
        enter_code(page, address, code)
        shows(page, "This browser has no invitation")
        press(page, "Cancel")
        assert "Ask an administrator" in process.stderr.read()


def test_a_double_click_on_a_slow_line_has_one_effect_and_a_reload_says_the_same(ada, page):
    def double_click(name):
        box = page.get_by_role("button", name=name).bounding_box()
        page.mouse.dblclick(box["x"] + 9, box["y"] + 9, delay=40)

    with relay(ada.url, interfere=lambda _: time.sleep(0.3)) as (port, seen):
        slow = f"http://127.0.0.1:{port}"
        page.goto(link := invitation(ada).replace(ada.url, slow))
        double_click("Accept")
        shows(page, "Invitation accepted")
        assert sum(each.startswith("POST /signin/invitations") for each in seen) == 2
        page.reload()
        shows(page, "Invitation accepted")
        page.goto(link)
        expect(page.locator("main")).to_contain_text(f"signed in as {ada.email}")

        for flags in ((), ("--device",)):
            with auth(ada.cli, "--base-url", slow, *flags) as (process, address, code):
                enter_code(page, address, code) if flags else page.goto(address)
                double_click("Approve")
                shows(page, "Sign-in approved")
            page.reload()
            shows(page, "Sign-in approved")
            assert process.returncode == 0
        assert sum(each.startswith("POST /signin/attempts") for each in seen) == 4


def test_every_page_is_accessible_and_has_a_way_on_and_anothers_invitation_says_whom_it_replaces(ada, page, tmp_path):
    faults = []

    def look(name, heading):
        shows(page, heading)
        assert page.locator("main :is(button, a:not(.brand))").count(), name
        faults.extend(faults_of(page, f"signin-{name}"))

    page.goto(ada.url)
    look("home-embedded", "Sign in")
    page.goto(f"{ada.url}/signin/attempts/none")
    look("problem", "This link leads no further")
    page.get_by_role("link", name="Start again").click()
    page.get_by_role("link", name="Enter a code").click()
    look("device", "Sign in a terminal")
    enter_code(page, page.url, "BBBB-BBBB")
    expect(page.get_by_role("alert")).to_be_visible()
    look("device-wrong", "Sign in a terminal")
    with auth(ada.cli, "--base-url", ada.url) as (_, address, _):
        page.goto(address)
        look("uninvited", "This browser has no invitation")
        page.goto(link := invitation(ada))
        look("invitation", "You are invited")
        press(page, "Accept")
        look("sessions-empty", "Invitation accepted")
        page.goto(address)
        look("approve", "Approve this sign-in?")
        press(page, "Approve")
        look("approved", "Sign-in approved")
    with auth(ada.cli, "--base-url", ada.url, "--device") as (_, address, code):
        enter_code(page, address, code)
        look("approve-device", "Approve this sign-in?")
        press(page, "Cancel")
        look("cancelled", "Sign-in cancelled")
    with auth(ada.cli, "--base-url", ada.url, "--account-id", 5) as (_, address, _):
        page.goto(address)
        look("no-role", "Cannot sign you in")
    ada.browser.sign_in(newcomer(tmp_path, "laptop"), "--base-url", ada.url, "--account-id", ada.owner.account_id)
    page.goto(link)
    look("spent", "This invitation is no longer open")
    page.get_by_role("link", name="Continue").click()
    look("sessions", "Where you are signed in")

    ada.owner.ok("platform", "users", "set", "grace@example.com")
    page.goto(invitation(ada, "grace@example.com"))
    look("invitation-of-another", "You are invited")
    expect(page.locator(".notice")).to_contain_text(f"signed in as {ada.email}")
    press(page, "Sign out and accept")
    expect(page.locator("main")).to_contain_text("signed in as grace@example.com")
    assert [each["kind"] for each in ada.cli.ok("sessions", "active")["sessions"]].count("browser") == 1
    assert faults == []


@pytest.fixture(scope="module")
def company(postgresql_server, program, tmp_path_factory):
    """A team platform behind Caddy, whose people are known to the npm package oidc-provider."""
    folder, script = tmp_path_factory.mktemp("company"), Path(__file__).parents[1] / "support/oidc_server.js"
    certificate, _ = self_signed(program("openssl"), folder)
    url = f"https://127.0.0.1:{(port := free_port())}"
    operator = Cli.in_new_home(folder).with_env(REMITS_DATABASE_URL=postgresql_server.new_database())
    with running(program("node"), script, f"{url}/signin/callback") as provider, closing(Team(operator)) as team:
        issuer = next(line for line in provider.stdout if line.startswith("Issuer ")).split()[1]
        team.settings["oidc"] = {"issuer": issuer, "clientId": "remits", "clientSecret": "provider-secret"}
        replica = team.replica("--public-url", url, "--proxy", "127.0.0.1")
        operator.ok("platform", "admin", "ada@example.com")
        with caddy(program, folder, port, replica.url):
            yield SimpleNamespace(url=url, port=port, certificate=certificate, log=replica.log)


@pytest.fixture
def employee(company, tmp_path):
    return newcomer(tmp_path, "employee").with_env(SSL_CERT_FILE=company.certificate)


def trusting(page):
    """A tab that takes the proxy's own certificate."""
    return page.context.browser.new_page(ignore_https_errors=True)


def log_in(page, email):
    page.get_by_label("Email").fill(email)
    press(page, "Log in")


def test_a_real_provider_signs_in_through_a_tls_proxy_under_either_host_name(company, employee, either):
    page = trusting(either)
    with auth(employee, "--base-url", company.url) as (_, address, _):
        page.goto(address)
        log_in(page, "ada@example.com")
        press(page, "Approve")
        shows(page, "Sign-in approved")
    assert employee.ok("whoami")["email"] == "ada@example.com"
    ours = [each for each in page.context.cookies() if "remits" in each["name"]]
    assert [(each["name"], each["secure"], each["httpOnly"]) for each in ours] == [
        ("__Host-remits-visitor", True, True)
    ]

    page.context.clear_cookies()
    with auth(employee, "--base-url", company.url, "--device") as (process, _, code):
        enter_code(page, f"https://localhost:{company.port}/signin/device", code)
        log_in(page, "ada@example.com")
        press(page, "Approve")
    assert process.returncode == 0

    page.goto(f"https://localhost:{company.port}/")
    press(page, "See my sessions")
    shows(page, "Where you are signed in")
    [session] = (each["id"] for each in employee.ok("sessions", "active")["sessions"] if each["current"])
    page.locator(f"button[value={session}]").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert employee("whoami").code == "NOT_SIGNED_IN"


def test_a_providers_refusal_or_failure_reaches_the_page_the_terminal_and_the_log(company, employee, page):
    page, faults = trusting(page), []
    page.goto(company.url)
    faults += faults_of(page, "signin-home-oidc")
    for name, flags, act, exit_code, said in (
        ("denied", (), lambda: press(page, "Deny"), 4, "access_denied: Policy <b>7</b> says so"),
        ("broken", (), lambda: press(page, "Break"), 5, "server_error: Policy <b>7</b> says so"),
        ("broken-device", ("--device",), lambda: press(page, "Break"), 5, "server_error"),
        ("unverified", ("--device",), lambda: log_in(page, "new@example.com"), 4, "is verified"),
        # The provider remembers the last person, and is told to ask again.
        ("stranger", (), lambda: log_in(page, "stranger@example.com"), 4, "no role on this platform"),
    ):
        with auth(employee, "--base-url", company.url, *flags) as (process, address, code):
            enter_code(page, address, code) if flags else page.goto(address)
            act()
            shows(page, "Cannot sign you in")
            told = process.stderr.read()
        assert (process.returncode, said in told, "again" in told) == (exit_code, True, True), told
        page.reload()
        expect(page.locator(".notice")).to_contain_text(said)
        faults += faults_of(page, f"signin-provider-{name}")
    assert set(re.findall(r"declined a sign-in: (\w+)", company.log.read_text())) == {"access_denied", "server_error"}

    with auth(employee, "--base-url", company.url) as (process, address, _):
        page.goto(address)
        log_in(page, "ada@example.com")
        shows(page, "Approve this sign-in?")
        faults += faults_of(page, "signin-approve-oidc")
        press(page, "Change person")
        log_in(page, "stranger@example.com")
        expect(page.locator(".notice")).to_contain_text("You came as stranger@example.com")
    assert faults == []
