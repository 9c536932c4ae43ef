"""Stores a document together with its index rows, and shows it with the platform's own fields."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, insert, update

from remits_platform.server.database import Transaction
from remits_runtime.server.filters import slot
from remits_runtime.server.ordering import entries
from remits_runtime.server.tables import Document, DocumentField

SYSTEM_FIELDS = ("id", "account_id", "object_id", "_lastModifiedAt", "_lastModifiedOn", "_lastModifiedBy")
MOST_INDEXED_TEXT = 100_000

_ADD, _ADD_FIELDS = insert(Document).returning(Document.number), insert(DocumentField)


def shown(document: Document, *, masked: bool = False) -> dict[str, Any]:
    moment = document.modified_at.isoformat(timespec="milliseconds")
    system = (document.id, document.account_id, document.object_id, moment, moment[:10], document.modified_by)
    return ((masked and document.masked) or document.data) | dict(zip(SYSTEM_FIELDS, system, strict=True))


def shelve(db: Transaction, values: dict[str, Any], replacing: int | None = None) -> dict[str, Any]:
    """`values` are a `Document`'s columns, and `replacing` the number of the row that it has so far."""
    document, connection = Document(**values), db.connection()
    whole = shown(document)
    values = values | {"words": " ".join(words(document.masked or document.data))[:MOST_INDEXED_TEXT]}
    if number := replacing:
        connection.execute(update(Document).where(Document.number == number), values)
        connection.execute(delete(DocumentField).where(DocumentField.document == number))
    else:
        number = connection.scalar(_ADD, values)
    harmless = set(entries(shown(document, masked=True))) if document.masked else None
    place = document.account_id, document.data_mode, document.collection
    rows = [
        {
            "document": number,
            "slot": slot(
                *place, each.path, is_element=each.is_element, is_secret=harmless is not None and each not in harmless
            ),
            "key": each.key,
            "amount": each.amount,
        }
        for each in entries(whole)
    ]
    connection.execute(_ADD_FIELDS, rows)
    return whole


def words(value: object) -> Iterator[str]:
    """Split here, without case or accents, so that every database's full-text index holds the same words."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from words(each)
    elif value is not None:
        plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", str(value).casefold()))
        yield from re.findall(r"[^\W_]{1,100}", plain)
