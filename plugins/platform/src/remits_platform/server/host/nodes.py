"""The processes that make up a platform. Each has a row, which a team's processes must keep renewing."""

import os
import socket
from datetime import timedelta
from platform import python_version

from sqlalchemy import ColumnElement, delete, func, update

from remits_cli import __version__
from remits_platform.contract import NodeRole
from remits_platform.server.host.platform import Platform
from remits_platform.server.store.tables import Node

BEATS_PER_STALL = 5


def node_is_alive() -> ColumnElement[bool]:
    """By the database's clock, on which all machines agree."""
    return Node.alive_until.is_(None) | (Node.alive_until > func.now())


def node_takes_tasks() -> ColumnElement[bool]:
    """Whether the process is alive, and takes queued tasks."""
    return (Node.role != NodeRole.REPLICA) & node_is_alive()


def renew(platform: Platform) -> None:
    """An embedded platform is alone, so it needs no renewal, and takes the place of the one before it."""
    until = func.now() + timedelta(seconds=platform.settings.stalled_seconds) if platform.team else None
    with platform.database.write() as db:
        if db.scalar(update(Node).filter_by(id=platform.node_id).values(alive_until=until).returning(Node.id)):
            return
        if not platform.team:
            db.execute(delete(Node).filter_by(role=NodeRole.EMBEDDED))
        facts = {"host": socket.gethostname(), "pid": os.getpid(), "version": __version__}
        more = {"python": python_version(), "halves": platform.plugins.versions(), "problems": platform.problems}
        db.add(Node(id=platform.node_id, role=platform.role, alive_until=until, **facts, facts=more))


def leave(platform: Platform) -> None:
    with platform.database.write() as db:
        db.execute(delete(Node).filter_by(id=platform.node_id))
