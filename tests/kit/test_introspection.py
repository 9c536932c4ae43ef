import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.backstage import shell
from support.lines import index_of, require_parses

ROOT = Path(__file__).resolve().parents[2]
COMPLETING = {
    "bash": """
        eval "$(remits-cli completion bash)"
        COMP_WORDS=({0}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _remits_cli; echo "${{COMPREPLY[@]}}"
    """,
    "zsh": """
        compdef() {{ : }}; compadd() {{ print -rl -- ${{(P)2}} }}
        eval "$(remits-cli completion zsh)"
        words=({0}); CURRENT=$#words; _remits_cli
    """,
    "fish": "remits-cli completion fish | source; complete --do-complete '{0}'",
}


def test_every_hook_has_docs():
    modules = [
        "remits_cli.plugins.hooks",
        *(f"{file.parts[-3]}.server.hookspecs" for file in ROOT.glob("plugins/*/src/*/server/hookspecs.py")),
    ]
    modules += ["remits_platform.server.host.plugins", "remits_components.hookspecs", "remits_console.hookspecs"]
    specs = [each for module in modules for name, each in vars(import_module(module)).items() if name.endswith("Hooks")]
    hooks = {name for each in specs for name in vars(each) if name.startswith("remits_")}
    assert hooks == set(re.findall(r"^\| `(remits_\w+)", (ROOT / "docs/plugins.md").read_text(), re.M))


def test_every_help_has_an_example_and_every_example_parses(cli):
    plugins = index_of(cli)
    for entry in plugins.commands.values():
        assert bool(entry["examples"]) is entry["runs"], entry["name"]
        for example in entry["examples"]:
            require_parses(plugins, example)
            assert not re.search(r" (?!CLIENT|PRODUCT|HEAD)[A-Z]{3,}( |$)", example), "a placeholder is no example"
    assert "Examples:\n  remits-cli components sync --dry-run" in cli("components", "sync", "--help").stdout


def test_schema_describes_every_command_and_a_real_result_fits_it(sample):
    described = sample.ok("schema")["commands"]
    for each in described.values():
        Draft202012Validator.check_schema(each["options"])
    run = sample.ok("schema", "test", "run")["commands"]["test run"]
    assert [run["options"]["properties"][name]["type"] for name in ("names", "wait", "test")] == [
        "array",
        "boolean",
        "string",
    ]
    Draft202012Validator(run["result"]).validate(sample.ok("test", "run"))
    assert (described["components new"]["arguments"], sample("schema", "tes").code) == (
        ["family", "name"],
        "UNKNOWN_COMMAND",
    )


@pytest.mark.parametrize("name", COMPLETING)
def test_each_shell_completes_commands_options_and_choices(cli, program, name):
    expected = {
        "components st": ["stage", "status"],
        "test run --no-st": ["--no-stage"],
        "whoami --data-mode p": ["prod"],
        "data-mode set t": ["test"],
    }
    for typed, offers in expected.items():
        script = cli.write("script", COMPLETING[name].format(f"remits-cli {typed}"))
        assert shell(cli, f"{program(name)} {script}").stdout.split() == offers


def test_completion_imports_neither_httpx_nor_pydantic(cli):
    imported = cli.with_env(PYTHONPROFILEIMPORTTIME=1).process("__complete", "tick")
    assert (imported.stdout, " httpx" in imported.stderr, " pydantic" in imported.stderr) == ("ticket\n", False, False)


def test_capabilities_say_what_chose_each_adapter(cli):
    def agent(user):
        return next(
            (each["adapter"], each["source"])
            for each in user.ok("capabilities")["capabilities"]
            if each["name"] == "agent"
        )

    cli.write("repo/account-info.json", '{"accountId": 1}')
    repo = cli.at("repo")
    assert agent(repo) == ("claude", "default")
    repo.ok("config", "set", "--agent", "codex")
    assert agent(repo) == ("codex", "user config")
    repo.ok("capabilities", "set", "agent", "gemini")
    assert (agent(repo), agent(cli)[0]) == (("gemini", "checkout"), "codex")
    assert agent(repo.with_env(REMITS_CAPABILITY_AGENT_ADAPTER="claude")) == ("claude", "environment")
    assert repo("capabilities", "set", "agent", "other").outcome == (2, "UNKNOWN_ADAPTER")


def test_a_token_can_live_in_the_keyring(cli):
    backend = """
        import dbm.dumb, keyring.backend
        class OnDisk(keyring.backend.KeyringBackend):
            priority = 1
            def use(self, deed):
                with dbm.dumb.open(__file__ + ".db") as db:
                    return deed(db)
            def get_password(self, service, key): return self.use(lambda db: db.get(key, b"").decode() or None)
            def set_password(self, service, key, token): self.use(lambda db: db.update({key: token}))
            def delete_password(self, service, key): self.use(lambda db: db.pop(key))
    """
    cli.write("site/vault.py", backend)
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme").with_env(PYTHONPATH=cli.cwd / "site", PYTHON_KEYRING_BACKEND="vault.OnDisk")
    kept = cli.cwd / "site/vault.py.db.dir"
    assert [
        repo.process(*argv).returncode for argv in (["auth", "--token-store", "keyring"], ["whoami"], ["auth"])
    ] == [0, 0, 0]
    assert ("rmt_" in (cli.state / "sessions.json").read_text(), "embedded" in kept.read_text()) == (False, True)
    locked = repo.with_env(PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring").process("whoami", "--json")
    assert json.loads(locked.stdout)["error"]["code"] == "KEYRING_UNAVAILABLE"
    repo.process("sessions", "remove")
    assert kept.read_text() == ""


def test_a_bundle_has_the_story_and_no_secret(sample):
    token = json.loads((sample.state / "sessions.json").read_text()).popitem()[1]["token"]
    sample("components", "explain", "Nothing")
    page = "https://remits.example.com/t/rmp_0123456789abcdefghijklmnop/"
    sample("ticket", "artifact", "--ticket", 7, "--type", "link", "--label", "The page", "--url", page)
    story = "--summary", "Cannot find it", "--expected", "An explanation", "--actual", f"It said {token}"
    made = sample.ok("doctor", "bundle", *story, "--ticket", 7)
    folder = Path(made["directory"])
    assert folder.name.endswith(f"-account-{sample.account_id}-cannot-find-it")
    assert {"summary.md", "context.json", "requests.jsonl", "current-session.txt", "account-repos.json"} <= set(
        made["files"]
    )
    assert (
        json.loads((folder / "context.json").read_text()).items()
        >= {"accountType": "PRODUCT", "gitBranch": "main", "ticketId": 7}.items()
    )
    assert [
        word
        for word in ("`components explain`", "COMPONENT_NOT_FOUND", "An explanation")
        if word not in (folder / "summary.md").read_text()
    ] == []
    assert not any(start in (folder / name).read_text() for name in made["files"] for start in ("rmt_", "rmp_"))


def test_a_plugin_can_be_turned_off_and_on(cli):
    assert cli.ok("plugins", "disable", "tickets")["commands"] == []
    assert json.loads(cli.process("ticket", "queue", "--json").stdout)["error"]["code"] == "PLUGIN_DISABLED"
    assert "(disabled)" in cli("plugins", "list").stdout
    assert cli.ok("plugins", "enable", "remits-cli-tickets")["commands"] == ["ticket"]
    assert [
        cli("plugins", *argv).code for argv in (["disable", "kit"], ["uninstall", "tickets"], ["enable", "none"])
    ] == ["PLUGIN_NEEDED", "PLUGIN_NEEDED", "PLUGIN_NOT_FOUND"]


def test_an_install_that_cannot_be_done_says_why(cli):
    (empty := cli.cwd / "empty").mkdir()
    assert cli("plugins", "install", "tickets", "--from", empty).outcome == (2, "SOURCE_UNKNOWN")
    assert cli("plugins", "install", empty, "--editable").outcome == (1, "INSTALLER_FAILED")


@pytest.mark.parametrize("flags", [[], ["--server"]])
def test_a_scaffold_is_tidy_and_never_overwrites(cli, flags):
    folder = cli.ok("plugins", "new", "my-tool", *flags)["directory"]
    assert (
        subprocess.run(
            [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "E9,F", folder], cwd=folder
        ).returncode
        == 0
    )
    assert [cli("plugins", "new", name).code for name in ("my-tool", "ticket", "../x")] == [
        "NAME_TAKEN",
        "NAME_TAKEN",
        "USAGE",
    ]


def test_whoami_says_what_chose_an_adapter(account):
    ran = account.with_env(REMITS_CAPABILITY_MODEL_PROVIDER_ADAPTER="none").ok("whoami")
    assert (ran["values"]["adapters"], ran["sources"]["adapters"]) == ("model-provider=none", "environment")
