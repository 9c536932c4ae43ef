"""Each way of installing, into a fresh environment, used from outside the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.backstage import guest

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parents[2]
ACTION = """
    def run(ctx):
        return ctx.documents("invoices").add({"amount": ctx.input["amount"], "status": "posted"})
"""
SUITE = """
    from remits import case

    @case("files an invoice")
    def files(ctx):
        invoice = ctx.action("File Invoice", {"amount": 5})
        assert invoice["status"] == "posted"
"""


def install(folder, *what):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run(
        [folder / "bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", *what], check=True
    )

    def run(user, *argv):
        done = subprocess.run(
            [folder / "bin/remits-cli", *argv, "--json"], cwd=user.cwd, env=user.env, capture_output=True, check=False
        )
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("source", ["folder", "git", "wheels"])
def test_the_whole_product_installs_and_runs_new_files_without_a_stage(cli, source):
    what = [f"git+{ROOT.as_uri()}"] if source == "git" else [ROOT]
    if source == "wheels":
        subprocess.run([sys.executable, ROOT / "scripts/build_wheels.py", cli.cwd / "dist"], check=True)
        what = sorted(cli.cwd.glob("dist/*.whl"))
    run, repo = install(cli.cwd / "venv", *what), cli.at("acme")
    assert run(cli, "init", "acme")["ok"]
    assert run(repo, "test", "run")["ok"]
    repo.write("components/actions/new_FileInvoice.py", ACTION)
    repo.write("components/tests/new_FilingTests.py", SUITE)
    assert run(repo, "test", "run", "--test", "Filing Tests")["result"]["passed"] == 1


def test_core_and_components_alone_stage_against_a_running_platform(cli):
    thin, repo = install(cli.cwd / "venv", ROOT / "core", ROOT / "plugins/components"), cli.at("acme")
    assert thin(cli, "whoami")["error"]["code"] == "PLUGIN_NOT_INSTALLED"
    cli.ok("init", "acme")
    pid = cli.ok("platform", "status")["pid"]
    assert all(thin(user, "components", "stage")["result"]["overlay"] for user in (repo, guest(repo)))
    refusal = thin(repo, "test", "run")
    assert (refusal["error"]["code"], f"{ROOT}/plugins/testing" in refusal["fix"]) == ("PLUGIN_NOT_INSTALLED", True)
    assert not [*cli.cwd.glob("venv/lib/*/site-packages/fastapi"), *cli.cwd.glob("venv/lib/*/site-packages/sqlalchemy")]
    assert cli.ok("platform", "status")["pid"] == pid


def test_the_javascript_example_installs_and_passes_outside_the_checkout(cli, program):
    program("node")
    example, venv = shutil.copytree(ROOT / "examples/remits-cli-javascript", cli.cwd / "example"), cli.cwd / "venv"
    install(venv, ROOT, example, "pytest")
    tests = [venv / "bin/python", "-m", "pytest", "-k", "not postgresql"]
    done = subprocess.run(tests, cwd=example, env=cli.env, capture_output=True, text=True, check=False)
    assert (done.returncode, "passed" in done.stdout) == (0, True), done.stdout
