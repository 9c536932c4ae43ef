"""Small pieces that renderers share."""

from collections.abc import Iterable, Iterator, Sequence


def table(rows: Iterable[Sequence[object]], indent: str = "") -> Iterator[str]:
    """Rows as aligned columns. `None` shows as a dash."""
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield indent + "  ".join(map(str.ljust, row, widths)).rstrip()


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    names = list(map(str, items))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
