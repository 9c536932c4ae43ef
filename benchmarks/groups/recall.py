"""`recall` by SDK at 100,000 passages, against 10,000; and how many of the 40 questions that are set aside it answers.

Each passage is a ticket of 45 words, drawn with the frequencies that they have in the manual, so every word is in ten
times as many. No query is asked twice. The platform builds the index of words itself. The passages' vectors are random
bytes, which spares an hour of embedding and takes as long to search, since the search is exact. The model embeds each
query. The rows about embeddings need the plugin's `embeddings` extra.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import insert, select, update

from benchmarks.harness import TENFOLD, Row, against, medians, new_account, new_user
from benchmarks.questions import Story, history, questions
from benchmarks.questions.asking import (
    answered,
    by_rank_bm25,
    by_recall,
    indexed,
    store_of,
    with_history,
    with_settings,
)
from remits_cli import Client
from remits_fixtures.driver import Cli
from remits_platform.server.database import batches
from remits_recall.server.settings import RecallSettings
from remits_recall.server.tables import IndexScope, Passage, PassageVector
from remits_recall.text.terms import terms_in

SIZES = 100_000, 10_000
DIMENSIONS = 384
ROUNDS = 60
HAS_MODEL = bool(find_spec("onnxruntime"))
MANUAL = Path(__file__).parents[2] / "docs"
WORDS = [
    word
    for page in sorted(MANUAL.glob("*.md"))
    if page.stat().st_size < 50_000
    for word in re.findall("[A-Za-z]+", page.read_text())
]
COMMONEST = [word for word, _ in Counter(filter(terms_in, WORDS)).most_common(40)]

chance = random.Random(1)  # noqa: S311


def measure(user: Cli) -> Iterator[Row]:
    yield from answers()
    with new_user() as other:
        yield from growth([with_settings(each, embeddingModel=None) for each in (user, other)])


def answers() -> Iterator[Row]:
    stories, aside = history(), [each for each in questions() if each.is_aside]
    plain, stemmed = (len(answered(by_rank_bm25(stories, stemmed=each), aside)) for each in (False, True))
    yield Row("Answered by `rank_bm25` on our stems", stemmed, "of 40", "on lower-case words", plain)
    for name, settings in [("words", {"embeddingModel": None}), *[("embeddings", {})] * HAS_MODEL]:
        with new_user() as user:
            repo = indexed(with_history(new_account(with_settings(user, **settings), "acme"), stories))
            yield Row(
                f"Answered with {name}", len(answered(by_recall(repo), aside)), "of 40", "`rank_bm25`, stems", stemmed
            )


def growth(users: list[Cli]) -> Iterator[Row]:
    stories = [[_story() for _ in range(size)] for size in SIZES]
    repos = [indexed(with_history(new_account(user, "acme"), told)) for user, told in zip(users, stories, strict=True)]
    asking = {
        "six words of one ticket": lambda told: " ".join(chance.sample(chance.choice(told).description.split(), 6)),
        "four of the commonest words": lambda _: " ".join(chance.sample(COMMONEST, 4)),
    }
    for name, query in asking.items():
        yield from _timed(f"`recall` of {name}", repos, [partial(query, each) for each in stories], TENFOLD)
    if not HAS_MODEL:
        return
    for repo in repos:
        _give_vectors(repo)
    queries = [partial(asking["six words of one ticket"], each) for each in stories]
    yield from _timed("`recall` with embeddings", list(map(indexed, repos)), queries, (3, 1.5))


def _story() -> Story:
    return Story(" ".join(chance.choices(WORDS, k=5)), " ".join(chance.choices(WORDS, k=40)), "", "")


def _timed(name: str, repos: list[Cli], queries: list[Callable[[], str]], target: tuple[float, float]) -> Iterator[Row]:
    def ask(client: Client, query: Callable[[], str]) -> None:
        assert not (answer := client.run_or_raise("recall", query())).warnings, answer.warnings

    clients, names = [Client(cwd=repo.cwd, env=repo.env) for repo in repos], (name, "at a tenth")
    work = {each: partial(ask, client, query) for each, client, query in zip(names, clients, queries, strict=True)}
    yield from against(medians(work, rounds=ROUNDS, settle=0), names[1], target=target)


def _give_vectors(repo: Cli) -> None:
    repo.ok("platform", "stop")
    with closing(store_of(repo)) as store, store.write() as db:
        db.execute(update(IndexScope).values(model=RecallSettings().embedding_model))
        for batch in batches(db.execute(select(Passage.id, Passage.scope_id)).all()):
            rows = [
                {"passage_id": id, "scope_id": scope, "vector": chance.randbytes(DIMENSIONS)} for id, scope in batch
            ]
            db.execute(insert(PassageVector), rows)
    settings = repo.state / "platform/settings.json"
    settings.write_text(settings.read_text().replace('"embeddingModel": null', '"embeddingIdleMinutes": 5'))
