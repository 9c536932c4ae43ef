import socket

import pytest

from support.sources import ACTION, SUITE, outcomes, suite


def failures(results):
    return {name: case["error"] for name, case in results.items() if case["status"] != "passed"}


def test_a_failed_assert_shows_the_expression_its_values_and_its_place(account):
    body = """
        seen = []
        größe = {"total": 5}
        assert größe["total"] + len([seen.append(1)]) == len(seen), "sums differ"
    """
    case = outcomes(account, sums=body)["sums"]
    assert (case["file"], case["line"]) == (SUITE, 8)
    assert case["error"] == 'assert größe["total"] + len([seen.append(1)]) == len(seen): sums differ'
    assert case["values"].items() >= {'größe["total"]': "5", "len(seen)": "1"}.items()


def test_rewritten_asserts_keep_their_meaning(account):
    body = """
        assert (n := 3) and [x for x in range(n) if x] == [1, 2] and f"{n!r:>2}" == " 3"
        assert True or 1 / 0, 1 / 0
        assert max(*[1, 2], key=lambda x: -x) == 1 and "abc"[1:] == "bc" and {**{"a": 1}}
        class Child(dict):
            assert 1
            def keys(self):
                assert list(super().keys()) == []
        Child().keys()
    """
    assert failures(outcomes(account, meaning=body)) == {}


def test_an_actions_error_is_reported_at_its_own_line_and_can_be_expected(account):
    account.write(ACTION, "def run(ctx):\n    raise ValueError(f'no {ctx.input}')\n")
    results = outcomes(
        account,
        uncaught='ctx.action("answer", 7)',
        caught='with raises("ValueError: no 8"): ctx.action("ANSWER", 8)',
        unmet='with raises("x"): pass',
    )
    assert results["uncaught"]["trace"] == [f"{SUITE}:6", f"{ACTION}:2"]
    assert list(failures(results)) == ["uncaught", "unmet"]


def test_logs_reports_and_prints_stay_with_their_case_and_hide_secrets(account):
    results = outcomes(
        account, loud='ctx.log("hi", password="p"); ctx.report({"a": 1}, apiKey="k"); print("out")', quiet="pass"
    )
    assert results["loud"]["logs"] == [{"source": "Checks", "message": "hi", "fields": {"password": "[REDACTED]"}}]
    assert (results["loud"]["report"], results["loud"]["output"]) == ({"a": 1, "apiKey": "[REDACTED]"}, "out\n")
    assert (results["quiet"]["logs"], results["quiet"]["report"], results["quiet"]["output"]) == ([], {}, "")


def test_a_case_that_misbehaves_fails_with_the_cause_and_the_rest_go_on(account):
    account.write(SUITE.replace(".py", ".meta.yml"), "timeoutSeconds: 1.5")
    account.write(ACTION, "def run(ctx):\n    return ctx.action('Answer')\n")
    cases = {
        "loops": ("while True: pass", "TIME_LIMIT"),
        "exits": ("import os; os._exit(0)", "WORKER_DIED"),
        "quits": ("raise SystemExit(0)", "SystemExit"),
        "floods": ("while True: print('x' * 9999)", "OUTPUT_LIMIT"),
        "hoards": ("bytearray(2 << 30)", "MemoryError"),
        "recurses": ("ctx.action('Answer')", "TOO_DEEP"),
        "smuggles": ("ctx.report(x=object())", "TypeError"),
        "garbles": ("raise ValueError('\\ud800\\0')", "ValueError"),
        "yields": ("yield", "TypeError"),
    }
    results = outcomes(account, **{name: body for name, (body, _) in cases.items()}, fine="assert 1")
    assert {name: error.partition(":")[0] for name, error in failures(results).items()} == {
        name: cause for name, (_, cause) in cases.items()
    }


def test_large_values_pass_both_ways(account):
    account.write(ACTION, "def run(ctx):\n    return ctx.input\n")
    assert failures(outcomes(account, big='assert len(ctx.action("Answer", "é" * 2_000_000)) == 2_000_000')) == {}


def test_a_component_sees_no_platform_file_environment_or_socket(account, program):
    program("bwrap")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        results = outcomes(
            account,
            files=f"open({str(account.state / 'platform/owner-key')!r})",
            sockets=f"import socket; socket.create_connection({listener.getsockname()!r}, 1)",
            packages="__import__('sqlalchemy')",
            environment="import os; os.environ['HOME']",
            library="import decimal, hashlib, sqlite3, tempfile, zlib; tempfile.TemporaryFile().close()",
        )
    assert list(failures(results)) == ["files", "sockets", "packages", "environment"]


@pytest.mark.slow
@pytest.mark.parametrize("body", ["assert 1", "while True: pass"])
def test_without_bubblewrap_the_owner_still_runs_code_within_limits(cli, program, body):
    (cli.cwd / "bin").mkdir()
    (cli.cwd / "bin/git").symlink_to(program("git"))
    owner = cli.with_env(PATH=cli.cwd / "bin")
    owner.ok("init", "acme", "--empty")
    repo = owner.at("acme")
    repo.write(SUITE, suite(only=body))
    repo.write(SUITE.replace(".py", ".meta.yml"), "timeoutSeconds: 1")
    assert repo("test", "run").envelope.ok is (body == "assert 1")
    assert repo.ok("doctor")["checks"]["workers"]["health"] == "warn"
