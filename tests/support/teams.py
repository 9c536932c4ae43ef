"""A team's platform with people on it."""

from contextlib import contextmanager
from pathlib import Path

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
    return team.administrator(replica.url, name)


def new_account(admin, name="acme", empty=True):
    admin.ok("init", name, *(["--empty"] if empty else []))
    return admin.at(Path(name))
