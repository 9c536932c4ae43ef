"""A check that could never fail is an error that names its line."""

from support.sources import suite

NEVER_FAILING = {
    "py": [
        'assert (1 == 2, "why")',
        'assert ctx.input.get("state") == "open" or "closed"',
        "assert (each == 2 for each in [1])",
        "1 == 2",
        "return 1 == 2",
        "return 1 == 1",
        "pass\n@case('b')\ndef _(ctx): return {}.get('ok', False)",
        "pass\ndef test_total(ctx): ...",
        "pass\ndef adds_tax(ctx): assert False",
        "pass\nclass TestTotals:\n    def test_one(self): ...",
    ],
    "groovy": [
        "assert [1 == 2, 'why']",
        "assert input.state == 'open' || 'closed'",
        "1 == 2; log('done')",
        "[1].each { it == 2 }",
        "return 1 == 1",
        "}\ntest('b') { [1].isEmpty()",
        "}\nvoid testTotal() { assert false",
    ],
}
SHAPES = {"py": "from remits import case\n@case('a')\ndef _(ctx):\n    {}\n", "groovy": "//\n//\ntest('a') {{\n{} }}\n"}
SOUND = {
    "py": """
        from remits import case, teardown
        def test_invoice(ctx):
            return {"total": 1}
        def is_small(total):
            return total < 5
        @teardown
        def _(ctx):
            return ctx.documents("notes").delete("none")
        @case("uses helpers")
        def _(ctx):
            def is_one(total):
                return total == 1
            assert (is_small(test_invoice(ctx)["total"]) and is_one(1)), "why"
            return ctx.documents("notes").add({})
    """,
    "groovy": """
        def testInvoice() { [total: 1] }
        boolean isSmall(total) { total < 5 }
        teardown { documents('notes').delete('none') }
        test('uses helpers') {
            def isOne = { it == 1 }
            assert isSmall(testInvoice().total) && [1].every { it == 1 } && isOne(1), 'why'
            documents('notes').add([:])
        }
    """,
}


def test_a_check_that_could_never_fail_is_an_error_at_its_line(account, language):
    bodies = {f"Mistake{number}": body for number, body in enumerate(NEVER_FAILING[language])}
    for name, body in bodies.items():
        account.write(f"components/tests/new_{name}.{language}", SHAPES[language].format(body))
    account.write(f"components/tests/new_Sound.{language}", SOUND[language])
    cases = account("test", "run").result["cases"]
    lines = {case["suite"].replace(" ", ""): case["line"] for case in cases if case["status"] == "failed"}
    assert lines == {name: 4 + bool("\n" in body) + ("class" in body) for name, body in bodies.items()}
    assert [case["status"] for case in cases if case["suite"] == "Sound"] == ["passed"]


def test_an_action_whose_guard_is_always_true_is_not_staged(account):
    account.write("components/actions/new_Pay.py", 'def run(ctx):\n    assert (ctx.input["amount"] > 0, "negative")\n')
    account.write("components/tests/new_Checks.py", suite(pays='ctx.action("Pay", {"amount": -1})'))
    refused = account("test", "run")
    assert "new_Pay.py:2" in refused.stderr
    assert "always true" in refused.stderr


def test_a_case_with_an_option_that_nobody_knows_is_refused(account):
    account.write("components/tests/new_Odd.py", "from remits import case\n@case('a', row=[1])\ndef _(ctx): assert ctx")
    assert account("test", "run").result["cases"][0]["error"].startswith("BAD_SUITE: on this platform a case takes")
