"""What a run may store about itself: no secret, by name or by value, and nothing of unbounded size."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from remits_cli.redaction import MASK, Redactor
from remits_components.layout import name_key
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.disguises import disguises
from remits_runtime.server.payloads import leaves

REMOVED_KEYS = ("requestBody", "params", "token")
LONGEST_TEXT = 2000
MOST_ITEMS = 100
DEEPEST = 12
SHORTEST_SECRET = _START = 6
_FEW, _LONG_LINE = 300, 16

# A name and its value in text that did not parse: broken JSON, XML, a form, a header.
_PAIR = re.compile(
    r"""(?<![\w-])([\w-]{1,60})(?:["']?\s{0,9}[:=]\s{0,9}|>)(?=(?:"([^"\n]{1,2000})|([^\s"&<,;]{1,2000})))"""
)


@lru_cache(maxsize=4096)
def _readings(name: str) -> tuple[bool, str]:
    return MASK in Redactor().data({name: ""}).values(), name_key(name)


class Sanitizer(Redactor):
    """Also masks the fields that Schemas mark, and learns each value that it masks, so that no copy of it shows."""

    def __init__(self, sensitive: Collection[str] = (), *, learning: bool = True) -> None:
        super().__init__()
        self._sensitive, self._learning = sensitive, learning
        self._learned: set[str] = set()
        self._lengths: dict[str, tuple[int, ...]] = {}
        """Those of the secrets that begin with these letters, longest first."""
        self._lent: dict[str, set[str]] = {}

    def learn(self, secret: str) -> None:
        """In its common encodings too, and line by line."""
        if len(secret) < SHORTEST_SECRET or secret in self._learned:
            return
        self._learned.add(secret)
        lines = (line.strip() for line in secret.splitlines() if len(line.strip()) >= _LONG_LINE)
        for form in disguises(secret).union(lines) - self._secrets:
            if len(form) >= _START:
                self._secrets.add(form)
                start = form[:_START]
                self._lengths[start] = tuple(sorted({len(form), *self._lengths.get(start, ())}, reverse=True))

    def lend(self, name: str, secret: str) -> None:
        """The run has asked for this secret. From now on `require_storable` refuses it."""
        self.learn(secret)
        self._lent[name] = disguises(secret)

    def require_storable(self, what: str, value: object) -> None:
        """For data that is kept as it is, and that masking would make wrong."""
        for text in texts_in(value) if self._lent else ():
            for name, forms in self._lent.items():
                if any(form in text for form in forms):
                    raise RuntimeCode.SECRET_NOT_STORED(
                        f"{what} would store the secret {name} in clear; ask for it with secret() where it is needed"
                    )

    def text(self, text: str) -> str:
        """A file can bring thousands of secrets. Past a few, one pass over the text is quicker than one for each."""
        if len(self._secrets) <= min(len(text), _FEW):
            return super().text(text)
        pieces, done = [], 0
        for at in range(len(text) - _START + 1):
            if at >= done and (lengths := self._lengths.get(text[at : at + _START])):
                found = next((each for each in lengths if text[at : at + each] in self._secrets), 0)
                if found:
                    pieces += [text[done:at], MASK]
                    done = at + found
        return Redactor().text("".join(pieces) + text[done:])

    def cut_short(self, text: str) -> str:
        """For text that a worker may have cut, which can then end with the beginning of a secret."""
        kept = text.removesuffix("...")
        for at in range(len(kept) - _START + 1) if kept != text or len(text) >= LONGEST_TEXT else ():
            if kept[at : at + _START] in self._lengths:
                rest = kept[at:]
                if any(form.startswith(rest) for form in self._secrets):
                    return kept[:at] + MASK + text[len(kept) :]
        return text

    def is_secret(self, name: str) -> bool:
        looks_secret, key = _readings(name)
        return looks_secret or key in self._sensitive

    def notice(self, value: object) -> None:
        """Learn the secrets in some data."""
        if isinstance(value, Mapping):
            for name, item in value.items():
                self._learn_all(item) if self.is_secret(name) else self.notice(item)
        elif isinstance(value, list | tuple):
            for item in value:
                self.notice(item)

    def notice_text(self, text: str) -> None:
        for name, quoted, bare in _PAIR.findall(text):
            if self.is_secret(name):
                self.learn(quoted or bare)

    def learn_hidden(self, value: object, masked: object) -> None:
        """Learn whatever an earlier run masked in this value."""
        if masked == MASK:
            self._learn_all(value)
        elif isinstance(value, dict) and isinstance(masked, dict):
            for name in value.keys() & masked.keys():
                self.learn_hidden(value[name], masked[name])
        elif isinstance(value, list) and isinstance(masked, list):
            for pair in zip(value, masked, strict=False):
                self.learn_hidden(*pair)

    def data(self, value: Any) -> Any:
        if self._learning:
            self.notice(value)
        return self.masked(value)

    def for_saving(self, value: Any) -> Any:
        """A record's context: masked, without request bodies and parameters, and with bulk summarized."""
        return _pruned(self.data(value), DEEPEST)

    def query(self, pairs: Iterable[tuple[str, Any]]) -> str:
        """A query string, masked before its encoding can disguise a secret."""
        masked = [(name, MASK if self.is_secret(name) else self.data(value)) for name, value in pairs]
        return urlencode(masked, doseq=True, safe="[]")

    def line(self, text: str, most: int = LONGEST_TEXT) -> str:
        """For a text column, which in PostgreSQL cannot hold a NUL."""
        return _summarized(self.text(text), most).replace("\0", "\ufffd")

    def masked(self, value: Any) -> Any:
        """As `data`, but it learns nothing, so another thread may call it."""
        if isinstance(value, Mapping):
            return {self.text(key): MASK if self.is_secret(key) else self.masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.masked, value))
        if isinstance(value, int) and str(value) in self._secrets:
            return MASK
        return self.text(value) if isinstance(value, str) else value

    def _learn_all(self, value: object) -> None:
        for text in (str(each) for each in leaves(value) if each != MASK):
            self.learn(text)
            self.learn(re.sub(r"(?i)^(bearer|basic|token) +", "", text))


def texts_in(value: object) -> Iterator[str]:
    """Every key and value."""
    if isinstance(value, Mapping | list):
        for each in (*value, *value.values()) if isinstance(value, Mapping) else value:
            yield from texts_in(each)
    else:
        yield str(value)


def _summarized(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... [{len(text)} characters]"


def _pruned(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return _summarized(value, LONGEST_TEXT)
    if not isinstance(value, dict | list):
        return value
    if not depth:
        return "[nested too deeply]"
    more = f"[{len(value) - MOST_ITEMS} more]" if len(value) > MOST_ITEMS else None
    if isinstance(value, list):
        return [*(_pruned(each, depth - 1) for each in value[:MOST_ITEMS]), *filter(None, [more])]
    kept = {name: _pruned(value[name], depth - 1) for name in list(value)[:MOST_ITEMS] if name not in REMOVED_KEYS}
    return kept | ({"...": more} if more else {})
