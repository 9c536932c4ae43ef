"""One search: by words, by meaning where that can be had, and the two fused."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from sqlalchemy import bindparam, select
from sqlalchemy.orm import defer

from remits_cli import MASK, PROGRAM, Code, DataMode
from remits_cli.text import some
from remits_platform.server.calls import Principal
from remits_platform.server.database import Transaction, batches
from remits_recall.codes import RecallCode
from remits_recall.contract import Recalled, RecallHit, RecallQuery
from remits_recall.server.index.sources import readable_categories, sources_of
from remits_recall.server.index.upkeep import OpenIndex
from remits_recall.server.ranking.embedder import EmbeddingError
from remits_recall.server.ranking.hits import hit_of, vanished
from remits_recall.server.ranking.meaning import meaning_of
from remits_recall.server.ranking.words import PassageFilter, WordRanking
from remits_recall.server.tables import IndexedEntry, Passage
from remits_recall.text.terms import query_terms

WORDS_WEIGHT = 0.7
VARIED = 50

Show = Callable[[Transaction, IndexedEntry, Passage, float], RecallHit]

_PASSAGES = (
    select(Passage, IndexedEntry)
    .join(IndexedEntry)
    .where(Passage.id.in_(bindparam("ids", expanding=True)))
    .options(defer(Passage.words))
)


def fused(words: float, meaning: float | None) -> float:
    """Either can make a hit by itself, but sharing only some of the words adds little. With no vector, words decide."""
    return words if meaning is None else 1 - (1 - meaning) * (1 - WORDS_WEIGHT * min(words, 1) ** 2)


class Search:
    """The principal must be allowed to read the index's account in its data mode. Run it outside any transaction."""

    def __init__(self, index: OpenIndex, principal: Principal, asked: RecallQuery, warnings: list[str]) -> None:
        self._index, self._asked, self._warnings = index, asked, warnings
        self._database, self._meaning = index.platform.database, meaning_of(index.platform)
        self._query = index.masks.text(asked.query, index.scope.account_id).replace(MASK, " ")
        self._categories = self._allowed(principal)

    def entries(self) -> Recalled:
        """The best passage of each."""
        return self._answer(*self._scores(None), partial(hit_of, self._index), one_each=True)

    def passages(self, entry_id: int | None, *, by_meaning_alone: bool) -> Recalled:
        """Of docs."""
        return self._answer(*self._scores(entry_id, by_meaning_alone=by_meaning_alone), self._chunk, one_each=False)

    def _answer(self, scores: dict[int, float], by_meaning: bool, show: Show, *, one_each: bool) -> Recalled:
        """Of equal ones, the newest is first."""
        enough = (id for id, score in scores.items() if score > 0 and score >= self._asked.min_score)
        ids = sorted(enough, key=lambda id: (scores[id], id), reverse=True)
        if self._meaning and by_meaning and len(ids) > self._asked.limit:
            ids[:VARIED] = self._meaning.varied(self._index.scope, {id: scores[id] for id in ids[:VARIED]})
        with self._database.read() as db:
            best = list(islice(self._shown(db, ids, one_each=one_each), self._asked.limit))
            best.sort(key=lambda each: -scores[each[1].id])
            hits = [show(db, entry, passage, round(min(scores[passage.id], 1), 2)) for entry, passage in best]
        return Recalled(hits=hits, by_meaning=by_meaning)

    def _chunk(self, db: Transaction, entry: IndexedEntry, passage: Passage, score: float) -> RecallHit:
        chunk_id, hit = f"{entry.key}:{passage.position}", hit_of(self._index, db, entry, passage, score)
        return hit.model_copy(update={"chunk_id": chunk_id, "command": f"{PROGRAM} docs context {chunk_id}"})

    def _allowed(self, principal: Principal) -> list[str]:
        platform, scope = self._index.platform, self._index.scope
        known = sources_of(platform)
        wanted = [each if each in known else each.removesuffix("s") for each in self._asked.categories]
        if unknown := [each for each in wanted if each not in known]:
            raise Code.USAGE(f"There is no category {some(unknown)}.", fix=f"Choose among {', '.join(sorted(known))}.")
        readable = readable_categories(platform, principal, scope.account_id, DataMode(scope.data_mode))
        return [each for each in readable if each in wanted or not wanted]

    def _scores(self, entry_id: int | None, *, by_meaning_alone: bool = False) -> tuple[dict[int, float], bool]:
        """By passage, and whether meaning had a part in them."""
        if not self._categories:
            return {}, False
        is_narrowed = len(self._categories) < len(sources_of(self._index.platform))
        only = PassageFilter(self._categories if is_narrowed else None, entry_id)
        with self._database.read() as db:
            ranking = WordRanking(db, self._index.scope, [] if by_meaning_alone else query_terms(self._query))
            candidates = ranking.candidates(only)
        near = self._near(candidates, only, is_required=by_meaning_alone)
        with self._database.read() as db:
            words = ranking.scores(db, {*candidates, *(near or ())})
        if near is None:
            return words, False
        if self._meaning and (gone := near.keys() - words.keys()):
            self._meaning.forget(self._index.scope, gone)
        return {id: fused(score, near.get(id)) for id, score in words.items()}, True

    def _near(self, candidates: list[int], only: PassageFilter, *, is_required: bool) -> dict[int, float] | None:
        scope, began = self._index.scope, self._index.began
        if self._meaning is None:
            if is_required:
                fix = "Install the recall plugin's `embeddings` extra where it runs, and start it again."
                raise RecallCode.NO_EMBEDDINGS("The platform has no embedding model.", fix=fix)
            return None
        try:
            is_current = self._meaning.has_caught_up(scope, began)
            near = self._meaning.nearest(scope, self._query, candidates, only, began) if self._query.strip() else {}
        except EmbeddingError as error:
            problem = f"The model {self._meaning.model} gave no embedding: {error}."
            if is_required:
                raise RecallCode.NO_EMBEDDINGS(problem) from error
            self._warnings.append(f"{problem} So this is ranked by words alone.")
            return None
        if not is_current:
            self._warnings.append("Some passages have no embedding yet, and are found only by their words.")
        return near

    def _shown(self, db: Transaction, ids: list[int], *, one_each: bool) -> Iterator[tuple[IndexedEntry, Passage]]:
        """Those of the passages that the caller may see and has not left out, in the same order."""
        passed = set[int]()
        for batch in batches(ids, self._asked.limit + 2):
            rows = {passage.id: (entry, passage) for passage, entry in db.execute(_PASSAGES, {"ids": batch})}
            passed |= vanished(self._index, db, (entry for entry, _ in rows.values()))
            for entry, passage in (rows[id] for id in batch if id in rows):
                is_ours = entry.scope_id == self._index.scope.id and entry.category in self._categories
                if is_ours and entry.id not in passed and f"{entry.category}:{entry.key}" not in self._asked.without:
                    passed |= {entry.id} if one_each else set()
                    yield entry, passage
