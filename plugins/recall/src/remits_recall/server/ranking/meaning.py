"""Ranks by meaning, where the `embeddings` extra is installed. The database keeps the vectors."""

import logging
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib.util import find_spec

from sqlalchemy import bindparam, delete, func, insert, select, update

from remits_cli.text import clip
from remits_platform.server.hooks import Platform
from remits_recall.server.index.background import BackgroundWork
from remits_recall.server.ranking.embedder import Embedder, EmbeddingError
from remits_recall.server.ranking.words import CANDIDATES, PassageFilter
from remits_recall.server.settings import PROVIDER, RecallSettings
from remits_recall.server.tables import IndexedEntry, IndexScope, Passage, PassageVector

log = logging.getLogger(__name__)

REST_SECONDS = 60
"""After a failure, so that a model that cannot be had does not slow every search."""
EMBEDDED_AT_ONCE = 8
"""A search may have to wait for so many."""
SENT_AT_ONCE = 64
LOADED_AT_ONCE = 10_000

_LAST_EMBEDDED = select(func.coalesce(func.max(PassageVector.passage_id), 0)).filter_by(scope_id=bindparam("scope"))
_WAITING = (
    select(Passage.id, Passage.title, Passage.text)
    .where(Passage.scope_id == bindparam("scope"), Passage.id > _LAST_EMBEDDED.scalar_subquery())
    .order_by(Passage.id)
    .limit(bindparam("most"))
)
_VECTORS = (
    select(PassageVector.passage_id, Passage.entry_id, IndexedEntry.category, PassageVector.vector)
    .join_from(PassageVector, Passage)
    .join(IndexedEntry)
    .where(PassageVector.scope_id == bindparam("scope"), PassageVector.passage_id > bindparam("after"))
    .order_by(PassageVector.passage_id)
    .limit(LOADED_AT_ONCE)
)


class Meaning:
    def __init__(self, platform: Platform, model: str) -> None:
        self._database, self._embedder, self.model = platform.database, Embedder(platform, model), model
        self._work = BackgroundWork("embed passages")
        self._failure = 0.0, ""

    @property
    def problem(self) -> str | None:
        until, what = self._failure
        return what if time.monotonic() < until else None

    def embed_new(self, scope: IndexScope) -> None:
        """In the background. It starts no model unless there is work for one."""
        with self._database.read() as db:
            is_waiting = scope.model != self.model or db.execute(_WAITING, {"scope": scope.id, "most": 1}).first()
        if is_waiting and not self.problem:
            self._work.start(scope.id, partial(self._embed_all, scope.id))

    def has_caught_up(self, scope: IndexScope, since: float) -> bool:
        self.embed_new(scope)
        return self._work.wait(scope.id, since) and not self.problem

    def nearest(
        self, scope: IndexScope, query: str, also: Sequence[int], only: PassageFilter, since: float
    ) -> dict[int, float]:
        """The scores of the nearest passages, and of `also` where they have a vector. Raises `EmbeddingError`."""
        if not (self._embedder.is_ready or self.problem):
            self._work.start("model", partial(self._load, scope.id))
        if not self._work.wait("model", since) or self.problem:
            raise EmbeddingError(self.problem or "it is still loading")
        with self._resting_on_failure():
            [vector] = self._embedder.vectors([query])
            with self._embedder.turn:
                self._send_vectors(scope.id)
                return dict(self._embedder.ask("nearest", scope.id, vector, CANDIDATES, also, *only))

    def varied(self, scope: IndexScope, scores: dict[int, float]) -> list[int]:
        """The passages in the order in which they add most to an answer."""
        with suppress(EmbeddingError):
            return list(self._embedder.ask("varied", scope.id, scores))
        return list(scores)

    def forget(self, scope: IndexScope, ids: Collection[int]) -> None:
        """The process learns that passages are gone only when a search meets them."""
        with suppress(EmbeddingError):
            self._embedder.ask("forget", scope.id, ids)

    def _load(self, scope_id: int) -> None:
        with suppress(EmbeddingError), self._resting_on_failure(), self._embedder.turn:
            self._send_vectors(scope_id)

    def _send_vectors(self, scope_id: int) -> None:
        while True:
            asked = {"scope": scope_id, "after": self._embedder.ask("last_id", scope_id)}
            with self._database.read() as db:
                is_ours = db.scalar(select(IndexScope.model).filter_by(id=scope_id)) == self.model
                rows = list(map(tuple, db.connection().execute(_VECTORS, asked))) if is_ours else []
            if not rows:
                return
            self._embedder.ask("add", scope_id, rows)

    def _embed_all(self, scope_id: int) -> None:
        """In the order of the ids, so that the highest one says how far it is."""
        asked = {"scope": scope_id, "most": SENT_AT_ONCE if self.model.startswith(PROVIDER) else EMBEDDED_AT_ONCE}
        with suppress(EmbeddingError), self._resting_on_failure(), self._database.alone(f"recall-vectors:{scope_id}"):
            self._drop_other_models(scope_id)
            while True:
                with self._database.read() as db:
                    waiting = db.execute(_WAITING, asked).all()
                if not waiting:
                    return
                vectors = self._embedder.vectors([f"{title}\n{text}" for _, title, text in waiting])
                self._store(scope_id, dict(zip((each.id for each in waiting), vectors, strict=True)))

    def _store(self, scope_id: int, vectors: dict[int, bytes]) -> None:
        with self._database.write(flush=False) as db:
            left = db.scalars(select(Passage.id).where(Passage.id.in_(vectors)).with_for_update(read=True))
            if rows := [{"passage_id": id, "scope_id": scope_id, "vector": vectors[id]} for id in left]:
                db.connection().execute(insert(PassageVector), rows)

    def _drop_other_models(self, scope_id: int) -> None:
        with self._database.write(flush=False) as db:
            if db.get_one(IndexScope, scope_id).model != self.model:
                db.execute(delete(PassageVector).filter_by(scope_id=scope_id))
                db.execute(update(IndexScope).filter_by(id=scope_id).values(model=self.model))

    @contextmanager
    def _resting_on_failure(self) -> Iterator[None]:
        try:
            yield
        except EmbeddingError as error:
            log.warning("The embedding model %s failed: %s", self.model, error)
            self._failure = time.monotonic() + REST_SECONDS, clip(" ".join(str(error).split()), 200).rstrip(".")
            raise


@lru_cache(maxsize=1)
def meaning_of(platform: Platform) -> Meaning | None:
    model = platform.settings_of(RecallSettings).embedding_model
    return Meaning(platform, model) if model and all(map(find_spec, ["onnxruntime", "numkong"])) else None
