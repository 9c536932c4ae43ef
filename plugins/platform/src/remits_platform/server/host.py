"""One running platform: its database, its server halves, and the signals between its threads."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pluggy
from importlib_metadata import entry_points

from remits_platform.server.database import Database
from remits_platform.server.hooks import Hooks
from remits_platform.server.migrate import migrate
from remits_platform.server.settings import Settings

log = logging.getLogger(__name__)


class Bell:
    """Tells listeners that there is something new to read. They find out what from the database."""

    def __init__(self) -> None:
        self.listeners: set[Callable[[], object]] = set()

    def ring(self) -> None:
        for listener in self.listeners.copy():
            listener()


class Platform:
    team = False

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.database = Database(settings.database_url or f"sqlite:///{folder / 'platform.sqlite'}")
        self.new_event, self.new_task = Bell(), Bell()
        self.problems: list[str] = []
        self._plugins = self._load_server_halves()
        migrate(self.database.engine, self.gather("remits_migrations"))

    def gather(self, hook: str, **arguments: object) -> list[Any]:
        """Everything that the server halves yield for a hook."""
        return [each for answer in getattr(self._plugins.hook, hook)(**arguments) for each in answer]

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
