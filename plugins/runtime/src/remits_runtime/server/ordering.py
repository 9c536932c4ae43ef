"""JSON values as bytes that sort as Firestore sorts the values: null, boolean, number, string, array, map."""

import hashlib
import struct
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

NULL, BOOLEAN, NUMBER, STRING, ARRAY, MAP = (bytes([tag]) for tag in range(1, 7))
LONGEST_KEY = 1500
_END = b"\0"
_LARGEST = sys.float_info.max

Path = tuple[str, ...]


class Entry(NamedTuple):
    path: Path
    is_element: bool
    """Whether the value is in the array at that path, and not the field itself."""
    key: bytes
    amount: float | None


def key_of(value: Any) -> bytes:
    """Equal only for equal values. Values that agree in their first 1,500 bytes sort in no particular order."""
    if value is None:
        return NULL
    if isinstance(value, bool):
        return BOOLEAN + bytes([value])
    if isinstance(value, int | float):
        near = _as_float(value)
        # An integer may lie between two floats.
        return NUMBER + _sortable(near) + _sortable(_as_float(value - int(near)) if isinstance(value, int) else 0.0)
    if isinstance(value, str):
        return _cut(prefix_key(value) + _END * 2)
    if isinstance(value, dict):
        return _cut(MAP + b"".join(key_of(name) + key_of(value[name]) for name in sorted(value)) + _END)
    return _cut(ARRAY + b"".join(map(key_of, value)) + _END)


def prefix_key(text: str) -> bytes:
    return STRING + text.encode(errors="surrogatepass").replace(b"\0", b"\0\1")


def entries(data: dict[str, Any], above: Path = ()) -> Iterator[Entry]:
    for name, value in data.items():
        path, is_number = (*above, name), isinstance(value, int | float) and not isinstance(value, bool)
        yield Entry(path, False, key_of(value), _as_float(value) if is_number else None)
        if isinstance(value, dict):
            yield from entries(value, path)
        elif isinstance(value, list):
            yield from (Entry(path, True, key, None) for key in set(map(key_of, value)))


def _as_float(number: float) -> float:
    return float(max(-_LARGEST, min(number, _LARGEST))) + 0.0  # The sum turns -0.0 into 0.0.


def _sortable(number: float) -> bytes:
    [bits] = struct.unpack(">Q", struct.pack(">d", number))
    return struct.pack(">Q", bits ^ (2**64 - 1 if number < 0 else 2**63))


def _cut(key: bytes) -> bytes:
    return key if len(key) <= LONGEST_KEY else key[:LONGEST_KEY] + hashlib.sha256(key).digest()
