"""Cuts hits down to the part that matters, and an answer down to its budget."""

import re
from collections.abc import Collection

from pydantic_core import to_json

from remits_cli.text import clip
from remits_recall.contract import Recalled, RecallHit
from remits_recall.text.terms import query_terms, terms_in

BUDGET = 2048
RESERVED = 64
"""For what an answer has besides its hits."""
SHORTEST_EXCERPT = 80
LONGEST_TITLE = 90

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。；])|\s*\n\s*")  # noqa: RUF001
_MARKUP_ALONE = re.compile(r"```\w*|\|[-|: ]+")
"""Markdown's fence around code, or its rule under the head of a table."""


def fitted(found: Recalled, query: str, budget: int) -> Recalled:
    """Its JSON takes no more bytes than the budget, and its text fewer. The best hit always stays."""
    hits = [each.model_copy(update={"title": clip(each.title, LONGEST_TITLE)}) for each in found.hits]
    frames = [len(each.model_copy(update={"text": ""}).model_dump_json().encode()) + 1 for each in hits]
    while len(hits) > 1 and sum(frames) + SHORTEST_EXCERPT * len(hits) > budget - RESERVED:
        del hits[-1], frames[-1]
    room, terms = budget - RESERVED - sum(frames), set(query_terms(query))
    # The short ones first, so that the others get the room that those do not need.
    for left, place in enumerate(sorted(range(len(hits)), key=lambda each: len(hits[each].text)), -len(hits)):
        hits[place] = _shortened(hits[place], terms, room // -left)
        room -= _size(hits[place].text)
    return found.model_copy(update={"hits": hits, "truncated": len(hits) < len(found.hits)})


def _shortened(hit: RecallHit, terms: set[str], most: int) -> RecallHit:
    """What has a status has a history, whose end says most."""
    text = excerpt(hit.text, terms.difference(terms_in(hit.title)), most, prefer_end=bool(hit.status))
    return hit.model_copy(update={"text": text})


def excerpt(text: str, terms: Collection[str], most: int, *, prefer_end: bool = False) -> str:
    """On one line and in at most so many bytes: the sentence with most of the terms, and what fits around it."""
    pieces = (" ".join(each.split()) for each in _SENTENCE_END.split(text))
    sentences = [each for each in pieces if each and not _MARKUP_ALONE.fullmatch(each)]
    if _size(whole := " ".join(sentences)) <= most:
        return whole
    places = range(len(sentences))[:: -1 if prefer_end else 1]
    start = max(places, key=lambda each: len(set(terms_in(sentences[each])).intersection(terms)), default=0)
    while start and _size(" ".join(sentences[start - 1 :])) <= most - 4:
        start -= 1
    words = " ".join(sentences[start:]).split()
    first = next((place for place, word in enumerate(words) if set(terms_in(word)).intersection(terms)), 0)
    skipped = max(first - 3, 0) if _size(" ".join(words[: first + 1])) > most - 10 else 0
    shown = ("... " if start or skipped else "") + " ".join(words[skipped:])
    return shown if _size(shown) <= most else _cut(shown, most)


def _cut(text: str, most: int) -> str:
    text = text[: max(most, 0)]
    while text and (over := _size(text) + 3 - most) > 0:
        text = text[: -max(over // 6, 1)]
    return text and (text.rpartition(" ")[0] if " " in text[-20:] else text) + "..."


def _size(text: str) -> int:
    """In JSON, where quotes and control characters take more."""
    return len(to_json(text)) - 2
