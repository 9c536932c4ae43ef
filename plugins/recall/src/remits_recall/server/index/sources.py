"""Questions to a `SearchSource`, all of which narrow its listing."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, bindparam, select

from remits_cli import DataMode, Effect, RemitsError
from remits_cli.fields import MAX_ID
from remits_platform.server.calls import Principal, authorize
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Platform, SearchSource


@lru_cache(maxsize=1)
def sources_of(platform: Platform) -> dict[str, SearchSource]:
    return {each.category: each for each in platform.gather("remits_search_sources")}


def readable_categories(platform: Platform, who: Principal, account_id: int, mode: DataMode) -> list[str]:
    roles = set()
    for role in {each.role for each in sources_of(platform).values()}:
        with suppress(RemitsError), platform.database.read() as db:
            authorize(db, who, Effect.READ, account_id, mode, role)
            roles.add(role)
    return [category for category, source in sources_of(platform).items() if source.role in roles]


class SourceListing:
    """What a source has for one account and data mode. The index keeps each key as text."""

    def __init__(self, source: SearchSource, account_id: int, data_mode: str) -> None:
        key, changed_at = source.listing(account_id, data_mode).subquery().c
        self._all: Select[Any, datetime] = select(key, changed_at)
        self._recent = self._all.where(changed_at > bindparam("since"))
        self._some = select(key).where(key.in_(bindparam("keys", expanding=True)))
        self._one = select(key).where(key == bindparam("key"))
        self._has_numbers = key.type.python_type is int

    def changed(self, db: Transaction, since: datetime | None) -> dict[Any, datetime]:
        """By key, with the source's own type."""
        return dict(db.connection().execute(self._recent if since else self._all, {"since": since}).all())

    def has(self, db: Transaction, keys: Collection[str]) -> set[str]:
        typed = (
            [int(each) for each in keys if re.fullmatch("[0-9]{1,10}", each) and int(each) <= MAX_ID]
            if self._has_numbers
            else list(keys)
        )
        if db.get_bind().dialect.name == "sqlite":  # Asked for several at once, it may go through all of the account's.
            return {str(each) for each in typed if db.connection().execute(self._one, {"key": each}).first()}
        return set(map(str, db.connection().scalars(self._some, {"keys": typed})))


listing_of = lru_cache(maxsize=256)(SourceListing)
"""Building a listing's queries takes longer than running them, and every search runs them."""


def still_listed(
    platform: Platform, db: Transaction, category: str, keys: Collection[str], account_id: int, data_mode: str
) -> set[str]:
    """Those of the keys that the category's source has for the account now."""
    source = sources_of(platform).get(category)
    return listing_of(source, account_id, data_mode).has(db, keys) if source else set()
