"""What a suite can declare, and how its failures read, in both languages."""

from support.backstage import follow

FIXTURES = {
    "py": """
        from remits import case, setup, setup_suite, teardown, teardown_suite

        @setup_suite
        def _(ctx):
            return {"customer": ctx.documents("customers").add({"name": "Ann"})["name"]}

        @setup
        def _(ctx):
            ctx.report(before=ctx.documents("open").count())
            return {"id": ctx.documents("open").add({})["id"]}

        @teardown
        def _(ctx):
            ctx.report(tidied=ctx.documents("open").delete(ctx.input["id"]))

        @teardown_suite
        def _(ctx):
            assert ctx.input["customer"] == "Bob"

        @case("exits")
        def _(ctx):
            import os; os._exit(3)

        @case("doubles {n}", rows=[{"n": 1, "twice": 2}, {"n": 2, "twice": 5}])
        def _(ctx, row):
            assert ctx.input["customer"] == "Ann"
            assert row["n"] * 2 == row["twice"]

        @case("pairs", rows=[(1, "a"), (1, "a")])
        def _(ctx, row):
            ctx.measure(first=row[0], right=True)

        @case("later", skip="not built")
        def _(ctx):
            assert False

        @case("on Sundays")
        def _(ctx):
            ctx.skip("it is Monday")
            assert False

        @case("empty", rows=[])
        def _(ctx, row): ...

        @case("misspelt", skipp=True)
        def _(ctx): ...
    """,
    "groovy": """
        setupSuite { [customer: documents('customers').add(name: 'Ann').name] }
        setup {
            report(before: documents('open').count())
            [id: documents('open').add([:]).id]
        }
        teardown { report(tidied: documents('open').delete(input.id)) }
        teardownSuite { assert input.customer == 'Bob' }

        test('exits') { Runtime.runtime.halt(3) }
        test('doubles {n}', rows: [[n: 1, twice: 2], [n: 2, twice: 5]]) { row ->
            assert input.customer == 'Ann'
            assert row.n * 2 == row.twice
        }
        test('pairs', rows: [[1, 'a'], [1, 'a']]) { first, second -> measure(first: first, right: true) }
        test('later', skip: 'not built') { assert false }
        test('on Sundays') {
            skip('it is Monday')
            assert false
        }
        test('empty', rows: []) { }
        test('misspelt', skipp: true) { }
    """,
}


def test_fixtures_rows_and_skips(account, language):
    account.write(f"components/tests/new_Checks.{language}", FIXTURES[language])
    result = account("test", "run").result
    assert [(case["name"], case["status"]) for case in result["cases"]] == [
        ("exits", "failed"),
        ("doubles 1", "passed"),
        ("doubles 2", "failed"),
        ("pairs [1, a]", "passed"),
        ("pairs [1, a] #2", "passed"),
        ("later", "skipped"),
        ("on Sundays", "skipped"),
        ("empty", "failed"),
        ("misspelt", "failed"),
        ("(the suite itself)", "failed"),
    ]
    cases = {case["name"]: case for case in result["cases"]}
    for name in ("exits", "doubles 1", "doubles 2", "on Sundays"):
        assert cases[name]["report"] == {"before": 0, "tidied": True}
    assert (cases["later"]["error"], cases["on Sundays"]["error"]) == ("not built", "it is Monday")
    assert cases["pairs [1, a]"]["metrics"] == {"first": 1, "right": 1}
    assert "not skipp" in cases["misspelt"]["error"]
    assert (result["passed"], result["failed"], result["skipped"], result["total"]) == (3, 5, 2, 10)
    chosen = account("test", "run", "--names", "pairs|doubles 1").result["cases"]
    assert [case["name"] for case in chosen[:-1]] == ["doubles 1", "pairs [1, a]", "pairs [1, a] #2"]


FIELDS = (  # noqa: SIM905
    "processingStatus feeBreakdownChecked interchangeTotal merchantCategory settlementCurrency chargebackCount "
    "statementPeriod authorisationFee minimumMonthlyFee terminalRental refundVolume effectiveRate schemeFees "
    "crossBorderVolume debitShare pciCharge gatewayFee vatAmount"
).split()
RAISED = [
    "no rate card for merchant {id} on 2026-0{n}-1{n}",
    "page {n} of {id} is unreadable",
    "{id} is off by {n}.{n}5",
]
CASES = {
    "py": ('@case("{}")\ndef _(ctx):\n    statement = {{"id": "{}"}}\n    {}\n', 'assert statement.get("{}") == {}'),
    "groovy": (
        "test('{}') {{\n    def statement = [id: '{}', data: [:]]\n    {}\n}}\n",
        "assert statement.data.{} == {}",
    ),
}
RAISING = {"py": "raise ValueError({!r})", "groovy": "throw new IllegalStateException({!r})"}


def test_92_cases_with_21_roots_fit_in_4_kb_and_the_suggestion_reruns_one_of_the_largest(account, language):
    case, check = CASES[language]
    source = ["from remits import case\n" if language == "py" else ""]
    for number, cause in enumerate([3] * 7 + [0, 0, 0, 1, 1, 1, 2, 2, 4, *range(4, 21)]):
        key = f"ST-{number * 7919:x}{number:04}c"
        if cause < len(RAISED):
            body = RAISING[language].format(RAISED[cause].format(id=key, n=number % 9 + 1))
        else:
            body = check.format(FIELDS[cause - 3], number * 37.5)
        source.append(case.format(f"statement {number} of the bundled UK set reconciles with its fees", key, body))
    source += [case.format(f"fine {number}", number, "assert statement") for number in range(59)]
    account.write(f"components/tests/new_StatementReaderCalculations.{language}", "".join(source))
    ran = account("test", "run", "--workspace", "w")
    assert "Cases: 59 passed, 33 failed, 92 total" in ran.stdout
    assert [root["count"] for root in ran.result["failureRoots"]] == [7, 3, 3, 2, 2, *[1] * 16]
    assert ran.stdout.count("e.g. ") == 21
    assert len((ran.stdout + ran.stderr).encode()) < 4000
    assert [case["name"] for case in follow(account, ran).result["cases"]] == [ran.result["failureRoots"][0]["example"]]
