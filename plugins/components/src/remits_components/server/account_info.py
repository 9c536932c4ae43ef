"""`account-info.json`, which each trunk sync regenerates."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from remits_cli.checkout import account_id_in
from remits_components.server.definitions import Definition
from remits_platform.server.database import Transaction
from remits_platform.server.hierarchy import get_account, parent_edges


def parse(content: bytes | None) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        info = json.loads(content or b"")
        return info if isinstance(info, dict) else {}
    return {}


def account_in(content: bytes | None) -> int | None:
    return account_id_in(parse(content))


def regenerate(db: Transaction, account_id: int, components: Iterable[Definition], before: bytes | None) -> str | None:
    """The new text, or None if the file is current. Keys that we do not write are kept."""
    account, old = get_account(db, account_id), parse(before)
    new = old | {
        "accountId": account.id,
        "name": account.name,
        "type": account.type,
        "parentIds": [edge.parent_id for edge in parent_edges(db, [account_id])],
        "components": [
            {"type": each.family.value, "id": each.id, "name": each.name, "path": each.path}
            | {key: each.settings[key] for key in ["description"] if key in each.settings}
            for each in sorted(components, key=lambda each: (each.family, each.id or 0))
        ],
    }
    return None if new == old else json.dumps(new, indent=2, ensure_ascii=False) + "\n"
