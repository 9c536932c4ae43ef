import shlex
import threading

from sqlalchemy import select

from remits_data.server.tables import TransferPart
from support.backstage import database, request
from support.documents import PROD, declare, exported, fill, load, run_action, stored

MONEY = {"type": "number", "format": "decimal"}


def errors_of(ran):
    assert ran.outcome == (2, "BAD_IMPORT"), ran.stdout + ran.stderr
    return {each["line"]: each["message"] for each in ran.result["errors"]}


def counts_of(result):
    return result["added"], result["replaced"], result["unchanged"]


def test_an_import_names_each_bad_row_and_stores_none(account):
    declare(account, "Bills", {"total": MONEY, "pin": {"type": "integer", "sensitive": True}}, [["number"]])
    fill(account, "bills", [{"id": "old", "number": 1}])
    ran = load(account, "bills", [
        {"id": "good", "number": 2}, {"total": "much"}, {"number": 1}, "", {"number": 2}, {"id": "good"}, "{", "[]",
        {"id": []}, '{"a": NaN}', '{"a": 1, "a": 2}', '{"a": "\\ud800"}', {"pin": "secret-pin"}, {"a": "[REDACTED]"},
        {"account_id": 5}, '{"a": %s}' % ("[" * 30 + "]" * 30), '{"a": 1e99999}', '{"\\ud800": 1, "\\ud800": 2}',
    ])  # fmt: skip
    causes = {
        2: "$.total", 3: "document 'old' with the same number", 5: "line 1 has the same number",
        6: "line 1 has the same id",
        7: "not valid JSON", 8: "JSON object", 9: "an id is", 10: "NaN", 11: "given twice", 12: "half of", 13: "$.pin",
        14: "$.a holds [REDACTED]", 15: "account_id", 16: "levels deep", 17: "beyond", 18: "given twice",
    }  # fmt: skip
    errors = errors_of(ran)
    assert {line: cause for line, cause in causes.items() if cause in errors[line]} == causes
    assert errors.keys() == causes.keys()
    assert "line 5: line 1 has the same number" in ran.stderr
    assert "secret-pin" not in ran.stderr
    assert list(stored(account, "bills")) == ["old"]


def test_a_dry_run_meets_the_checkouts_schema_and_changes_nothing(account):
    fill(account, "bills", [{"id": "old", "number": 1}])
    declare(account, "Bills", {}, [["number"]])
    assert "'old'" in errors_of(load(account, "bills", [{"number": 1}], "--dry-run"))[1]
    tried = load(account, "bills", [{"number": 2}, {"id": "old"}], "--dry-run")
    assert (counts_of(tried.result), tried.result["receiptId"]) == ((1, 1, 0), None)
    assert stored(account, "bills") == {"old": {"number": 1}}
    assert account.ok("data", "collections")["collections"][0]["schemaName"] is None

    done = account(*shlex.split(tried.envelope.next_actions[0].command)[1:])
    assert "Staged: components/schemas/new_Bills.json" in done.stdout
    assert counts_of(done.result) == (1, 1, 0)


def test_importing_a_file_again_adds_nothing_and_keeps_what_runs_did_since(account):
    rows = [{"paid": 0}, {"paid": 0}, {"id": 7, "paid": 1}]
    assert counts_of(fill(account, "bills", rows)) == (3, 0, 0)
    run_action(
        account, "bills = ctx.documents('bills'); [bills.update(each['id'], {'paid': 9}) for each in bills.find()]"
    )
    assert counts_of(fill(account, "bills", rows)) == (0, 1, 2)
    assert [each["paid"] for each in stored(account, "bills").values()] == [9, 9, 1]
    assert counts_of(fill(account, "bills", rows[:1])) == (1, 0, 0)


def test_documents_far_apart_in_a_large_file_may_swap_their_unique_keys(account):
    declare(account, "Seats", {}, [["seat"]])
    seats = [{"id": f"s{n}", "seat": n, "note": "." * 5000} for n in range(450)]
    fill(account, "seats", seats)
    seats[0]["seat"], seats[-1]["seat"] = 449, 0
    assert counts_of(fill(account, "seats", seats)) == (0, 2, 448)
    assert [each["seat"] for each in stored(account, "seats").values()] == [each["seat"] for each in seats]
    assert "'s449'" in errors_of(load(account, "seats", [{"seat": 0}]))[1]
    with database(account) as db:
        assert not db.scalars(select(TransferPart.position).filter_by(account_id=account.account_id)).all()


def test_prod_has_the_live_schema_a_banner_and_no_rule_fires(account):
    declare(account, "Bills", {"total": MONEY}, required=["total"])
    account.write("components/rules/new_Never.py", "def run(ctx): raise ValueError")
    account.write("components/rules/new_Never.meta.yml", "collection: bills")
    account.land()
    [schema] = account.cwd.glob("components/schemas/*.json")
    schema.write_text("{}")
    assert "'total' is a required" in errors_of(load(account, "bills", [{}], *PROD))[1]
    assert fill(account, "bills", [{}])["added"] == 1
    ran = load(account, "bills", [{"total": 1}], *PROD)
    assert "*** PROD DATA WRITE: data import" in ran.stderr
    assert (ran.result["added"], ran.result["receiptId"][:3]) == (1, "rc_")


def test_a_masked_export_leaks_nothing_and_its_import_keeps_the_real_values(account):
    iban = "DE89370400440532013000"
    declare(account, "People", {"iban": {"type": "string", "sensitive": True}, "owes": MONEY})
    ada = {"iban": iban, "note": f"pay {iban}", "bank": {"password": "hunter2!", "city": "Ulm"}, "owes": 1.5}
    fill(account, "people", [{"id": "ada", **ada}])
    for name in ("out.csv", "out.jsonl"):
        ran = account("data", "export", "people", "--output", name)
        text = (account.cwd / name).read_text("utf-8")
        assert (ran.result["masked"], iban in text, "hunter2" in text) == (1, False, False)
        assert "no backup" in ran.envelope.warnings[0]
        assert "[REDACTED]" in errors_of(account("data", "import", "others", name)).popitem()[1]
        ada["bank"]["city"] += "!"
        account.write(name, text.replace("Ulm", "Ulm!"))
        assert account.ok("data", "import", "people", name)["replaced"] == 1
        assert stored(account, "people") == {"ada": ada}
    assert not [log for log in account.cwd.glob(".remits-cli/sessions/*") if "eyJpZCI" in log.read_text()]
    assert (account.cwd / "out.jsonl").stat().st_mode & 0o777 == 0o600


def test_a_run_that_read_before_an_import_does_not_write_over_it(account):
    fill(account, "sums", [{"id": "a", "base": 0, "runs": 0}])
    body = "sums = ctx.documents('sums'); a = sums.get('a'); __import__('time').sleep(0.5); "
    run_action(account, body + "sums.set('a', {'base': a['base'], 'runs': a['runs'] + 1})")
    running = threading.Thread(
        target=account.ok, args=("tool", "--name", "mcp_run_action", "--input", '{"actionId": "Probe"}')
    )
    running.start()
    running.join(0.3)
    fill(account, "sums", [{"id": "a", "base": 100, "runs": 0}])
    running.join()
    assert stored(account, "sums")["a"]["base"] == 100


def test_decimals_big_numbers_and_nesting_come_back_exactly_from_both_formats(account):
    properties = {
        "total": MONEY,
        "rate": {"type": "string", "format": "decimal"},
        "lines": {"items": {"properties": {"net": MONEY}}},
    }
    for name in ("First", "Second", "Third"):
        declare(account, name, properties)
    document = (
        "{'total': Decimal('12.50'), 'rate': Decimal('0.10'), 'big': 10**30 + 1, 'free': Decimal('1.10'), 'tiny': 1e-7,"
        " 'lines': [{'net': Decimal('0.1234567890123456789012')}], 'none': None, 'formula': '=1+1', 'zip': '007'}"
    )
    run_action(account, f"ctx.documents('first').set('007', {document})")
    [line] = exported(account, "first")
    assert '"total": 12.50, "rate": "0.10", "big": 1000000000000000000000000000001' in line
    for name, file in (("second", "a.jsonl"), ("third", "a.csv")):
        account.ok("data", "export", "first", "--output", file)
        account.ok("data", "import", name, file)
        assert exported(account, name) == [line]
        assert run_action(account, f"return repr({document})[:-1] in repr(ctx.documents('{name}').get('007'))") is True
    heading, row = (account.cwd / "a.csv").read_text("utf-8-sig").splitlines()
    assert heading == "id,total,rate,big:number,free,tiny,lines,none:json,formula,zip"
    assert row.startswith("'007,12.50,0.10,'1000")
    assert row.endswith("'=1+1,'007")


def test_documents_with_more_fields_than_a_csv_file_may_have_are_exported_as_lines(account):
    fill(account, "wide", [{f"{half}{n}": n for n in range(600)} for half in "ab"])
    codes = [account("data", "export", "wide", "--output", f"../wide.{kind}").code for kind in ("csv", "jsonl")]
    assert (codes, (account.cwd.parent / "wide.csv").exists()) == (["TOO_MANY_COLUMNS", None], False)


def test_a_part_of_a_file_that_has_gone_is_named(account):
    answer = request(
        account, "data/parts/get", {"transferId": "0" * 32, "position": 1}, repoAccountId=account.account_id
    )
    assert answer.json()["error"]["code"] == "TRANSFER_LOST"
