"""Searching documents."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from decimal import Context, Decimal, localcontext
from typing import Annotated, Any

from pydantic import AliasChoices, Field
from sqlalchemy import ColumnElement, Select, bindparam, column, func, literal_column, or_, select, table

from remits_cli import Effect, counts
from remits_cli.fields import Label
from remits_components.codes import ComponentCode
from remits_components.server.api import name_key
from remits_platform.server.offers import Reach, Tool, ToolInput
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.documents.calls.arguments import Collection
from remits_runtime.server.documents.calls.reading import NEWEST
from remits_runtime.server.documents.collection_names import AUDITS, collection_key, opened
from remits_runtime.server.documents.collections import stored_shape
from remits_runtime.server.documents.filters import (
    MOST_FILTERS,
    FieldName,
    Filter,
    Operation,
    Sort,
    SortDirection,
    path_of,
)
from remits_runtime.server.documents.ordering import NUMBER, STRING, number_of, value_at
from remits_runtime.server.documents.queries import CollectionScope, counting
from remits_runtime.server.documents.shapes import Shape
from remits_runtime.server.documents.storage import FETCHED, SYSTEM_FIELDS, DocumentRow, shown, words
from remits_runtime.server.http.payloads import bodies_of, bounded
from remits_runtime.server.masking.sanitizing import Sanitizer
from remits_runtime.server.tables import Document, DocumentField
from remits_runtime.server.tools.toolbox import ToolUse
from remits_runtime.server.tools.unknown_collections import facts_if_unknown
from remits_runtime.server.workers.decimals import DECIMAL, plain

AUTO_FIELDS = 20
_EXACT = Context(prec=10_000)
Limit = Annotated[int, Field(ge=1, le=200)]
Offset = Annotated[int, Field(ge=0, le=1_000_000)]
Fields = Annotated[list[FieldName], Field(max_length=100)]


class Pagination(ToolInput):
    limit: Limit | None = None
    offset: Offset | None = None


class Aggregation(ToolInput):
    sum: Fields = []
    avg: Fields = []
    min: Fields = []
    max: Fields = []
    count: bool = False


class DateRange(ToolInput):
    field: FieldName
    start_date: date | None = None
    end_date: Annotated[date, Field(lt=date.max)] | None = None
    """That whole day is included."""


class Prefix(ToolInput):
    field: FieldName
    prefix: Annotated[str, Field(max_length=300)]


class DocumentSearchInput(ToolInput):
    collection: Collection
    document_id: Label | None = None
    filters: Annotated[list[Filter], Field(max_length=MOST_FILTERS)] = []
    sort: Annotated[list[Sort], Field(max_length=5)] = []
    order_by: FieldName | None = None
    order_direction: SortDirection = SortDirection.ASC
    pagination: Pagination = Field(default_factory=Pagination)
    limit: Limit = 25
    offset: Offset = 0
    fields: Fields = []
    aggregation: Aggregation | None = None
    date_ranges: Annotated[list[DateRange], Field(max_length=5)] = []
    text_search: Annotated[list[Prefix], Field(max_length=5)] = []

    @property
    def is_exact(self) -> bool:
        return self.document_id is not None

    def all_filters(self) -> list[Filter]:
        bounds = [
            (each.field, operation, day.isoformat())
            for each in self.date_ranges
            for operation, day in (
                (Operation.GREATER_THAN_EQUALS, each.start_date),
                (Operation.LESS_THAN, each.end_date and each.end_date + timedelta(days=1)),
            )
            if day
        ]
        bounds += [(each.field, Operation.STARTS_WITH, each.prefix) for each in self.text_search]
        return [*self.filters, *(Filter(field=field, operation=sign, value=value) for field, sign, value in bounds)]

    def all_sorts(self) -> list[Sort]:
        """An inequality implies an order by its field."""
        asked = [*self.sort, *([Sort(field=self.order_by, direction=self.order_direction)] if self.order_by else [])]
        ranged = (each.field for each in self.all_filters() if "THAN" in each.operation or "NOT" in each.operation)
        return asked or [Sort(field=field) for field in sorted(set(ranged))[:5]]


class Lookup(ToolInput):
    query: Annotated[str, Field(max_length=1000)] = Field(
        "", validation_alias=AliasChoices("query", "search", "searchTerm")
    )
    """Words, each of which must begin a word of the document."""
    source_id: Label | None = Field(None, validation_alias=AliasChoices("sourceId", "documentId"))
    collection: Collection | None = None
    category: Label | None = None
    """Search no documents, but only this kind of thing that `recall` knows, such as `ticket`."""
    limit: Limit = Field(10, validation_alias=AliasChoices("limit", "pageSize"))

    @property
    def is_exact(self) -> bool:
        return self.source_id is not None


def visible(use: ToolUse, document: Document) -> dict[str, Any]:
    """One of a suite run is marked with that run."""
    whole = shown(document) | ({"_testRun": document.scope.partition("/")[0]} if document.scope else {})
    if not use.masks_documents:
        return whole
    masked = mask_for(use, document).data(document.data)
    return dict(masked) | {name: whole[name] for name in whole if name not in document.data}


def mask_for(use: ToolUse, document: Document | DocumentRow) -> Sanitizer:
    mask = use.masks.of(document.account_id)
    for secret in document.secrets or ():
        mask.learn(secret)
    for body in bodies_of(document.data) if document.collection.startswith(AUDITS) else ():
        mask.notice_text(body)
    return mask


def streamed(use: ToolUse, query: Select[Document]) -> Iterator[Document]:
    with use.call.db.scalars(query.execution_options(yield_per=FETCHED)) as documents:
        yield from documents


def search(use: ToolUse, asked: DocumentSearchInput) -> object:
    """Query a collection's documents, or fetch one by id.

    HTTP audits are in http-audits/http-audits-YYYY-MM/entries.
    """
    answer = find_documents(use, asked, most_fields=None if asked.document_id else AUTO_FIELDS)
    quoted = [each.field for each in asked.filters if re.fullmatch(r'"(-?[0-9.]+|true|false)"', json.dumps(each.value))]
    if quoted and not answer["total"]:
        use.call.warnings.append(
            f"The value for {quoted[0]} is in quotes, so it matches text and no number or boolean."
        )
    return answer


def find_documents(
    use: ToolUse, asked: DocumentSearchInput, *, scope: str | None = None, most_fields: int | None = None
) -> dict[str, Any]:
    """Among those of one scope, or of all."""
    key = searched_key(use, asked.collection)
    collection_scope = CollectionScope(use.account_ids, use.call.world.data_mode.value, key, scope)
    shape = stored_shape(db := use.call.db, use.account_ids, collection_scope.data_mode, collection_scope.collection)
    filters, sorts = shape.filters(asked.all_filters()), asked.all_sorts()
    _refuse_masked_fields(use, asked)
    if asked.document_id and (filters or sorts):
        filters = [Filter(field="id", value=asked.document_id), *filters]
    limit, offset = asked.pagination.limit or asked.limit, asked.pagination.offset or asked.offset
    if asked.document_id:
        query = collection_scope.search(filters, sorts).where(Document.id == asked.document_id)
        total = db.scalar(counting(query)) or 0
    else:
        # A sort leaves out the documents that lack its field, which no filtered or system field can be.
        present = {*SYSTEM_FIELDS, *(each.field for each in filters if not each.wants_none)}
        total = db.scalar(collection_scope.count(filters, [each for each in sorts if each.field not in present])) or 0
        # Going through them in order meets a match every `stored / total` documents. Otherwise all matches are sorted.
        dense = total > limit and total * total > (offset + limit) * (db.scalar(NEWEST) or 0)
        query = collection_scope.search(filters, sorts, dense=dense)
    tie = Document.id.desc() if sorts and sorts[-1].direction is SortDirection.DESC else Document.id
    page = streamed(use, query.order_by(tie, Document.scope).limit(limit).offset(offset))
    found = bounded(_selected(visible(use, each), asked, most_fields) for each in page)
    if asked.document_id and not total and not asked.filters:
        raise ComponentCode.NOTHING_FOUND(
            f"{asked.collection} has no document {asked.document_id!r} in this scope and data mode.",
            result=facts_if_unknown(use, asked.collection) or None,
        )
    if asked.document_id:
        use.found_in({each["account_id"] for each in found})
    answer = {
        "collection": asked.collection,
        "documents": found,
        **counts(found, total, offset),
        **({} if total else facts_if_unknown(use, asked.collection)),
    }
    if asked.aggregation:
        answer["aggregation"] = _aggregated(use, collection_scope, shape, filters, asked)
    return answer


def index_search(use: ToolUse, asked: Lookup) -> object:
    """Find documents of any collection by the words in them, best first.

    Without a collection or a sourceId, `hits` has what `recall` finds too: tickets, notes, docs and more.
    """
    terms = list(dict.fromkeys(words(asked.query)))[:30]
    if not (terms or asked.source_id):
        raise ComponentCode.BAD_TOOL_INPUT("mcp_index_search: give a query with a word in it, or a sourceId")
    if asked.collection or asked.source_id:
        if asked.category:
            raise ComponentCode.BAD_TOOL_INPUT("mcp_index_search: a category goes with no collection or sourceId")
        return _documents_with(use, asked, terms)
    wanted = {"account_id": use.account_id, "query": asked.query, "category": asked.category, "limit": asked.limit}
    hits = use.call.platform.gather("remits_index_hits", call=use.call, **wanted)
    return ({"results": [], **counts([], 0)} if asked.category else _documents_with(use, asked, terms)) | {"hits": hits}


def _documents_with(use: ToolUse, asked: Lookup, terms: list[str]) -> dict[str, Any]:
    """By the database's full-text index."""
    query, db = in_scope(use, asked.collection), use.call.db
    if asked.source_id:
        query = query.where(Document.id == asked.source_id)
    if terms and db.get_bind().dialect.name == "postgresql":
        simple: ColumnElement[str] = literal_column("'simple'")
        text, wanted = (
            func.to_tsvector(simple, Document.words),
            func.to_tsquery(simple, " & ".join(f"{each}:*" for each in terms)),
        )
        query = query.where(text.bool_op("@@")(wanted)).order_by(func.ts_rank(text, wanted).desc())
    elif terms:
        index = table("document_words", column("rowid"), column("words"), column("rank"))
        hits = select(index.c.rowid, index.c.rank).where(index.c.words.match(" ".join(f'"{each}"*' for each in terms)))
        ranked = hits.cte().prefix_with("MATERIALIZED")
        query = query.join(ranked, ranked.c.rowid == Document.number).order_by(ranked.c.rank)
    if terms and (unseen := list(_matched_by_masked_fields(use, query, terms))):
        query = query.where(Document.number.not_in(bindparam("unseen", unseen, literal_execute=True)))
    page = streamed(use, query.order_by(Document.number.desc()).limit(asked.limit))
    found: list[dict[str, Any]] = bounded(
        {"collection": each.collection, "sourceId": each.id, "document": visible(use, each)} for each in page
    )
    if asked.source_id:
        use.found_in({each["document"]["account_id"] for each in found})
    total = len(found) if len(found) < asked.limit else db.scalar(counting(query)) or 0
    unknown = {} if total else facts_if_unknown(use, asked.collection)
    return {"results": found, **counts(found, total), **unknown}


def in_scope(use: ToolUse, collection: str | None) -> Select[Document]:
    """One collection, or all but the audits."""
    if not collection:
        use.will_read(None)
    chosen = (
        Document.collection == searched_key(use, collection) if collection else ~Document.collection.startswith(AUDITS)
    )
    in_mode = Document.data_mode == use.call.world.data_mode.value
    return select(Document).where(Document.account_id.in_(use.account_ids), in_mode, chosen)


def searched_key(use: ToolUse, collection: str) -> str:
    """A name as results show it is no one's spelling, so it claims no collection whose name was stored squashed."""
    use.will_read(collection)
    if (key := collection_key(collection)) == name_key(collection):
        return key
    return opened(use.call.platform.database, use.account_ids, use.call.world.data_mode.value, collection)


def _refuse_masked_fields(use: ToolUse, asked: DocumentSearchInput) -> None:
    """What matches, and in which order, would give their values away."""
    filters, totals = asked.all_filters(), asked.aggregation or Aggregation()
    conditions: list[Filter | Sort] = [*filters, *asked.all_sorts()]
    fields = [*(each.field for each in conditions), *totals.sum, *totals.avg, *totals.min, *totals.max]
    names = [name for field in fields if field not in SYSTEM_FIELDS for name in path_of(field)]
    if names and use.masks_documents:
        mask = Sanitizer(use.masks.marked(use.account_ids))
        if secret := next(filter(mask.is_secret, [*names, *_names_in(each.value for each in filters)]), None):
            raise RuntimeCode.MASKED_FIELD(
                f"The field {secret} is masked, so a search cannot filter, sort or aggregate by it.",
                fix="Search by another field, or with find() in a component.",
            )


def _names_in(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict):
            yield from value
        if isinstance(value, dict | list):
            yield from _names_in(value.values() if isinstance(value, dict) else value)


def _matched_by_masked_fields(use: ToolUse, matches: Select[Document], terms: list[str]) -> Iterator[int]:
    """The numbers of the matches that would be none without the words of their marked fields."""
    if not (use.masks_documents and (marked := use.masks.marked(use.account_ids))):
        return
    having_one = or_(*(Document.word_fields.contains(f" {name} ") for name in marked))
    suspects = matches.with_only_columns(Document.number, Document.words, Document.word_fields).where(having_one)
    for number, text, fields in use.call.db.execute(suspects.order_by(None).execution_options(yield_per=200)):
        lines = zip(text.split("\n"), fields.split("\n"), strict=True)
        seen = "".join(f" {line}" for line, path in lines if marked.isdisjoint(path.split()))
        if not all(f" {term}" in seen for term in terms):
            yield number


def _selected(document: dict[str, Any], asked: DocumentSearchInput, most_fields: int | None) -> dict[str, Any]:
    if asked.fields:
        always = {name: document[name] for name in ("id", "account_id", "_testRun") if name in document}
        return always | {field: value for field in asked.fields for value in value_at(document, path_of(field))}
    own = [name for name in document if name not in (*SYSTEM_FIELDS, "_testRun")]
    omitted = own[most_fields:] if most_fields else []
    kept = {name: document[name] for name in document if name not in set(omitted)}
    return kept | ({"_omittedFields": omitted} if omitted else {})


def _aggregated(
    use: ToolUse, collection_scope: CollectionScope, shape: Shape, filters: list[Filter], asked: DocumentSearchInput
) -> dict[str, Any]:
    """Over every match, not only the page. Sums and averages skip what is no number, and extremes skip null."""
    assert asked.aggregation
    db, wanted = use.call.db, asked.aggregation
    filters = [*filters, *([Filter(field="id", value=asked.document_id)] if asked.document_id else [])]
    matching = collection_scope.search(filters)

    def total(field: str, *, mean: bool = False) -> object:
        key = DocumentField.key
        numbers = select(key, func.count()).where(
            DocumentField.slot.in_(collection_scope.slots(field)),
            (key > NUMBER) & (key < STRING),
            DocumentField.document.in_(matching.with_only_columns(Document.number)),
        )
        amount, count, is_exact = Decimal(0), 0, shape.has_decimal(field)
        with localcontext(_EXACT):
            for each, times in db.execute(numbers.group_by(key).execution_options(yield_per=5000)):
                amount, count = amount + (number := number_of(each)) * times, count + times
                is_exact = is_exact or (len(each) > 11 and isinstance(_exactly(number), str))
            if count and is_exact and not mean:
                return _exactly(amount)
            return _nearest(amount / count if mean else amount) if count else None

    def extreme(direction: SortDirection, field: str) -> Any:
        present = Filter(field=field, operation=Operation.IS_NOT_NULL)
        first = db.scalar(
            collection_scope.search([*filters, present], [Sort(field=field, direction=direction)]).limit(1)
        )
        return next(iter(value_at(visible(use, first), path_of(field))), None) if first else None

    results: dict[str, Any] = {
        "sum": {field: total(field) or 0 for field in wanted.sum},
        "avg": {field: total(field, mean=True) for field in wanted.avg},
        "min": {field: extreme(SortDirection.ASC, field) for field in wanted.min},
        "max": {field: extreme(SortDirection.DESC, field) for field in wanted.max},
    }
    counted = {"count": db.scalar(collection_scope.count(filters))} if wanted.count else {}
    return {name: each for name, each in results.items() if each} | counted


def _exactly(amount: Decimal) -> object:
    """A number or, where a float would change it, text."""
    return int(amount) if amount == int(amount) else plain({DECIMAL: f"{amount:f}"})


def _nearest(amount: Decimal) -> float:
    return round(amount) if amount == round(amount) or abs(amount) > 2**53 else float(amount)


TOOLS = (
    Tool("mcp_firestore_search", DocumentSearchInput, Effect.READ, search, Reach.SCOPE, transactional=True),
    Tool("mcp_index_search", Lookup, Effect.READ, index_search, Reach.SCOPE, transactional=True),
)
