"""Ways past the commands: to a platform's own database, to its HTTP interface, and to a person's terminal."""

import json
import os
import pty
import shlex
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import httpx

from remits_platform.contract import Access, RoleChange
from remits_platform.server.access.tokens import issue_token
from remits_platform.server.admin.members import appoint
from remits_platform.server.database import Database, now


def store_of(cli):
    folder = cli.state / "platform"
    settings = json.loads((folder / "settings.json").read_text()) if (folder / "settings.json").exists() else {}
    return Database(settings.get("databaseUrl") or f"sqlite:///{folder}/platform.sqlite")


@contextmanager
def database(cli):
    """A write transaction on the user's platform."""
    with closing(store_of(cli)) as store, store.write() as db:
        yield db


def base_url(cli):
    return cli.ok("platform", "status")["baseUrl"]


def owner_key(cli):
    return (cli.state / "platform/owner-key").read_text()


def request(cli, path, body=None, *, token=None, headers=(), **world):
    headers = {"Authorization": f"Bearer {token or owner_key(cli)}", **dict(headers)}
    method = "GET" if body is None else "POST"
    return httpx.request(
        method, f"{base_url(cli)}/cli/{path}", params=world, json=body, headers=headers, trust_env=False
    )


def mint(cli, account_id, **scope):
    return request(cli, "platform/tokens/mint", {"prod": "write"} | scope, repoAccountId=account_id).json()["result"][
        "token"
    ]


def member(repo, email, role="developer", account_id=None, kind="token", **lanes):
    """A token of a user who holds this role in the repository's account."""
    with database(repo) as db:
        held = appoint(db, account_id or repo.account_id, RoleChange(email=email, role=role, **lanes))
        return issue_token(db, held.user_id, None, Access.WRITE, Access.WRITE, now() + timedelta(days=1), kind=kind)


def guest(repo, token=None, name="guest"):
    """In the same folder, somebody with another home, who knows the platform only by URL and token."""
    home = repo.cwd.parent / name
    home.mkdir()
    return repo.with_env(
        REMITS_HOME=home, REMITS_BASE_URL=base_url(repo), REMITS_TOKEN=token or mint(repo, repo.account_id)
    )


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def at_terminal(cli, *argv, typing=""):
    """The exit code and the screen of a command that a person runs."""
    ours, theirs = pty.openpty()
    with cli.spawn(*argv, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typing.encode())
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return process.returncode, screen.decode()


def shell(cli, line):
    """Run a line that the CLI printed, as a user would paste it."""
    env = {**cli.env, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{cli.env['PATH']}"}
    return subprocess.run(line, shell=True, cwd=cli.cwd, env=env, capture_output=True, text=True, check=False)


def follow(cli, ran, position=0):
    """Run a next action."""
    return cli(*shlex.split(ran.envelope.next_actions[position].command)[1:])
