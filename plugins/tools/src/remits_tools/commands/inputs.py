"""A tool's input, from `--input` and from the flags that choose accounts."""

import json
from typing import Any

from remits_cli import App
from remits_cli.codes import Code


def read_input(app: App) -> dict[str, Any]:
    """A value that is in `--input` already wins over a flag."""
    options, given = app.options, _parsed(app, app.options["input"])
    target, named = options["target_account"], given.get("accountId", given.get("account_id"))
    if target and named is not None and str(named) != str(target):
        app.warn(f"--input names account {named}, which wins over --target-account {target}.")
    elif named is not None and not (target or options["as_account"]) and str(named) != str(app.claim.repo_account_id):
        app.warn(
            f"input.accountId {named} is only the data target: components still resolve as account "
            f"{app.claim.repo_account_id}. Say so with --target-account, or run as it with --as-account."
        )
    flags = {
        "accountId": None if "account_id" in given else target,
        "targetAccountId": target,
        "scope": options["scope"],
        "accountIds": options["account_ids"],
        "anchorAccountId": options["anchor_account_id"],
    }
    return {key: value for key, value in flags.items() if value is not None} | given


def _parsed(app: App, text: str) -> dict[str, Any]:
    where = "--input"
    try:
        if text == "-":
            where, text = "The standard input", app.streams.stdin.read() if app.streams.stdin else ""
        elif text.startswith("@"):
            where = text[1:]
            content = (app.cwd / where).read_bytes()
            text = content.decode(json.detect_encoding(content))
        given = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_without_repeats)
        json.dumps(given, allow_nan=False, ensure_ascii=False).encode()
    except OSError as error:
        raise Code.USAGE(f"Could not read {where}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        fix = "Give one JSON object, with double quotes. `--input @file` avoids the shell's quoting."
        raise Code.USAGE(f"{where} is not JSON: {error}.", fix=fix) from None
    if not isinstance(given, dict):
        raise Code.USAGE(f"{where} must be a JSON object.")
    return given


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if members.setdefault(key, value) != value:
            raise ValueError(f"{key!r} is set twice")
    return members
