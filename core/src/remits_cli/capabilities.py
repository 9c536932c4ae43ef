"""Chooses which adapter serves a capability."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from remits_cli.app import App
from remits_cli.codes import Code
from remits_cli.layers import CONFIG
from remits_cli.plugins.index import Extension
from remits_cli.world import Source


class Choice(NamedTuple):
    name: str
    source: Source
    adapter: Extension


def choose_adapter(app: App, capability: str, flag: str | None = None) -> Choice:
    """By flag, then environment, checkout and user config, then the adapter that calls itself the default."""
    offered = {
        adapter.fields["name"]: adapter
        for adapter in app.plugins.extensions("adapters")
        if adapter.fields["capability"] == capability
    }

    def configured(config: Mapping[str, Any]) -> object:
        adapters = config.get("adapters")
        # `agent` has a key of its own, which the npm CLI reads too.
        return (adapters.get(capability) if isinstance(adapters, dict) else None) or (
            capability == "agent" and config.get("agent")
        )

    wishes = {
        Source.FLAG: flag,
        Source.ENVIRONMENT: app.env.get(f"REMITS_CAPABILITY_{capability.upper().replace('-', '_')}_ADAPTER"),
        Source.CHECKOUT: app.checkout and configured(app.checkout.state.read(CONFIG)),
        Source.USER_CONFIG: configured(app.home.read(CONFIG)),
        Source.DEFAULT: next((name for name, adapter in offered.items() if adapter.fields["default"]), None),
    }
    installed = f"Installed adapters: {', '.join(offered) or 'none'}."
    for source, wish in wishes.items():
        if wish and str(wish) in offered:
            return Choice(str(wish), source, offered[wish])
        if wish:
            raise Code.UNKNOWN_ADAPTER(f"The {source} names the {capability} adapter {wish!r}.", fix=installed)
    raise Code.UNKNOWN_ADAPTER(f"No {capability} adapter is chosen.", fix=installed)
