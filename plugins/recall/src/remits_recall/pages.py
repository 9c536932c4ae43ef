"""The console's search, and what its hits lead to."""

import shlex
from typing import Any

from remits_console.api import Visit

HITS, BUDGET = 20, 12_000
TRANSCRIPT = "transcript"
_PAGES = {
    "ticket": ["tickets"],
    "verification": ["verifications"],
    "failure": ["tests"],
    "mail": ["mail"],
    "doc": ["search", "doc"],
    "note": ["search", "note"],
    "guide": ["search", "guide"],
}


def search_box(visit: Visit) -> str | None:
    return None if visit.path == visit.url("search") else visit.render("pages/box.html")


def search(visit: Visit) -> str:
    """Without a query, it shows what was done lately."""
    query, category = visit.query.get("q"), visit.query.get("category")
    found: dict[str, Any] = {"hits": [], "transcripts": [], "lanes": []}
    if not query:
        found["lanes"] = visit.read("memory", "review")["lanes"]
    if query and category != TRANSCRIPT:
        sizes = f"--limit={HITS}", f"--budget={BUDGET}"
        found["hits"] = visit.read("recall", *sizes, *visit.flags("category"), "--", query)["hits"]
    if query and category in (None, TRANSCRIPT):
        found["transcripts"] = visit.read("transcripts", "search", "--", query)["hits"]
    categories = [*visit.read("docs", "status")["entries"], TRANSCRIPT]
    return visit.render("pages/search.html", **found, categories=categories, url_of=lambda hit: _url_of(visit, hit))


def doc(visit: Visit, doc_id: int) -> str:
    found = visit.read("docs", "show", doc_id)
    return visit.render("pages/text.html", title=found["title"], about=found["path"], text=found["markdown"])


def guide(visit: Visit, family: str) -> str:
    return visit.render(
        "pages/text.html", title=family, about="A guide", text=visit.read("guides", "--", family)["text"]
    )


def note(visit: Visit, note_id: int) -> str:
    return visit.render("pages/note.html", note=visit.read("knowledge", "show", note_id))


def transcript(visit: Visit, session: str) -> str:
    return visit.render("pages/transcript.html", found=visit.read("transcripts", "extract", "--", session))


def _url_of(visit: Visit, hit: dict[str, Any]) -> str | None:
    """A plugin's category has no page that is known here. Its hit shows the command."""
    if hit["category"] == "component":
        path = next(each for each in shlex.split(hit["command"]) if each.startswith("components/"))
        return visit.url("components", "source", *path.split("/"))
    if hit["category"] == "landing":
        return visit.url("components", "history")
    return visit.url(*_PAGES[hit["category"]], hit["id"]) if hit["category"] in _PAGES else None
