"""A team's platform with people on it."""

from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from remits_kit.driver import Cli
from remits_platform.contract import Access, Role
from remits_platform.server.access import issue_token
from remits_platform.server.database import Database, now
from remits_platform.server.tables import Membership, User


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
    url, everything = replica.url, {"test": Access.WRITE, "prod": Access.WRITE}
    with store(team) as db:
        db.add(user := User(email=f"{name}@example.com", is_owner=False))
        db.flush()
        db.add(Membership(user_id=user.id, role=Role.ADMIN, **everything))
        token = issue_token(db, user.id, None, expires_at=now() + timedelta(days=1), **everything)
    (folder := team.operator.cwd.parent / name).mkdir()
    return Cli.in_new_home(folder).with_env(REMITS_BASE_URL=url, REMITS_TOKEN=token)


def new_account(admin, name="acme", empty=True):
    admin.ok("init", name, *(["--empty"] if empty else []))
    return admin.at(Path(name))
