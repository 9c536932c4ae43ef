"""The body of an HTTP message, as a component sees it."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import from_json


def parsed(content: bytes, content_type: str) -> Any:
    """JSON or a form as data, other UTF-8 as text, and anything else as `{"base64": …}`."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}
    kind = content_type.lower()
    # `curl --data` calls whatever it sends a form.
    if "json" in kind or (text.lstrip()[:1] in ("{", "[") and not kind.startswith("text/")):
        with suppress(ValueError):
            data = from_json(text, allow_inf_nan=False)
            json.dumps(data, allow_nan=False)
            return data
    elif "x-www-form-urlencoded" in kind:
        return fields(parse_qsl(text, keep_blank_values=True))
    return text


def fields(pairs: Any) -> dict[str, Any]:
    """A name that is repeated has the list of its values."""
    grouped: dict[str, list[Any]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def leaves(value: object) -> Iterator[object]:
    """The values in JSON data, at any depth, that are neither containers nor null."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif value is not None:
        yield value
