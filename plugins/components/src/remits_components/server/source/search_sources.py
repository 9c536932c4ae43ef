"""Landings and components' descriptions as `recall` finds them, and when components last changed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select

from remits_components.layout import README
from remits_components.server.source.definitions import ComponentDefinition
from remits_components.server.tables import TRUNK, Revision, Version
from remits_platform.server.accounts import lineage
from remits_platform.server.database import Transaction, remembered
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText

MOST_CHANGES = 200


@remembered
def last_changes(db: Transaction, account_id: int) -> Mapping[str, datetime]:
    """By `name_key`, when each component of the account or an ancestor last changed on trunk, or was removed."""
    latest = Revision.number == func.coalesce(Version.until, Version.since)
    changes = select(Version.name_key, func.max(Revision.created_at)).group_by(Version.name_key)
    changes = changes.join(Revision, (Revision.account_id == Version.account_id) & latest)
    found: dict[str, datetime] = {}
    for key, at in db.execute(changes.where(Version.account_id.in_(lineage(db, account_id)), Version.branch == TRUNK)):
        name = key.partition(":")[2]
        found[name] = max(at, found.get(name, at))
    return found


def _revisions(account_id: int, _: str) -> Select[int, datetime]:
    return select(Revision.number, Revision.created_at).filter_by(account_id=account_id)


def _landings(db: Transaction, account_id: int, numbers: Sequence[int]) -> Iterator[SearchEntry]:
    for each in db.scalars(select(Revision).filter_by(account_id=account_id).where(Revision.number.in_(numbers))):
        changes = each.changes[:MOST_CHANGES]
        yield SearchEntry(
            each.number,
            each.message,
            [SearchText("\n".join(changes), each.created_at)],
            ["components", "history", "--revision", each.number],
            status=f"on {each.branch}" if each.branch else None,
            components=[line.split(" ", 2)[-1] for line in changes],
        )


def _on_trunk(account_id: int, *columns: Any) -> "Select[*tuple[Any, ...]]":
    made = (Revision.account_id == Version.account_id) & (Revision.number == Version.since)
    standing = Version.account_id == account_id, Version.branch == TRUNK, Version.until.is_(None), ~Version.tombstone
    return select(*columns, Revision.created_at).join(Revision, made).where(*standing)


def _components(db: Transaction, account_id: int, keys: Sequence[str]) -> Iterator[SearchEntry]:
    for stored, at in db.execute(_on_trunk(account_id, Version.definition).where(Version.key.in_(keys))):
        component = ComponentDefinition.model_validate(stored)
        if component.path != README:
            yield SearchEntry(
                component.key,
                component.name,
                [SearchText(str(component.settings.get("description") or component.path), at)],
                ["components", "show", component.path],
            )


LANDINGS = SearchSource("landing", _revisions, _landings)
COMPONENTS = SearchSource("component", lambda account_id, _: _on_trunk(account_id, Version.key), _components)
