"""When the index catches up: before a search, and every so often."""

import time
from functools import partial

from sqlalchemy import bindparam, select

from remits_cli import NextAction
from remits_cli.text import some
from remits_platform.server.hooks import Platform, surviving
from remits_recall.codes import RecallCode
from remits_recall.server.index.background import BackgroundWork
from remits_recall.server.index.following import Follower
from remits_recall.server.masks import TextMasks
from remits_recall.server.ranking.meaning import meaning_of
from remits_recall.server.tables import IndexedEntry, IndexScope

_SCOPE = select(IndexScope).filter_by(account_id=bindparam("account_id"), data_mode=bindparam("data_mode"))
_FOLLOWING = BackgroundWork("bring the search index up to date")


class OpenIndex:
    """A scope for one request, as current as a few seconds can make it. Open it outside any transaction."""

    def __init__(self, platform: Platform, account_id: int, data_mode: str) -> None:
        self.platform, self.masks, self.began = platform, TextMasks(platform, data_mode), time.monotonic()
        self._place = {"account_id": account_id, "data_mode": data_mode}
        self.scope = self._stored()
        self.warnings: list[str] = []

    def catch_up(self) -> None:
        """A job that was running already may have looked before the caller's last write."""
        follower = Follower(self.platform, self.scope, self.masks)
        if self._has_ended() and follower.is_behind():
            _FOLLOWING.start(self.scope.id, follower.catch_up)
            self._has_ended()
            self.scope = self._stored()
        if follower.failures:
            self.warnings.append(f"The index could not read {some(follower.failures)}. The platform's log says why.")

    def rebuild(self, category: str | None = None, key: object = None) -> None:
        which = [IndexedEntry.category == category, IndexedEntry.key == str(key)] if category else []
        rebuilding = partial(Follower(self.platform, self.scope, self.masks).rebuild, *which)
        if not (_FOLLOWING.wait(self.scope.id, self.began) and _FOLLOWING.start(self.scope.id, rebuilding)):
            raise RecallCode.INDEX_BUSY(
                "The index is being built already.", NextAction.of("See how far", "docs", "status")
            )

    def _has_ended(self) -> bool:
        if not (has_ended := _FOLLOWING.wait(self.scope.id, self.began)):
            self.warnings.append("The index is still being built, so some things are not found yet.")
        return has_ended

    def _stored(self) -> IndexScope:
        with self.platform.database.read() as db:
            if scope := db.scalar(_SCOPE, self._place):
                return scope
        with self.platform.database.write() as db:
            db.lock(f"recall-scopes:{self._place['account_id']}")
            db.add(scope := db.scalar(_SCOPE, self._place) or IndexScope(**self._place))
        return scope


def keep_up(platform: Platform) -> None:
    """A chore of each process, since only the one that made a landing has its files."""
    with platform.database.read() as db:
        scopes = db.scalars(select(IndexScope)).all()
    for scope in scopes:
        with surviving(f"follow the sources of account {scope.account_id}"):
            follower = Follower(platform, scope, TextMasks(platform, scope.data_mode))
            _FOLLOWING.start(scope.id, partial(follower.catch_up, sweep=follower.is_due_for_sweep))
            if _FOLLOWING.wait(scope.id, time.monotonic()) and (meaning := meaning_of(platform)):
                meaning.embed_new(scope)
