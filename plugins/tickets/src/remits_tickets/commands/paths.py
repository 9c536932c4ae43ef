"""Paths as people type them."""

import os
from collections.abc import Sequence

import click

from remits_cli import App, Code
from remits_cli.options import Decorator
from remits_cli.text import parts_of


def paths_option(help: str, *, required: bool = False) -> Decorator:
    """The option `--paths`, whose values go to `typed_paths`."""
    about = f"{help}: files, folders or globs, separated by commas."
    return click.option("--paths", multiple=True, required=required, metavar="A,B", help=about)


def typed_paths(app: App, values: Sequence[str]) -> list[str]:
    """From the account's folder. As with git, they are typed from the current one."""
    typed = [each.replace("\\", "/") for each in parts_of(*values)]
    if values and not typed:
        raise Code.USAGE("--paths names no path.")
    if app.checkout is None:
        return typed
    root, here = os.path.realpath(app.checkout.root), os.path.realpath(app.cwd)
    places = ((each, os.path.realpath(each) if os.path.isabs(each) else os.path.join(here, each)) for each in typed)
    return [os.path.relpath(place, root) + "/" * (each.endswith("/") or os.path.isdir(place)) for each, place in places]
