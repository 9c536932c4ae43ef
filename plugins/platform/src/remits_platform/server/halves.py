"""The installed server halves. One that is broken costs only itself."""

import logging
from typing import Any

import pluggy
from importlib_metadata import entry_points

from remits_platform.server.hooks import Hooks

log = logging.getLogger(__name__)

GROUP = "remits_cli.server"


class Halves:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self._plugins = plugins = pluggy.PluginManager(GROUP)
        plugins.add_hookspecs(Hooks)
        for point in entry_points(group=GROUP):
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

    def gather(self, hook: str, **arguments: object) -> list[Any]:
        """Everything that they yield for a hook."""
        return [each for answer in getattr(self._plugins.hook, hook)(**arguments) for each in answer]
