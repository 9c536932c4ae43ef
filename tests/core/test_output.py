import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remits_cli import MASK, Redactor, __version__
from remits_cli.text import printable
from support.backstage import at_terminal, follow, shell


def test_json_is_one_document_in_the_shape_of_the_envelope(cli):
    document = json.loads(cli.process("data-mode", "--json").stdout)
    assert list(document) == ["ok", "command", "dataMode", "world", "warnings", "result", "next_actions"]
    assert (document["ok"], document["command"], document["dataMode"]) == (True, "remits-cli data-mode", "test")


@pytest.mark.parametrize(
    ("argv", "code"),
    [
        (["whoami", "--nonsense"], "USAGE"),
        (["whoami", "--data-mode", "staging"], "USAGE"),
        (["whoami", "--account-id", "abc"], "USAGE"),
        (["whoami", "--base-url", "example"], "USAGE"),
        (["whoam"], "UNKNOWN_COMMAND"),
        (["components", "stagee"], "UNKNOWN_COMMAND"),
        (["components"], "USAGE"),
        (["components", "stage"], "NOT_IN_CHECKOUT"),
    ],
)
def test_bad_usage_is_a_coded_document_and_exit_2(cli, argv, code):
    ran = cli(*argv, "--json")
    assert (ran.envelope.exit_code, json.loads(ran.stdout)["error"]["code"]) == (2, code)


def test_a_typo_is_answered_with_the_nearest_command(cli):
    assert "remits-cli components stage --help" in cli("components", "stge").stderr


def test_shared_flags_may_come_before_the_command(cli):
    assert json.loads(cli("--json", "--data-mode", "prod", "status").stdout)["dataMode"] == "prod"


@pytest.mark.parametrize(
    ("spelling", "is_json"), [(["--json"], True), (["--json", "true"], True), (["--json=False"], False)]
)
def test_booleans_take_both_spellings(cli, spelling, is_json):
    assert cli("data-mode", *spelling).stdout.startswith("{") is is_json


def test_a_flag_does_not_swallow_the_argument_after_it(cli):
    assert cli.ok("data-mode", "set", "--global", "PROD")["dataMode"] == "prod"


def test_jq_filters_the_document_and_prints_strings_bare(cli):
    assert cli("data-mode", "--jq", ".result.dataMode, .ok").stdout == "test\ntrue\n"


def test_a_bad_jq_filter_is_refused_before_the_command_runs(cli):
    assert cli("data-mode", "set", "prod", "--jq", ".[").outcome == (2, "USAGE")
    assert cli.ok("data-mode")["dataMode"] == "test"


def test_a_filter_that_fails_does_not_lose_the_outcome(cli):
    assert json.loads(cli("data-mode", "set", "prod", "--jq", ".ok.x").stdout)["result"]["dataMode"] == "prod"


def test_the_flat_shape_lifts_the_result(cli):
    assert json.loads(cli.with_env(REMITS_JSON="flat")("data-mode", "--json").stdout)["source"] == "default"
    cli.ok("config", "set", "--json-shape", "flat")
    assert "result" not in json.loads(cli("data-mode", "--json").stdout)


def test_the_version_and_the_bare_command_start_nothing(cli):
    assert cli("--version").stdout == f"remits-cli {__version__}\n"
    assert "remits-cli init acme" in cli().stdout
    assert cli.ok("status")["checks"]["platform"]["details"]["running"] is False


def test_help_imports_neither_httpcore_nor_pydantic_nor_a_plugin(cli):
    imported = cli.with_env(PYTHONPROFILEIMPORTTIME=1).process("test", "run", "--help")
    assert "--names" in imported.stdout
    assert not [name for name in ("httpcore", "pydantic", "remits_testing") if f" {name}" in imported.stderr]


def test_help_fits_a_narrow_terminal(cli):
    assert max(map(len, cli.with_env(COLUMNS=50)("test", "run", "--help").stdout.splitlines())) <= 50


@given(st.text())
def test_printed_text_is_one_line_without_controls(text):
    line = printable(text)
    assert len(line.splitlines()) <= 1
    assert "\x1b" not in line


def test_redaction_masks_keys_values_and_credentials_in_urls():
    data = {"apiKey": "x", "note": ["it is hunter22"], "url": "https://me:pw@example.com/r.git", "tokens": 5}
    assert Redactor(["hunter22"]).data(data) == {
        "apiKey": MASK,
        "note": [f"it is {MASK}"],
        "url": f"https://{MASK}@example.com/r.git",
        "tokens": 5,
    }


@pytest.mark.parametrize("flags", [["--lines", "9" * 30], ["--jq", "\udcff"], ["--jq", "a\0b"]])
def test_an_argument_that_is_no_text_or_no_real_number_is_bad_usage(cli, flags):
    assert cli("platform", "logs", *flags).outcome == (2, "USAGE")
    assert cli("token", "--minutes", "nan").outcome == (2, "USAGE")


def test_output_stays_readable_in_an_ascii_locale_and_has_no_colour(account):
    subject = "Größe 🧾"
    account.ok("ticket", "create", "--type", "task", "--subject", subject)
    plain = account.with_env(
        LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0, PYTHONIOENCODING="", NO_COLOR=1, COLUMNS=30
    )
    code, screen = at_terminal(plain, "ticket", "queue")
    assert (code, screen.isascii(), "\x1b" in screen) == (0, True, False)
    assert r"Gr\xf6\xdfe" in screen
    assert json.loads(plain.process("ticket", "queue", "--json").stdout)["result"]["tickets"][0]["subject"] == subject


@pytest.mark.parametrize("text", ["-h", "--help", "--json", "--data-mode"])
def test_a_value_that_looks_like_a_flag_is_a_value(account, text):
    ticket = account.ok("ticket", "create", "--subject", text, "--type", "task")["ticketId"]
    account.ok("ticket", "note", "--ticket", ticket, "--message", text)
    read = account.ok("ticket", "read", "--ticket", ticket)
    assert (read["subject"], json.dumps(read).count(f'"{text}"') > 1) == (text, True)
    assert "help" in account.ok("ticket", "note", "--message", text, "--json", "-h")


def test_config_takes_a_preference_without_the_word_set(cli):
    cli.ok("config", "--agent", "gemini")
    assert cli.ok("config")["agent"] == "gemini"


def test_commands_of_the_main_loop_offer_a_next_action_that_works(sample):
    sample.ok("components", "stage")
    for argv in (
        ["whoami"],
        ["status"],
        ["tools"],
        ["token", "--path", "Invoice Desk"],
        ["tool", "--name", "mcp_run_action", "--input", '{"actionId": "Post Invoice", "actionInput": {"amount": 1}}'],
        ["components", "status"],
        ["components", "lanes"],
        ["components", "explain", "Post Invoice"],
        ["components", "branches"],
        ["components", "clear"],
        ["components", "commit", "--yes"],
    ):
        assert follow(sample, sample(*argv)).envelope.ok, argv


@pytest.mark.parametrize("argv", [["sessions", "list"], ["sessions", "list", "--json"], ["--help"]])
def test_output_that_cannot_be_written_is_a_coded_error(cli, argv):
    with open("/dev/full", "w") as full, cli.spawn(*argv, stdout=full) as process:
        said = process.communicate()[1]
    assert (process.returncode, said.partition(":")[0]) == (1, "Error OUTPUT_FAILED")
    assert "No space left" in said
    assert "Traceback" not in said


def test_a_closed_output_is_a_coded_error(cli):
    done = shell(cli, "remits-cli sessions list >&-")
    assert (done.returncode, done.stderr.partition(":")[0]) == (1, "Error OUTPUT_FAILED")
