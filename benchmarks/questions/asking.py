"""Puts the history on a platform, and counts the questions whose answer is among the first five hits."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import func, insert, select

from benchmarks.questions import Question, Story
from remits_fixtures.driver import Cli
from remits_platform.server.database import Database, batches, now
from remits_recall.text.terms import terms_in
from remits_tickets.server.tables import Ticket, TicketEvent

FIRST = 5

Ranker = Callable[[str], list[str]]
"""From a question to the subjects of the best tickets."""


def with_settings(user: Cli, **settings: object) -> Cli:
    """For a user whose platform has not started. It shares this machine's downloaded models."""
    user.write(str(user.state / "platform/settings.json"), json.dumps(settings))
    return user.with_env(HF_HOME=os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface")


def store_of(repo: Cli) -> Database:
    settings = json.loads((repo.state / "platform/settings.json").read_text())
    return Database(settings.get("databaseUrl") or f"sqlite:///{repo.state}/platform/platform.sqlite")


def with_history(repo: Cli, stories: Iterable[Story]) -> Cli:
    """Written straight to the store, as tickets that were resolved yesterday."""
    at, account = now() - timedelta(days=1), repo.account_id
    same = {"account_id": account, "implementation_account_id": account, "delegated": False, "data_mode": "test"}
    same |= {"type": "defect", "urgency": 2, "status": "resolved", "resolved": True, "created_at": at, "updated_at": at}
    with closing(store_of(repo)) as store:
        for batch in batches(stories):
            with store.write() as db:
                numbered = list(enumerate(batch, (db.scalar(select(func.max(Ticket.id))) or 0) + 1))
                tickets = [
                    same | {"id": id, "subject": each.subject, "description": each.description} for id, each in numbered
                ]
                db.execute(insert(Ticket), tickets)
                entries = [
                    {"ticket_id": id, "kind": kind, "data": {field: text}, "text": text}
                    for id, each in numbered
                    for kind, field, text in (
                        ("note", "message", each.note),
                        ("complete", "resolution", each.resolution),
                    )
                    if text
                ]
                if entries:
                    db.execute(insert(TicketEvent).values(author="Ada", follow_up=False, created_at=at), entries)
    return repo


def indexed(repo: Cli) -> Cli:
    while not (ran := repo("docs", "status")).envelope.unwrap()["isCurrent"]:
        assert not any("gave no embedding" in each for each in ran.envelope.warnings), ran.stderr
        time.sleep(1)
    return repo


def by_recall(repo: Cli) -> Ranker:
    """With every default, so guides compete too, and a hit below the least score is none."""
    return lambda question: [each["title"] for each in repo.ok("recall", "--", question)["hits"]]


def by_rank_bm25(stories: Sequence[Story], *, stemmed: bool) -> Ranker:
    from rank_bm25 import BM25Okapi

    words = terms_in if stemmed else lambda text: re.findall(r"\w+", text.lower())
    ranking = BM25Okapi([words(" ".join(each)) for each in stories])
    return lambda question: [each.subject for each in ranking.get_top_n(words(question), stories, FIRST)]


def answered(rank: Ranker, questions: Iterable[Question]) -> list[Question]:
    return [each for each in questions if each.answer.subject in rank(each.text)[:FIRST]]
