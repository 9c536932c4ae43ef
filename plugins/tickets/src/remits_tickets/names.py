"""The names that people type for roles, stages and agents."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from remits_cli.text import some


def plain_name(typed: object) -> str:
    """`Tax Expert` and `tax_expert` are both `tax-expert`."""
    return re.sub(r"[-_\s]+", "-", str(typed).strip().lower())


def did_you_mean(typed: str, names: Collection[str]) -> str:
    """A sentence with the names that are near an unknown one, or else with those that there are."""
    if near := get_close_matches(typed, names, 3):
        return f"Did you mean {' or '.join(near)}?"
    return f"There are: {some(names, 12)}." if names else "There are none."
