"""What a server half declares so that `recall` finds its rows. Without the recall plugin, none of it is called."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import SelectBase

from remits_platform.contract import Role
from remits_platform.server.store.engine import Transaction


class SearchText(NamedTuple):
    """A part of an entry, and when it was written. The index masks it, and cuts it into passages."""

    text: str
    at: datetime
    is_markdown: bool = False
    """Then it is cut at its headings."""


@dataclass(frozen=True)
class SearchEntry:
    """One thing that a search can find, such as a ticket."""

    key: int | str
    title: str
    texts: Sequence[SearchText]
    command: Sequence[object]
    """The arguments that show the whole, without world flags."""
    status: str | None = None
    components: Sequence[str] = ()
    """The names of those that it is about. A hit says which of them have changed since."""
    owner_id: int | None = None
    """The account whose data it is, if that is not the one that lists it."""
    same_as: str | None = None
    """Of the entries that have the same value here, only the newest is found."""


@dataclass(frozen=True)
class SearchSource:
    """A kind of thing that `recall` searches."""

    category: str
    """As `--category` takes it, such as "ticket"."""
    listing: Callable[[int, str], SelectBase]
    """For an account and a data mode, selects the key and the time of the last change of all that its readers may see.

    Each search asks it for recent changes, so index that time. What it no longer selects is no longer found.
    """
    read: Callable[[Transaction, int, Sequence[Any]], Iterable[SearchEntry]]
    """The entries for some of the keys that an account's listing gave. It may leave out any."""
    role: Role = Role.VIEWER
    """The least that may read them."""
