import json
from datetime import datetime, time, timedelta

from remits_office_hours.policy import is_within


def set_hours(user, opens_in, closes_in):
    ends = (f"{datetime.now() + timedelta(hours=hours):%H:%M}" for hours in (opens_in, closes_in))
    user.write(str(user.state / "config.json"), json.dumps({"officeHours": "-".join(ends)}))


def test_only_prod_writes_are_refused_and_only_outside_the_window(cli):
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme")
    set_hours(cli, 2, 3)
    assert repo("components", "sync").outcome == (3, "OUTSIDE_OFFICE_HOURS")
    assert repo("components", "stage", "--data-mode", "prod").code == "OUTSIDE_OFFICE_HOURS"
    assert repo("components", "stage").code is repo("components", "sync", "--dry-run").code is None
    set_hours(cli, -1, 1)
    assert repo.ok("components", "sync")["synced"]


def test_a_window_may_run_over_midnight():
    assert [is_within("22:00 - 6:00", time(hour)) for hour in (21, 23, 5, 6)] == [False, True, True, False]
