"""`account-repos.json`: where each account's repository is on this machine."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from remits_cli import ACCOUNT_INFO, App, Checkout, RemitsError, StateFolder
from remits_cli.hosting import REPOSITORY_INDEX, WRITER
from remits_cli.text import iso_time


def note_checkout(app: App) -> None:
    """Before any command."""
    if app.env.get("CODEX_SANDBOX_NETWORK_DISABLED") and not app.traits.local:
        app.warn(
            "Codex's sandbox has no network, so no platform can be reached. Set `network_access = true` under "
            "[sandbox_workspace_write] in ~/.codex/config.toml."
        )
    with suppress(RemitsError):
        if app.checkout:
            register(app.checkout, app.home)


def register(checkout: Checkout, home: StateFolder) -> None:
    """Keep this account's entry in the machine's index current, unless another program wrote it."""
    if checkout.root.is_relative_to(home.root.resolve()):  # A worker's private clone is nobody's checkout.
        return
    key = str(checkout.info["accountId"])
    facts = checkout.info | {"directory": str(checkout.root), "writtenBy": WRITER}
    now = datetime.now(UTC)

    def outdated(entry: object) -> bool:
        if not isinstance(entry, dict) or entry.get("writtenBy") != WRITER:
            return entry is None
        written, other = str(entry.get("updatedAt")), str(entry.get("directory"))
        if other != facts["directory"] and os.path.isfile(f"{other}/{ACCOUNT_INFO}"):
            # Agents in several checkouts of one account would otherwise rewrite the file with every command.
            return written < iso_time(now - timedelta(minutes=1))
        return entry | facts != entry or written < iso_time(now - timedelta(hours=1))

    if outdated(home.read(REPOSITORY_INDEX).get(key)):
        with home.edit(REPOSITORY_INDEX) as index:
            if outdated(index.get(key)):
                index[key] = index.get(key, {}) | facts | {"updatedAt": iso_time(now)}
