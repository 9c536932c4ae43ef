import json
from pathlib import Path

import pytest
from sqlalchemy import create_engine, make_url, select

from remits_fixtures.balancer import balancer
from remits_platform.server.tasks import Task
from remits_starter.commands.demo import MENDED, RIGHT, WRONG
from support.identity import identity_provider
from support.people import Browser, auth, newcomer
from support.teams import store


@pytest.fixture
def oidc(team):
    with identity_provider() as team.settings["oidc"]:
        yield team.settings["oidc"]


APPROVE, REFUSED = "Approve this sign-in?", "Cannot sign you in"


def login(replica, email="ada@example.com", forged=False, userinfo=None, **claims):
    """The heading of the page to which the provider's answer leads. With a `upn`, the ID token has no `email`."""
    offer = {"client_id": "remits-cli", "scope": "account:all"}
    claims |= {"email": None} if "upn" in claims else {}
    form = {"claims": json.dumps(claims), "userinfo": json.dumps(userinfo or {})}
    form |= ({"email": email} if email else {}) | ({"forged": 1} if forged else {})
    with Browser() as browser:
        code = browser.post(f"{replica.url}/cli/signin/device", data=offer).json()["user_code"]
        page = browser.post(browser.post(f"{replica.url}/signin/device", data={"user_code": code}).url, data=form)
    return page.text.partition("<h1>")[2].partition("</h1>")[0]


@pytest.mark.slow
def test_chromium_signs_in_through_the_provider_and_the_demo_passes_on_alternating_replicas(team, oidc, page, tmp_path):
    def approve():
        page.get_by_label("Email").fill("Ada@Example.com")
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("button", name="Approve").click()
        page.get_by_role("heading", name="Sign-in approved").wait_for()

    with balancer(keep_alive=False) as (url, replicas, seen):
        nodes = [team.replica("--public-url", url), team.replica("--public-url", url), team.worker(), team.worker()]
        assert team.operator.ok("platform", "admin", "ada@example.com")["replaced"] is None
        replicas += [node.url for node in nodes[:2]]
        workers, ada = {node.id for node in nodes[2:]}, newcomer(tmp_path, "ada")
        with auth(ada, "--base-url", url) as (process, address, _):
            page.goto(address)
            approve()
        assert process.returncode == 0
        assert {number for number, path in seen if path.startswith("/signin/")} == {0, 1}

        ada.ok("init", "acme", "--base-url", url)
        repo = ada.at(Path("acme"))
        action = repo.file("actions/*_PostInvoice.py")
        assert repo.ok("test", "run")["failed"] == 0
        action.write_text(action.read_text().replace(RIGHT, WRONG))
        assert repo.ok("components", "stage", "--workset")["overlay"] == 1
        assert repo("test", "run").outcome == (1, "TEST_FAILED")
        action.write_text(action.read_text().replace(WRONG, MENDED))
        assert repo.ok("test", "run")["failed"] == 0
        with store(team) as db:
            ran_on = db.scalars(select(Task.node_id).filter_by(family="test_run")).all()
        assert (len(ran_on), set(ran_on) <= workers) == (3, True)

        over_ssh = newcomer(tmp_path, "ssh").with_env(BROWSER="")
        with auth(over_ssh, "--base-url", url, "--device") as (process, address, code):
            page.goto(address)
            page.get_by_label("The code").fill(code.lower())
            page.get_by_role("button", name="Continue").click()
            approve()
        assert over_ssh.ok("whoami")["email"] == "ada@example.com"


def test_only_a_sound_id_token_with_a_verified_address_identifies_anybody(team, oidc, tmp_path):
    doubting = team.replica()
    team.settings["oidc"] = oidc | {"trustEmails": True}
    trusting = team.replica()
    assert team.operator.ok("platform", "admin", "ada@example.com")["email"] == "ada@example.com"

    assert login(doubting) == login(trusting, email_verified=None) == APPROVE
    assert login(doubting, "stranger@example.com") == login(doubting, None) == REFUSED
    assert "declined a sign-in: access_denied" in doubting.log.read_text()
    unsound = {"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.example"}, {"exp": 1}, {"forged": True}
    for flaw in (*unsound, {"email_verified": False}, {"email_verified": None}):
        assert login(doubting, **flaw) == REFUSED, flaw
    assert login(trusting, email_verified=False) == REFUSED

    def as_okta(replica, email, verified):
        return login(replica, email_verified=None, userinfo={"email": email, "email_verified": verified})

    assert as_okta(doubting, "ada@example.com", True) == APPROVE
    assert as_okta(trusting, "ada@example.com", False) == as_okta(doubting, "other@example.com", True) == REFUSED
    token = team.operator.ok("platform", "admin", "ada@example.com", "--token")["token"]
    admin = newcomer(tmp_path, "ada").with_env(REMITS_TOKEN=token, REMITS_BASE_URL=doubting.url)
    assert admin("platform", "users", "invite", "ada@example.com").code == "NO_INVITATIONS"


@pytest.mark.slow
def test_an_issuer_for_many_tenants_admits_the_listed_ones_and_people_without_an_email_claim(team):
    with identity_provider("/{tenantid}/v2.0") as oidc:
        team.settings["oidc"] = oidc | {"issuer": f"{oidc['issuer']}/common/v2.0", "tenants": ["ours"]}
        team.settings["oidc"] |= {"emailFallbackClaim": "upn"}
        replica = team.replica()
        team.operator.ok("platform", "admin", "ada@example.com")

        def as_entra(tenant, **claims):
            return login(replica, iss=f"{oidc['issuer']}/{tenant}/v2.0", email_verified=None, **claims)

        assert as_entra("ours", xms_edov=True) == as_entra("ours", upn="ada@example.com") == APPROVE
        assert as_entra("ours") == as_entra("theirs", xms_edov=True) == as_entra("{tenantid}", xms_edov=True) == REFUSED


@pytest.mark.slow
def test_a_waiting_device_outlasts_an_outage_of_the_database(team, tmp_path):
    replica, url = team.replica(), make_url(team.database_url)
    link = team.operator.ok("platform", "admin", "ada@example.com", "--public-url", replica.url)["invitationUrl"]
    server = create_engine(url.set(drivername="postgresql+psycopg", database="postgres"), isolation_level="AUTOCOMMIT")
    with (
        Browser() as browser,
        server.connect() as db,
        auth(newcomer(tmp_path, "ada"), "--base-url", replica.url, "--device") as (process, address, code),
    ):
        browser.post(link)
        db.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        db.exec_driver_sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{url.database}'")
        assert any("Still waiting" in line for line in process.stderr)
        assert "Try again" in browser.post(address, data={"user_code": code}).text
        db.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")
        browser.press(browser.post(address, data={"user_code": code}))
    server.dispose()
    assert process.returncode == 0


@pytest.mark.slow
def test_a_provider_that_has_gone_is_named_at_the_terminal(team, tmp_path):
    with identity_provider() as team.settings["oidc"]:
        replica = team.replica()
    with (
        auth(newcomer(tmp_path, "ada"), "--base-url", replica.url, "--json") as (process, address, _),
        Browser() as browser,
    ):
        browser.get(address)
        assert json.loads(process.communicate(timeout=30)[0])["error"]["code"] == "PROVIDER_FAILED"
