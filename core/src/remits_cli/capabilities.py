"""Chooses which adapter serves a capability."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from remits_cli.app import App
from remits_cli.codes import Code
from remits_cli.layers import CONFIG
from remits_cli.plugins.index import Extension
from remits_cli.world import Source

_VARIABLE = re.compile(r"REMITS_CAPABILITY_(\w+)_ADAPTER")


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
    default = next((name for name, adapter in offered.items() if adapter.fields["default"]), None)
    wish, source = (flag, Source.FLAG) if flag else _wishes(app).get(capability, (default, Source.DEFAULT))
    if wish and wish in offered:
        return Choice(wish, source, offered[wish])
    raise Code.UNKNOWN_ADAPTER(
        f"The {source} names the {capability} adapter {wish!r}." if wish else f"No {capability} adapter is chosen.",
        fix=f"Installed adapters: {', '.join(offered) or 'none'}.",
    )


def for_the_platform(app: App) -> str | None:
    """The choices that the platform serves, as `World.adapters` has them."""
    return ",".join(f"{name}={wish}" for name, (wish, _) in served_elsewhere(app).items()) or None


def served_elsewhere(app: App) -> dict[str, tuple[str, Source]]:
    """The adapter and its source, for each chosen capability that nothing on this machine serves."""
    here = {each.fields["capability"] for each in app.plugins.extensions("adapters") if each.fields["target"]}
    return {name: wish for name, wish in sorted(_wishes(app).items()) if name not in here}


def _wishes(app: App) -> dict[str, tuple[str, Source]]:
    variables = {
        named[1].lower().replace("_", "-"): value
        for variable, value in app.env.items()
        if (named := _VARIABLE.fullmatch(variable))
    }
    weakest_first: dict[Source, Mapping[str, object]] = {
        Source.USER_CONFIG: _configured(app.home.read(CONFIG)),
        Source.CHECKOUT: _configured(app.checkout.state.read(CONFIG)) if app.checkout else {},
        Source.ENVIRONMENT: variables,
    }
    return {name: (str(wish), source) for source, said in weakest_first.items() for name, wish in said.items() if wish}


def _configured(config: Mapping[str, Any]) -> dict[str, object]:
    adapters = config.get("adapters")
    # `agent` has a key of its own, which the npm CLI reads too.
    return {"agent": config.get("agent")} | (adapters if isinstance(adapters, dict) else {})
