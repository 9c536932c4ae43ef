"""`rest`: a component's HTTP request, with its retries and redirects."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from remits_cli import Effect, RemitsError
from remits_platform.contract import PlatformCode
from remits_platform.server.database import now
from remits_platform.server.routing import (
    RequestRetries,
    lost_connection,
    never_connected,
    streamed_request,
    whole_response,
)
from remits_runtime.server.files.calls import Named, loose_file
from remits_runtime.server.files.storage import FileRow
from remits_runtime.server.http import payloads
from remits_runtime.server.http.audits import audit
from remits_runtime.server.http.outbound import host_rules, redirects
from remits_runtime.server.http.outbound.access_tokens import AccessTokens
from remits_runtime.server.http.outbound.mocks import Mock, mock_for, note_request
from remits_runtime.server.http.outbound.requests import Outgoing, RestCall, outgoing
from remits_runtime.server.runs.context_calls import NestingCall
from remits_runtime.server.runs.run import Run
from remits_runtime.server.runs.traces import MOST_HTTP_SIGNALS
from remits_runtime.server.transactions.journal import Asked

MOST_REDIRECTS = 10

Answer = dict[str, Any]


def rest(run: Run, call: RestCall) -> Answer:
    """A redirect is a request of its own. So if the GET after a POST fails, the POST is still on record as done."""
    for _ in range(MOST_REDIRECTS + 1):
        answer = _answered(run, call)
        if not call.follow_redirects:
            return answer
        if (following := redirects.following(call, answer)) is None:
            return answer | {"url": str(call.whole_url)}
        call = following
    raise PlatformCode.HTTP_FAILED(f"{call.host} still redirects after {MOST_REDIRECTS} redirects")


def _answered(run: Run, call: RestCall) -> Answer:
    """A rerun does not ask again. But a saved file is a write like any other, which the rerun makes anew."""
    asked = Asked(call, f"{call.method} {call.host}", writes=call.writes or bool(call.save_as), address=call.url)

    def exchange() -> tuple[Answer, FileRow | None]:
        with ExitStack() as closing:
            return RestExchange(run, call, outgoing(run, call, closing)).carry_out()

    def with_its_file() -> Answer:
        answer, file = run.attempts.once(asked, exchange, may_repeat=not call.writes)
        if file:
            run.files.add(file)
        return answer

    return run.attempts.recorded(asked, with_its_file)


class RestExchange:
    """One request, however often it is sent."""

    def __init__(self, run: Run, call: RestCall, sending: Outgoing) -> None:
        self._run, self._call, self._request = run, call, sending.request
        self._mock, url = mock_for(run, sending.request), sending.request.url
        self._told = {"method": call.method, "url": str(url), "params": payloads.fields(url.params.multi_items())}
        self._told |= {"headers": dict(sending.request.headers), **sending.content}
        self._audited: Answer = self._told | {
            "url": str(url.copy_with(query=None, userinfo=b"")),
            **dict.fromkeys(("uri", "path"), url.path),
            "queryString": run.redactor.query(url.params.multi_items()),
            "contentType": sending.request.headers.get("Content-Type"),
        }
        if payloads.is_bytes(call.body):
            self._audited["body"] = {"size": len(sending.request.content)}
        self._tokens: AccessTokens | None = None
        self._token = ""
        self._file: FileRow | None = None
        self._attempts, self._started = 0, time.monotonic()

    def carry_out(self) -> tuple[Answer, FileRow | None]:
        """The moment before a request that writes leaves, the run commits."""
        run = self._run
        run.redactor.notice(self._audited)
        try:
            if not self._mock:
                self._make_ready()
        except RemitsError as error:
            note_request(run, self._told)
            self._record(None, error.message)
            raise
        if self._call.writes:
            run.attempts.leave(f"a {self._call.method} to {self._call.host}", may_wait=bool(self._mock))
        self._started = time.monotonic()
        try:
            answer = self._with_retries()
        except RemitsError as error:
            if not (self._mock or never_connected(error)):
                run.attempts.left_unanswered()
            self._record(None, error.message)
            raise
        run.redactor.notice(answer)
        if answer["statusCode"] >= 400:
            run.attempts.left_in_vain()
        self._record(answer, None)
        return answer | {"ok": answer["statusCode"] < 300}, self._file

    def _make_ready(self) -> None:
        host_rules.admit(self._run, self._request)
        self._run.reach_out()
        if self._call.oauth:
            self._run.transaction.turns.before_waiting()
            self._tokens = AccessTokens(self._run, self._call.oauth)
            self._authorize(self._tokens)

    def _authorize(self, tokens: AccessTokens) -> None:
        self._token = tokens.current()
        self._request.headers["Authorization"] = f"Bearer {self._token}"

    def _with_retries(self) -> Answer:
        run, seconds = self._run, min(self._call.timeout_seconds, self._run.seconds_left)
        retries, may_renew = RequestRetries(self._call.most_retries, seconds, lambda: run.job.stop.asked), True
        while True:
            self._attempts += 1
            note_request(run, self._told)
            try:
                answer = self._mocked(self._mock) if self._mock else self._live(retries.seconds_left)
            except RemitsError as error:
                if lost_connection(error) and retries.again():
                    continue
                raise
            status, pause = answer["statusCode"], answer["headers"].get("retry-after")
            if status == 401 and self._tokens:
                self._tokens.discard(self._token)
                if not (may_renew and retries.again("0")):
                    return answer
                self._authorize(self._tokens)
                may_renew = False
            elif not ((status == 429 or status >= 500) and retries.again(pause, waits=not self._mock)):
                return answer

    def _live(self, seconds: float) -> Answer:
        self._run.transaction.turns.before_waiting()
        with streamed_request(self._request, seconds) as (response, chunks):
            kind = response.headers.get("Content-Type", "")
            head = {"statusCode": response.status_code, "contentType": kind, "headers": dict(response.headers)}
            if self._call.save_as and response.is_success:
                return self._saved(head, chunks)
            return head | {"body": payloads.parsed(whole_response(response, chunks).content, kind)}

    def _mocked(self, mock: Mock) -> Answer:
        answer = mock.answer(self._request)
        if self._call.save_as and answer["statusCode"] in range(200, 300):
            return self._saved(answer, [] if answer["body"] is None else [payloads.unparsed(answer["body"])])
        if payloads.is_bytes(answer["body"]):
            answer["body"] = payloads.parsed(payloads.unparsed(answer["body"]), answer["contentType"])
        return answer

    def _saved(self, head: Answer, pieces: Iterable[bytes]) -> Answer:
        kind = head["contentType"][:200] if payloads.media_type(head["contentType"])[0] != payloads.BINARY else None
        named = Named.model_construct(name=self._call.save_as, content_type=kind)
        self._file = loose_file(self._run, named, pieces)
        return head | {"body": None, "file": self._file.reference}

    def _record(self, answer: Answer | None, problem: str | None) -> None:
        run, facts = self._run, {"error": problem, "mocked": bool(self._mock)}
        signal = {"method": self._call.method, "url": self._audited["url"]} | facts
        run.traces.http.append(run.redactor.data(signal | {"statusCode": answer and answer["statusCode"]}))
        took = round((time.monotonic() - self._started) * 1000)
        run.traces.http_times.append({"at": now().isoformat(), "durationMs": took})
        del run.traces.http[:-MOST_HTTP_SIGNALS], run.traces.http_times[:-MOST_HTTP_SIGNALS]
        audit(run, "OUTBOUND", run.stack[-1], self._audited, answer, **facts, durationMs=took, attempts=self._attempts)


CALLS = (NestingCall("rest", RestCall, Effect.WRITE, rest),)
