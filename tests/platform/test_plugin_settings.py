import json

import pytest

from remits_platform.server.host.plugin_settings import is_near_miss
from support.halves import ask, install, with_site

GREETING = """
    from remits_cli import Effect, Model
    from remits_platform.server.offers import Tool, ToolInput

    class Mine(Model):
        greeting_times: int = 1

    @hookimpl
    def remits_tools():
        yield Tool("greeting", ToolInput, Effect.READ, lambda use, _: use.call.platform.settings_of(Mine))
"""
DECLARES = "def remits_settings(): yield Mine"


@pytest.fixture
def user(cli):
    install(user := with_site(cli), "greeter", DECLARES, GREETING)
    return user


def configure(user, **settings):
    user.write(str(user.state / "platform/settings.json"), json.dumps(settings))


@pytest.mark.slow
def test_a_plugin_reads_its_setting_and_what_is_unknown_or_claimed_twice_is_only_reported(user):
    install(user, "rival", DECLARES, "from remits_cli import Model\nclass Mine(Model): lane_minutes: float = 1")
    install(user, "needy", DECLARES, "from remits_cli import Model\nclass Mine(Model): api_key: str")
    configure(user, greeting_times=3, laneMinutes=5, faxNumber="12")
    assert ask(user, "init", "acme", "--empty")["ok"]
    assert ask(user.at("acme"), "tool", "--name", "greeting")["result"]["result"] == {"greetingTimes": 3}
    assert ask(user, "platform", "status")["result"]["problems"] == [
        "The server half of needy did not load: TypeError: the setting apiKey has no default.",
        "Both rival and components declare the setting laneMinutes.",
        "No installed plugin declares the setting faxNumber, so it does nothing.",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "said"),
    [({"greetingTimes": "often"}, "greetingTimes: Input should be"), ({"greetingTime": 2}, "mean greetingTimes?")],
)
def test_a_bad_value_or_a_misspelt_key_stops_the_start(user, settings, said):
    configure(user, **settings)
    message = ask(user, "whoami")["error"]["message"]
    assert ("BAD_SETTINGS" in message, "settings.json" in message, said in message) == (True, True, True)


def test_a_backup_is_not_taken_of_another_store_than_a_misspelt_key_meant(cli):
    cli.write("team.json", json.dumps({"databaseURL": "postgresql://db/remits"}))
    assert cli("platform", "backup", "copy", "--settings", "team.json").code == "BAD_SETTINGS"


def test_a_near_miss_is_one_slip_and_not_another_plugins_key():
    for slip in ("laneMinuts", "LANE-MINUTES", "laneMniutes", "laneMinutess", "laneMinutez"):
        assert is_near_miss(slip, "laneMinutes")
    for other in ("leaseMinutes", "idleMinutes"):
        assert not is_near_miss(other, "laneMinutes")
