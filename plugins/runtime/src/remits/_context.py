"""A thin binding: each method is one call to the platform, which gives it its meaning."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Document = dict[str, Any]
    Ask = Callable[[str, dict[str, Any]], Any]


class Collection:
    """The documents of one collection, in the run's account and data lane. Its Schema, if any, checks each write."""

    def __init__(self, ask: Ask, name: str) -> None:
        self._ask, self._name = ask, name

    def add(self, data: Document) -> Document:
        """Store a new document, and return it with its `id`."""
        return dict(self._call("add", data=data))

    def set(self, id: str, data: Document) -> Document:
        """Store a document under an id of your choice, replacing any that has it."""
        return dict(self._call("set", id=id, data=data))

    def update(self, id: str, changes: Document) -> Document:
        """Replace some top-level fields of an existing document."""
        return dict(self._call("update", id=id, data=changes))

    def get(self, id: str) -> Document | None:
        found: Document | None = self._call("get", id=id)
        return found

    def delete(self, id: str) -> bool:
        """Returns whether there was such a document."""
        return bool(self._call("delete", id=id))

    def find(self, where: Document | None = None, limit: int | None = None) -> list[Document]:
        """The documents whose fields equal those of `where`, oldest first."""
        return list(self._call("find", where=where or {}, limit=limit))

    def count(self, where: Document | None = None) -> int:
        return int(self._call("count", where=where or {}))

    def _call(self, verb: str, **arguments: object) -> Any:
        return self._ask(f"documents.{verb}", {"collection": self._name, **arguments})


class Context:
    """The `ctx` of `run(ctx)` and of a test case."""

    def __init__(self, ask: Ask, input: Any) -> None:
        self._ask = ask
        self.input = input
        """What the caller passed."""

    def call(self, name: str, /, **arguments: object) -> Any:
        """Any call by its name, such as one that a plugin adds."""
        return self._ask(name, arguments)

    def documents(self, collection: str) -> Collection:
        return Collection(self._ask, collection)

    def action(self, name: str | int, input: object = None) -> Any:
        """Run an Action by name or id, and return what it returns. Raises `ComponentError` if it fails."""
        return self._ask("action", {"name": str(name), "input": {} if input is None else input})

    def log(self, message: object, **fields: object) -> None:
        """Add a line to the run's log."""
        self._ask("log", {"message": str(message), "fields": fields})

    def report(self, values: dict[str, Any] | None = None, **more: object) -> None:
        """Attach diagnostics to the test case that is running."""
        self._ask("report", {"values": {**(values or {}), **more}})

    def skip(self, reason: str) -> None:
        """End the test case that is running, neither passed nor failed."""
        self._ask("skip", {"reason": reason})

    def measure(self, values: dict[str, float] | None = None, **more: float) -> None:
        """Record metrics of the test case that is running."""
        self._ask("measure", {"values": {**(values or {}), **more}})

    def artifact(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        """A file of the corpus case that is running, or a part of it."""
        from binascii import a2b_base64
        from io import BytesIO

        content = BytesIO()
        while piece := self._ask(
            "artifact", {"name": name, "offset": offset, "length": length, "read": content.tell()}
        ):
            content.write(a2b_base64(piece))
        return content.getvalue()
