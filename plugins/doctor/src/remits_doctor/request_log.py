"""The checkout's log of requests and responses, with secrets masked and bulk summarized."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from remits_cli import App, Exchange, RemitsError, StateFolder
from remits_cli.text import iso_time

POINTER = "current-session.txt"
DEFAULT_NAME = "requests"
LONGEST_TEXT = 300
MOST_ITEMS = 5
MOST_KEYS = 40
LARGEST_BODY = 1 << 18


def log_exchange(app: App, exchange: Exchange) -> None:
    if app.env.get("REMITS_REQUEST_LOG") == "off":
        return
    state, (method, url, body, outcome, seconds) = app.require_checkout().state, exchange
    entry: dict[str, Any] = {
        "at": iso_time(datetime.now(UTC)),
        "command": app.command,
        "traceId": app.client.trace_id,
        "method": method,
        "url": url,
        "durationMs": round(seconds * 1000, 1),
        "requestBytes": len(body),
        "request": _body(body),
    }
    if isinstance(outcome, Exception):
        entry["error"] = repr(outcome)
    else:
        entry |= {"status": outcome.status, "response": _body(outcome.content)}
    # The request has happened whether or not it can be logged.
    with suppress(RemitsError):
        state.append(current_log(state), json.dumps(app.redactor.data(entry)))


def current_log(state: StateFolder) -> str:
    name = state.read_text(POINTER)
    if name is None:
        state.write_text(POINTER, name := DEFAULT_NAME)
    return f"sessions/{name.strip() if re.fullmatch(r'[-_.:A-Za-z0-9]+', name.strip()) else DEFAULT_NAME}.jsonl"


def _body(content: bytes) -> object:
    if len(content) <= LARGEST_BODY:
        with suppress(ValueError):
            return _summary(json.loads(content))
    return f"[{len(content)} bytes]" if content else None


def _summary(value: object) -> object:
    if isinstance(value, str) and (len(value) > LONGEST_TEXT or "\n" in value):
        return f"[{len(value)} characters]"
    if isinstance(value, list):
        more = [f"[{len(value) - MOST_ITEMS} more]"] if len(value) > MOST_ITEMS else []
        return [*map(_summary, value[:MOST_ITEMS]), *more]
    if isinstance(value, dict):
        if len(value) > MOST_KEYS:
            return f"[{len(value)} keys]"
        return {key: _summary(item) for key, item in value.items()}
    return value
