"""From an empty PostgreSQL and a git host to a colleague's green run, and what `doctor` says on the way."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from remits_runtime.server.workers.sandbox_faults import diagnose
from support.backstage import eventually
from support.certificates import self_signed
from support.git_host import over_https, over_ssh
from support.people import Browser, newcomer
from support.servers import caddy, free_port, is_listening
from support.sources import ACTION, ASKING, SUITE, answer, returning
from support.teams import administrator

MANUAL = (Path(__file__).parents[2] / "docs/team.md").read_text()


@pytest.fixture
def git_host(request, program, tmp_path):
    (tmp_path / "git").mkdir()
    with getattr(request, "param", over_https)(program, tmp_path / "git") as host:
        yield host


@contextmanager
def terminal(user, script):
    """Its lines of output, as they come."""
    env = user.with_env(PATH=f"{Path(sys.executable).parent}:{user.env['PATH']}").env
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["bash", "-ec", script], cwd=user.cwd, env=env, start_new_session=True, **pipes) as shell:
        try:
            yield shell
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def typed(user, browser, script):
    """All that it prints, while the user approves any sign-in that it asks for."""
    said = ""
    with terminal(user, script) as shell:
        for line in shell.stdout:
            said += line
            if address := re.search(r"http\S+/signin/authorize\S+", line):
                browser.press(browser.get(address[0]))
        assert shell.wait() == 0, said
    return said


@pytest.mark.slow
@pytest.mark.parametrize("git_host", [over_ssh, over_https], indirect=True)
def test_the_manual_leads_from_an_empty_database_to_a_colleagues_green_run(team, git_host, program, tmp_path):
    certificate, _ = self_signed(program("openssl"), tmp_path)
    public, private, part = free_port(), free_port(), MANUAL.partition("## Start a team")[2].partition("\n## ")[0]
    for theirs, ours in {
        "git@git.example.com:team/acme.git": git_host.new_repository("acme.git"),
        "git.example.com": "127.0.0.1",
        "remits.example.com": f"127.0.0.1:{public}",
        "postgresql://remits:PASSWORD@db.example.com/remits": f"'{team.database_url}'",
        "8080": str(private),
        # It would ask a certificate authority. The same Caddy runs below, with a certificate of its own.
        "caddy reverse-proxy": ": caddy reverse-proxy",
    }.items():
        assert theirs in part
        part = part.replace(theirs, ours)
    on_the_server, by_ada, by_grace = re.findall(r"(?s)```sh\n(.*?)```", part)
    server, ada, grace = (
        newcomer(tmp_path, name).with_env(SSL_CERT_FILE=certificate, **git_host.steps[-1])
        for name in ("server", "ada", "grace")
    )
    invitation = re.compile(r"https\S+/signin/invitations/\S+")
    with (
        terminal(server, f"{on_the_server}wait") as serving,
        caddy(program, tmp_path, public, f"127.0.0.1:{private}"),
        Browser() as adas,
        Browser() as graces,
    ):
        link = next(filter(None, map(invitation.search, serving.stdout)))[0]
        eventually(lambda: is_listening(private), 60)
        adas.post(link).raise_for_status()
        graces.post(invitation.search(typed(ada, adas, by_ada))[0]).raise_for_status()
        assert re.search(r"\d\d passed, 0 failed", typed(grace, graces, by_grace))
        checks = grace.at("acme").ok("doctor")["checks"]
        assert ({each["health"] for each in checks.values()}, "repository" in checks) == ({"ok"}, True)
    assert not (server.state / "platform").exists()


@pytest.mark.slow
def test_init_takes_a_new_clone_and_leaves_nothing_where_the_platform_cannot_read_it(team, git_host):
    team.settings = {"allowedHosts": ["127.0.0.1"]}
    operator, stranger = team.operator, team.replica()
    team.operator = operator.with_env(**git_host.steps[-1])
    trusted, _ = team.replica(), team.worker()
    ada = administrator(team, trusted).with_env(**git_host.steps[-1])
    assert ada("init", "acme").outcome == (2, "REPOSITORY_NEEDED")
    ada.git("clone", "--quiet", git_host.new_repository("acme.git", "master"), "acme")
    (repo := ada.at("acme")).write("README.md", "Ours")

    assert "GIT_SSL_CAINFO" in repo("init", "--empty", "--base-url", stranger.url).envelope.error.fix
    assert (ada.ok("accounts", "list")["total"], repo.git("status", "--porcelain")) == (0, "?? README.md")
    repo.ok("init", "--empty")
    assert repo.git("status", "--porcelain", "--branch") == "## master...origin/master"
    repo.write(ACTION, returning("landed"))
    repo.write(SUITE, ASKING)
    repo.ok("components", "commit", "--yes")
    assert ada.ok("init", "again", "--repository", repo.git("remote", "get-url", "origin"))["adopted"]
    assert answer(ada.at("again")) == "landed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("git_host", "fixes"),
    [(over_ssh, ["known_hosts", "ssh key"]), (over_https, ["GIT_SSL_CAINFO", "credential helper"])],
    indirect=["git_host"],
)
def test_doctor_names_what_a_platform_lacks(team, git_host, fixes):
    team.settings, operator, replicas = {"allowedHosts": ["127.0.0.1"]}, team.operator, []
    for step in git_host.steps:
        team.operator = operator.with_env(**step)
        replicas.append(team.replica())
    ada = administrator(team, replicas[-1]).with_env(**git_host.steps[-1])
    ada.ok("init", "acme", "--empty", "--repository", git_host.new_repository("acme.git"))
    for replica, fix in zip(replicas, fixes, strict=False):
        checks = ada.at("acme")("doctor", "--base-url", replica.url).result["checks"]
        for name, said in {"repository": fix, "server": "platform worker", "secrets-key": "REMITS_SECRETS_KEY"}.items():
            assert said in checks[name]["fix"]
    assert "3 replicas and 0 workers" in operator.ok("doctor")["checks"]["server-database"]["summary"]


@pytest.mark.slow
def test_an_init_whose_push_is_refused_says_how_to_finish(cli):
    cli.git("init", "--quiet", "--bare", "remote.git")
    (hook := cli.write("remote.git/hooks/pre-receive", "#!/bin/sh\nexit 1")).chmod(0o755)
    assert "components sync" in cli("init", "acme", "--repository", "remote.git").envelope.error.fix
    hook.unlink()
    (repo := cli.at("acme")).land()
    assert repo.ok("test", "run")["failed"] == 0


def test_doctor_on_a_server_names_the_cause_and_starts_nothing(team):
    server = team.operator
    server.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: Unknown option --size' >&2; exit 1").chmod(0o755)
    server.write("settings.json", '{"laneMinuts": 5}')
    assert server.ok("doctor")["checks"]["server-database"]["summary"].startswith("it is empty")
    broken = server.with_env(PATH=f"{server.cwd}/bin:{server.env['PATH']}", REMITS_SETTINGS="settings.json")
    said = broken.process("doctor")
    assert (said.returncode, "older than 0.7" in said.stdout, "laneMinutes" in said.stdout) == (1, True, True)
    assert not (server.state / "platform").exists()


@pytest.mark.parametrize(
    ("said", "settings", "cause"),
    [
        (None, {}, "not installed"),
        ("setting up uid map: Permission denied", {"apparmor_restrict_unprivileged_userns": "1"}, "AppArmor"),
        (
            "loopback: Failed RTM_NEWADDR: Operation not permitted",
            {"apparmor_restrict_unprivileged_userns": "1"},
            "AppA",
        ),
        ("Unknown option --size", {"apparmor_restrict_unprivileged_userns": "1"}, "older"),
        ("No permissions to create new namespace", {"unprivileged_userns_clone": "0"}, "only root"),
        ("No permissions to create new namespace", {"unprivileged_userns_clone": "1"}, "may not make"),
        ("Creating new namespace failed: nesting depth exceeded (ENOSPC)", {"max_user_namespaces": "0"}, "turned off"),
        ("Can't mount proc on /newroot/proc: Operation not permitted", {}, "container"),
        ("execvp /bin/true: No such file", {"apparmor_restrict_unprivileged_userns": "1"}, "fails (execvp"),
    ],
)
def test_what_bubblewrap_says_is_put_down_to_its_cause(said, settings, cause):
    assert cause in diagnose(said, lambda name: settings.get(name.partition("/")[2])).cause
