"""Progress of long work on stderr: a bar on a terminal, an occasional line elsewhere."""

import time
from typing import Self, TextIO

from remits_cli.streams import printable, write, write_lines

QUIET_SECONDS = 5.0
ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, stream: TextIO, width: int) -> None:
        self._stream = stream
        self._width = width
        self._spoke_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream.isatty():
            write(self._stream, ERASE_LINE)

    def show(self, done: int, total: int, note: str) -> None:
        if self._stream.isatty():
            cells = min(30, self._width // 3)
            bar = "#" * (cells * done // max(total, 1))
            line = f"[{bar:-<{cells}}] {done}/{total} {printable(note)}"
            write(self._stream, ERASE_LINE + line[: self._width - 1])
        elif time.monotonic() - self._spoke_at > QUIET_SECONDS:
            self._spoke_at = time.monotonic()
            write_lines(self._stream, [f"{done}/{total} {note}"])
