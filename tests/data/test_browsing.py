import shlex

from support.documents import PROD, declare, fill, stored
from support.tools import use


def test_collections_are_listed_with_their_sizes_and_schemas(account):
    account.write("components/schemas/new_LineItems.json", "{}")
    account.write("components/actions/new_Fill.py", "def run(ctx): ctx.documents('Notes').add_many([{}, {}])")
    use(account, "mcp_run_action", actionId="Fill")
    assert account.ok("data", "collections")["collections"] == [
        {"name": "lineitems", "documents": 0, "schemaName": "Line Items"},
        {"name": "notes", "documents": 2, "schemaName": None},
    ]
    assert account.ok("data", "collections", "--data-mode", "prod")["total"] == 0


def test_conditions_are_typed_by_the_schema_and_as_people_write_them(account):
    properties = {
        "code": {"type": "string"},
        "total": {"type": "number", "format": "decimal"},
        "ok": {"type": "boolean"},
    }
    declare(account, "Orders", properties)
    fill(account, "orders", [
        {"id": "a", "code": "007", "total": 5, "ok": True, "n": 5, "email": "a@x", "tags": ["x"],
         "to": {"city": "Köln"}},
        {"id": "b", "code": "7", "total": 10.5, "ok": False, "n": "5", "email": None, "note": "salt and pepper"},
        '{"id": "c", "code": "a,b", "total": 5.00000000000000000001, "n": 6}',
    ])  # fmt: skip

    def ids(*flags):
        return "".join(each["id"] for each in account.ok("data", "query", "orders", *flags)["documents"])

    expected = {
        "code=007": "a", "code = 7": "b", "total>5": "cb", "total==10.50": "b", "ok=TRUE": "a", "n=5": "ab",
        "n='5'": "b", "n>=6": "c", "n!=5": "c", "email missing": "c", "email is present": "ab", "email=null": "b",
        "code in 7, 'a,b'": "bc", "code not in (7,007)": "c", "tags contains x": "a", "to.city=Köln": "a",
        "code starts with 00": "a", "note=salt and pepper": "b", "id=c": "c",
    }  # fmt: skip
    assert {each: ids("--where", each) for each in expected} == expected
    assert ids("--where", "total>5", "--where", "n=5") == "b"
    assert ids("--order-by", "-total", "--limit", 2) == "bc"
    assert ids("--order-by", "total desc", "--offset", 2) == "a"
    for bad in ("total", "total=five", "n=5 and ok=true", "n=5,ok=true", "n=>5", "a..b=1", "n in "):
        assert account("data", "query", "orders", "--where", bad).outcome == (2, "USAGE"), bad


def test_documents_are_shown_masked_as_a_table_and_a_suite_runs_own_are_not(account):
    declare(account, "People", {"iban": {"type": "string", "sensitive": True}})
    fill(account, "people", [{"id": "-1", "name": "Ada\x1b[2J", "iban": "DE89370400440532013000"}])
    account.write(
        "components/tests/new_Own.py",
        "from remits import case\n@case('a')\ndef _(ctx): ctx.documents('people').add({})",
    )
    account.ok("test", "run")

    shown = account("data", "query", "people")
    assert shown.stdout.splitlines()[:3] == [
        "people: 1 document.",
        "id  name        iban",
        "-1  Ada\\x1b[2J  [REDACTED]",
    ]
    one = account.ok(*shlex.split(shown.envelope.next_actions[0].command)[1:])
    assert one["document"]["iban"] == "[REDACTED]"
    assert list(stored(account, "people")) == ["-1"]
    for flags in (("--where", "iban=DE"), ("--order-by", "iban")):
        assert account("data", "query", "people", *flags).outcome == (2, "MASKED_FIELD")
    assert account("data", "get", "people", "nobody").code == "NOTHING_FOUND"
    assert "Did you mean people?" in account("data", "query", "peple").envelope.warnings[0]
    assert account("data", "export", "peple", "--output", "a.csv").code == "NOTHING_FOUND"
    assert account("data", "query", "?").outcome == (2, "USAGE")


def test_each_command_offers_a_next_action_that_works(account):
    def follow(*line):
        action = account(*line).envelope.next_actions[0]
        assert account(*shlex.split(action.command)[1:]).envelope.ok, action.command

    follow("data", "collections")
    fill(account, "notes", [{"id": "a"}], *PROD)
    follow("data", "copy", "notes", "--from", "prod", "--to", "test", "--dry-run")
    follow("data", "export", "notes", "--output", "my notes.csv")
    follow("data", "import", "notes", "my notes.csv")
    follow("data", "get", "notes", "a")
    follow("data", "query", "notes", "--where", "id=b")
    follow("data", "collections")


def test_only_the_fields_that_are_asked_for_are_shown(account):
    fill(account, "orders", [{"id": "a", "total": 5, "note": "Fragile"}])
    [shown] = account.ok("data", "query", "orders", "--fields", "total")["documents"]
    assert shown == {"id": "a", "account_id": account.account_id, "total": 5}
