"""Ranks by words. The database's full-text index finds the candidates, and BM25 orders them.

Neither database's own rank will do. PostgreSQL's ignores how rare a word is. SQLite's counts that over all accounts,
and scores every match, which takes ten times as long for ten times the passages.
"""

# ruff: noqa: S608 - the SQL is put together from constants and numbers. Words are bound.
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select, text

from remits_platform.server.database import Transaction
from remits_recall.server.tables import IndexScope, Passage

CANDIDATES = 100
MOST_POSTINGS = 500
"""A term of more passages than this is looked for only in those that also have a rarer one."""
WORTH_REMEMBERING = 200
MOST_REMEMBERED = 20_000
SATURATION, LENGTH_WEIGHT = 1.2, 0.75

_WORDS = select(Passage.id, Passage.words).where(Passage.id.in_(bindparam("ids", expanding=True)))
_frequencies: dict[tuple[str, int], int] = {}


class _Syntax(NamedTuple):
    matches: str
    order: str
    quote: str
    either: str
    both: str

    def any_of(self, words: Iterable[str]) -> str:
        return f"({self.either.join(self.quote + each + self.quote for each in words)})"


_SYNTAXES = {
    "sqlite": _Syntax(
        "SELECT rowid AS id FROM recall_words WHERE recall_words MATCH :{}", "ORDER BY rowid DESC", '"', " OR ", " AND "
    ),
    "postgresql": _Syntax(
        "SELECT id FROM recall_passages WHERE array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:{} AS tsquery)",
        "",
        "'",
        " | ",
        " & ",
    ),
}


class Vocabulary(NamedTuple):
    """Every word of a scope begins with its number, so no account's passages slow or sway another's search."""

    scope_id: int

    def term(self, term: str) -> str:
        return f"{self.scope_id}t{term}"

    def category(self, name: str) -> str:
        return f"{self.scope_id}c{re.sub('[^a-z0-9]', '', name.lower())}"

    def entry(self, entry_id: int) -> str:
        return f"{self.scope_id}e{entry_id}"

    def words_of(self, terms: Iterable[str], category: str, entry_id: int) -> str:
        return " ".join([self.category(category), self.entry(entry_id), *map(self.term, terms)])


class PassageFilter(NamedTuple):
    categories: Collection[str] | None = None
    entry_id: int | None = None


class WordRanking:
    """A passage's score is about the share of the query's weight that it has. Rare terms weigh most."""

    def __init__(self, db: Transaction, scope: IndexScope, terms: Sequence[str]) -> None:
        self._db, self._vocabulary = db, Vocabulary(scope.id)
        self._syntax = _SYNTAXES[db.get_bind().dialect.name]
        if db.get_bind().dialect.name == "postgresql":
            db.execute(text("SET LOCAL enable_seqscan = off"))  # A LIMIT tempts it to read every passage.
        self._counts = self._count(list(map(self._vocabulary.term, terms)), scope.size)
        size = max([scope.size, *self._counts.values()])
        self._weights = {
            word: math.log(1 + (size - count + 0.5) / (count + 0.5)) for word, count in self._counts.items()
        }

    def candidates(self, only: PassageFilter) -> list[int]:
        """Those with the most weight in terms. It reads a bounded number of matches for each."""
        syntax, vocabulary = self._syntax, self._vocabulary
        words = sorted(filter(self._counts.get, self._counts), key=self._counts.__getitem__)
        narrowing = [syntax.any_of(map(vocabulary.category, only.categories))] if only.categories else []
        narrowing += [syntax.any_of([vocabulary.entry(only.entry_id)])] if only.entry_id else []
        queries: dict[str, str] = {}

        def matching(most: int, *each_of: Iterable[str]) -> str:
            queries[name := f"q{len(queries)}"] = syntax.both.join([*map(syntax.any_of, each_of), *narrowing])
            return f"SELECT id FROM ({syntax.matches.format(name)} {syntax.order} LIMIT {most}) AS {name}"

        lists = [
            (self._weights[word], matching(MOST_POSTINGS, [word]))
            if not place or self._counts[word] <= MOST_POSTINGS
            else (
                self._weights[word],
                f"{matching(MOST_POSTINGS, [word], words[:place])} UNION {matching(CANDIDATES, [word])}",
            )
            for place, word in enumerate(words)
        ]
        if not lists:
            return []
        if len(words) > 1 and self._counts[words[-1]] > MOST_POSTINGS:
            lists.append((sum(self._weights.values()), matching(CANDIDATES, *([each] for each in words))))
        weighted = " UNION ALL ".join(
            f"SELECT id, {weight:.4f} AS weight FROM ({ids}) AS found" for weight, ids in lists
        )
        best = (
            f"SELECT id FROM ({weighted}) AS weighted GROUP BY id ORDER BY sum(weight) DESC, id DESC LIMIT {CANDIDATES}"
        )
        return list(self._db.connection().scalars(text(best), queries))

    def scores(self, db: Transaction, ids: Collection[int]) -> dict[int, float]:
        """Of those of the passages that still exist."""
        found = {id: words.split(" ") for id, words in db.connection().execute(_WORDS, {"ids": list(ids)})}
        usual = sum(map(len, found.values())) / (len(found) or 1)
        return {id: bm25(words, self._weights, usual) for id, words in found.items()}

    def _count(self, words: Sequence[str], size: int) -> dict[str, int]:
        """How many passages have each. A common word's count serves until the scope has grown by a tenth."""
        era = round(math.log(size + 1, 1.1))
        counts = {each: _frequencies.get((each, era), 0) for each in words}
        if unknown := {f"q{place}": each for place, each in enumerate(words) if not counts[each]}:
            counting = ", ".join(
                f"(SELECT count(*) FROM ({self._syntax.matches.format(name)}) AS {name})" for name in unknown
            )
            quoted = {name: self._syntax.any_of([each]) for name, each in unknown.items()}
            counts.update(
                zip(
                    unknown.values(),
                    self._db.connection().execute(text(f"SELECT {counting}"), quoted).one(),
                    strict=True,
                )
            )
        if len(_frequencies) > MOST_REMEMBERED:
            _frequencies.clear()
        _frequencies.update({(each, era): count for each, count in counts.items() if count >= WORTH_REMEMBERING})
        return counts


def bm25(words: Sequence[str], weights: Mapping[str, float], usual_length: float) -> float:
    """It is 1 for a passage of the usual length that has each term once."""
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * len(words) / usual_length)
    found = Counter(filter(weights.__contains__, words))
    return sum(weights[word] * count * (SATURATION + 1) / (count + damping) for word, count in found.items()) / (
        sum(weights.values()) or 1
    )
