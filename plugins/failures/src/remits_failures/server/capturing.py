"""Makes a `Capture` of a failed run, from its journal."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from pydantic_core import to_json

from remits_failures.contract import Capture, CapturedDocument, CapturedRequest, CapturedWait
from remits_failures.server.stand_ins import Disguise
from remits_runtime.server.api import SYSTEM_FIELDS, AnsweredCall, FailedRun, collection_key

MOST_BYTES = 500_000
"""So that the Test which is written from it fits in a component's file."""
MOST_DOCUMENTS = 200
FAMILIES = ("action", "reader", "embeddable", "tool")

# These say nothing about the request, or would tie a case to one sender.
_TRANSPORT = ("host", "accept-encoding", "connection", "content-length", "content-encoding", "transfer-encoding")
_NOISE = (*_TRANSPORT, "date", "server", "user-agent", "accept", "keep-alive", "vary", "x-forwarded-for", "x-real-ip")
_CANNOT_REPEAT = {
    "documents.count": "It counted documents, and only those that it also read are here.",
    "tool": "It used a tool, whose answer is not here.",
    "files": "It read stored files, which are not here.",
}


def capture_of(failed: FailedRun) -> Capture | None:
    """None if it is of a family that a case cannot call, or its input alone is too large."""
    definition, calls, mask = failed.component.definition, failed.calls, failed.run.redactor
    if definition.family not in FAMILIES:
        return None
    is_request = definition.family in ("reader", "embeddable")
    documents = list(_documents(calls))
    gaps = {gap for call in calls for start, gap in _CANNOT_REPEAT.items() if call.kind.startswith(start)}
    if len(documents) > MOST_DOCUMENTS:
        gaps.add(f"It read {len(documents)} documents, and only the last {MOST_DOCUMENTS} are here.")
    if is_request and any(each["body"] is None for each in failed.input["files"]):
        gaps.add("It was sent a file that is not text, whose content is not here.")
    if any(call.address and call.answer and "file" in call.answer for call in calls):
        gaps.add("It saved an answer as a file, whose content is not here.")
    if failed.waits:
        gaps.add("It had waited, and what its steps read before that is not here.")
    whole = Capture(
        family=definition.family,
        name=definition.name,
        extension=PurePosixPath(definition.files.get("source", ("",))[0]).suffix.lower(),
        error=mask.line(str(failed.failure)),
        input=_request(failed.input) if is_request else failed.input,
        has_waited=bool(failed.waits),
        waits=list(_waits(failed)),
        documents=documents[-MOST_DOCUMENTS:],
        requests=_requests(calls),
        model_replies=[_reply(call.answer[0]) for call in calls if call.kind == "turn" and call.answer],
        secrets=mask.lent_names,
        gaps=sorted(gaps),
    )
    return _fitting(whole, Disguise(mask))


def disguised(capture: Capture, disguise: Disguise) -> Capture:
    documents = [[each.id, each.data] for each in capture.documents]
    requests = [[each.url, each.responses] for each in capture.requests]
    waits = [[each.signal, each.data] for each in capture.waits]
    given, documents, requests, replies, waits = disguise.of(
        [capture.input, documents, requests, capture.model_replies, waits]
    )
    return capture.model_copy(
        update={
            "input": given,
            "documents": [
                CapturedDocument(collection=each.collection, id=id, data=data)
                for each, (id, data) in zip(capture.documents, documents, strict=True)
            ],
            "requests": [
                CapturedRequest(method=each.method, url=url.replace("made-up", "*"), responses=responses)
                for each, (url, responses) in zip(capture.requests, requests, strict=True)
            ],
            "model_replies": replies,
            "waits": [
                each.model_copy(update={"signal": signal, "data": data})
                for each, (signal, data) in zip(capture.waits, waits, strict=True)
            ],
        }
    )


def _fitting(whole: Capture, disguise: Disguise) -> Capture | None:
    gaps = [*whole.gaps, "What it read and was answered is too large to be here."]
    bare = whole.model_copy(update={"documents": [], "requests": [], "model_replies": [], "waits": [], "gaps": gaps})
    return next((disguised(each, disguise) for each in (whole, bare) if len(to_json(each)) <= MOST_BYTES), None)


def _waits(failed: FailedRun) -> Iterator[CapturedWait]:
    for wait in failed.waits:
        if wait.kind == "approval" and wait.value is not None:
            yield CapturedWait(approval=wait.name, data=wait.value)
        elif wait.kind == "wait" and wait.value is not None:
            yield CapturedWait(signal=wait.signal, data=wait.value)
        elif wait.wake_at:
            yield CapturedWait(seconds=max(0, math.ceil((wait.wake_at - wait.started_at).total_seconds())) + 1)


def _documents(calls: Sequence[AnsweredCall]) -> Iterator[CapturedDocument]:
    """Each as the run first found it, and none that it made itself."""
    met = set()
    for call in calls:
        verb, _, collection = call.kind.partition(" ")
        for id, found in _found_by(verb, call.answer) if call.answer else ():
            if (key := (collection_key(collection), id)) not in met and found:
                data = {name: value for name, value in found.items() if name not in SYSTEM_FIELDS}
                yield CapturedDocument(collection=collection, id=id, data=data)
            met.add(key)


def _found_by(verb: str, answer: Any) -> list[tuple[str, dict[str, Any] | None]]:
    if verb == "write":
        return [((before or after)["id"], before) for before, after in answer if before or after]
    found = {"documents.get": [answer], "documents.find": answer}.get(verb, ())
    return [(each["id"], each) for each in (answer["documents"] if verb == "documents.scan" else found)]


def _requests(calls: Sequence[AnsweredCall]) -> list[CapturedRequest]:
    """Without their queries, which often hold the time or a key."""
    responses = defaultdict(list)
    for call in calls:
        method, _, host = call.kind.partition(" ")
        if method.isupper():
            url = call.address.partition("?")[0] or f"*://{host}*"
            responses[method, url].append(_response(call.answer) if call.answer else {"timeout": True})
    return [CapturedRequest(method=method, url=url, responses=each) for (method, url), each in responses.items()]


def _response(answer: dict[str, Any]) -> dict[str, Any]:
    headers = _telling(answer["headers"], "content-type")
    return {"statusCode": answer["statusCode"], "body": answer["body"]} | ({"headers": headers} if headers else {})


def _reply(completion: dict[str, Any]) -> object:
    choice = completion["choices"][0]
    is_plain = choice.get("finish_reason") in (None, "stop") and isinstance(choice["message"].get("content"), str)
    return choice["message"]["content"] if is_plain else {"choices": [choice]}


def _request(given: dict[str, Any]) -> dict[str, Any]:
    """As `ctx.reader` takes it."""
    files = [
        {name: each[name] for name in ("name", "contentType", "field")} | {"body": each["body"] or ""}
        for each in given["files"]
    ]
    parts = {name: given[name] for name in ("query", "visitor")} | {
        "headers": _telling(given["headers"]),
        "files": files,
    }
    parts["path"] = given["path"].strip("/")
    return {"body": given["body"], "method": given["method"]} | {name: each for name, each in parts.items() if each}


def _telling(headers: dict[str, str], *others: str) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in (*_NOISE, *others)}
