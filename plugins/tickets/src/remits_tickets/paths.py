"""Patterns for the files of a repository, and whether two of them can name the same file."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

EVERYTHING = "**"
_WILDCARD = re.compile(r"[*?]")


def normal_pattern(typed: str) -> str:
    """One spelling of a path or glob. What may be a folder covers all that is in it."""
    text = typed.strip().replace("\\", "/")
    names = [name for name in text.split("/") if name not in ("", ".")]
    if not text or ".." in names:
        raise ValueError(f"{typed!r} is not a path within the account's folder")
    if text.count("{") != text.count("}") or re.search(r"\{.*,.*\}", text):
        raise ValueError(f"{typed!r} has braces, which are not expanded: write each path by itself")
    last = names[-1] if names else "*"
    is_folder = text.endswith("/") or last == "*" or not (_WILDCARD.search(last) or "." in last[1:])
    return "/".join([*names, EVERYTHING] if is_folder and last != EVERYTHING else names)


def overlap(one: str, other: str) -> bool:
    """Whether some path matches both. `*` and `?` stay within a name, `**` is any folders, and case is ignored."""
    (start, names), (other_start, other_names) = _parsed(one), _parsed(other)
    may_meet = start.startswith(other_start) or other_start.startswith(start)
    return may_meet and _meet(names, other_names, EVERYTHING, _names_meet)


def overlapping(some: Iterable[str], others: Sequence[str]) -> list[str]:
    """Those patterns of the first kind that can name a file which one of the others names."""
    return [each for each in some if any(overlap(each, other) for other in others)]


@lru_cache(4096)
def _parsed(pattern: str) -> tuple[str, list[str]]:
    """What all of its paths start with, and its names."""
    folded = pattern.casefold()
    return _WILDCARD.split(folded, 1)[0].removesuffix("/"), folded.split("/")


def _names_meet(one: str, other: str) -> bool:
    return one == other or _meet(one, other, "*", lambda left, right: left == right or "?" in (left, right))


def _meet(one: Sequence[str], other: Sequence[str], star: str, alike: Callable[[str, str], bool]) -> bool:
    """Walks both at once, and visits each pair of places once, so no pattern takes long."""
    pending, seen = [(0, 0)], set()
    while pending:
        if (places := pending.pop()) in seen:
            continue
        seen.add(places)
        here, there = places
        left, right = one[here] if here < len(one) else None, other[there] if there < len(other) else None
        if left is None and right is None:
            return True
        if star in (left, right):
            pending += [(here + 1, there)] * (left is not None) + [(here, there + 1)] * (right is not None)
        elif left is not None and right is not None and alike(left, right):
            pending.append((here + 1, there + 1))
    return False
