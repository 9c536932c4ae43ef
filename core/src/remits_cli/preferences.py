"""Remembers a choice for one checkout, or for the user."""

from enum import StrEnum

import click

from remits_cli.app import App
from remits_cli.layers import CONFIG
from remits_cli.state import StateFolder

widen = click.option("--global", "everywhere", is_flag=True, help="Remember it for every folder, not one checkout.")


class Scope(StrEnum):
    CHECKOUT = "checkout"
    GLOBAL = "global"

    @property
    def reach(self) -> str:
        return "for this checkout only (--global widens it)" if self is Scope.CHECKOUT else "for every folder"


def remember(app: App, *, everywhere: bool, **settings: object) -> Scope:
    """Store settings, or drop those given as None. A global choice replaces this checkout's own."""
    if app.checkout and not everywhere:
        _store(app.checkout.state, settings)
        return Scope.CHECKOUT
    _store(app.home, settings)
    if app.checkout and app.checkout.state.read(CONFIG).keys() & settings.keys():
        _store(app.checkout.state, dict.fromkeys(settings))
    return Scope.GLOBAL


def _store(folder: StateFolder, settings: dict[str, object]) -> None:
    with folder.edit(CONFIG) as config:
        for key, value in settings.items():
            if value is None:
                config.pop(key, None)
            else:
                config[key] = value
