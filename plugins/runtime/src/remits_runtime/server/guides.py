"""The guides as `recall` finds them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import CompoundSelect, literal, select, union_all

from remits_platform.server.database import UtcDateTime
from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText

FOLDER = Path(__file__).parents[1] / "guides"


def _written_at(family: str) -> datetime:
    return datetime.fromtimestamp(int((FOLDER / f"{family}.md").stat().st_mtime), UTC)


def _listing(*_: object) -> CompoundSelect[str, datetime]:
    families = sorted(file.stem for file in FOLDER.glob("*.md"))
    return union_all(*(select(literal(each), literal(_written_at(each), UtcDateTime())) for each in families))


def _read(_db: object, _account_id: int, families: Sequence[str]) -> Iterator[SearchEntry]:
    for family in families:
        text = SearchText((FOLDER / f"{family}.md").read_text("utf-8"), _written_at(family), is_markdown=True)
        yield SearchEntry(family, family, [text], ["guides", family])


GUIDES = SearchSource("guide", _listing, _read)
