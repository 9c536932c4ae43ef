from __future__ import annotations

from remits._errors import ComponentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Self

    from remits._context import Context

    Case = Callable[[Context], object]

declared: list[tuple[str, Case]] = []


def case(name: str) -> Callable[[Case], Case]:
    """Declare a test case. Cases run in the order in which they are declared."""
    if not isinstance(name, str) or not name.strip():
        raise TypeError('a case needs a name: @case("what it shows")')

    def declare(function: Case) -> Case:
        if any(name == other for other, _ in declared):
            raise ValueError(f"two cases are called {name!r}")
        declared.append((name, function))
        return function

    return declare


class raises:  # noqa: N801 - it reads as a statement: `with raises("…"):`
    """The block must make a call on the context that fails, with this text in its type or message."""

    def __init__(self, text: str = "") -> None:
        self._text = text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None:
            raise AssertionError(f"expected a failure with {self._text!r}, and there was none")
        return isinstance(error, ComponentError) and self._text in f"{error.type}: {error}"
