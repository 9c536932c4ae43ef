"""Stores a document together with its index rows, and shows it with the platform's own fields."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from sqlalchemy import bindparam, delete, insert, update

from remits_platform.server.database import Transaction
from remits_runtime.server.filters import slot
from remits_runtime.server.ordering import entries
from remits_runtime.server.payloads import leaves
from remits_runtime.server.tables import Document, DocumentField

SYSTEM_FIELDS = ("id", "account_id", "object_id", "_lastModifiedAt", "_lastModifiedOn", "_lastModifiedBy")
MOST_INDEXED_TEXT = 100_000

Values = dict[str, Any]
"""A `Document`'s columns."""

_ADD, _ADD_FIELDS = insert(Document).returning(Document.id, Document.number), insert(DocumentField)
_REPLACE = update(Document).where(Document.number == bindparam("replacing"))
_DROP_FIELDS = delete(DocumentField).where(DocumentField.document == bindparam("replacing"))


def shown(document: Document | SimpleNamespace, *, masked: bool = False) -> dict[str, Any]:
    moment = document.modified_at.isoformat(timespec="milliseconds")
    system = (document.id, document.account_id, document.object_id, moment, moment[:10], document.modified_by)
    return ((masked and document.masked) or document.data) | dict(zip(SYSTEM_FIELDS, system, strict=True))


def unstored(values: Values) -> SimpleNamespace:
    """Reads as a `Document` does, and takes a tenth of the time to make."""
    return SimpleNamespace(**{"masked": None, "object_id": None} | values)


def shelve(db: Transaction, values: Values, replacing: int | None = None) -> None:
    """`replacing` is the number of the row that the document has so far."""
    if replacing is None:
        return shelve_new(db, [values])
    connection = db.connection()
    connection.execute(_REPLACE, _with_words(values) | {"replacing": replacing})
    connection.execute(_DROP_FIELDS, {"replacing": replacing})
    connection.execute(_ADD_FIELDS, list(_fields(values, replacing)))
    return None


def shelve_new(db: Transaction, documents: Sequence[Values]) -> None:
    """Documents with distinct ids, which are numbered in this order."""
    connection = db.connection()
    numbers = dict(connection.execute(_ADD, list(map(_with_words, documents))).all())
    connection.execute(_ADD_FIELDS, [row for each in documents for row in _fields(each, numbers[each["id"]])])


def _with_words(values: Values) -> Values:
    return values | {"words": " ".join(words(values.get("masked") or values["data"]))[:MOST_INDEXED_TEXT]}


def _fields(values: Values, number: int) -> Iterator[dict[str, object]]:
    document = unstored(values)
    harmless = set(entries(shown(document, masked=True))) if document.masked else None
    place = document.account_id, document.data_mode, document.collection
    for each in entries(shown(document)):
        is_secret = harmless is not None and each not in harmless
        where = slot(*place, each.path, is_element=each.is_element, is_secret=is_secret)
        yield {"document": number, "slot": where, "key": each.key, "amount": each.amount}


def words(value: object) -> Iterator[str]:
    """Split here, without case or accents, so that every database's full-text index holds the same words."""
    for leaf in leaves(value):
        plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", str(leaf).casefold()))
        yield from re.findall(r"[^\W_]{1,100}", plain)
