import json
import re

import pytest
import yaml

from remits_fixtures.driver import Cli
from support.backstage import shell
from support.lines import index_of, require_parses
from support.sources import ACTION, answer, returning, with_answer


def test_the_sample_passes_on_trunk_and_for_both_clients(platform):
    made = platform.ok("init", "acme")
    repo, (subscriber, sibling) = platform.at("acme"), made["clientAccountIds"]
    assert repo.git("status", "--porcelain", "--branch") == "## main...origin/main"
    layers = [
        {each["layer"] for each in repo.ok("test", "run", *flags)["components"]}
        for flags in ([], ["--as-account", subscriber], ["--as-account", sibling])
    ]
    assert layers == [{"trunk"}, {"trunk", "variant"}, {"trunk"}]


@pytest.mark.slow
def test_init_needs_no_git_identity_and_refuses_a_folder_in_use(cli):
    (cli.state.parent / ".gitconfig").write_text("[commit]\ngpgsign = true\n")
    cli.write("used/notes.txt", "mine")
    assert cli("init", "used").outcome == (3, "FOLDER_IN_USE")
    assert cli.ok("init", "my acme")["accountId"] == 900001


@pytest.mark.slow
def test_an_init_that_failed_can_be_run_again(cli):
    assert cli("init", "acme", "--base-url", "http://127.0.0.1:1").code == "UNREACHABLE"
    assert cli.ok("init", "acme", "--empty")["adopted"] is False


def test_an_existing_repository_is_adopted_without_a_write_to_its_remote(account, cli):
    with_answer(account, "theirs")
    account.write("account-info.json", json.dumps({"id": 37, "name": "Hosted", "type": "CLIENT"}))
    account.write("components/actions/new_Fresh.py", returning(1))
    account.push()
    remote = account.git("ls-remote", "origin")
    newcomer = cli.at(account.clone("adopted").cwd)
    assert newcomer("whoami").code == "ACCOUNT_NOT_FOUND"
    assert newcomer.ok("init").items() >= {"accountId": 37, "adopted": True}.items()
    assert newcomer.ok("init", ".")["accountId"] == 37
    assert answer(newcomer) == "theirs"
    layers = [
        newcomer.ok("components", "explain", name)["searches"][0]["winner"]["layer"] for name in ("Answer", "Fresh")
    ]
    assert (layers, account.git("ls-remote", "origin")) == (["trunk", "lane"], remote)


def test_a_repository_without_a_remote_is_adopted_too(cli):
    cli.write("solo/account-info.json", '{"accountId": 8, "name": "Solo"}')
    cli.write(f"solo/{ACTION}", returning(1))
    assert "Nothing was synced" in cli("init", "solo").stderr
    assert cli.at("solo").ok("components", "stage")["overlay"] == 1
    cli.write("other/account-info.json", '{"accountId": 8, "name": "Other"}')
    assert cli("init", "other").outcome == (3, "ACCOUNT_IN_USE")


def test_the_project_files_are_true_and_the_workflow_tests_a_pull_request(account, cli):
    for line in re.findall(r"`(remits-cli [^`]+)`", (account.cwd / "AGENTS.md").read_text()):
        require_parses(index_of(cli), line)
    with_answer(account)
    runner = cli.at(account.clone("runner").cwd).with_env(REMITS_BASE_URL="", REMITS_TOKEN="", REMITS_WORKSPACE="ci-1")
    runner.git("switch", "--detach")
    runner.file("actions/*_Answer.py").write_text(returning("proposed"))
    runner.git("commit", "--all", "--message", "Propose")
    steps = yaml.safe_load((runner.cwd / ".github/workflows/components.yml").read_text())["jobs"]["test"]["steps"]
    for line in (each["run"] for each in steps if each.get("run", "").startswith("remits-cli")):
        runner.ok(*line.split()[1:])
    assert sorted(each.name for each in runner.cwd.glob("reports/*")) == ["coverage.xml", "tests.xml"]
    assert answer(runner) == "proposed"

    runner.write("AGENTS.md", "Ours")
    (runner.cwd / "mypy.ini").unlink()
    assert [runner.ok("init", *flags)["projectFiles"] for flags in ([], ["--project-files"])] == [[], ["mypy.ini"]]


@pytest.mark.slow
def test_mypy_passes_on_the_sample_and_follows_an_import_into_shared_code(sample):
    sample.write("components/lib/money.py", "def cents(amount: float) -> int:\n    return round(amount * 100)")
    sample.write(ACTION, "from components.lib.money import cents\ndef run(ctx):\n    return cents('5')")
    [error, _] = shell(sample, "mypy").stdout.splitlines()
    assert error.startswith(f'{ACTION}:3: error: Argument 1 to "cents"')


@pytest.mark.slow
def test_the_demo_breaks_and_mends_an_action_and_touches_no_state(cli):
    steps = cli.ok("demo")["steps"]
    assert [step["exitCode"] for step in steps] == [0, 0, 0, 1, 0]
    assert any("2x  assert" in line for line in steps[3]["output"])
    assert {path.name for path in cli.state.iterdir()} == {"cache"}


def test_the_demo_names_the_step_that_went_wrong(cli):
    ran = cli.with_env(PATH=cli.cwd)("demo")
    assert (ran.outcome, len(ran.result["steps"])) == ((1, "DEMO_FAILED"), 1)


@pytest.mark.slow
def test_two_laptops_first_accounts_are_never_taken_for_one(cli, tmp_path):
    (tmp_path / "bob").mkdir()
    bob = Cli.in_new_home(tmp_path / "bob")
    try:
        assert [each.ok("init", "acme", "--empty")["accountId"] for each in (cli, bob)] == [900001, 900001]
        origin = cli.at("acme").git("remote", "get-url", "origin")
        bob.git("clone", "--quiet", origin, "hers")
        hers = bob.at("hers")
        for line in ("whoami", "auth", "test run", "data collections --data-mode prod --account-id 900001"):
            assert hers(*line.split()).outcome == (3, "ANOTHER_ACCOUNT"), line
        assert hers("init").code == "ACCOUNT_IN_USE"
        bob.ok("accounts", "link", 900001, "--repository", origin)
        assert "another platform's account" in bob("components", "sync", "--account-id", 900001).stderr

        # As the manual says, to bring it to a platform on which its number is taken.
        number = bob.ok("accounts", "create", "--name", "hers", "--repository", origin)["accountId"]
        hers.write("account-info.json", json.dumps({"accountId": number}))
        hers.land()
        assert hers.ok("whoami")["accountName"] == "hers"
    finally:
        bob("platform", "stop")
