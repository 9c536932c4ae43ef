"""The terms under which a text is indexed and looked up. They are the same for both databases and for transcripts."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

LONGEST_TERM = 40
MOST_QUERY_TERMS = 24

_STOP_WORDS = """a about after again all also am an and any are as at be because been before being but by can could did
do does doing ever for from had has have he her here him his how i if in into is it its me my of on or our s she should
so some t than that the their them then there these they this those to too us very was we were what when where which
while who why will with would you your"""
_SKIPPED = frozenset(_STOP_WORDS.split())
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|(?:(?=\w)[{_UNSPACED}])+")
_PARTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_STEMMER = Stemmer("english", 0)


def terms_in(text: str) -> list[str]:
    """In order, with repeats. Letter case, accents and English endings make no difference."""
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if unicodedata.category(each)[0] != "M")
    return [term for word in _WORD.findall(text.replace("\xad", "")) for term in _terms_of(word)]


def query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms_in(query)))[:MOST_QUERY_TERMS]


@lru_cache(maxsize=4096)
def _terms_of(word: str) -> tuple[str, ...]:
    if re.match(f"[{_UNSPACED}]", word):
        return (*word, *map("".join, pairwise(word)))
    return tuple(_STEMMER.stemWord(each)[:LONGEST_TERM] for each in _spellings(word) if each not in _SKIPPED)


def _spellings(word: str) -> Iterator[str]:
    """`PostInvoice` is found whole, and by either part."""
    yield word.casefold()
    if len(parts := _PARTS.split(word)) > 1:
        yield from map(str.casefold, parts)
