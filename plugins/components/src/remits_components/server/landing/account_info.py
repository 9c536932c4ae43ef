"""`account-info.json`, which each trunk sync regenerates, and which `mcp_account_view` gives as it stands now."""

from collections.abc import Iterable, Mapping
from typing import Any

from remits_components.account_info import parse
from remits_components.names import Family
from remits_components.server.source.definitions import ComponentDefinition
from remits_platform.server.accounts import Account, get_account, parent_edges
from remits_platform.server.database import Transaction, get_blobs

_FIELD_FACTS = ("type", "format", "enum", "description", "sensitive")


def describe(
    db: Transaction, account_id: int, components: Iterable[ComponentDefinition], texts: Mapping[str, str]
) -> dict[str, Any]:
    """The account, its parents and its own components. `texts` has, by digest, content that is not stored yet."""
    account, listed = get_account(db, account_id), sorted(components, key=lambda each: (each.family, each.id or 0))
    parents = [get_account(db, edge.parent_id) for edge in parent_edges(db, [account_id])]
    schemas = {each.key: each.files["schema"].digest for each in listed if each.family is Family.SCHEMA}
    stored = get_blobs(db, account_id, set(schemas.values()) - texts.keys())
    fields = {key: _fields(parse(texts.get(digest) or stored[digest])) for key, digest in schemas.items()}
    return {
        **_identity(account),
        "accountUid": account.uid,
        "parentIds": [parent.id for parent in parents],
        "parents": list(map(_identity, parents)),
        "components": [
            {"type": each.family, "id": each.id, "name": each.name, "path": each.path}
            | {key: each.settings[key] for key in ["description"] if key in each.settings}
            | ({"fields": fields[each.key]} if each.key in fields else {})
            for each in listed
        ],
    }


def _identity(account: Account) -> dict[str, Any]:
    return {"accountId": account.id, "name": account.name, "type": account.type}


def _fields(schema: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "required": name in schema.get("required", ())}
        | {key: rules[key] for key in _FIELD_FACTS if isinstance(rules, dict) and key in rules}
        for name, rules in schema.get("properties", {}).items()
    ]
