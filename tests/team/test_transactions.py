"""Runs stay serializable across replicas and workers."""

from collections import Counter
from functools import partial

import pytest

from support.backstage import eventually
from support.contention import actions, at_once, meanwhile, run, stored
from support.teams import administrator, new_account
from support.tools import post, url_of

PROD = "--data-mode", "prod"
ACTIONS = {
    "Set": 'things.set(given["id"], given["data"])',
    "Pay": 'things.update("invoice", {"balance": things.get("invoice")["balance"] - Decimal("0.10")})',
    "Book": 'bookings = ctx.documents("bookings")\nif not bookings.find({"number": 7}): bookings.add({"number": 7})',
    "Leave": """
        on_call = things.count({"onCall": True})
        ctx.rest(given["url"])
        if on_call > 1:
            things.update(given["who"], {"onCall": False})
    """,
    "Payout": """
        ctx.rest(given["url"], "POST", body={})
        n = things.get("bank")["n"]
        ctx.rest(given["url"])
        things.update("bank", {"n": n - 10})
    """,
}
READER = """
    def run(ctx):
        name, later = ctx.input["body"]
        ctx.event(name) if later else ctx.action(name)
"""


def exercise(repo, other):
    """Half of the work comes as requests, to either of two addresses, and half as Events."""
    actions(repo, **ACTIONS)
    repo.write("components/readers/new_Inbox.py", READER)
    repo.write("components/schemas/new_Things.json", '{"properties": {"balance": {"format": "decimal"}}}')
    repo.land()
    for id, data in {
        "invoice": {"balance": 1200},
        "bank": {"n": 100},
        **{who: {"onCall": True} for who in "ab"},
    }.items():
        run(repo, "Set", *PROD, id=id, data=data)
    urls = [url_of(each, "Inbox", "--live", *PROD) for each in (repo, other)]
    work = [(urls[n % 2], [name, n % 4 < 2]) for name, many in (("Pay", 200), ("Book", 50)) for n in range(many)]
    answers = at_once(lambda each: post(each[0], json=each[1]).status_code, work[:200], 32)
    answers += at_once(lambda each: post(each[0], json=each[1]).status_code, work[200:], 32)
    assert Counter(answers) == {200: 250}
    events = partial(repo.ok, "runs", "--family", "event", *PROD, "--status")
    eventually(lambda: events("completed")["total"] + events("failed")["total"] == 126, 120)
    assert events("failed")["total"] == 0
    assert (stored(repo, "things", *PROD)["invoice"], len(stored(repo, "bookings", *PROD))) == ({"balance": 1180}, 1)

    with meanwhile(lambda: run(other, "Leave", *PROD, who="b", url=url)) as (url, _):
        run(repo, "Leave", *PROD, who="a", url=url)
    with meanwhile(partial(run, other, "Set", *PROD, id="bank", data={"n": 50})) as (url, seen):
        run(repo, "Payout", *PROD, url=url)
    things = stored(repo, "things", *PROD)
    assert (things["a"], things["b"], things["bank"]) == ({"onCall": True}, {"onCall": False}, {"n": 40})
    assert [each["method"] for each in seen] == ["POST", "GET"]


@pytest.mark.slow
def test_payments_add_up_a_check_holds_and_nothing_is_posted_twice_on_a_laptop(cli):
    repo = new_account(cli)
    exercise(repo, repo)


@pytest.mark.slow
def test_the_same_on_postgresql_with_two_replicas_and_two_workers(team):
    team.settings |= {"allowedHosts": ["127.0.0.1"], "stalledSeconds": 30, "runsPerAccount": 100}
    first, second, *workers = team.replica(), team.replica(), team.worker(), team.worker()
    repo = new_account(administrator(team, first))
    assert all(each.id for each in workers)
    exercise(repo, repo.with_env(REMITS_BASE_URL=second.url))
