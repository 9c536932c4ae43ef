from sqlalchemy import select

from remits_cli import Code, NextAction, counts
from remits_platform.server.calls import Call
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_recall import contract
from remits_recall.codes import RecallCode
from remits_recall.contract import (
    ChunkQuery,
    DocChunk,
    DocContext,
    DocList,
    DocListQuery,
    DocQuery,
    DocRef,
    DocSummary,
    NewDoc,
    Recalled,
    WholeDoc,
)
from remits_recall.server.docs import DOC, find_doc, remove_docs, title_of, visible_docs
from remits_recall.server.masks import TextMasks
from remits_recall.server.ranking.search import Search
from remits_recall.server.search_routes import current_index
from remits_recall.server.tables import DocRecord, IndexedEntry, Passage

routes = Routes()


@routes.serve(contract.ADD_DOC, slow=True)
def add_doc(call: Call, new: NewDoc) -> DocSummary:
    """Store a doc, masked, in place of any that was added from the same path."""
    masks = TextMasks(call.platform, call.world.data_mode)
    markdown = masks.text(new.markdown, call.account_id)
    title = masks.text(new.title or title_of(new.path, markdown), call.account_id)
    call.db.lock(f"recall-docs:{call.account_id}")
    place = call.row_scope | {"path": new.path}
    doc = call.db.scalar(select(DocRecord).filter_by(**place)) or DocRecord(**place)
    doc.markdown, doc.title, doc.tags, doc.updated_at = markdown, title, new.tags or doc.tags or [], now()
    call.db.add(doc)
    call.db.flush()
    return _summary(doc, masks)


@routes.serve(contract.REMOVE_DOC)
def remove_doc(call: Call, asked: DocRef) -> DocSummary:
    """Remove a doc that was added."""
    doc = find_doc(call.db, asked.doc_id, **call.row_scope)
    if doc.data_mode is None:
        raise RecallCode.DOC_IN_REPOSITORY(f"Doc {doc.id} is {doc.path} on trunk.", fix="Delete that file, and land.")
    remove_docs(call.db, call.account_id, [doc.id])
    return _summary(doc, TextMasks(call.platform, call.world.data_mode))


@routes.serve(contract.SEARCH_DOCS, slow=True)
def search_docs(call: Call, asked: DocQuery) -> Recalled:
    """The best passages of the docs."""
    if asked.categories or asked.without:
        raise Code.USAGE("A search of docs takes no categories, and leaves none out.")
    index = current_index(call)
    entry_id = _entry_of(call, index.scope.id, asked.doc_id).id if asked.doc_id else None
    call.commit()
    search = Search(index, call.principal, asked.model_copy(update={"categories": [DOC]}), call.warnings)
    return search.passages(entry_id, by_meaning_alone=asked.semantic)


@routes.serve(contract.SHOW_DOC, slow=True)
def show_doc(call: Call, asked: DocRef) -> WholeDoc:
    """A whole doc."""
    masks = current_index(call).masks
    doc = find_doc(call.db, asked.doc_id, **call.row_scope)
    return WholeDoc(**dict(_summary(doc, masks)), markdown=masks.text(doc.markdown, doc.account_id))


@routes.serve(contract.LIST_DOCS, slow=True)
def list_docs(call: Call, asked: DocListQuery) -> DocList:
    """Newest first."""
    masks, visible = current_index(call).masks, visible_docs(**call.row_scope)
    if asked.tag:
        tagged = call.db.execute(select(DocRecord.id, DocRecord.tags).filter_by(**call.row_scope))
        visible.append(DocRecord.id.in_([id for id, tags in tagged if asked.tag.casefold() in map(str.casefold, tags)]))
    newest = select(DocRecord).where(*visible).order_by(DocRecord.updated_at.desc(), DocRecord.id)
    docs = [_summary(each, masks) for each in call.db.scalars(newest.offset(asked.offset).limit(asked.limit))]
    return DocList(docs=docs, **counts(docs, call.db.count(*visible), asked.offset))


@routes.serve(contract.DOC_CONTEXT, slow=True)
def doc_context(call: Call, asked: ChunkQuery) -> DocContext:
    """A passage with its neighbours."""
    index = current_index(call)
    entry = _entry_of(call, index.scope.id, asked.doc_id)
    if asked.position > entry.size:
        raise RecallCode.DOC_NOT_FOUND(
            f"Doc {asked.doc_id} has only {entry.size} passages.",
            NextAction.of("Read it", "docs", "show", asked.doc_id),
        )
    near = Passage.position.between(asked.position - asked.before, asked.position + asked.after)
    found = call.db.scalars(select(Passage).filter_by(entry_id=entry.id).where(near).order_by(Passage.position))
    chunks = [
        DocChunk(
            chunk_id=f"{asked.doc_id}:{each.position}",
            heading=index.masks.text(each.title, entry.account_id),
            text=index.masks.text(each.text, entry.account_id),
        )
        for each in found
    ]
    return DocContext(doc_id=asked.doc_id, chunks=chunks)


def _entry_of(call: Call, scope_id: int, doc_id: int) -> IndexedEntry:
    key = str(find_doc(call.db, doc_id, **call.row_scope).id)
    if entry := call.db.scalar(select(IndexedEntry).filter_by(scope_id=scope_id, category=DOC, key=key)):
        return entry
    raise RecallCode.INDEX_BUSY(
        f"The index has not reached doc {doc_id} yet.", NextAction.of("See how far it is", "docs", "status")
    )


def _summary(doc: DocRecord, masks: TextMasks) -> DocSummary:
    return DocSummary(
        doc_id=doc.id,
        title=masks.text(doc.title, doc.account_id),
        path=doc.path,
        tags=doc.tags,
        in_repository=doc.data_mode is None,
        updated_at=doc.updated_at,
    )
