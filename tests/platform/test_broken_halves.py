import re

import pytest

from support.halves import ask, install, with_site
from support.sources import ACTION, returning

BROKEN = {
    "routes": "def remits_routes(): raise ValueError('boom')",
    "calls": "def remits_context_calls():\n    yield from ()\n    raise ValueError('boom')",
    "chores": "def remits_chores(): raise SystemExit('boom')",
    "specs": "def remits_hookspecs(): raise ValueError('boom')",
    "kinds": "def remits_tools(): yield 'text'",
    "facts": "def remits_world_facts(call): raise ValueError('boom')",
    "spans": "def remits_telemetry(platform): raise ValueError('boom')",
    "rows": "def remits_migrations(): yield Migrations('rows', Path(__file__).with_name('steps'))",
}


@pytest.fixture
def user(cli):
    return with_site(cli)


@pytest.mark.slow
def test_a_broken_server_half_costs_only_itself_and_doctor_names_it(user):
    for name, hook in BROKEN.items():
        install(user, name, hook)
    user.write("site/steps/0001_fail.py", "revision, down_revision = '0001', None\ndef upgrade(): 1 / 0")
    assert ask(user, "init", "acme", "--empty").get("error") is None
    repo = user.at("acme")
    repo.write(ACTION, returning(42))
    assert ask(repo, "send", "Answer", "--follow")["result"]["run"]["result"] == 42
    finding = ask(repo, "doctor")["result"]["checks"]["server"]
    assert finding["health"] == "warn"
    assert set(re.findall(r"half of (\w+)", finding["summary"])) == set(BROKEN)
    assert (finding["summary"].count("boom"), "must yield Tool" in finding["summary"]) == (6, True)
    listed = {each["name"]: each["problems"] for each in ask(user, "plugins", "list")["result"]["plugins"]}
    assert "boom" in listed["calls"][0]


@pytest.mark.slow
def test_a_crashed_source_check_lets_nothing_past_until_its_plugin_is_disabled(user):
    install(user, "strict", "def remits_source_checks(definition): raise ValueError('boom')")
    ask(user, "init", "acme", "--empty")
    repo = user.at("acme")
    repo.write(ACTION, returning(42))
    refused = ask(repo, "components", "stage", "--workset")
    assert (refused["error"]["code"], refused["fix"][-22:]) == ("GUARD_FAILED", "plugins disable strict")
    assert ask(repo, "plugins", "disable", "strict")["ok"]
    assert any(ask(repo, "components", "stage", "--workset")["ok"] for _ in range(3))
