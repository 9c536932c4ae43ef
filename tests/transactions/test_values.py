"""Decimals, missing fields, and many documents at once."""

import json

import pytest

from support.backstage import eventually
from support.contention import actions, run, stored
from support.sources import outcomes
from support.tools import post, url_of, use

LONG = "12345678901234567890.123456789"
SCHEMA = {
    "$defs": {"money": {"type": "number", "format": "decimal", "minimum": 0.01}},
    "properties": {
        "amount": {"$ref": "#/$defs/money"},
        "text": {"type": "string", "format": "decimal"},
        "lines": {"items": {"properties": {"price": {"format": "decimal", "multipleOf": 0.01}}}},
    },
}


def test_a_decimal_field_comes_back_exact_whatever_was_written_there(account):
    account.write("components/schemas/new_Things.json", json.dumps(SCHEMA))
    actions(account, Same="return given")
    body = f"""
        from decimal import Decimal
        things = ctx.documents("things")
        for given in (Decimal("12.50"), Decimal("{LONG}"), "9.990", 0.01, 100):
            id = things.add({{"amount": given, "text": given}})["id"]
            found = things.get(id)
            assert [(type(found[name]), str(found[name])) for name in ("amount", "text")] == [(Decimal, str(given))] * 2
        for field in ("amount", "text"):
            ordered = [str(each[field]) for each in things.find(order_by=field)]
            assert ordered == ["0.01", "9.990", "12.50", "100", "{LONG}"]
            assert things.count([(field, ">", "12.5")]) == 2 and things.count({{field: Decimal("12.5000")}}) == 1
        line = things.add({{"lines": [{{"price": 19.99}}], "free": Decimal("0.10"), "plain": 0.1}})
        line = things.update(line["id"], {{"note": "x"}})
        kinds = repr([line["lines"][0]["price"], line["free"], line["plain"]])
        assert kinds == "[Decimal('19.99'), Decimal('0.10'), 0.1]"
        assert str(ctx.action("Same", Decimal("{LONG}"))) == "{LONG}"
        for bad in ({{"amount": Decimal("0.009")}}, {{"text": "1,200"}}, {{"lines": [{{"price": Decimal("{LONG}")}}]}}):
            with raises("SCHEMA_VIOLATION"):
                things.add(bad)
        ctx.report(amount=Decimal("1.50"), long=Decimal("{LONG}"))
    """
    results = outcomes(
        account, exact=body, endless='import decimal; ctx.documents("x").add({"n": decimal.Decimal("NaN")})'
    )
    assert (results["exact"]["error"], results["exact"]["report"]) == (None, {"amount": 1.5, "long": LONG})
    assert "must be finite" in results["endless"]["error"]


@pytest.mark.slow
def test_groovy_and_python_pass_decimals_to_each_other(account, program):
    program("groovy")
    account.write("components/schemas/new_Things.json", json.dumps(SCHEMA))
    actions(
        account,
        Kinds='return [type(each).__name__ for each in (*given, things.get("a")["amount"], things.get("a")["other"])]',
    )
    source = f"""
        def things = documents('things')
        things.set('a', [amount: 12.50, other: 12.50, long: {LONG}])
        things.addMany((1..600).collect {{ [amount: it] }})
        def found = things.get('a')
        [found.amount.toString(), found.long.toString(), action('Kinds', [12.50, 0.1, {LONG}]),
         things.scan([['long', 'missing']]).collect {{ it.amount }}.sum()]
    """
    account.write("components/actions/new_Write.groovy", source)
    assert run(account, "Write") == ["12.50", LONG, ["float", "float", "Decimal", "Decimal", "float"], 180300]


def test_tools_show_sort_and_sum_decimals_as_numbers_and_text_from_before_the_format_too(account):
    actions(account, Add='things.set(given["id"], {"text": given["n"], "amount": Decimal(given["n"])})')
    run(account, "Add", id="a", n="10.10")
    account.write("components/schemas/new_Things.json", json.dumps(SCHEMA))
    run(account, "Add", id="b", n="9.20")
    run(account, "Add", id="c", n=LONG)
    found = use(
        account,
        "mcp_firestore_search",
        collection="things",
        filters=[{"field": "text", "op": ">", "value": "9"}],
        aggregation={"sum": ["amount", "text"]},
    )
    assert [(each["amount"], each["text"]) for each in found["documents"]] == [
        (9.2, "9.20"),
        (10.1, "10.10"),
        (LONG, LONG),
    ]
    assert found["aggregation"]["sum"] == dict.fromkeys(("amount", "text"), "12345678901234567909.423456789")


def test_a_decimal_reaches_an_event_as_one_and_the_outside_as_json(account):
    actions(account, Note='things.set("a", {"kind": type(given["n"]).__name__})')
    source = """
        from decimal import Decimal

        def run(ctx):
            ctx.event("Note", {"n": Decimal("0.10")})
            return {"n": Decimal("0.10"), "page": ctx.render("Row", {"n": Decimal("0.10")})}
    """
    account.write("components/readers/new_Inbox.py", source)
    account.write("components/html-templates/new_Row.html", "{{ n }}")
    assert post(url_of(account, "Inbox"), json={}).json() == {"n": 0.1, "page": "0.10"}
    assert eventually(lambda: stored(account)) == {"a": {"kind": "Decimal"}}


def test_a_filter_finds_the_documents_that_lack_a_field(account):
    body = """
        things.set("a", {"k": 1}), things.set("b", {"k": 1, "email": None}), things.set("c", {"k": 2, "email": "x"})
        searches = [("email", "missing")], [("email", "exists")], [("email", "exists", False), ("k", "==", 2)]
        pending = [[each["id"] for each in things.find(where)] for where in searches]
        ctx.commit()
        assert pending == [[each["id"] for each in things.find(where)] for where in searches]
        return pending
    """
    actions(account, Fill=body)
    assert run(account, "Fill") == [["a"], ["b", "c"], []]
    missing = [{"field": "email", "op": "IS_MISSING"}]
    for more in ({}, {"orderBy": "k"}):
        found = use(account, "mcp_firestore_search", collection="things", filters=missing, **more)
        assert (found["total"], [each["id"] for each in found["documents"]]) == (1, ["a"])


@pytest.mark.parametrize("committing", ["pass", "ctx.commit()"])
def test_a_scan_walks_each_match_once_and_not_what_is_added_meanwhile(account, committing):
    body = f"""
        things.add_many({{"n": n, "kind": n % 2}} for n in range(1200))
        ctx.commit()
        things.add_many({{"n": n, "kind": n % 2}} for n in range(1200, 2400))
        things.update(things.find({{"n": 1100}})[0]["id"], {{"kind": 1}})
        things.delete(things.find({{"n": 1101}})[0]["id"])
        walked = []
        for each in things.scan({{"kind": 1}}):
            walked.append(each["n"])
            if each["n"] % 200 == 1:
                things.update(each["id"], {{"seen": True}})
                things.add({{"n": -1, "kind": 1}})
                {committing}
        return walked
    """
    actions(account, Walk=body)
    assert run(account, "Walk") == sorted({*range(1, 2400, 2), 1100} - {1101})
