"""`data erase` leaves no copy in any table or file of the store, and harms nobody else's record."""

import json
import re
import threading
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given, strategies
from sqlalchemy import MetaData, select, text

from remits_data.server.erasing.matching import ERASED, Eraser
from remits_runtime.server.api import Fingerprint
from support.backstage import at_terminal, database, guest, member, store_of
from support.contention import actions, allow_posts, meanwhile, records, run, stored
from support.durable import finished
from support.partner import partner
from support.sources import outcomes
from support.tickets import open_ticket
from support.tools import post, url_of, use

SIGN_UP = """
def run(ctx):
    body = ctx.input["body"]
    scan = ctx.files.add("scan.txt", f"Passport of {body['name']}")
    customer = ctx.documents("customers").add(body | {"scan": scan})
    ctx.log(f"Signed up {body['name']} of {body['city']}", email=body["email"])
    ctx.alert(f"Check {body['name'].upper()}", customer=customer)
    ctx.rest(ctx.input["query"]["url"], "POST", body=customer, params={"who": body["name"]})
    ctx.event("Greet", customer, delay_seconds=3600)
    ctx.call("ticket", type="task", subject=f"Call {body['name']}", description=body["email"])
    return customer["id"]
"""


def places_with(repo, *texts):
    """The tables, and SQLite's files, in which any of these is, in whatever case."""
    wanted, found = re.compile("|".join(map(re.escape, texts)), re.IGNORECASE), set()
    with database(repo) as db:
        (tables := MetaData()).reflect(db.connection())
        for name, table in tables.tables.items():
            found |= {name for row in db.execute(select(table)) if wanted.search(ascii(tuple(row)))}
    files = (repo.state / "platform").glob("platform.sqlite*")
    return found | {each.name for each in files if wanted.search(each.read_bytes().decode("latin-1"))}


def erase(repo, *argv):
    return repo.ok("data", "erase", *argv, "--yes")


def test_a_customer_who_was_renamed_and_deleted_is_gone_from_everywhere_and_her_neighbour_is_whole(account):
    allow_posts(account)
    account.write("components/readers/new_SignUp.py", SIGN_UP)
    rename = 'return ctx.documents("customers").update(given["id"], {"name": given["to"]})'
    actions(account, Greet="return given", Rename=rename, Drop='ctx.documents("customers").delete(given["id"])')
    zelda = {"name": "Zelda Quärtermain", "email": "zq@xylograph.example", "city": "Berlin", "status": "active"}
    bruno = zelda | {"name": "Bruno Bystander", "email": "bruno@example.com"}
    with partner(lambda body: body) as (url, _):
        address = f"{url_of(account, 'reader/SignUp')}?url={quote(url)}"
        hers, his = (post(address, json=each).json() for each in (zelda, bruno))
    run(account, "Rename", id=hers, to="Zelda Wolkenstein")
    account.ok("send", "Greet", "--data", json.dumps({"to": "Zelda Wolkenstein"}), "--follow")
    account.ok("notify", "wait", account.ok("notify", "send", "Ask Zelda Wolkenstein")["eventId"])
    backwards = "Dear Zelda Wolkenstein"[::-1]  # Source is not erased.
    outcomes(account, asks=f'said = "{backwards}"[::-1]; ctx.ai_mock(said); assert not ctx.ai(said)["text"]')
    unrelated = open_ticket(account, subject="The office in Berlin is active")
    run(account, "Drop", id=hers)
    traces = "zelda", "rtermain", "wolkenstein", "xylograph", hers
    before = places_with(account, *traces)

    preview = account.ok("data", "erase", "Customers", hers, "--dry-run")
    refused = account("data", "erase", "customers", hers)
    assert (refused.outcome, places_with(account, *traces)) == ((3, "CONFIRMATION_REQUIRED"), before)
    assert (preview["exists"], preview["identifyingFields"]) == (False, ["email", "id", "name"])
    assert preview["copies"].keys() == {
        *("Objects", "object logs", "Events", "alerts", "HTTP audits", "log lines", "model turns", "tasks"),
        *("task results", "test results", "receipts", "platform events", "stored replies", "tickets"),
    }

    done = erase(account, "customers", hers)
    assert places_with(account, *traces) == set()
    assert (done["copies"], len(done["files"]), len(done["cancelledTasks"])) == (preview["copies"], 1, 1)
    assert account("data", "erase", "customers", hers, "--yes").code == "DOCUMENT_NOT_FOUND"
    [receipt] = account.ok("platform", "audit", "--kind", "erase")["receipts"]
    assert receipt["receiptId"] == done["receiptId"]

    assert stored(account, "customers")[his].items() >= bruno.items()
    account.ok("data", "file", stored(account, "customers")[his]["scan"]["id"], "-o", "scan.txt")
    lines = {each["textPayload"] for each in use(account, "mcp_system_logs")["entries"]}
    assert {"Signed up Bruno Bystander of Berlin", f"Signed up {ERASED} of {ERASED}"} <= lines
    assert account.ok("ticket", "read", "--ticket", unrelated)["subject"] == "The office in Berlin is active"
    assert sorted(each["status"] for each in records(account, "event")) == ["CANCELLED", "COMPLETED", "SCHEDULED"]
    for command in (("runs",), ("test", "status"), ("activity", "inspect")):
        assert account(*command).code != "INTERNAL_ERROR"


def test_the_addresses_that_a_failed_run_asked_are_erased_too(account):
    looking = """
        person = things.set("1", {"email": given["email"]})
        ctx.commit()
        ctx.rest(f"{given['url']}/people/{person['email']}")
        raise KeyError
    """
    actions(account, Look=looking)
    with partner(lambda _: {}) as (url, _):
        failed = finished(account, "Look", url=url, email="perpetua@quillfeather.example")
    assert "quillfeather" in failed["exchanges"][0]["name"]
    erase(account, "things", "1")
    assert places_with(account, "quillfeather") == set()


def test_what_others_share_stays_and_is_named_and_it_takes_an_administrator(account):
    fill = """
        scan = ctx.files.add("terms.pdf", b"terms")
        for id, email in (("1", "ignatius@one.example"), ("2", "ignatius@two.example")):
            person = things.set(id, {"name": "Ignatius Namesake", "email": email, "nick": "Iggy", "terms": scan})
            ctx.log(f"{id}: {person['name']} <{email}>")
        ctx.documents("orders").add({"billTo": "ignatius@one.example"})
        ctx.log("Ignatius Namesake, or Iggy, called")
    """
    actions(account, Fill=fill)
    run(account, "Fill")
    developer = guest(account, member(account, f"developer{account.account_id}@example.com"))
    assert (
        developer("data", "erase", "things", "1", "--dry-run", "--account-id", account.account_id).code == "FORBIDDEN"
    )
    assert account("data", "erase", "things", "1", "--yes", "--data-mode", "prod").code == "DOCUMENT_NOT_FOUND"
    assert account.ok("data", "erase", "things", "1", "--keep", "email", "--dry-run")["copies"] == {}
    exit_code, screen = at_terminal(account, "data", "erase", "things", "1", "--also", "iggy", typing="yes\n")
    assert exit_code == 0
    assert "1 other document of orders" in screen
    assert "1 file that other documents refer to" in screen
    assert list(stored(account)) == ["2"]
    assert {each["textPayload"] for each in use(account, "mcp_system_logs")["entries"]} >= {
        f"1: {ERASED} <{ERASED}>",
        "2: Ignatius Namesake <ignatius@two.example>",
        f"{ERASED}, or {ERASED}, called",
    }


def test_a_run_that_had_read_the_document_neither_brings_it_back_nor_leaves_a_copy(account):
    copy = """
        if person := things.get("a"):
            ctx.log(person["name"])
            ctx.rest(given["url"])
            things.set("a", {"name": person["name"], "seen": True})
    """
    actions(account, Fill='things.set("a", {"name": given["who"]})', Copy=copy)
    run(account, "Fill", who="Ottoline Overtaken")
    erasing = threading.Thread(target=erase, args=(account, "things", "a"))

    def until_it_is_deleted():
        erasing.start()
        while stored(account):
            pass

    with meanwhile(until_it_is_deleted) as (url, _):
        run(account, "Copy", url=url)
    erasing.join()
    assert places_with(account, "ottoline") == set()


ADA = {"name": "Ada Løve-Müller", "city": "New York", "status": "on hold", "age": 37}


def eraser_of(document):
    values = [Fingerprint.of(*each) for each in document.items()]
    return Eraser((each for each in values if each.distinctness), (each for each in values if not each.distinctness))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("?who=Ada%20L%C3%B8ve-M%C3%BCller&x=1", "?who=*&x=1"),
        ("<b>ADA L&oslash;ve M&#252;ller</b>", "<b>*</b>"),
        ('cut: {"a": "\\nAda L\\u00f8ve-Mu\u0308ller', 'cut: {"a": "\\n*'),
        ("Ada Løve-Müller;New York\r\nBob;New York\r\n", "*;*\r\nBob;New York\r\n"),
        ("Nada Løve-Müller is on hold in New York", "Nada Løve-Müller is on hold in New York"),
        ([ADA | {"n": 37}, ADA | {"name": "Bob"}], [dict.fromkeys(ADA, "*") | {"n": 37}, ADA | {"name": "Bob"}]),
        ({"Ada Løve-Müller": {"age": 37}, "Bob": {"age": 37}}, {"*": {"age": "*"}, "Bob": {"age": 37}}),
        (json.dumps([["Ada Løve-Müller", "New York"], ["Bob", "New York"]]), '[["*", "*"], ["Bob", "New York"]]'),
    ],
)
def test_a_copy_is_an_identifying_value_however_it_is_spelt_and_what_stands_beside_it(before, after):
    assert json.dumps(eraser_of(ADA).erased(before)).replace(ERASED, "*") == json.dumps(after)


@given(strategies.text(), strategies.text(), strategies.sampled_from([str, quote, json.dumps, str.upper]))
def test_any_text_around_a_copy_stays_as_it_is(first, last, spelt):
    eraser, name = eraser_of({"name": "Ada Müller"}), spelt("Ada Müller")
    assert eraser.erased(f"-{first} {last}") == f"-{first} {last}"
    quotes = '"' * (spelt is json.dumps)
    assert eraser.erased(f"-{first} {name} {last}") == f"-{first} {quotes}{ERASED}{quotes} {last}"


@pytest.mark.slow
def test_an_erase_is_unfinished_while_a_long_read_keeps_old_pages(cli):
    cli.ok("init", "acme", "--empty")
    actions(repo := cli.at("acme"), Set='things.set("c-1007", given)')
    run(repo, "Set", email="ann.lee@example.org")
    with closing(store_of(repo)) as store, store.read() as backup:
        backup.execute(text("SELECT count(*) FROM documents"))
        assert repo("data", "erase", "things", "c-1007", "--yes").outcome == (1, "ERASE_UNFINISHED")
    erase(repo, "things", "c-1007")
    assert places_with(repo, "ann.lee") == set()
