"""Results as lines of text."""

from collections.abc import Iterator, Mapping, Sequence

from remits_cli.text import clip, count, count_shown, some, table, timestamp
from remits_recall.contract import (
    DocContext,
    DocList,
    DocSummary,
    IndexStatus,
    KnowledgeNote,
    KnowledgeNotes,
    Recalled,
    RecallHit,
    RecentWork,
    WholeDoc,
)


def recalled(found: Recalled) -> Iterator[str]:
    if not found.hits:
        yield "Nothing relevant was found."
    for hit in found.hits:
        yield from _hit(hit)
    if found.truncated:
        yield "More were found, for which --budget makes room."


def _hit(hit: RecallHit, indent: str = "") -> Iterator[str]:
    facts = filter(None, [hit.status, f"{hit.at:%Y-%m-%d}", f"score {hit.score:.2f}" if hit.score else None])
    yield f"{indent}{hit.category}: {hit.title} ({', '.join(facts)})"
    if not hit.title.endswith(hit.text):
        yield f"{indent}  {hit.text}"
    if hit.changed_since:
        yield f"{indent}  Changed since: {some(hit.changed_since)}."
    yield f"{indent}  {hit.command}"


def recent_work(found: RecentWork) -> Iterator[str]:
    totals = ", ".join(count(lane.total, lane.category) for lane in found.lanes)
    yield f"Since {timestamp(found.since)}: {totals or 'nothing'}."
    for lane in found.lanes:
        statuses = ", ".join(f"{number} {status}" for status, number in lane.statuses.items())
        yield from ("", count_shown(len(lane.newest), lane.total, lane.category) + (statuses and f": {statuses}"))
        for hit in lane.newest:
            yield from _hit(hit, "  ")


def note(found: KnowledgeNote) -> Iterator[str]:
    yield f"Note {found.note_id}{' [retired]' * found.retired}, by {found.author} at {timestamp(found.updated_at)}"
    yield from (f"  {line}" for text in (found.summary, found.details or "") for line in text.splitlines())
    facts = {
        "Components": ", ".join(found.components),
        "Changed since": ", ".join(found.changed_since),
        "Ticket": found.ticket_id,
        "Retired because": found.reason,
    }
    yield from (f"{name}: {value}" for name, value in facts.items() if value)


def notes(found: KnowledgeNotes) -> Iterator[str]:
    yield count_shown(len(found.notes), found.total, "note")
    rows = (
        (each.note_id, f"{each.updated_at:%Y-%m-%d}", clip(" ".join(each.summary.split()), 100)) for each in found.notes
    )
    yield from table(rows, "  ")


def doc_rows(found: Sequence[DocSummary]) -> Iterator[str]:
    rows = (
        (each.doc_id, clip(each.title, 60), each.path, "repository" if each.in_repository else ", ".join(each.tags))
        for each in found
    )
    yield from table(rows, "  ")


def left_out(unreadable: Mapping[str, str]) -> Iterator[str]:
    yield from (f"  Left out {path}: {why}." for path, why in unreadable.items())


def docs(found: DocList) -> Iterator[str]:
    yield count_shown(len(found.docs), found.total, "doc")
    yield from doc_rows(found.docs)


def whole_doc(doc: WholeDoc) -> Iterator[str]:
    yield from (f"Doc {doc.doc_id}: {doc.title} ({doc.path}, {timestamp(doc.updated_at)})", "")
    yield from doc.markdown.splitlines()


def context(found: DocContext) -> Iterator[str]:
    for chunk in found.chunks:
        yield from (f"[{chunk.chunk_id}] {chunk.heading}", *chunk.text.splitlines(), "")


def status(found: IndexStatus) -> Iterator[str]:
    state = "is up to date" if found.is_current else "is still being built"
    yield f"The index has {count(found.passages, 'passage')}, and {state}."
    yield from table(found.entries.items(), "  ")
    yield f"{found.embedded} have an embedding from {found.model}." if found.model else "It ranks by words alone."
    yield from left_out(found.unreadable)
