from support.sources import SUITE, outcomes, suite

COUNTING = 'notes = ctx.documents("notes"); notes.add({}); ctx.report(count=notes.count())'


def errors(repo, **cases):
    return {name: case["error"] and case["error"].partition(":")[0] for name, case in outcomes(repo, **cases).items()}


def count(repo, *flags):
    return repo.ok("test", "run", *flags)["cases"][0]["report"]["count"]


def test_documents_are_added_read_changed_found_and_deleted(account):
    body = """
        notes = ctx.documents("notes")
        first = notes.add({"n": 1, "text": "a\\0é", "tags": [{"x": None}]})
        assert notes.get(first["id"]) == first
        assert notes.set(7, {"n": True})["id"] == "7"
        assert notes.find({"n": 1}) == [first] and notes.count({"n": True}) == 1 and notes.count() == 2
        assert notes.update(first["id"], {"n": True})["text"] == "a\\0é"
        assert notes.get(first["id"])["n"] is True
        assert len(ctx.documents("Notes").find(limit=1)) == 1
        assert notes.delete("7") and not notes.delete("7") and notes.get("7") is None
    """
    assert outcomes(account, life=body)["life"]["error"] is None


def test_a_schema_checks_every_write_to_its_collection(account):
    account.write(
        "components/schemas/new_LineItems.json",
        '{"required": ["n"], "additionalProperties": false, "properties": {"n": {"type": "integer"}}}',
    )
    account.write("components/schemas/new_Remote.json", '{"$ref": "http://127.0.0.1:1/schema"}')
    assert errors(
        account,
        good='items = ctx.documents("line_items"); items.set("a", items.set("a", {"n": 1}))',
        add='ctx.documents("line_items").add({"n": "1"})',
        update='ctx.documents("line_items").update("a", {"extra": 1})',
        kept='assert "extra" not in ctx.documents("line_items").get("a")',
        remote='ctx.documents("remote").add({})',
    ) == {
        "good": None,
        "add": "SCHEMA_VIOLATION",
        "update": "SCHEMA_VIOLATION",
        "kept": None,
        "remote": "SCHEMA_VIOLATION",
    }


def test_bad_writes_are_coded(account):
    assert errors(
        account,
        missing='ctx.documents("n").update("none", {})',
        large='ctx.documents("n").add({"x": "y" * 2_000_000})',
        shape='ctx.documents("n").add([1])',
        reserved='ctx.documents("n").add({"account_id": "mine"})',
        nan='ctx.documents("n").add({"x": float("nan")})',
    ) == {
        "missing": "DOCUMENT_NOT_FOUND",
        "large": "DOCUMENT_TOO_LARGE",
        "shape": "BAD_CALL",
        "reserved": "BAD_CALL",
        "nan": "ValueError",
    }


def test_a_suite_run_sees_only_its_own_documents(account):
    for name in ("Checks", "Others"):
        account.write(SUITE.replace("Checks", name), suite(counts=COUNTING))
    assert [case["report"]["count"] for _ in range(2) for case in account.ok("test", "run")["cases"]] == [1] * 4


def test_shared_documents_are_kept_apart_by_account_and_data_lane(account):
    child = account.ok("accounts", "create", "--name", "Child", "--parent", account.account_id)["accountId"]
    account.write(SUITE, suite(counts=COUNTING))
    account.write(SUITE.replace(".py", ".meta.yml"), "data: Shared")
    assert [count(account), count(account)] == [1, 2]
    assert count(account, "--data-mode", "prod") == count(account, "--as-account", child) == 1
