"""One process of a platform: its database, its server halves, and the signals between its threads."""

import logging
import secrets
from pathlib import Path
from typing import Any

import pluggy
from importlib_metadata import entry_points

from remits_platform.contract import NodeRole
from remits_platform.server.bells import TASKS, Bell, Stop
from remits_platform.server.database import Database, Transaction
from remits_platform.server.hooks import Hooks
from remits_platform.server.migrate import migrate
from remits_platform.server.settings import Settings
from remits_platform.server.tables import Task

log = logging.getLogger(__name__)


class Platform:
    """By itself it is the embedded platform. `TeamPlatform` overrides what must reach other processes."""

    def __init__(self, folder: Path, settings: Settings, role: NodeRole = NodeRole.EMBEDDED) -> None:
        self.folder, self.settings, self.role = folder, settings, role
        self.team = role is not NodeRole.EMBEDDED
        self.node_id = f"node_{secrets.token_hex(4)}"
        self.database = Database(settings.store(folder))
        self.bell = Bell()
        self.running: dict[str, Stop] = {}
        """The tasks that this process is working on."""
        self.problems: list[str] = []
        self._plugins = self._load_server_halves()
        with self.database.alone("migrations"):
            migrate(self.database.engine, self.gather("remits_migrations"))

    def gather(self, hook: str, **arguments: object) -> list[Any]:
        """Everything that the server halves yield for a hook."""
        return [each for answer in getattr(self._plugins.hook, hook)(**arguments) for each in answer]

    def signal(self, db: Transaction, topic: str) -> None:
        """Ring the bell of every process, once the transaction has committed."""
        db.after_commit.append(lambda: self.bell.ring(topic))

    def dispatch(self, db: Transaction, task: Task) -> None:
        """See to it that a queued task is delivered, if the transaction commits."""
        self.signal(db, TASKS)

    def admit(self, account_id: int | None, user_id: int) -> None:
        """Count a request, and raise if it is one too many. A laptop has no such limit."""

    def _load_server_halves(self) -> pluggy.PluginManager:
        plugins = pluggy.PluginManager("remits_cli.server")
        plugins.add_hookspecs(Hooks)
        for point in entry_points(group="remits_cli.server"):
            try:
                plugins.register(point.load(), point.name)
            except Exception as error:
                log.exception("The server half of %s did not load", point.name)
                self.problems.append(f"The server half of {point.name} did not load: {error!r}.")
                plugins.unregister(name=point.name)
        for specs in plugins.hook.remits_hookspecs():
            plugins.add_hookspecs(specs)
        try:
            plugins.check_pending()
        except pluggy.PluginValidationError as error:
            self.problems.append(f"{error}.")
        return plugins
