"""What the server does once, so that no command has to. It reads no session."""

from contextlib import suppress
from importlib import import_module

import remits_cli
from remits_cli import Redactor, hosting
from remits_cli.hosting import PluginIndex, is_first_party, trusted_cas

_IMPORTED_ON_DEMAND = (
    "encodings.idna",
    "encodings.utf_8_sig",
    "jq",
)


def preload(plugins: PluginIndex) -> None:
    """A stranger's plugin is left to the fork: it may be slow to import, start threads or read the environment."""
    ours = {plugin["name"] for plugin in plugins.plugins if is_first_party(plugin["distribution"])}
    targets = [entry["target"] for entry in plugins.commands.values() if entry["plugin"] in ours]
    for kind in ("options", "guards", "observers", "default_hosts", "health_checks", "request_observers", "adapters"):
        targets += [each.fields["target"] for each in plugins.extensions(kind) if each.plugin in ours]
    for module in (*_IMPORTED_ON_DEMAND, *(target.partition(":")[0] for target in targets)):
        # The command that needs a broken module will report it.
        with suppress(Exception):
            import_module(module)

    for lazy in (remits_cli, hosting):
        for name in lazy.__all__:
            with suppress(ModuleNotFoundError):
                getattr(lazy, name)

    from remits_cli import Model

    pending = [Model]
    while pending:
        model = pending.pop()
        pending += model.__subclasses__()
        model.model_rebuild(raise_errors=False)

    # Patterns and certificates, which their owners keep once they have made them.
    for kind in ("options", "guards", "observers"):
        plugins.extensions(kind, "")
    Redactor().data({"key": "@"})
    trusted_cas({})
