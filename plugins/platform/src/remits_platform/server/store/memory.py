"""Spares a request the lookups in tables that rarely change: accounts, roles, tokens, landed source and the like.

A commit that changes such a table gives the installation a new `generation`. What a process has looked up holds for
as long as the generation is the same, so one cheap statement stands for all those lookups, and none is ever stale.
"""

import secrets
import time
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

from sqlalchemy import Connection, bindparam, column, select, table, update

P = ParamSpec("P")
T = TypeVar("T")

RARELY_CHANGED = {"changes": "rarely"}
"""The `info` of a table that `remembered` lookups may read."""
MOST_ANSWERS = 10_000
LONGEST_SECONDS = 60
"""So that even a change made by hand, in SQL, is noticed."""
CHANGED = "remits.changed"

_INSTALLATION = table("installation", column("generation"))
GENERATION = select(_INSTALLATION.c.generation)
_RENEW = update(_INSTALLATION).values(generation=bindparam("new"))


class Memory:
    """The answers of one generation."""

    def __init__(self, generation: str | None) -> None:
        self.generation = generation
        self.answers: dict[Hashable, Any] = {}
        self._until = time.monotonic() + LONGEST_SECONDS

    def holds(self, connection: Connection) -> bool:
        """Whether no such table has changed since."""
        return self.generation is not None and self.generation == connection.scalar(GENERATION)

    def renewed(self, generation: str | None) -> "Memory":
        is_fit = len(self.answers) < MOST_ANSWERS and time.monotonic() < self._until
        return self if is_fit and generation is not None and generation == self.generation else Memory(generation)


class Remembering(Protocol):
    @property
    def memory(self) -> Memory | None: ...

    def learn(self, memory: Memory, key: Hashable, lookup: Callable[[Any], T]) -> T: ...


D = TypeVar("D", bound=Remembering)


def remembered(lookup: Callable[Concatenate[D, P], T]) -> Callable[Concatenate[D, P], T]:
    """Decorate a function of a transaction and hashable values that reads only `RARELY_CHANGED` tables.

    Transactions share its answers, so nobody may change one. In one that writes, they are as new as its last `lock`.
    """

    @wraps(lookup)
    def ask(db: D, /, *args: P.args, **named: P.kwargs) -> T:
        if (memory := db.memory) is None:
            return lookup(db, *args, **named)
        if (key := (lookup, *args, *named.items())) in memory.answers:
            return cast(T, memory.answers[key])
        return db.learn(memory, key, lambda reading: lookup(reading, *args, **named))

    return ask


def renew_generation(connection: Connection) -> None:
    """As a transaction's last statement, since it keeps others that change such tables waiting until the commit."""
    if connection.info.pop(CHANGED, False):
        connection.execute(_RENEW, {"new": secrets.token_hex(8)})
