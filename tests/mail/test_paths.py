import itertools
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings, strategies
from sqlalchemy import update

from remits_platform.server.database import now
from remits_tickets.paths import normal_pattern, overlap
from remits_tickets.server.tables import Reservation
from support.backstage import database, guest, member
from support.leading import leads_on
from support.reviewing import handed_in
from support.tickets import actor, do, open_ticket

NAMES = ["".join(each) for size in (1, 2) for each in itertools.product("ab", repeat=size)]
PATHS = ["/".join(each) for depth in (1, 2, 3, 4) for each in itertools.product(NAMES, repeat=depth)]
GLOBS = strategies.lists(
    strategies.sampled_from(["a", "b", "ab", "*", "?", "a*", "*b", "?a", "**"]), min_size=1, max_size=3
)


def matched(pattern, paths):
    """By another method than the product's."""
    names = (
        "(?:[^/]+/)*" if n == "**" else f"{n}/".replace(".", r"\.").replace("*", "[^/]*").replace("?", "[^/]")
        for n in pattern.split("/")
    )
    whole = re.compile("".join(names))
    return {path for path in paths if whole.fullmatch(f"{path}/")}


def held(user):
    return [each["pattern"] for each in user.ok("mail", "locks")["reservations"]]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(GLOBS.map("/".join), GLOBS.map("/".join))
def test_two_patterns_overlap_just_if_some_path_matches_both(one, other):
    assert overlap(one, other) == bool(matched(one, PATHS) & matched(other, PATHS))


def test_a_path_has_one_spelling_and_no_pattern_takes_long():
    assert {normal_pattern(each) for each in ("lib/tax", "./lib//tax/", " lib\\tax ", "/lib/tax/**")} == {"lib/tax/**"}
    assert (normal_pattern("."), normal_pattern("a/*.py"), normal_pattern(".ci")) == ("**", "a/*.py", ".ci/**")
    assert overlap("Lib/**", "lib/A.py")
    assert not overlap("*a" * 99 + "b", "*a" * 99 + "c")


def test_paths_are_reserved_all_or_none_and_a_lease_is_the_reservation_of_everything(account):
    ada, bob, ticket = actor(account, "ada"), actor(account, "bob"), open_ticket(account)
    leads_on(ada, "mail", "reserve", "--paths", "lib/*.py, docs", "--reason", "Tax", run=False)
    refused = bob("mail", "reserve", "--paths", "free.md,lib/tax*")
    assert (refused.outcome, "as ada" in refused.stderr) == ((3, "PATH_RESERVED"), True)
    assert (held(bob), do(bob, "lease", ticket).code) == (["lib/*.py", "docs/**"], "LEASE_HELD")
    assert [each("mail", "reserve", "--shared", "--paths", "a.md").code for each in (ada, bob)] == [None, None]
    assert ada("mail", "reserve", "--paths", "a.md").code == "PATH_RESERVED"
    assert "lib/*.py" in account("agent", "map").stdout
    for bad in (["../up.py"], ["a.{py,md}"], [" , "], ["a", "--ttl-seconds", 59]):
        assert bob("mail", "reserve", "--paths", *bad).outcome == (2, "USAGE")

    before = leads_on(ada, "mail", "locks", "--paths", "docs/a.md")["reservations"]
    after = leads_on(ada, "mail", "renew", "--paths", "docs/", "--extend-seconds", 120)["reservations"]
    old, new = (datetime.fromisoformat(each["expiresAt"]) for each in before + after)
    assert new - old == timedelta(seconds=120)
    assert bob("mail", "release", "--paths", "docs").code == "NOT_RESERVED"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(bob.ok, "mail", "reserve", "--paths", "lib", "--wait", 30)
        assert leads_on(ada, "mail", "release")["total"] == 3
        assert waiting.result()["total"] == 1

    holder = bob.ok("mail", "status")["reservations"][0]["holder"]
    developer = guest(account, member(account, f"dev{account.account_id}@example.com"))
    assert developer("mail", "release", "--holder", holder).code == "FORBIDDEN"
    ada.ok("mail", "release", "--holder", holder)
    do(ada, "lease", ticket)
    assert (held(bob), bob("mail", "reserve", "--shared", "--paths", "x").code) == (["**"], "PATH_RESERVED")
    with database(account) as db:
        ours = update(Reservation).filter_by(repo_account_id=account.account_id)
        db.execute(ours.values(expires_at=now() - timedelta(seconds=1)))
    assert (ada("mail", "renew").code, bob("mail", "reserve", "--paths", "x").code) == ("NOT_RESERVED", None)
    bob.ok("agent", "register")
    bob.ok("agent", "release")
    assert held(ada) == []


def test_staging_names_a_clash_and_no_landing_passes_it(account):
    other, path = actor(account, "other"), "components/prompts/new_Greeting.md"
    account.write(path, "Hello")
    other.at("components").ok("mail", "reserve", "--paths", "prompts,../notes.txt")
    [warning] = account("components", "stage").envelope.warnings
    assert f"{path} is reserved (as components/prompts/**) by" in warning
    refused = account("components", "commit", "--yes")
    assert (refused.outcome, refused.result["refusal"]) == ((3, "GATE_REFUSED"), "reserved_by_another")
    account.ok("components", "commit", "--yes", "--over-reservations")

    ticket = handed_in(account, {"notes.txt": "Mine"}, approver=account)
    assert do(account, "land", ticket).outcome == (3, "PATH_RESERVED")
    assert do(other, "land", ticket).result["change"]["state"] == "landed"


@pytest.mark.parametrize("rounds", [4, pytest.param(60, marks=pytest.mark.slow)])
def test_twenty_agents_never_hold_one_path_at_once(account, rounds):
    files = [f"{folder}/{name}.{kind}" for folder in ("a", "b", "a/c", "d") for name in "xyz" for kind in ("py", "md")]
    globs = [*files, "a/**", "b/*.py", "*/x.*", "**/z.md", "a/c/**", "d/?.md", "a/*.md"]
    holding, guard, outcomes = {}, threading.Lock(), []

    def work(number):
        dice, user = random.Random(number), actor(account, f"agent{number}")
        for _ in range(rounds):
            wanted, shared = dice.sample(globs, dice.randint(1, 3)), dice.random() < 0.25
            ran = user("mail", "reserve", "--paths", ",".join(wanted), *["--shared"] * shared)
            outcomes.append(ran.code)
            if ran.code:
                assert user.ok("mail", "status")["reservations"] == []
                continue
            covered = set().union(*(matched(each, files) for each in wanted))
            with guard:
                assert not [each for each, shares in holding.values() if each & covered and not (shares and shared)]
                holding[number] = covered, shared
            time.sleep(dice.random() / 20)
            with guard:
                del holding[number]
            user.ok("mail", "release")

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, range(20)))
    print(outcomes.count(None), "granted of", len(outcomes))
    assert set(outcomes) == {None, "PATH_RESERVED"}
