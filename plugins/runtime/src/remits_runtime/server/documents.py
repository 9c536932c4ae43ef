"""Documents, kept apart by account and data lane, and checked by the Schema of their collection's name."""

import json
import secrets
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, PositiveInt
from sqlalchemy import Select, func, insert, select
from sqlalchemy.orm.attributes import flag_modified

from remits_cli import Effect, Model
from remits_cli.fields import Label
from remits_components.layout import Family, name_key
from remits_platform.server.database import Transaction, now
from remits_platform.server.offers import ContextCall
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.runs import Run
from remits_runtime.server.schemas import misfit
from remits_runtime.server.tables import Document

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MOST_FOUND = 10_000
SYSTEM_FIELDS = ("id", "account_id", "_lastModifiedAt", "_lastModifiedBy")


def _nameable(name: str) -> str:
    if not name_key(name):
        raise ValueError("a collection's name needs a letter or a digit")
    return name


class InCollection(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    collection: Annotated[Label, AfterValidator(_nameable)]


class ById(InCollection):
    id: Label


class Addition(InCollection):
    data: dict[str, Any]


class Replacement(ById, Addition):
    pass


class Search(InCollection):
    where: dict[str, Any]
    limit: PositiveInt | None = None


def add(run: Run, call: Addition) -> object:
    if "id" in call.data:
        raise RuntimeCode.BAD_CALL(
            "add chooses the id; use set(id, data) to choose it yourself, or leave the field out"
        )
    values = _place(run, call) | {"id": secrets.token_hex(10)} | _content(run, call, call.data)
    with run.database.write() as db:
        db.connection().execute(insert(Document), values)
    return _shown(Document(**values))


def replace(run: Run, call: Replacement) -> object:
    _require_same_id(call)
    content = _content(run, call, call.data)
    with run.database.write() as db:
        document = _locked(db, run, call) or Document(**_place(run, call), id=call.id)
        return _store(db, document, content)


def update(run: Run, call: Replacement) -> object:
    _require_same_id(call)
    _schema_of(run, call)  # Looked up now, so that the write transaction opens no other.
    with run.database.write() as db:
        if not (document := _locked(db, run, call)):
            raise RuntimeCode.DOCUMENT_NOT_FOUND(f"{call.collection} has no document {call.id!r}")
        return _store(db, document, _content(run, call, document.data | call.data))


def delete(run: Run, call: ById) -> bool:
    run.resolver.collections_written.add(name_key(call.collection))
    with run.database.write() as db:
        if document := _locked(db, run, call):
            db.delete(document)
        return document is not None


def get(run: Run, call: ById) -> object:
    with run.database.read() as db:
        document = db.scalar(_all(run, call).filter_by(id=call.id))
        return document and _shown(document)


def find(run: Run, call: Search) -> object:
    with run.database.read() as db:
        found = list(islice(_matching(db, run, call), min(call.limit or MOST_FOUND + 1, MOST_FOUND + 1)))
    if len(found) > MOST_FOUND:
        raise RuntimeCode.OUTPUT_LIMIT(f"more than {MOST_FOUND} documents match; narrow the search, or give a limit")
    return found


def count(run: Run, call: Search) -> int:
    with run.database.read() as db:
        if call.where:
            return sum(1 for _ in _matching(db, run, call))
        return db.scalar(select(func.count()).select_from(_all(run, call).subquery())) or 0


def _place(run: Run, call: InCollection) -> dict[str, Any]:
    """Names match as component names do, so a collection and its Schema always go together."""
    lane = {"account_id": run.account_id, "data_mode": run.job.world.data_mode.value}
    return lane | {"collection": name_key(call.collection), "scope": run.document_scope}


def _all(run: Run, call: InCollection) -> Select[Document]:
    return select(Document).filter_by(**_place(run, call))


def _locked(db: Transaction, run: Run, call: ById) -> Document | None:
    db.lock(f"document:{_place(run, call)}:{call.id}")
    return db.scalar(_all(run, call).filter_by(id=call.id))


def _matching(db: Transaction, run: Run, call: Search) -> Iterator[dict[str, Any]]:
    for shown in map(_shown, db.scalars(_all(run, call).order_by(Document.number).execution_options(yield_per=500))):
        # In Python True equals 1, and in JSON it does not.
        if all(
            key in shown and shown[key] == value and isinstance(shown[key], bool) == isinstance(value, bool)
            for key, value in call.where.items()
        ):
            yield shown


def _require_same_id(call: Replacement) -> None:
    if str(call.data.get("id", call.id)) != call.id:
        raise RuntimeCode.BAD_CALL(f"the data has the id {call.data['id']!r}, and a document's id cannot change")


def _schema_of(run: Run, call: InCollection) -> str | None:
    schema = run.find(Family.SCHEMA, call.collection)
    return run.texts(schema)["schema"] if schema else None


def _content(run: Run, call: InCollection, data: dict[str, Any]) -> dict[str, Any]:
    if data.get("account_id", run.account_id) != run.account_id:
        raise RuntimeCode.BAD_CALL(
            f"account_id is the platform's own field, and here it is {run.account_id}; use another name"
        )
    own = {key: value for key, value in data.items() if key not in SYSTEM_FIELDS}
    if _depth(own) > MAX_DEPTH or len(json.dumps(own, ensure_ascii=False).encode()) > MAX_BYTES:
        raise RuntimeCode.DOCUMENT_TOO_LARGE(
            f"a document may be {MAX_BYTES >> 20} MiB large and {MAX_DEPTH} levels deep"
        )
    if (schema := _schema_of(run, call)) and (reason := misfit(schema, own)):
        raise RuntimeCode.SCHEMA_VIOLATION(f"{call.collection} {reason}")
    run.resolver.collections_written.add(name_key(call.collection))
    return {"data": own, "task_id": run.job.task.id, "modified_at": now(), "modified_by": run.job.principal.email}


def _store(db: Transaction, document: Document, content: dict[str, Any]) -> object:
    for column, value in content.items():
        setattr(document, column, value)
    db.add(document)
    # The ORM compares old and new in Python, and would take a change from 1 to True for none.
    flag_modified(document, "data")
    return _shown(document)


def _shown(document: Document) -> dict[str, Any]:
    system = (
        document.id,
        document.account_id,
        document.modified_at.isoformat(timespec="milliseconds"),
        document.modified_by,
    )
    return document.data | dict(zip(SYSTEM_FIELDS, system, strict=True))


def _depth(value: object) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0


CALLS = (
    ContextCall("documents.add", Addition, Effect.WRITE, add),
    ContextCall("documents.set", Replacement, Effect.WRITE, replace),
    ContextCall("documents.update", Replacement, Effect.WRITE, update),
    ContextCall("documents.delete", ById, Effect.WRITE, delete),
    ContextCall("documents.get", ById, Effect.READ, get),
    ContextCall("documents.find", Search, Effect.READ, find),
    ContextCall("documents.count", Search, Effect.READ, count),
)
