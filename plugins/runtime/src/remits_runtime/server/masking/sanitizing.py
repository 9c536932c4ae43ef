"""The one rule of masking: a secret field's value is hidden in that field, and a real secret wherever it is copied."""

import copy
import csv
import io
import json
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Self
from urllib.parse import urlencode

from remits_cli import MASK, Redactor
from remits_cli.hosting import is_secret_name
from remits_components.server.api import name_key
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.http.payloads import leaves
from remits_runtime.server.masking.encodings import encoded_forms
from remits_runtime.server.workers.decimals import digits_of, plain

REMOVED_KEYS = ("requestBody", "params", "token")
LONGEST_TEXT = 2000
MOST_ITEMS = 100
DEEPEST = 12
SHORTEST_SECRET = _START = 6
_FEW = 300
_LONG_LINE = 16
_LONG_NUMBER = 14

# A name and its value in text that is not JSON: broken JSON, XML, a form, a header, a `repr`.
_PAIR = re.compile(
    r"""(?<![\w-])(?<!</)([\w-]{1,60})(?=>([^<]{1,2000})|["']?\s{0,9}[:=]\s{0,9}"""
    r"""(?:"([^"\n]{1,2000})|'([^'\n]{1,2000})|((?i:bearer |basic )?[^\s"'&<,;}]{1,2000})))"""
)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +(\S+)")
_WORD = r"[^\W\d_]{1,15}"
_COMMONPLACE = re.compile(rf"{_WORD}|[-+]?\d{{1,{_LONG_NUMBER - 1}}}|[-+]?\d+\.\d+|\d{{4}}-\d\d-\d\d([T ][\d:.+Z-]+)?")
_WORDS = re.compile(rf"{_WORD}([ _-]{_WORD})+")
_CREDENTIAL = re.compile(r"(password|passwd|secret|key|cookie|credentials?|(access|refresh|auth|api|session)token)$")
_CURSOR = re.compile(r"(page|next|continuation|sync)token$")

field_key = lru_cache(maxsize=4096)(name_key)


def is_commonplace(text: str) -> bool:
    """A word, an amount or a date, which any other value may equal by chance."""
    return len(text) < SHORTEST_SECRET or bool(_COMMONPLACE.fullmatch(text))


def refuse_masks(what: str, value: object) -> None:
    """For what a person or a model gives as input, which may have been copied from what they were shown."""
    if any(MASK in text for text in texts_in(value)):
        raise RuntimeCode.MASKED_INPUT(
            f"{what} holds {MASK}, which would be taken for the value that it hides.",
            fix="Give the real value in its place, or leave the field out.",
        )


class Sanitizer(Redactor):
    """Knows the fields that Schemas mark, and learns the real secrets in the fields that it meets."""

    def __init__(self, sensitive: Collection[str] = ()) -> None:
        super().__init__()
        self.sensitive = sensitive
        self._learned: set[str] = set()
        self._lengths: dict[str, tuple[int, ...]] = {}
        """Those of the secrets that begin with these letters, longest first."""
        self._lent: dict[str, set[str]] = {}
        self._bodies: dict[str, str] = {}
        """Texts that have secret fields inside, and how each is shown."""

    def copy(self) -> Self:
        """What it learns from here on is its own."""
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(known) for name, known in vars(self).items()})
        return twin

    def learn(self, secret: str) -> None:
        """In its common encodings too, and line by line."""
        if len(secret) < SHORTEST_SECRET or secret in self._learned:
            return
        self._learned.add(secret)
        lines = (line.strip() for line in secret.splitlines() if len(line.strip()) >= _LONG_LINE)
        for form in encoded_forms(secret).union(lines) - self._secrets:
            if len(form) >= _START:
                self._secrets.add(form)
                start = form[:_START]
                self._lengths[start] = tuple(sorted({len(form), *self._lengths.get(start, ())}, reverse=True))

    def lend(self, name: str, secret: str) -> None:
        """The run has asked for this secret. From now on `require_storable` refuses it."""
        self.learn(secret)
        self._lent[name] = encoded_forms(secret)

    @property
    def fingerprint(self) -> int:
        """Nearly always another when it knows other secrets or fields. It is too short to confirm a guess at one."""
        return zlib.crc32(repr([sorted(self._learned), sorted(self.sensitive)]).encode()) & 0xFFFF

    @property
    def has_lent(self) -> bool:
        return bool(self._lent)

    @property
    def lent_names(self) -> list[str]:
        """Of the secrets that the run has asked for."""
        return list(self._lent)

    def without_lent(self, value: Any) -> Any:
        """For an answer that must be kept, and may quote a secret that the run has asked for."""
        forms = [form for forms in self._lent.values() for form in forms]
        if not any(form in text for text in (texts_in(value) if forms else ()) for form in forms):
            return value
        return json.loads(Redactor([json.dumps(form)[1:-1] for form in forms]).text(json.dumps(value)))

    def require_storable(self, what: str, value: object) -> None:
        """For data that is kept as it is, and that masking would make wrong."""
        for text in texts_in(value) if self._lent else ():
            for name, forms in self._lent.items():
                if any(form in text for form in forms):
                    raise RuntimeCode.SECRET_NOT_STORED(
                        f"{what} would store the secret {name} in clear; ask for it with secret() where it is needed"
                    )

    def text(self, text: str, minted: Collection[str] = ()) -> str:
        """A file can bring thousands of secrets. Past a few, one pass over the text is quicker than one for each."""
        text = self._bodies.get(text, text)
        if len(self._secrets) <= min(len(text), _FEW):
            return super().text(text, minted)
        return Redactor().text(_covered(text, self._spans(text)), minted)

    def copies_in(self, value: object) -> list[str]:
        """The real secrets that some data holds outside its secret fields."""
        if not self._secrets:
            return []
        texts = (text for text in texts_in(self._without_secret_fields(value)) if self.text(text) != text)
        return sorted({text[start:end] for text in texts for start, end in self._spans(text)})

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
        return is_secret_name(name) or field_key(name) in self.sensitive

    def notice(self, value: object) -> None:
        """Learn the real secrets in the secret fields of some data."""
        if isinstance(value, str):  # Most values are, and asking whether one is a `Mapping` is slow.
            return
        if isinstance(value, Mapping):
            for name, item in value.items():
                self._learn_field(name, item) if self.is_secret(name) else self.notice(item)
        elif isinstance(value, list | tuple):
            for item in value:
                self.notice(item)

    def notice_text(self, text: str) -> None:
        """For text that has fields inside, such as a request's body. From now on it is shown with those masked."""
        if (shown := self.fields_masked(text)) != text:
            self._bodies[text] = shown

    def fields_masked(self, text: str) -> str:
        """JSON, CSV or other text with its secret fields masked, and their real secrets learned."""
        if text.lstrip()[:1] in ("{", "["):
            with suppress(ValueError, RecursionError):
                masked = self.data(parsed := json.loads(text))
                indent = 2 if "\n" in text else None
                return text if masked == parsed else json.dumps(masked, indent=indent, ensure_ascii=False)
        with suppress(csv.Error):
            text = self._columns_masked(text)
        spans = []
        for pair in (each for each in _PAIR.finditer(text) if self.is_secret(each[1])):
            self._learn_field(pair[1], pair[pair.lastindex or 0].strip())
            spans.append(pair.span(pair.lastindex or 0))
        return _covered(text, spans)

    def data(self, value: Any) -> Any:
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
        if digits_of(value):
            value = plain(value)
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.text(key): MASK if self.is_secret(key) else self.masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.masked, value))
        if isinstance(value, int) and value >= 10 ** (_LONG_NUMBER - 1) and str(value) in self._secrets:
            return MASK
        return value

    def _learn_field(self, name: str, value: object) -> None:
        """A credential is a real secret. So is any other secret field's value that nothing equals by chance."""
        key = field_key(name)
        for text in () if _CURSOR.search(key) else (str(each) for each in leaves(value) if each != MASK):
            if scheme := _SCHEME.fullmatch(text):
                self.learn(scheme[1])
            elif not is_commonplace(text) and (_CREDENTIAL.search(key) or not _WORDS.fullmatch(text)):
                self.learn(text)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for at in range(len(text) - _START + 1):
            if lengths := self._lengths.get(text[at : at + _START]):
                yield from [(at, at + each) for each in lengths if text[at : at + each] in self._secrets][:1]

    def _without_secret_fields(self, value: object) -> object:
        if isinstance(value, Mapping):
            return {name: self._without_secret_fields(item) for name, item in value.items() if not self.is_secret(name)}
        return list(map(self._without_secret_fields, value)) if isinstance(value, list) else value

    def _columns_masked(self, text: str) -> str:
        head, _, rest = text.partition("\n")
        separator = max(",;\t", key=head.count)
        names = next(csv.reader([head.rstrip("\r")], delimiter=separator), [])
        secret = {place for place, name in enumerate(names) if self.is_secret(name.strip())}
        if not (secret and rest):
            return text
        shown = io.StringIO()
        writer = csv.writer(shown, delimiter=separator, lineterminator="\r\n" if head.endswith("\r") else "\n")
        for row in csv.reader(io.StringIO(rest, newline=""), delimiter=separator):
            self.notice({names[place].strip(): row[place] for place in secret if place < len(row)})
            writer.writerow(MASK if place in secret else cell for place, cell in enumerate(row))
        return f"{head}\n{shown.getvalue()}"


def _covered(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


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
