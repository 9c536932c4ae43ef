import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_cli import RemitsError
from remits_platform.server.hooks import Settings
from remits_platform.server.host.outbound.hosts import matching
from remits_platform.server.routing import require_allowed_remote
from support.backstage import owner_key
from support.partner import partner
from support.people import Browser, newcomer
from support.relay import canned, relay
from support.teams import administrator, new_account
from support.tools import call

labels = st.text("abc-", min_size=1, max_size=3)
names = st.lists(labels, min_size=1, max_size=3).map(".".join)


@given(names, names)
def test_a_star_stands_for_whole_labels_and_a_port_for_itself(host, domain):
    assert bool(list(matching([f"*.{domain}"], host.upper(), 443))) == host.endswith(f".{domain}")
    assert list(matching([f"{domain}:80", f"{domain}:443"], host, 443)) == [f"{domain}:443"] * (host == domain)


@pytest.mark.parametrize(
    ("remote", "allowed"),
    [
        ("https://git.example.test/acme.git", True),
        ("https://user:p%40ss@GIT.example.test/acme.git", True),
        ("git@git.example.test:team/acme.git", True),
        ("ssh://git@[::1]:2222/acme.git", True),
        ("/srv/git/acme.git", True),
        ("file:///srv/git/acme.git", True),
        ("ssh://git@[::1]/acme.git", False),
        ("https://other.example.test/acme.git", False),
        ("https://git.example.test@other.example.test/acme.git", False),
        ("https://other.example.test\\@git.example.test/acme.git", False),
        ("ssh://other.example.test%2f@git.example.test/acme.git", False),
        ("git.example.test:x@[other.example.test]:acme.git", False),
        ("ssh://git.example.test/x@[other.example.test]/acme.git", False),
        ("ext::sh -c true", False),
        ("git.example.test::address", False),
        ("ftp://git.example.test/acme.git", False),
        ("/srv/git/../other.git", False),
        ("file:///srv/git/%2e%2e/other.git", False),
        ("/srv/github/acme.git", False),
        ("../mirrors/900001.git", False),
    ],
)
def test_a_teams_git_remote_is_on_an_allowed_host_or_in_an_allowed_folder(remote, allowed):
    settings = Settings(allowed_hosts=["git.example.test", "[::1]:2222"], repository_folders=["/srv/git"])
    try:
        require_allowed_remote(SimpleNamespace(team=True, settings=settings), remote)
    except RemitsError as refusal:
        assert (allowed, refusal.code) == (False, "HOST_REFUSED")  # noqa: PT017
    else:
        assert allowed


@pytest.mark.slow
@pytest.mark.parametrize("role", ["serve --port 0", "worker"])
def test_nothing_starts_where_component_code_cannot_be_confined(team, tmp_path, role):
    done = team.operator.with_env(PATH=tmp_path).process("platform", *role.split())
    assert (done.returncode, "UNCONFINED" in done.stderr) == (4, True)


@pytest.mark.slow
def test_rest_and_git_reach_only_allowed_hosts_whoever_asks(team, tmp_path):
    with partner(lambda _: {}) as (allowed, asked), partner(lambda _: {}) as (other, spared):
        detour = canned(302, Location=f"{other}/acme.git/info/refs?service=git-upload-pack")
        with relay(other, interfere=lambda _: detour) as (redirecting, redirected):
            hosts = [allowed.removeprefix("http://"), f"127.0.0.1:{redirecting}", f"*:{other.rpartition(':')[2]}"]
            team.settings["allowedHosts"] = hosts
            replica = team.replica()
            repo = new_account(administrator(team, replica))
            repo.write("components/actions/new_Fetch.py", "def run(ctx):\n    return ctx.rest(ctx.input['url'])")

            def fetch(url):
                return call(repo, "mcp_run_action", actionId="Fetch", actionInput={"url": url})

            def link(remote):
                return repo("accounts", "link", repo.account_id, "--repository", remote).code

            assert fetch(allowed).code is None
            assert "is not public" in fetch(other).stderr
            assert "allowedHosts" in fetch(replica.url).stderr
            assert {link(f"{other}/acme.git"), link(tmp_path.parent), link("ext::true")} == {"HOST_REFUSED"}
            assert link(f"http://127.0.0.1:{redirecting}/acme.git") is None
            assert repo("components", "sync").code == "GIT_FAILED"
            assert redirected
            redirected.clear()

            team.settings["allowedHosts"] = []
            stricter = repo.with_env(REMITS_BASE_URL=team.replica().url)
            assert (stricter("components", "sync").code, redirected) == ("HOST_REFUSED", [])
    assert (len(asked), spared) == (1, [])


@pytest.mark.slow
def test_the_first_administrator_takes_over_from_an_embedded_owner_whose_tokens_do_not_work(team, cli, tmp_path):
    cli.ok("init", "acme", "--empty")
    repo = cli.at(Path("acme"))
    repo.write("components/actions/new_Mine.py", "def run(ctx):\n    return 1")
    repo.ok("components", "stage")
    [session] = json.loads((cli.state / "sessions.json").read_text()).values()
    team.operator.ok("platform", "restore", cli.ok("platform", "backup", "laptop.backup")["file"])
    url, ada = team.replica().url, newcomer(tmp_path, "ada")
    for token in (owner_key(cli), session["token"]):
        assert ada.with_env(REMITS_TOKEN=token)("whoami", "--base-url", url).outcome == (4, "NOT_SIGNED_IN")

    appointed = team.operator.ok("platform", "admin", "Ada@example.com", "--public-url", url)
    assert appointed["replaced"] == session["user"]["email"]
    browser = Browser()
    browser.post(appointed["invitationUrl"])
    assert browser.sign_in(ada, "--base-url", url)[0] == 0
    [lane] = ada.ok("components", "lanes", "--account-id", repo.account_id)["lanes"]
    assert (lane["user"], lane["overlay"]) == ("ada@example.com", 1)
    for change in (["remove"], ["set", "--role", "operator"], ["set", "--prod", "read"]):
        assert ada("platform", "users", *change, "ada@example.com", "--all-accounts").code == "LAST_ADMINISTRATOR"
