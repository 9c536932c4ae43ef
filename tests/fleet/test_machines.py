from datetime import timedelta

from sqlalchemy import update

from remits_fleet.server.tables import MachineReport
from remits_platform.server.database import now
from support.backstage import database, request
from support.leading import leads_on


def test_machines_report_by_themselves_and_what_differs_is_named(account):
    account.ok("agent", "register")
    process, own = leads_on(account, "fleet", "status")["machines"]
    assert (process["runs"], "tickets" in process["plugins"], own["kind"], "mail" in own["plugins"]) == (
        "embedded",
        True,
        "agents",
        True,
    )

    others = {
        "twin": {},
        "old": {
            "version": "0.0.9",
            "plugins": dict.fromkeys(own["plugins"].keys() - {"mail"}, "0.0.9"),
            "skill": {"codex": "outdated"},
        },
        "newer-python": {"python": "3.99.0"},
        "gone": {},
    }
    for host, facts in others.items():
        assert request(
            account, "fleet/report", own | {"host": host, "health": "ok"} | facts, repoAccountId=account.account_id
        ).is_success
    with database(account) as db:
        db.execute(update(MachineReport).filter_by(host="gone").values(seen_at=now() - timedelta(hours=1)))
    found = leads_on(account, "fleet", "diff")
    by_host = {each["host"]: each for each in found["machines"]}
    assert (found["inSync"], [by_host[host]["status"] for host in others]) == (
        False,
        ["in_sync", "drift", "expected_difference", "unavailable"],
    )
    assert [each["fact"] for each in by_host["old"]["differences"]] == ["plugin:mail", "skill:codex", "version"]
    assert account.ok("fleet", "diff", "--host", "OLD", "--expect", "plugin:*,skill:*,version")["inSync"]
    assert "Did you mean twin" in account("fleet", "status", "--host", "twim").stderr
    assert leads_on(account, "fleet", "report")["host"] == own["host"]
