"""Plugins as a stranger meets them: one at a time, and written from the tutorial."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from remits_cli.hosting import CATALOG
from remits_fixtures.driver import Cli
from support.backstage import guest

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent
ONE_COMMAND = {
    "agents": "agent list",
    "components": "components lanes",
    "config": "config --help",
    "console": "console stop",
    "corpus": "corpus runs --corpus expenses",
    "daemon": "whoami",
    "data": "data collections",
    "transfers": "whoami",
    "doctor": "status",
    "events": "whoami",
    "failures": "ticket replay --help",
    "fixtures": "whoami",
    "fleet": "fleet status",
    "kit": "capabilities",
    "mail": "mail locks",
    "mcp": "mcp serve",
    "notifications": "webhook list",
    "ops": "jobs status",
    "platform": "accounts list",
    "recall": "recall invoice",
    "reports": "whoami",
    "review": "ticket diff --help",
    "runtime": "guides",
    "sdk": "schema",
    "secrets": "secrets status",
    "sheets": "whoami",
    "signin": "auth",
    "skills": "install --skills",
    "starter": "init --help",
    "testing": "test run",
    "tickets": "ticket queue",
    "tools": "tools",
    "ui": "whoami",
    "verify": "activity inspect",
    "warm": "warm status",
    "workloads": "workload list",
}
EVERYWHERE = """
import anyio, mcp, sys
from remits_cli import Client
async def main():
    argv = ["-m", "remits_cli", "mcp", "serve", "--structured"]
    server = mcp.StdioServerParameters(command=sys.executable, args=argv)
    async with mcp.Client(server) as client:
        print((await client.call_tool("hello", {"name": "MCP"})).structured_content["result"]["text"])
anyio.run(main)
print(Client().run_or_raise("hello", name="SDK").result["text"])
"""


def run(user, *argv):
    done = subprocess.run(
        list(map(str, argv)), cwd=user.cwd, env=user.env, input="", capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    subprocess.run([sys.executable, ROOT / "scripts/build_wheels.py", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    owner = Cli.in_new_home(tmp_path_factory.mktemp("host"))
    owner.ok("init", "acme")
    yield guest(owner.at("acme"))
    owner("platform", "stop")


@pytest.mark.parametrize("plugin", sorted(CATALOG.keys() - {"core"}))
def test_core_and_one_plugin_work_against_a_platform(host, wheels, tmp_path, plugin):
    wanted = ["core", plugin, *(need for need in CATALOG[plugin].needs if "[" not in need)]
    run(host, TOOLS / "uv", "venv", "--python", sys.executable, tmp_path / "venv")
    files = [file for name in wanted for file in wheels.glob(f"remits_cli_{name}-*.whl")]
    run(host, TOOLS / "uv", "pip", "install", "--python", tmp_path / "venv", *files)
    program = tmp_path / "venv/bin/remits-cli"
    assert not [
        each
        for each in json.loads(run(host, program, "plugins", "list", "--json"))["result"]["plugins"]
        if each["problems"]
    ]
    run(host, program, *ONE_COMMAND[plugin].split())
    assert not list(tmp_path.glob("venv/lib/*/site-packages/sqlalchemy"))


@pytest.mark.parametrize("plugins", [["ops"], ["secrets"], ["notifications", "secrets", "events"]], ids="+".join)
def test_a_server_half_works_without_the_other_operator_plugins(cli, wheels, plugins):
    wanted = {"core", "starter", "ui", *plugins, *(need.partition("[")[0] for need in CATALOG["starter"].needs)}
    run(cli, TOOLS / "uv", "venv", "--python", sys.executable, cli.cwd / "venv")
    files = [f"{file}[server]" for name in wanted for file in wheels.glob(f"remits_cli_{name}-*.whl")]
    run(cli, TOOLS / "uv", "pip", "install", "--python", cli.cwd / "venv", *files)
    program = cli.cwd / "venv/bin/remits-cli"
    run(cli, program, "init", "acme")
    run(cli.at("acme"), program, *ONE_COMMAND[plugins[0]].split())
    assert json.loads(run(cli, program, "platform", "status", "--json"))["result"]["problems"] == []


@pytest.mark.parametrize("maker", ["pip", "pipx", "uv"])
def test_the_tutorial_gives_a_command_with_everything_and_plugins_come_and_go(cli, maker):
    venv, user = (
        cli.cwd / "venv",
        cli.with_env(PIPX_HOME=cli.cwd / "pipx", PIPX_BIN_DIR=cli.cwd / "bin", PIPX_DEFAULT_PYTHON=sys.executable),
    )
    if maker == "pipx":
        run(user, TOOLS / "pipx", "install", ROOT)
        venv = cli.cwd / "pipx/venvs/remits-cli"
    elif maker == "uv":
        run(user, TOOLS / "uv", "venv", "--python", sys.executable, venv)
        run(user, TOOLS / "uv", "pip", "install", "--python", venv, ROOT)
    else:
        run(user, sys.executable, "-m", "venv", venv)
        run(user, venv / "bin/pip", "install", ROOT)
    (cli.cwd / "tools").mkdir()
    (cli.cwd / "tools/uv").symlink_to(shutil.which("uv", path=TOOLS))
    user = user.with_env(PATH=f"{venv}/bin:{cli.cwd}/tools:{cli.env['PATH']}")

    tutorial = re.search(r"```sh\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]
    answer = json.loads(run(user, "bash", "-ec", tutorial).splitlines()[-1])
    assert (answer["result"]["text"], answer["world"]["dataMode"]) == ("Hello, Ada!", "test")
    assert run(user, "remits-cli", "__complete", "hello", "--na") == "--name\n"
    assert run(user, venv / "bin/python", "-c", EVERYWHERE).splitlines() == ["Hello, MCP!", "Hello, SDK!"]

    for line in (
        "uninstall corpus",
        "install corpus",
        "new journal --server",
        "install ./remits-cli-journal",
        "install pytest",
    ):
        run(user, "remits-cli", "plugins", *line.split())
    assert "corpus" in run(user, "remits-cli", "--help")
    run(user, venv / "bin/python", "-m", "pytest", "remits-cli-hello", "remits-cli-journal", "-k", "not postgresql")
