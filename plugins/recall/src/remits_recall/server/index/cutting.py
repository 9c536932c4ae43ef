"""Cuts texts into passages: at headings first, then at paragraphs, lines, sentences and words."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from remits_cli.text import clip
from remits_platform.server.hooks import SearchText

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST_PASSAGE = 900
"""About what a small model reads at once."""
LONGEST_HEADING = 100

_SEPARATORS = "\n\n", "\n", ". ", "。", " "
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)((?:.*\n){1,100}?)---[ \t]*(?:\n|\Z)")


class Cut(NamedTuple):
    title: str
    text: str
    at: datetime


def passages(title: str, texts: Iterable[SearchText]) -> list[Cut]:
    """Short texts under one title share a passage, so that a problem is found together with its answer."""
    cuts: list[Cut] = []
    for part in texts:
        for headings, section in sections(part.text) if part.is_markdown else [([], part.text)]:
            own = " > ".join([title, *[each for each in headings if each.casefold() != title.casefold()][-2:]])
            for piece in pieces(section):
                if cuts and cuts[-1].title == own and len(cuts[-1].text) + len(piece) < LONGEST_PASSAGE:
                    piece = f"{cuts.pop().text}\n{piece}"
                cuts.append(Cut(own, piece, part.at))
        if not cuts:
            cuts.append(Cut(title, "", part.at))
    return [each._replace(text=each.text.strip()) for each in cuts]


def sections(markdown: str) -> Iterator[tuple[list[str], str]]:
    """Each with the headings that it is under. One with no text and no subsection has its heading as its text."""
    lines = (text := _FRONT_MATTER.sub(r"\1\n", markdown.replace("\r\n", "\n").replace("\r", "\n"))).split("\n")
    tokens, start, above = _parser().parse(text), 0, dict[int, str]()
    starts = [
        (int(each.tag[1]), each.map, tokens[place + 1].content)
        for place, each in enumerate(tokens)
        if each.type == "heading_open" and each.map
    ]
    for level, (first, after), heading in [*starts, (0, [len(lines)] * 2, "")]:
        body = "\n".join(lines[start:first]).strip()
        if body or (above and level <= max(above)):
            yield list(above.values()), body or above[max(above)]
        above = {outer: name for outer, name in above.items() if outer < level} | {
            level: clip(" ".join(heading.split()), LONGEST_HEADING)
        }
        start = first if len(heading) > LONGEST_HEADING else after


def first_heading(markdown: str) -> str | None:
    return next((headings[0] for headings, _ in sections(markdown[:5000]) if headings and headings[0]), None)


def pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > LONGEST_PASSAGE:
        end = start + LONGEST_PASSAGE
        breaks = ((text.rfind(each, start + LONGEST_PASSAGE // 3, end), len(each)) for each in _SEPARATORS)
        end = next((place + size for place, size in breaks if place > 0), end)
        yield from filter(None, [text[start:end].strip()])
        start = end
    yield from filter(None, [text[start:].strip()])


@cache
def _parser() -> "MarkdownIt":
    """Of blocks alone."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join", "reference"])
