"""Reads a user's file as Markdown, so that the platform parses no PDF or HTML."""

import io
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from remits_recall.contract import LONGEST_DOC

LARGEST_FILE = 64 << 20
LONGEST_HEADING = 120

_HYPHENATION = re.compile(r"(?<=[^\W\d_]{2})-\n(?=[a-z]{2})")


class UnreadableFileError(Exception):
    """Its message completes "PATH: ..."."""


def plain_text(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UnreadableFileError("it is not UTF-8 text; save it as that")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _html(content: bytes) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(content, "html.parser")
    title = page.title and not page.h1 and " ".join(page.title.get_text().split())
    for unseen in page.find_all(["title", "script", "style", "nav", "template", "svg"]):
        unseen.extract()
    converter = MarkdownConverter(
        heading_style="ATX", strip=["a", "img"], escape_underscores=False, escape_asterisks=False
    )
    return (f"# {title}\n\n" if title else "") + converter.convert_soup(page)


def _pdf(content: bytes) -> str:
    """Typesetting parts words at the end of a line, where no search would find them."""
    return _HYPHENATION.sub("", _typeset_text(content))


def _typeset_text(content: bytes) -> str:
    """A PDF has no headings, only larger type. One without any is cut at its pages."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableFileError("it needs a password")
    pages, letters = [_lines_of(page) for page in reader.pages], Counter[int]()
    for line, size in (each for page in pages for each in page):
        letters[size] += len(line.strip())
    if not letters.total():
        raise UnreadableFileError("it has no text, as a scan has none")
    if larger := sorted((size for size in +letters if size > letters.most_common(1)[0][0] * 1.1), reverse=True):
        return "\n".join(_marked(line, size, larger) for page in pages for line, size in page)
    texts = ("\n".join(line for line, _ in page) for page in pages)
    return "\n\n".join(f"## Page {number}\n\n{text}" for number, text in enumerate(texts, 1))


def _lines_of(page: Any) -> list[tuple[str, int]]:
    """Each with the size of its smallest type."""
    lines = [("", 0)]

    def add(text: str, placing: list[float], scaling: list[float], _: object, size: float) -> None:
        size = round(size * math.hypot(*placing[2:4]) * math.hypot(*scaling[2:4]))
        for place, piece in enumerate(text.split("\n")):
            line, so_far = ("", 0) if place else lines.pop()
            lines.append((line + piece, min(so_far or size, size) if piece.strip() else so_far))

    page.extract_text(visitor_text=add)
    return lines


def _marked(line: str, size: int, heading_sizes: list[int]) -> str:
    if size in heading_sizes and len(line) <= LONGEST_HEADING:
        return f"\n{'#' * min(heading_sizes.index(size) + 1, 6)} {line.strip()}\n"
    return line


READERS: dict[str, Callable[[bytes], str]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ""), plain_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
}


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's docs at any depth. Those that are hidden, or are links, are left out."""
    if not path.is_dir():
        yield path
        return
    for each in sorted(path.rglob("*")):
        is_hidden = any(part.startswith(".") or part == "node_modules" for part in each.relative_to(path).parts)
        if each.suffix and each.suffix.lower() in READERS and not (is_hidden or each.is_dir() or each.is_symlink()):
            yield each


def markdown_of(file: Path) -> str:
    """Raises `UnreadableFileError`."""
    if (read := READERS.get(file.suffix.lower())) is None:
        raise UnreadableFileError("it is not named like Markdown, text, HTML or PDF")
    try:
        if file.stat().st_size > LARGEST_FILE or not file.is_file():
            raise UnreadableFileError(f"it is not a plain file of {LARGEST_FILE >> 20} MiB at most")
        text = read(file.read_bytes())
    except OSError as error:
        raise UnreadableFileError(error.strerror or str(error)) from None
    except UnreadableFileError:
        raise
    except Exception as error:  # A parser may fail in any way on a damaged file.
        raise UnreadableFileError(f"it is damaged ({str(error)[:100] or type(error).__name__})") from None
    if not text.strip() or len(text) > LONGEST_DOC:
        raise UnreadableFileError(f"it has more than {LONGEST_DOC:,} characters" if text.strip() else "it has no text")
    return sendable(text.strip())


def sendable(text: str) -> str:
    """Without what JSON or a database would refuse: halves of characters, and NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")
