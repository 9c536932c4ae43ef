"""A thin binding: each method is one call to the platform, which gives it its meaning."""

from __future__ import annotations

from remits import _http
from remits._files import Files, id_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from datetime import datetime
    from typing import Any

    Document = dict[str, Any]
    Where = Document | list[tuple[str, str, Any] | tuple[str, str]]
    Ask = Callable[[str, dict[str, Any]], Any]


class Collection:
    """The documents of one collection, in the run's account and data mode. Its Schema, if any, checks each write."""

    def __init__(self, ask: Ask, name: str) -> None:
        self._ask, self._name = ask, name

    def add(self, data: Document) -> Document:
        """Store a new document, and return it with its `id`."""
        return dict(self._call("add", data=data))

    def add_many(self, documents: Iterable[Document]) -> list[Document]:
        """Store new documents, all or none, and return them with their ids. Together they may be 16 MiB large."""
        return list(self._call("addMany", data=list(documents)))

    def set(self, id: str, data: Document) -> Document:
        """Store a document under an id of your choice, replacing any that has it."""
        return dict(self._call("set", id=id, data=data))

    def update(self, id: str, changes: Document) -> Document:
        """Replace some top-level fields of an existing document."""
        return dict(self._call("update", id=id, data=changes))

    def get(self, id: str) -> Document | None:
        """The document, or None."""
        found: Document | None = self._call("get", id=id)
        return found

    def delete(self, id: str) -> bool:
        """Returns whether there was such a document."""
        return bool(self._call("delete", id=id))

    def find(self, where: Where | None = None, limit: int | None = None, order_by: str | None = None) -> list[Document]:
        """`where` is `{"status": "paid"}`, or `[("total", ">", 5)]`. Oldest first, or by `total` or `-total`."""
        return list(self._call("find", where=where or {}, limit=limit, order_by=order_by))

    def count(self, where: Where | None = None) -> int:
        """How many documents `find` would give."""
        return int(self._call("count", where=where or {}))

    def scan(self, where: Where | None = None) -> Iterator[Document]:
        """Walk any number of matches, oldest first. Only a few hundred are in memory at a time."""
        page = self._call("scan", where=where or {})
        yield from page["documents"]
        while page["cursor"]:
            page = self._call("scan", where=where or {}, cursor=page["cursor"])
            yield from page["documents"]

    def _call(self, verb: str, **arguments: object) -> Any:
        return self._ask(f"documents.{verb}", {"collection": self._name, **arguments})


class Step:
    """What a step's function gets, if it takes an argument."""

    def __init__(self, key: str, attempt: int) -> None:
        self.key = key
        """The same in every attempt at this step of this run. Send it as an idempotency key."""
        self.attempt = attempt
        """Counts from 1."""


def _takes_a_step(function: Callable[..., object]) -> bool:
    """Only if it has a parameter without a default, so `lambda n=n:` does not."""
    code, bound = getattr(function, "__code__", None), hasattr(function, "__self__")
    return code is not None and bool(code.co_argcount - len(function.__defaults__ or ()) - bound)


class Context:
    """The `ctx` of `run(ctx)` and of a test case."""

    def __init__(self, ask: Ask, input: Any) -> None:
        self._ask = ask
        self.input = input
        """What the caller passed."""
        self.files = Files(ask)
        """Stores and reads files, which documents refer to."""

    def call(self, name: str, /, **arguments: object) -> Any:
        """Any call by its name, such as one that a plugin adds."""
        return self._ask(name, arguments)

    def documents(self, collection: str) -> Collection:
        """The documents of a collection."""
        return Collection(self._ask, collection)

    def commit(self) -> None:
        """Keep what the run has written so far, even if it fails later."""
        self._ask("commit", {})

    def action(self, name: str | int, input: object = None) -> Any:
        """Run an Action by name or id, and return what it returns. Raises `ComponentError` if it fails."""
        return self._ask("action", {"name": str(name), "input": {} if input is None else input})

    def event(
        self,
        action: str | int,
        input: object = None,
        *,
        delay_seconds: float = 0,
        at: datetime | str | None = None,
        key: str | None = None,
    ) -> Document:
        """Schedule an Action. A `key` that was used before gives that first Event. A test case only captures it."""
        given = {} if input is None else input
        return dict(self.call("event", action=action, input=given, delay_seconds=delay_seconds, at=at, key=key))

    def cancel_event(self, id: int | None = None, *, key: str | None = None) -> bool:
        """Cancel an Event, and return whether there was one that had not ended."""
        return bool(self.call("cancelEvent", id=id, key=key))

    def step(self, name: str, function: Callable[..., Any], *, retries: int = 0, backoff_seconds: float = 1) -> Any:
        """Call the function, and commit its result with its writes. A run that resumes gets the stored result."""
        if not callable(function):
            raise TypeError(f"a step takes a function, as in ctx.step({name!r}, lambda: ...)")

        def call(step: Document) -> object:
            return function(Step(**step)) if _takes_a_step(function) else function()

        return self.call("step", name=name, function=call, retries=retries, backoff_seconds=backoff_seconds)

    def map(self, name: str, action: str | int, items: Iterable[object], *, concurrency: int = 4) -> list[Document]:
        """Run an Action on each item, and wait. Returns for each, in their order, `ok`, `value` and `error`."""
        from itertools import islice

        rest = iter(items)
        done = self.call(
            "map", name=name, action=action, concurrency=concurrency, function=lambda _: list(islice(rest, 500))
        )
        results = done.get("results", [])
        while "map" in done and (page := self.call("map.results", map=done["map"], offset=len(results))):
            results += page
        return list(results)

    def sleep(self, name: str, seconds: float | None = None, *, until: datetime | str | None = None) -> None:
        """Commit, and go on later. Only an Event or a schedule's run can wait."""
        self.call("sleep", name=name, seconds=seconds, until=until)

    def wait_for(self, name: str, key: str, timeout_seconds: float | None = None) -> Any:
        """Commit, and go on when the key is signalled. Returns the signal's data, or None if the time is up first."""
        return self.call("waitFor", name=name, key=key, timeout_seconds=timeout_seconds)

    def signal(self, key: str, data: object = None) -> None:
        """Wake the runs that wait for the key or, if none does, the first that comes to."""
        self.call("signal", key=key, data=data)

    def approval(
        self, name: str, question: str, *, choices: Iterable[str] = (), timeout_seconds: float | None = None
    ) -> Document | None:
        """Ask a person, in a ticket, and wait. Returns `answer`, `by` and `ticketId`, or None once the time is up."""
        answer: Document | None = self.call(
            "approval", name=name, question=question, choices=list(choices), timeout_seconds=timeout_seconds
        )
        return answer

    def notify(
        self, message: str, *, channel: str | None = None, to: Iterable[str] = (), subject: str | None = None
    ) -> Document:
        """Send a notification when the run commits. In test mode it is only captured."""
        return dict(
            self.call(
                "notify",
                message=message,
                channel=channel,
                to=[to] if isinstance(to, str) else list(to),
                subject=subject,
            )
        )

    def alert(self, message: str, type: str = "WARNING", **body: object) -> Document:
        """Raise an alert of type `INFO`, `WARNING` or `ERROR`."""
        return dict(self.call("alert", message=message, type=type, body=body))

    def rest(
        self,
        url: str,
        method: str = "GET",
        *,
        body: object = None,
        form: Document | None = None,
        files: Document | None = None,
        params: Document | None = None,
        headers: dict[str, str] | None = None,
        oauth: Document | None = None,
        save_as: str | None = None,
        follow_redirects: bool = False,
        retries: int | None = None,
        timeout_seconds: float = 30,
    ) -> Document:
        """Make an HTTP request. Returns `ok`, `statusCode`, `headers` and `body`, whatever the status.

        A body is JSON, text, bytes or a file. With `files`, by field, the form is multipart. `save_as` streams a good
        answer into a file of that name, returned as `file`. A GET is tried again by itself, and a POST only if asked.
        """
        parts = {"body": _http.packed(body), "form": form, "files": files and _http.form_files(files)}
        parts |= {"params": params or {}, "headers": headers or {}, "oauth": oauth, "retries": retries}
        how = {"save_as": save_as, "follow_redirects": follow_redirects, "timeout_seconds": timeout_seconds}
        return dict(self.call("rest", url=url, method=method, **parts, **how))

    def secret(self, name: str) -> str:
        """A value that `remits-cli secrets set` stored for this account and data mode."""
        return str(self.call("secret", name=name))

    def render(self, name: str, data: Document | None = None) -> str:
        """Fill an HtmlTemplate or a Prompt. Without data, an HtmlTemplate shows its preview data."""
        return str(self.call("render", name=name, data=data))

    def tool(self, name: str, input: Document | None = None) -> Any:
        """Use a Tool, or one of the platform's tools within this account and data mode."""
        return self.call("tool", name=name, input=input or {})

    def ai(
        self,
        prompt: str,
        *,
        system: str | None = None,
        model: str | None = None,
        session_id: str | None = None,
        options: Document | None = None,
        files: Iterable[Document | str] = (),
        schema: Document | str | None = None,
    ) -> Document:
        """Ask the model. Returns `text`, `sessionId`, `tokens`, `cost` and, with a schema, `data`."""
        more = {"options": options or {}, "files": list(map(id_of, files)), "schema": schema}
        return dict(self.call("ai", prompt=prompt, system=system, model=model, session_id=session_id, **more))

    def agent(
        self,
        name: str,
        message: str,
        input: Document | None = None,
        *,
        session_id: str | None = None,
        options: Document | None = None,
        files: Iterable[Document | str] = (),
        schema: Document | str | None = None,
    ) -> Document:
        """Let an Agent work until it answers. Returns what `ai` does, and `turns`."""
        more = {"options": options or {}, "files": list(map(id_of, files)), "schema": schema}
        return dict(self.call("agent", name=name, message=message, input=input or {}, session_id=session_id, **more))

    def ai_request_response(self, session_id: str, *, first: bool = False, last: bool = False) -> Any:
        """The stored turns of a session, or only its first or last."""
        return self.call("ai_request_response", session_id=session_id, first=first, last=last)

    def raw_body(self) -> bytes:
        """The body of the request that this run serves, byte for byte as it was sent."""
        from binascii import a2b_base64

        content = bytearray()
        while piece := self._ask("rawBody", {"offset": len(content)}):
            content += a2b_base64(piece)
        return bytes(content)

    def reader(self, name: str, body: object = None, **request: object) -> Document:
        """Give a Reader a request, with any `method`, `path`, `headers`, `query` and `files`. Returns its answer."""
        return _http.with_unpacked_body(self.call("reader", name=name, **_http.request(body, request)))

    def page(self, name: str, body: object = None, **request: object) -> str:
        """The HTML of an Embeddable, after its redirects. With a body, it is the answer to that form."""
        return str(self._visit("page", name, body, request))

    def visit(self, name: str, body: object = None, **request: object) -> Document:
        """As `page`, but it follows no redirect, and returns `statusCode`, `body` and any `headers`."""
        return _http.with_unpacked_body(self._visit("visit", name, body, request))

    def _visit(self, call: str, name: str, body: object, request: Document) -> Any:
        return self.call(
            call, name=name, **{"method": "GET" if body is None else "POST"} | _http.request(body, request)
        )

    def ticket_from_email(self, email: Document, files: Iterable[Document] = (), **ticket: object) -> Document:
        """Open a ticket for an email that a Reader got or, if it is a reply, add it to that ticket."""
        attachments = [{name: each[name] for name in ("id", "name", "size")} for each in files]
        return dict(self.call("ticketFromEmail", email=email, files=attachments, **ticket))

    def records(self, type: str) -> list[Document]:
        """The `object`, `object_log`, `event` or `alert` records that this run or case has left so far."""
        return list(self.call("records", type=type))

    def context_for_saving(self) -> Document:
        """What a record would keep of this component's context."""
        return dict(self.call("contextForSaving"))

    def rest_mock(
        self,
        url: str,
        body: object = None,
        *,
        status_code: int = 200,
        method: str | None = None,
        headers: dict[str, str] | None = None,
        timeout: bool = False,
        responses: Iterable[Document] = (),
    ) -> None:
        """For the rest of this case, answer requests to a URL, in which `*` stands for anything, or time them out.

        `responses` are given in turn, and then the last again. Each has `statusCode`, `body`, `headers` or `timeout`.
        """
        answer = {"body": _http.packed(body), "status_code": status_code, "headers": headers or {}, "timeout": timeout}
        self.call("restMock", url=url, method=method, responses=list(map(_http.with_packed_body, responses)), **answer)

    def rest_requests(self, url: str = "*", *, method: str | None = None) -> list[Document]:
        """The requests of this case so far, oldest first. Each has `method`, `url`, `params`, `headers` and `body`."""
        return list(map(_http.with_unpacked_body, self.call("restRequests", url=url, method=method)))

    def secret_mock(self, name: str, value: str = "made-up") -> None:
        """For the rest of this case, `secret` gives this value, and nothing need be stored under that name."""
        self.call("secretMock", name=name, value=value)

    def ai_mock(self, *replies: str | Document) -> None:
        """Queue the model's next replies in this case: text, `{"tool": …, "input": …}`, or a stored turn."""
        self.call("aiMock", replies=replies)

    def run_events(self) -> list[Any]:
        """Run the Events that this case has captured, and return their values."""
        return list(self.call("runEvents"))

    def travel(self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0) -> list[Any]:
        """Move this case's clock on, and run its Events as they fall due. Returns the values of those that ended."""
        return list(self.call("travel", days=days, hours=hours, minutes=minutes, seconds=seconds))

    def answer(self, approval: str, answer: str, *, by: str = "tester@example.com") -> list[Any]:
        """In a test case: answer the approval of this name, and let its Event go on."""
        return list(self.call("answer", approval=approval, answer=answer, by=by))

    def fail_step(self, name: str, times: int = 1) -> None:
        """In a test case: make the next attempts at a step fail, before its function is called."""
        self.call("mishap", step=name, how="fail", times=times)

    def crash_step(self, name: str) -> None:
        """In a test case: lose the next attempt at a step, between its function's return and its commit."""
        self.call("mishap", step=name, how="crash")

    aiMock, restMock, contextForSaving = ai_mock, rest_mock, context_for_saving  # noqa: N815 - as Groovy spells them.

    def log(self, message: object, **fields: object) -> None:
        """Add a line to the system log, and to the Object's timeline. `level="error"` sets its severity."""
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
