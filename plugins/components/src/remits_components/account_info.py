"""Reads and rewrites the text of `account-info.json`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


def parse(content: bytes | str | None) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        info = json.loads(content or b"")
        return info if isinstance(info, dict) else {}
    return {}


def regenerate(old: Mapping[str, Any], description: Mapping[str, Any]) -> str | None:
    """The new text, or None if the file is current. Keys that we do not write are kept."""
    new = {**old, **description}
    return None if new == old else json.dumps(new, indent=2, ensure_ascii=False) + "\n"
