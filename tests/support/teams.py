"""A team's platform with people on it."""

from contextlib import contextmanager
from pathlib import Path

from remits_kit.driver import Cli
from remits_platform.server.database import Database


@contextmanager
def store(team):
    """A write transaction on the team's database."""
    database = Database(team.database_url)
    try:
        with database.write() as db:
            yield db
    finally:
        database.close()


def administrator(team, replica, name="ada"):
    """In a home of their own, with a token for everything."""
    url, token = replica.url, team.operator.ok("platform", "admin", f"{name}@example.com", "--token")["token"]
    (folder := team.operator.cwd.parent / name).mkdir()
    return Cli.in_new_home(folder).with_env(REMITS_BASE_URL=url, REMITS_TOKEN=token)


def new_account(admin, name="acme", empty=True):
    admin.ok("init", name, *(["--empty"] if empty else []))
    return admin.at(Path(name))
